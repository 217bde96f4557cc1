"""SciPy's own frozen distributions, whose parameters can be read and so evaluated for many draws in one call."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from scipy import special

from ..arrays import Array, Shape
from ..inputs.grid import Grid
from ..inputs.numbers import as_numbers, round_counts
from .base import Family, setting
from .parameters import COUNT, INTEGER, LOCATION, PROBABILITY, SCALE, BadParameterError, Parameter
from .scipy_objects import is_discrete, log_density_of

_TURN = 2 * np.pi
_WHOLE_LOCATION = Parameter(INTEGER, 1)


class Frozen(Family):
    generic: Any = setting()  # Such as `scipy.stats.gamma`.

    _is_pure = False

    @classmethod
    def _of(cls, generic: Any, values: dict[str, Any], declared: dict[str, Parameter]) -> Self:
        family = cls(generic)
        vars(family).update(values, _parameters=declared)
        family.support = INTEGER if is_discrete(generic) else family.support
        family.__post_init__()
        return family

    @classmethod
    def of(cls, generic: Any, values: dict[str, Any]) -> Self:
        """`values` are the shape parameters, `loc` and `scale`, in SciPy's order."""
        known = {"loc": _WHOLE_LOCATION if is_discrete(generic) else LOCATION, "scale": SCALE}
        return cls._of(generic, values, {name: replace(known.get(name, Parameter()), name=name) for name in values})

    @property
    def name(self) -> str:
        return f"scipy.stats.{self.generic.name}"

    @property
    def _counts(self) -> list[str]:
        """The parameters that count something. SciPy marks them in `_shape_info`, which `scipy.stats.fit` reads too."""
        return [shape.name for shape in self.generic._shape_info() if shape.integrality]

    def stack(self, families: Sequence[Self], grid: Grid, batch: int | None) -> Family:
        stacked = super().stack(families, grid, batch)
        values, is_refused = vars(stacked), np.isnan(self.generic.support(*stacked.parameters)[0])
        if is_refused.any():  # Only there, since some that are marked, like nbinom's n, may be fractions.
            values.update(
                {name: np.where(is_refused, round_counts(values[name]), values[name]) for name in self._counts}
            )
        lowest = self.generic.support(*stacked.parameters)[0]
        if np.isnan(lowest).any():
            raise BadParameterError("its parameters are outside their domain", np.argwhere(np.isnan(lowest))[0, 0])
        return stacked._with(support=COUNT) if self.support.whole and np.min(lowest) >= 0 else stacked

    def log_density(self, y: Array) -> Array:
        return self._call(log_density_of(self.generic), y)

    def cdf(self, y: Array) -> Array:
        return self._call(self.generic.cdf, y)

    def sf(self, y: Array) -> Array:
        return self._call(self.generic.sf, y)

    def from_residuals(self, z: Array) -> Array:
        tail = special.ndtr(-abs(z))
        return np.where(z < 0, self._call(self.generic.ppf, tail), self._call(self.generic.isf, tail))

    def _call(self, method: Callable[..., Array], y: Array) -> Array:
        """On flat arrays of one length: several of SciPy's distributions mishandle anything else."""
        arrays = np.broadcast_arrays(y, *self.parameters)
        return method(*(array.ravel() for array in arrays)).reshape(arrays[0].shape)

    def sample(self, rng: Generator, shape: Shape) -> Array:
        # NumPy's samplers refuse a count that is stored as a float.
        arguments = [
            value.astype(np.int64) if name in self._counts and not (value % 1).any() else value
            for name, value in zip(self._parameters, self.parameters)
        ]
        return self.generic.rvs(*arguments, size=shape, random_state=rng)


class Circular(Frozen):
    """A distribution of angles that is symmetric about its peak at `loc`. One turn is 2π × `scale`.

    The circle is cut opposite the peak, so a residual is small near the peak and has the sign of the shorter way
    round, whichever turn the data are written in.
    """

    _extent = None  # The lowest and highest of the real data, where there are any.

    def stack(self, families: Sequence[Self], grid: Grid, batch: int | None) -> Family:
        return super().stack(families, grid, batch)._with(_extent=grid.extent)

    def location_and_scale(self, grid: Grid, batch: int | None) -> None:
        return None

    def fitted_values(self, typical: float) -> Array:
        return self.parameters[1]

    def from_residuals(self, z: Array) -> Array:
        raise ValueError(f"{self.name} lies on a circle, which has no limits and cannot be truncated.")

    def _from_peak(self, y: Array) -> Array:
        """In radians, from −π to π."""
        _, loc, scale = self.parameters
        return _wrapped((y - loc) / scale)

    def log_density(self, y: Array) -> Array:
        shape, _, scale = self.parameters
        return self.generic.logpdf(abs(self._from_peak(y)), shape) - np.log(scale)

    def _below(self, angle: Array) -> Array:
        shape = self.parameters[0]
        beyond = self.generic.cdf(np.pi, shape) - self.generic.cdf(abs(angle), shape)
        return np.where(angle < 0, beyond, 1 - beyond)

    def cdf(self, y: Array) -> Array:
        return self._below(self._from_peak(y))

    def sf(self, y: Array) -> Array:
        return self._below(-self._from_peak(y))

    def sample(self, rng: Generator, shape: Shape) -> Array:
        """Written in the same turn as the real data, so that statistics of the raw angles can be compared."""
        concentration, loc, scale = self.parameters
        offsets = _wrapped(self.generic.rvs(concentration, size=shape, random_state=rng))
        angles, turn = loc + scale * offsets, scale * _TURN
        if self._extent is None:
            start = scale * max(self.generic.a, -np.pi)  # SciPy's own turn.
            return start + (angles - start) % turn
        low, high = self._extent
        middle = (low + high) / 2
        # The usual turns start at a multiple of half a turn: −π to π, 0 to 2π, and so on.
        start = (np.rint(2 * middle / turn) - 1) * turn / 2
        slack = 1e-6 * turn  # π in float32 is a little more than π.
        fits = (start - slack <= low) & (high <= start + turn + slack)
        # Data that fit in none of them are taken to be written around the peak, give or take whole turns.
        middle_peak = (loc.min(axis=-1, keepdims=True) + loc.max(axis=-1, keepdims=True)) / 2
        return np.where(fits, start + (angles - start) % turn, angles + turn * np.rint((middle - middle_peak) / turn))


def _wrapped(angles: Array) -> Array:
    return (angles + np.pi) % _TURN - np.pi


class PoissonBinomial(Frozen):
    """SciPy's `poisson_binom`. Its `p` has a last axis of trials, so each trial is a parameter of its own here."""

    @classmethod
    def of_trials(cls, generic: Any, p: Any, loc: Any) -> Self:
        chances = {f"p{trial}": chance for trial, chance in enumerate(np.moveaxis(as_numbers(p, "p"), -1, 0))}
        declared = {"loc": replace(_WHOLE_LOCATION, name="loc")}
        return cls._of(
            generic, {"loc": loc} | chances, declared | dict.fromkeys(chances, Parameter(PROBABILITY, name="p"))
        )

    def most_draws(self, grid: Grid) -> int:
        return max(1, (1 << 18) // (grid.size * len(self._parameters)))

    def stack(self, families: Sequence[Self], grid: Grid, batch: int | None) -> Family:
        for row, family in enumerate(families):
            if len(family._parameters) != len(self._parameters):
                raise BadParameterError("p has another length at another draw; expected one, padded with zeros", row)
        return Family.stack(self, families, grid, batch)

    def _call(self, method: Callable[..., Array], y: Array) -> Array:
        loc, *chances = self.parameters
        counts, *columns = np.broadcast_arrays(y - loc, *chances)
        return method(counts.ravel(), np.stack(columns, axis=-1).reshape(counts.size, -1)).reshape(counts.shape)

    def sample(self, rng: Generator, shape: Shape) -> Array:
        loc, *chances = self.parameters
        return loc + sum(rng.random(shape) < chance for chance in chances)
