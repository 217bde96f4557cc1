"""Replicates of many low counts, drawn from a table of each point's CDF.

The 16 replicates of a draw share the table, and it gives their residuals too. That is several times quicker than
NumPy's samplers followed by SciPy's CDFs, and as exact.
"""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from scipy import special

from ..arrays import Array
from ..families.base import Family
from ..families.counts import Binomial, NegativeBinomial, Poisson
from ..families.wrapper import Wrapper
from .predicted import Predicted, Prediction, Residuals
from .predictives import Distribution, Replicator

_LEAST_POINTS, _HIGHEST_REAL_COUNT, _MOST_ENTRIES = 500, 80, 1 << 23
_MOST_ROWS = 255  # A count beyond these is found by bisection.


def _is_of_counts(family: Family) -> bool:
    """Built-in ones alone: a user's log-density may lack a constant."""
    if isinstance(family, Wrapper):
        return all(map(_is_of_counts, family.parts))
    return type(family) in (Poisson, NegativeBinomial, Binomial)


def is_worth_tabulating(family: Family, values: Array) -> bool:
    """Few points gain nothing, and points that are all alike have a smaller table in `families.residuals`."""
    return (
        _is_of_counts(family)
        and any(parameter.shape[-1] > 1 for parameter in family.parameters)
        and values.max() <= _HIGHEST_REAL_COUNT
        and _LEAST_POINTS <= len(values) <= _MOST_ENTRIES / (values.max() + 1)
    )


class Tabulated(Distribution):
    def _replicator(
        self, family: Family, generators: Sequence[Generator], prediction: Prediction, residuals: Residuals
    ) -> Replicator:
        table = _Table(family, (len(generators), 1, self.grid.size), self.per_draw)

        def replicates(count: int) -> Predicted:
            counts, scores, logs = table.draw(np.array([rng.random((count, self.grid.size)) for rng in generators]))
            made = Predicted(prediction, counts, residuals)
            made.residuals, made.log_density, made.log_likelihood = scores, logs, logs.sum(axis=-1)
            return made

        return replicates


def _height(probability: Array) -> Array:
    """φ(Φ⁻¹(p))."""
    return np.exp(-0.5 * np.square(special.ndtri(probability))) / np.sqrt(2 * np.pi)


class _Table:
    """Row k holds P(Y < k) and ln P(Y = k) for each draw and point. Rows are added as they are needed."""

    def __init__(self, family: Family, shape: tuple[int, int, int], replicates: int) -> None:
        self._family, self._replicates = family, replicates
        self._below, self._logs, self._heights = (np.empty((_MOST_ROWS + 1, *shape)) for _ in range(3))
        self._below[0] = self._heights[0] = 0
        self._rows = self._rows_with_heights = 1

    def _grow(self, highest: Array) -> None:
        while (last := self._rows - 1) < _MOST_ROWS and (self._below[last] <= highest).any():
            self._logs[last] = self._family.log_density(np.full((1, 1, 1), float(last)))
            np.minimum(self._below[last] + np.exp(self._logs[last]), 1, out=self._below[last + 1])
            self._rows += 1

    def draw(self, uniform: Array) -> tuple[Array, Array, Array]:
        """The counts F⁻¹(`uniform`), the mean z over each one's step of F, and their log-probabilities."""
        self._grow(uniform.max(axis=1, keepdims=True))
        rows = np.zeros(uniform.shape, np.uint8)
        for below in self._below[1 : self._rows]:
            rows += (below <= uniform).view(np.uint8)
        counts, size = rows.astype(float), self._below[0].size
        at = np.minimum(rows, _MOST_ROWS - 1) * np.intp(size) + np.arange(size).reshape(self._below.shape[1:])
        low, high = self._below.take(at), self._below.take(at + size)
        if self._rows < 2 * self._replicates:  # The same numbers either way, from the fewer evaluations.
            fresh = slice(self._rows_with_heights, self._rows)
            self._heights[fresh], self._rows_with_heights = _height(self._below[fresh]), self._rows
            fall = self._heights.take(at) - self._heights.take(at + size)
        else:
            fall = _height(low) - _height(high)
        with np.errstate(invalid="ignore", divide="ignore"):
            scores, logs = fall / (high - low), self._logs.take(at)
        if (beyond := rows == _MOST_ROWS).any():
            rest, places = self._family.at_points(beyond), (uniform[beyond] - high[beyond]) / (1 - high[beyond])
            # Rounding may leave a table short of 1. What falls in that gap belongs anywhere, and not in the tail.
            is_tail = rest.sf(counts[beyond] - 1) > (1 - high[beyond]) / 2
            counts[beyond] = rest.within(places, counts[beyond] * is_tail, np.full(len(places), np.inf))
            scores[beyond], logs[beyond] = rest.residuals(counts[beyond]), rest.log_density(counts[beyond])
        return counts, scores, logs
