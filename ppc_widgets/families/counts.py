"""Families of whole numbers."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy import special

from ..arrays import Array, Shape
from ..inputs.grid import Grid
from .base import Family, setting
from .parameters import COUNT, BadParameterError, Positive, Probability, Rate, Trials

_LOG_FACTORIALS = special.gammaln(np.arange(4096) + 1)
_MANY_POINTS, _HIGH_MEAN, _FAR = 500, 100, 5


def log_factorial(counts: Array) -> Array:
    """Infinite below zero, which makes an impossible count's log-probability −∞."""
    counts = np.asarray(counts)
    if counts.min() >= 0 and counts.max() < len(_LOG_FACTORIALS):
        return _LOG_FACTORIALS.take(counts.astype(np.intp))
    return special.gammaln(counts + 1)


def _times_log(counts: Array, probability: Array) -> Array:
    """`xlogy`, on NumPy's much faster logarithm."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.where(counts == 0, 0.0, counts * np.log(probability))


class Poisson(Family):
    """Independent counts, stored as integers or as floats.

    >>> energy = np.linspace(0.5, 8, 100)
    >>> def model(theta):
    ...     return Poisson(theta[0] * energy ** -theta[1])
    """

    mean: Rate

    support = COUNT
    fits_means = True

    def log_density(self, y: Array) -> Array:
        return _times_log(y, self.mean) - self.mean - log_factorial(y)

    def cdf(self, y: Array) -> Array:
        return special.pdtr(y, self.mean)

    def sf(self, y: Array) -> Array:
        return special.pdtrc(y, self.mean)

    def residuals(self, y: Array, place: Array | None = None) -> Array:
        """Many high counts take a series in the signed root deviance r: z = r (1 − 1 / 9μ) + 1 / 6√μ.

        It is off by about 0.07 r² / μ^1.5, which is 10⁻⁴ for a typical point at the least μ. Tails stay exact.
        """
        if place is not None or y.ndim != 3 or y.shape[-1] < _MANY_POINTS or np.max(self.mean) < _HIGH_MEAN:
            return super().residuals(y, place)
        with np.errstate(all="ignore"):
            gaps = y - self.mean
            root = np.copysign(np.sqrt(2 * abs(y * np.log1p(gaps / self.mean) - gaps)), gaps)
            z = root * (1 - 1 / (9 * self.mean)) + 1 / (6 * np.sqrt(self.mean))
        if (is_rough := ~(abs(root) < _FAR) | (self.mean < _HIGH_MEAN)).any():
            z[is_rough] = self.at_points(is_rough).residuals(np.broadcast_to(y, z.shape)[is_rough])
        return z

    def sample(self, rng: Generator, shape: Shape) -> Array:
        return rng.poisson(self.mean, shape)


class NegativeBinomial(Family):
    """Overdispersed counts, with variance `mean + mean**2 / shape`.

    >>> def model(theta):
    ...     return NegativeBinomial(mean=np.exp(theta[0]), shape=np.exp(theta[1]))
    """

    mean: Rate
    shape: Positive

    support = COUNT
    fits_means = True

    def log_density(self, y: Array) -> Array:
        mean, shape = self.mean, self.shape
        ways = -special.betaln(shape, y + 1) - np.log(shape + y)
        return np.where(y < 0, -np.inf, ways - shape * np.log1p(mean / shape) + _times_log(y, mean / (mean + shape)))

    def cdf(self, y: Array) -> Array:
        return special.betainc(self.shape, y + 1, self.shape / (self.mean + self.shape))

    def sf(self, y: Array) -> Array:
        return special.betainc(y + 1, self.shape, self.mean / (self.mean + self.shape))

    def sample(self, rng: Generator, shape: Shape) -> Array:
        return rng.poisson(rng.standard_gamma(self.shape, shape) * (self.mean / self.shape))


class Binomial(Family):
    """Successes in `n` independent trials. Binary data are `Binomial(1, p)`.

    >>> def model(theta):
    ...     return Binomial(n=20, p=theta[0])
    """

    n: Trials
    p: Probability

    support = COUNT

    def check_data(self, data: Array, grid: Grid) -> None:
        super().check_data(data, grid)
        trials = np.broadcast_to(self.n[0, 0], data.shape)
        if (data > trials).any():
            point = int((data > trials).argmax())
            raise ValueError(
                f"data{grid.label(point)} is {data[point]:g}, but Binomial expects at most n = {trials[point]:g}."
            )

    def fitted_values(self, typical: float) -> Array:
        return self.p

    def log_density(self, y: Array) -> Array:
        ways = log_factorial(self.n) - log_factorial(y) - log_factorial(self.n - y)
        return ways + _times_log(y, self.p) + _times_log(np.maximum(self.n - y, 0), 1 - self.p)

    def cdf(self, y: Array) -> Array:
        return np.where(y < self.n, special.betainc(np.maximum(self.n - y, 1), y + 1, 1 - self.p), 1.0)

    def sf(self, y: Array) -> Array:
        return np.where(y < self.n, special.betainc(y + 1, np.maximum(self.n - y, 1), self.p), 0.0)

    def sample(self, rng: Generator, shape: Shape) -> Array:
        return rng.binomial(np.asarray(self.n, np.int64), self.p, shape)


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
        return _FlatMultinomial(n, np.concatenate([unseen, p], axis=-1) / (total + unseen), grid)


def _is_complete(grid: Grid) -> Array:
    """Whether each set of categories is free of gaps."""
    return grid.restore(np.ones(grid.size), 0.0).min(axis=-1, keepdims=True) > 0


class _FlatMultinomial(Family):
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
        rest = log_factorial(n) + _times_log(unseen.clip(0), p[..., :1]) - log_factorial(unseen)
        terms = (_times_log(counts, p[..., 1:]) - log_factorial(counts)).sum(axis=-1, keepdims=True) + rest
        return terms.reshape(*terms.shape[:2], -1).sum(axis=-1)

    def log_density(self, y: Array) -> Array:
        return self._in_turn(y).log_density(y)

    def residuals(self, y: Array, place: Array | None = None) -> Array:
        return self._in_turn(y).residuals(y, place)
