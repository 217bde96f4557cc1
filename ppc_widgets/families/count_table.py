"""A table of each point's probabilities of 0, 1, 2, … counts, which the replicates of a draw share."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..arrays import Array, Rows
from ..caching import cached_property
from .base import Family
from .shortcuts import quick_density_at

_USUAL_ROWS, _MOST_ROWS = 64, 255  # Counts beyond the most are left to the family.
_COMMON = 0.97  # The share of values in the rows that are worked out for every point.
_LEAST_PROBABILITY = 1e-8  # Rounding in the sums would show in the residual of a rarer count.


class CountTable:
    """Row k holds P(Y < k) and P(Y = k) for each draw and point. Rows are added as they are needed.

    Data are `(draws or 1, data sets, points)`. No value depends on which other draws are in the table.
    """

    def __init__(self, family: Family, probabilities: Iterator[Array], draws: int, points: int) -> None:
        self._family, self._probabilities = family, probabilities
        self._cells = np.arange(draws * points).reshape(draws, 1, points)
        self._sums, self._terms = Rows(_USUAL_ROWS), Rows(_USUAL_ROWS)
        self._sums.append(np.zeros((1, *self._cells.shape)))
        self._grow(lambda below: below[-1].mean() < _COMMON)
        self._common = len(self._steps)

    @property
    def _below(self) -> Array:
        return self._sums.first(_MOST_ROWS + 1)

    @property
    def _steps(self) -> Array:
        return self._terms.first(_MOST_ROWS)

    def _grow(self, is_short: Callable[[Array], Any]) -> None:
        with np.errstate(all="ignore"):
            while len(below := self._below) <= _MOST_ROWS and is_short(below):
                self._terms.append(step := np.broadcast_to(next(self._probabilities), below[-1:].shape))
                self._sums.append(below[-1] + step)

    def quantiles(self, uniform: Array) -> Array:
        """The counts F⁻¹(`uniform`)."""
        highest = uniform.max(axis=1, keepdims=True)
        self._grow(lambda below: (below[-1] <= highest).any())
        rows = np.zeros(uniform.shape, np.uint8)
        for below in self._below[1 : self._common + 1]:
            rows += (below <= uniform).view(np.uint8)
        rare = np.unravel_index(np.flatnonzero(rows == self._common), rows.shape)
        rows[rare] += (self._below[self._common + 1 :, rare[0], 0, rare[2]] <= uniform[rare]).sum(0, np.uint8)
        counts = rows.astype(float)
        if (beyond := rows == _MOST_ROWS).any():
            counts[beyond] = self._beyond(uniform[beyond], beyond)
        return counts

    def _beyond(self, uniform: Array, mask: Array) -> Array:
        family, left = self._family.at_points(mask), 1 - np.broadcast_to(self._below[-1], mask.shape)[mask]
        # Rounding may leave a table short of 1. What falls in that gap belongs anywhere, and not in the tail.
        is_tail = family.sf(np.full(len(left), _MOST_ROWS - 1.0)) > left / 2
        return family.within(1 - (1 - uniform) / left, 1.0 * _MOST_ROWS * is_tail, np.full(len(left), np.inf))

    def _places(self, counts: Array) -> Array:
        """Where each count stands in the flattened table, or past its end."""
        rows = np.minimum(counts, _MOST_ROWS).astype(np.uint8)
        highest = int(rows.max())
        self._grow(lambda below: len(below) < highest + 2)
        return rows * np.intp(self._cells.size) + self._cells

    def log_density(self, counts: Array) -> Array:
        places = self._places(counts)
        steps = self._steps.take(places, mode="clip")
        is_lost = ~(steps > 1e-290) | (places >= self._steps.size)
        with np.errstate(divide="ignore"):
            logs = np.log(steps, out=steps)
        if is_lost.any():
            logs[is_lost] = self._family.at_points(is_lost).log_density(np.broadcast_to(counts, logs.shape)[is_lost])
        return logs

    @cached_property
    def _common_residuals(self) -> Array:
        """Flat, and with a NaN for whatever lies past their end."""
        heights = quick_density_at(self._below[: self._common + 1])
        return np.append(_mean_z(heights[:-1], heights[1:], self._steps[: self._common]), np.nan)

    def residuals(self, counts: Array) -> Array:
        """The mean z over each count's step of the CDF."""
        places = self._places(counts)
        z = self._common_residuals.take(places, mode="clip")
        rare = np.flatnonzero(np.isnan(z))
        rare = rare[places.take(rare) < self._steps.size]
        below, steps = (table.take(places.take(rare)) for table in (self._below, self._steps))
        z.put(rare, _mean_z(quick_density_at(below), quick_density_at(below + steps), steps))
        if (is_lost := np.isnan(z)).any():
            z[is_lost] = self._family.at_points(is_lost).residuals(np.broadcast_to(counts, z.shape)[is_lost])
        return z


def _mean_z(at_start: Array, at_end: Array, steps: Array) -> Array:
    """From the normal density at the ends of each step."""
    return (at_start - at_end) / np.where(steps > _LEAST_PROBABILITY, steps, np.nan)
