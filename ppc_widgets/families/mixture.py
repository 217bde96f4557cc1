"""Points that each come from one of several families."""

from collections.abc import Iterator
from functools import reduce
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from scipy import special

from ..arrays import Array, Shape
from ..inputs.grid import Grid
from .base import Family, setting
from .intervals import log_probability
from .parameters import PROBABILITY, REAL, BadParameterError, Parameter
from .wrapper import Wrapper


class Mixture(Wrapper):
    """p(y) = Σₖ weights[k] pₖ(y). Each weight is a number or has one per point, and they sum to 1.

    >>> from ppc_widgets import Normal
    >>> x = np.linspace(0, 10, 50)
    >>> def model(theta):
    ...     slope, outliers = theta
    ...     return Mixture([Normal(slope * x, 0.5), Normal(0, 20)], [1 - outliers, outliers])
    """

    families: Any = setting()
    weights: Any = setting()

    def __post_init__(self) -> None:
        families, weights = vars(self).pop("families"), vars(self).pop("weights")
        if not isinstance(families, list | tuple) or not families:
            raise TypeError(f"Mixture got a {type(families).__name__}; expected a list of families, then of weights.")
        self._wrap(*families)
        each = {f"weights[{index}]": item for index, item in enumerate(_by_family(weights, len(families)))}
        vars(self).update(each, _parameters={name: Parameter(PROBABILITY, name=name) for name in each})
        super().__post_init__()

    @property
    def _weights(self) -> list[Array]:
        return [vars(self)[name] for name in self._parameters]

    def checked(self, grid: Grid) -> Self:
        total = np.sum(np.broadcast_arrays(*self._weights), axis=0)
        if (is_off := abs(total - 1) > 1e-5).any():
            row, _, point = np.argwhere(is_off)[0]
            where = f" at data{grid.label(point)}" if total.shape[-1] > 1 else ""
            raise BadParameterError(f"its weights sum to {total[row, 0, point]:g}{where}; expected 1", row)
        supports = [part.support for part in self.parts]
        is_alike = len({support.whole for support in supports}) == 1
        return self._with(
            support=min(supports, key=lambda support: support.low) if is_alike else REAL,
            **{name: weight / total for name, weight in zip(self._parameters, self._weights)},
        )

    def _weighted(self) -> Iterator[tuple[Array, Family]]:
        return zip(self._weights, self.parts)

    def check_data(self, data: Array, grid: Grid) -> None:
        super().check_data(data, grid)
        if np.isneginf(self.log_density(data[None, None])).any():
            for part in self.parts:  # One of them may know why.
                part.check_data(data, grid)

    def log_density(self, y: Array) -> Array:
        with np.errstate(all="ignore"):
            terms = (np.log(weight) + _log_density(part, y) for weight, part in self._weighted())
            density = next(terms)
            for term in terms:
                density = np.logaddexp(density, term)
            atom = None if self.support.whole else self.atom(y)
            return density if atom is None else np.where(atom > 0, np.log(atom), density)

    def count_probabilities(self) -> Iterator[Array] | None:
        each = [own for part in self.parts if (own := part.count_probabilities()) is not None]
        if len(each) < len(self.parts):
            return None
        return (reduce(np.add, map(np.multiply, self._weights, terms)) for terms in zip(*each))

    def atom(self, y: Array) -> Array | None:
        atoms = [weight * atom for weight, part in self._weighted() if (atom := _atom(part, y)) is not None]
        return sum(atoms[1:], atoms[0]) if atoms else None

    def cdf(self, y: Array) -> Array:
        terms = [weight * (y >= part.support.low) * part.cdf(_supported(part, y)) for weight, part in self._weighted()]
        return np.minimum(sum(terms[1:], terms[0]), 1)

    def sf(self, y: Array) -> Array:
        terms = [
            weight * np.where(y >= part.support.low, part.sf(_supported(part, y)), 1)
            for weight, part in self._weighted()
        ]
        return np.minimum(sum(terms[1:], terms[0]), 1)

    def sample(self, rng: Generator, shape: Shape) -> Array:
        data, uniform = np.array(self.parts[0].sample(rng, shape), float), rng.random(shape)
        for weight, part in zip(self._weights, self.parts[1:]):
            uniform -= weight
            is_later = uniform >= 0
            data[is_later] = part.at_points(is_later).sample(rng, (int(is_later.sum()),))
        return data

    def within(self, uniform: Array, low: Array, high: Array) -> Array:
        """Each number picks a family by its probability in the interval, and its remainder picks the value."""
        with np.errstate(all="ignore"):
            logs = [np.log(weight) + log_probability(part, low, high) for weight, part in self._weighted()]
            shares = special.softmax(logs, axis=0)
            rests = (uniform - shares.cumsum(axis=0)) / shares + 1
        values = np.full(len(uniform), np.nan)
        for part, rest in zip(self.parts, rests):
            if (mine := np.isfinite(rest) & (rest >= 0)).any():  # A later family overwrites what is its own.
                mine &= (rest < 1 + 1e-9) | np.isnan(values)
                values[mine] = part.at_points(mine).within(rest[mine].clip(1e-16, 1 - 1e-16), low[mine], high[mine])
        return values

    def fitted_values(self, typical: float) -> Array:
        """Those of the family with the most weight."""
        return max(self._weighted(), key=lambda pair: pair[0].mean())[1].fitted_values(typical)


def _by_family(weights: Any, count: int) -> list[Any]:
    """From one entry per family, or from an array whose last axis runs over the families."""
    if not isinstance(weights, list | tuple) or len(weights) != count:
        weights = np.atleast_1d(np.asarray(weights))
        is_first = len(weights) == count and (weights.shape[-1] != count or np.allclose(weights.sum(axis=0), 1))
        if not is_first and weights.shape[-1] != count:
            raise ValueError(f"weights has shape {weights.shape}; expected one entry for each of {count} families.")
        weights = weights if is_first else np.moveaxis(weights, -1, 0)
    return list(weights)


def _supported(part: Family, y: Array) -> Array:
    """The nearest value at or below `y` that the family can take, or else its least."""
    return y if part.support == REAL else np.maximum(np.floor(y) if part.support.whole else y, part.support.low)


def _log_density(part: Family, y: Array) -> Array:
    if (supported := _supported(part, y)) is y:
        return part.log_density(y)
    return np.where(supported == y, part.log_density(supported), -np.inf)


def _atom(part: Family, y: Array) -> Array | None:
    atom = part.atom(supported := _supported(part, y))
    return atom if atom is None else atom * (supported == y)
