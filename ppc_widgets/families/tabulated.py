"""Families of many counts, with the low ones drawn and scored from a table.

That is several times quicker than NumPy's samplers followed by SciPy's CDFs, and the draws are as exact.
"""

from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np
from numpy.random import Generator

from ..arrays import Array
from .base import Family, setting
from .count_table import CountTable
from .counts import Poisson
from .multinomial import FlatMultinomial
from .shortcuts import MANY_POINTS
from .wrapper import Wrapper

# A point is tabulated if 99% of its counts are below this. Above it, a wrapper has no other short cut.
_LOW, _LOW_IF_WRAPPED = 32, 80
_MOST_ENTRIES = 1 << 23
_SHORTFALL = 3  # In σ. See `TabulatedMultinomial`.


def low_points(family: Family, values: Array) -> Array | None:
    """The points that `tabulated` should take, from the first draw and the real data; `None` if it gains nothing."""
    if isinstance(family, FlatMultinomial):
        if not family.has_many_categories or family.n.size > 1 or _SHORTFALL * family.n.item() ** 0.5 > len(values) / 2:
            return None
        family = family.marginals
    if len(values) < MANY_POINTS or not family.is_built_in or (probabilities := family.count_probabilities()) is None:
        return None
    # Points that are all alike have a smaller table in `residuals`.
    if all(parameter.shape[-1] == 1 for parameter in family.parameters):
        return None
    with np.errstate(all="ignore"):
        covered = sum(islice(probabilities, _LOW_IF_WRAPPED if isinstance(family, Wrapper) else _LOW))
    low = np.flatnonzero(np.asarray(covered) > 0.99)
    return low if len(low) and len(low) * (np.quantile(values[low], 0.99) + 1) <= _MOST_ENTRIES else None


def tabulated(family: Family, low: Array, draws: int, points: int) -> Family:
    """The stacked `family` of so many `draws` and `points`, with a table for the `low` points."""
    if isinstance(family, FlatMultinomial):
        total = np.maximum(family.n - _SHORTFALL * np.sqrt(family.n), 0)
        parts = family.marginals, Poisson(family.grid.flatten(total * family.p[..., 1:]))
        return TabulatedMultinomial(family, *(tabulated(part, low, draws, points) for part in parts))
    high = np.flatnonzero(np.bincount(low, minlength=points) == 0)
    part = family.at_columns(low) if len(high) else family
    if (probabilities := part.count_probabilities()) is None:
        return family
    return Tabulated(family, CountTable(part, probabilities, draws, len(low)), low, family.at_columns(high), high)


class Tabulated(Family):
    family: Family = setting()
    table: CountTable = setting()
    low: Array = setting()  # The points in the table.
    rest: Family = setting()
    high: Array = setting()  # The others.

    def _joined(self, low: Array, high: Callable[[], Array]) -> Array:
        if not len(self.high):
            return low
        whole = np.empty((*low.shape[:-1], len(self.low) + len(self.high)))
        whole[..., self.low], whole[..., self.high] = low, high()
        return whole

    def _low(self, y: Array) -> Array:
        return y.take(self.low, axis=-1) if len(self.high) else y

    def sample_each(self, generators: Sequence[Generator], count: int, points: int) -> Array:
        uniform = np.empty((len(generators), count, len(self.low)))
        for rng, rows in zip(generators, uniform):
            rng.random(out=rows)
        counts = self.table.quantiles(uniform)
        return self._joined(counts, lambda: self.rest.sample_each(generators, count, len(self.high)))

    def log_density(self, y: Array) -> Array:
        densities = self.table.log_density(self._low(y))
        return self._joined(densities, lambda: self.rest.log_density(y.take(self.high, axis=-1)))

    def residuals(self, y: Array, place: Array | None = None) -> Array:
        if place is not None:
            return self.family.residuals(y, place)
        return self._joined(self.table.residuals(self._low(y)), lambda: self.rest.residuals(y.take(self.high, axis=-1)))


class TabulatedMultinomial(Family):
    """Given their sum, Poisson counts are multinomial. So a few too few are drawn, and the rest dealt one by one."""

    family: FlatMultinomial = setting()
    marginals: Family = setting()
    too_few: Family = setting()

    def sample_each(self, generators: Sequence[Generator], count: int, points: int) -> Array:
        data = self.too_few.sample_each(generators, count, points)
        for draw, (rng, counts) in enumerate(zip(generators, data)):
            family = self.family.at_draw(draw)
            missing = (family.n.item() - counts.sum(axis=1)).astype(int)
            rows, ends = np.repeat(np.arange(count), missing.clip(0)), family.p.ravel()[1:].cumsum()
            dealt = np.searchsorted(ends, np.sort(rng.random(len(rows))) * ends[-1], side="right")  # Quicker in order.
            np.add.at(counts.reshape(-1), rows * points + rng.permutation(dealt), 1.0)
            for row in np.flatnonzero(missing < 0):
                counts[row] = family.sample(rng, (1, 1, points))
        return data

    def log_density(self, y: Array) -> Array:
        return self.family.log_density(y)

    def log_likelihood(self, y: Array) -> Array:
        return self.family.log_likelihood(y)

    def residuals(self, y: Array, place: Array | None = None) -> Array:
        return self.marginals.residuals(y) if place is None else self.family.residuals(y, place)
