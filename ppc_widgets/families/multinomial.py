"""Trials that are shared among categories."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.random import Generator

from ..arrays import Array, Shape
from ..inputs.grid import Grid
from .base import Family, setting
from .counts import Binomial, log_factorial, times_log
from .parameters import COUNT, BadParameterError, Probability, Trials
from .shortcuts import MANY_POINTS


class Multinomial(Family):
    """`n` trials shared among the categories along the data's last axis.

    >>> def fair_die(theta):
    ...     return Multinomial(10, [1 / 6] * 6)
    """

    n: Trials
    p: Probability

    support = COUNT

    def own_shape(self) -> Shape:
        return np.broadcast_shapes((*np.shape(self.n), 1), np.shape(self.p))

    def stack(self, families: Sequence[Self], grid: Grid, batch: int | None) -> Family:
        trials = [family.n for family in families]
        if np.ndim(trials[0]) == len(grid.shape) + bool(batch) and np.shape(trials[0])[-1] == 1:
            trials = [np.asarray(value)[..., 0] for value in trials]
        n = COUNT.rounded(self._parameters["n"].stack(trials, grid, grid.shape[:-1], batch))[:, None, ..., None]
        if (bad := COUNT.violations(n)) is not None:
            raise BadParameterError(f"n is {n[bad][0]}; expected {COUNT.words}", np.argwhere(bad)[0, 0])
        flat = self._parameters["p"].per_point([family.p for family in families], grid, batch)
        p = grid.restore(np.broadcast_to(flat, (len(flat), 1, grid.size)), 0.0)
        total, is_complete = p.sum(axis=-1, keepdims=True), _is_complete(grid)
        if (bad := (total > 1 + 1e-5) | (is_complete & (total < 1 - 1e-5))).any():
            raise BadParameterError(
                f"p sums to {total[bad][0]}; expected 1. Divide it by its sum", np.argwhere(bad)[0, 0]
            )
        unseen = np.where(is_complete, 0.0, np.maximum(1 - total, 0))
        return FlatMultinomial(n, np.concatenate([unseen, p], axis=-1) / (total + unseen), grid)


def _is_complete(grid: Grid) -> Array:
    """Whether each set of categories is free of gaps."""
    return grid.restore(np.ones(grid.size), 0.0).min(axis=-1, keepdims=True) > 0


class FlatMultinomial(Family):
    """A multinomial of the points that are present. Those in gaps are merged into a first, unseen category."""

    n: Trials
    p: Probability
    grid: Grid = setting()

    name = "Multinomial"
    support = COUNT
    is_independent = False

    def check_data(self, data: Array, grid: Grid) -> None:
        super().check_data(data, grid)
        totals = grid.restore(data, 0.0).sum(axis=-1, keepdims=True)
        n = np.broadcast_to(self.n[0, 0], totals.shape)
        if (bad := (totals > n) | (_is_complete(grid) & (totals < n))).any():
            raise ValueError(
                f"The counts sum to {totals[bad][0]:g} along the last axis, but Multinomial has n = {n[bad][0]:g}; "
                "expected the same number."
            )

    def sample(self, rng: Generator, shape: Shape) -> Array:
        counts = rng.multinomial(self.n[..., 0].astype(np.int64), self.p, (*shape[:-1], *self.grid.shape[:-1]))
        return self.grid.flatten(counts[..., 1:])

    def fitted_values(self, typical: float) -> Array:
        return self.grid.flatten(self.n * self.p[..., 1:])

    @property
    def has_many_categories(self) -> bool:
        return self.grid.shape[-1] >= MANY_POINTS and self.grid.present is None

    @property
    def marginals(self) -> Binomial:
        """Each count by itself."""
        trials = self.n if self.n[0].size == 1 else np.broadcast_to(self.n, (len(self.n), *self.p[0, ..., 1:].shape))
        return Binomial(trials.reshape(len(trials), 1, -1), self.grid.flatten(self.p[..., 1:]))

    def _in_turn(self, y: Array) -> Binomial:
        """Each count is binomial given those before it, and these residuals are independent."""
        counts, p = self.grid.restore(y, 0.0), self.p
        trials_left = np.maximum(self.n - (counts.cumsum(axis=-1) - counts), 0)
        chance_left = p[..., :0:-1].cumsum(axis=-1)[..., ::-1] + p[..., :1]
        chance = np.divide(p[..., 1:], chance_left, out=np.zeros(chance_left.shape), where=chance_left > 0)
        return Binomial(self.grid.flatten(trials_left), self.grid.flatten(chance))

    def log_likelihood(self, y: Array) -> Array:
        counts, n, p = self.grid.restore(y, 0.0), self.n, self.p
        unseen = n - counts.sum(axis=-1, keepdims=True)
        rest = log_factorial(n) + times_log(unseen.clip(0), p[..., :1]) - log_factorial(unseen)
        terms = (times_log(counts, p[..., 1:]) - log_factorial(counts)).sum(axis=-1, keepdims=True) + rest
        return terms.reshape(*terms.shape[:2], -1).sum(axis=-1)

    def log_density(self, y: Array) -> Array:
        return self._in_turn(y).log_density(y)

    def residuals(self, y: Array, place: Array | None = None) -> Array:
        # The total ties down one direction, which hardly matters among many, and the marginals are far quicker.
        return (self.marginals if self.has_many_categories and place is None else self._in_turn(y)).residuals(y, place)
