"""A sample that was selected on its values."""

from collections.abc import Iterator
from typing import Annotated, Any, Self

import numpy as np
from numpy.random import Generator
from scipy import special

from ..arrays import Array, Shape
from ..inputs.grid import Grid
from .base import Family, setting
from .intervals import log_between, normal_score
from .parameters import NOT_NAN, BadParameterError, Parameter
from .wrapper import Wrapper

Edge = Annotated[Any, Parameter(NOT_NAN, 1)]
# Worked out once the family is stacked, and then selected by draw and by point as parameters are.
_DERIVED = {name: Parameter(name=name) for name in ("_low_score", "_high_score", "_log_mass")}


class Truncated(Wrapper):
    """Only values from `low` to `high`, both included, enter the sample: p(y) / P(low ≤ Y ≤ high).

    >>> from ppc_widgets import Normal
    >>> def model(theta):
    ...     return Truncated(Normal(theta[0], theta[1]), low=0.0)
    """

    family: Any = setting()
    low: Edge = -np.inf
    high: Edge = np.inf

    _low_score = _high_score = _log_mass = np.empty(0)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._wrap(vars(self).pop("family"))

    def checked(self, grid: Grid) -> Self:
        (part,), shape = self.parts, (1, 1, grid.size)
        # A distribution that hides its parameters can only be asked about every point.
        low, high = (edge if part.parameters else edge + np.zeros(shape) for edge in (self.low, self.high))
        scores = normal_score(part, low, inclusive=False), normal_score(part, high)
        if np.isneginf(log_mass := log_between(*scores)).any():
            row, _, point = np.argwhere(np.isneginf(log_mass))[0]
            start, end = (np.broadcast_to(edge, log_mass.shape)[row, 0, point] for edge in (low, high))
            raise BadParameterError(f"{part.name} has no probability from low = {start:g} to high = {end:g}", row)
        derived = dict(zip(_DERIVED, (*scores, log_mass)))
        return super().checked(grid)._with(_parameters=self._parameters | _DERIVED, **derived)

    def check_data(self, data: Array, grid: Grid) -> None:
        self.parts[0].check_data(data, grid)
        low, high = (np.broadcast_to(edge[0, 0], data.shape) for edge in (self.low, self.high))
        if (is_outside := (data < low) | (data > high)).any():
            point = int(is_outside.argmax())
            raise ValueError(
                f"data{grid.label(point)} is {data[point]:g}, outside the truncation, from {low[point]:g} to "
                f"{high[point]:g}. Leave such points out, or widen the truncation."
            )

    def _is_inside(self, y: Array) -> Array:
        return (self.low <= y) & (y <= self.high)

    def log_density(self, y: Array) -> Array:
        return np.where(self._is_inside(y), self.parts[0].log_density(y) - self._log_mass, -np.inf)

    def count_probabilities(self) -> Iterator[Array] | None:
        if (whole := self.parts[0].count_probabilities()) is None:
            return None
        return (np.exp(np.log(term * self._is_inside(np.array(k))) - self._log_mass) for k, term in enumerate(whole))

    def atom(self, y: Array) -> Array | None:
        if self.support.whole or (atom := self.parts[0].atom(y)) is None:
            return super().atom(y)
        with np.errstate(divide="ignore"):
            return np.exp(np.log(atom * self._is_inside(y)) - self._log_mass)

    def cdf(self, y: Array) -> Array:
        # An interval in the upper tail is mirrored, since Φ has no digits left there.
        sign = np.where(self._low_score > 0, -1.0, 1.0)
        start, end = (self._share_below(sign * z) for z in (self._low_score, normal_score(self.parts[0], y)))
        return (sign * (end - start)).clip(0, 1)

    def _share_below(self, z: Array) -> Array:
        """Φ(z) / mass; in logs, which are slower, only where the mass would underflow."""
        with np.errstate(all="ignore"):
            shares = special.ndtr(z) * np.exp(-self._log_mass)
            if (is_tiny := self._log_mass < -300).any():
                return np.where(is_tiny, np.exp(special.log_ndtr(z) - self._log_mass), shares)
        return shares

    def sf(self, y: Array) -> Array:
        return np.exp(np.minimum(log_between(normal_score(self.parts[0], y), self._high_score) - self._log_mass, 0))

    def residuals(self, y: Array, place: Array | None = None) -> Array:
        z = super().residuals(y, place)
        if place is None and not self.support.whole:
            # An edge is often set at the sample's own extreme, which then counts as a typical extreme.
            extreme = special.ndtri(0.5 / (y.shape[-1] + 1))
            np.maximum(z, extreme, out=z, where=y == self.low)
            np.minimum(z, -extreme, out=z, where=y == self.high)
        return z

    def within(self, uniform: Array, low: Array, high: Array) -> Array:
        return self.parts[0].within(uniform, np.maximum(low, self.low), np.minimum(high, self.high))

    def sample(self, rng: Generator, shape: Shape) -> Array:
        data = np.array(self.parts[0].sample(rng, shape), float)
        if (is_outside := ~self._is_inside(data)).any():
            anywhere = np.full(np.count_nonzero(is_outside), np.inf)
            selected: Family = self.at_points(is_outside)
            data[is_outside] = selected.within(rng.random(len(anywhere)), -anywhere, anywhere)
        return data
