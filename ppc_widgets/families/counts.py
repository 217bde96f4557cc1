"""Families of whole numbers."""

import itertools
from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator
from scipy import special

from ..arrays import Array, Shape
from ..inputs.grid import Grid
from .base import Family
from .parameters import COUNT, Positive, Probability, Rate, Trials
from .shortcuts import count_residuals

_LOG_FACTORIALS = special.gammaln(np.arange(4096) + 1)


def log_factorial(counts: Array) -> Array:
    """Infinite below zero, which makes an impossible count's log-probability −∞."""
    counts = np.asarray(counts)
    if counts.min() >= 0 and counts.max() < len(_LOG_FACTORIALS):
        return _LOG_FACTORIALS.take(counts.astype(np.intp))
    return special.gammaln(counts + 1)


def times_log(counts: Array, probability: Array) -> Array:
    """`xlogy`, on NumPy's much faster logarithm."""
    with np.errstate(invalid="ignore", divide="ignore"):
        logs = np.log(probability)
        return counts * logs if np.isfinite(logs).all() else np.where(counts == 0, 0.0, counts * logs)


def _by_ratios(log_first: Array, odds: Array, factor: Callable[[int], Array | float]) -> Iterator[Array]:
    """P(0), P(1), … where P(k) = P(k − 1) × odds × factor(k). In logs, since P(0) may underflow."""
    logs, log_odds = log_first, np.log(odds)
    for count in itertools.count(1):
        yield np.exp(logs)
        logs = logs + log_odds + np.log(factor(count))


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
        return times_log(y, self.mean) - self.mean - log_factorial(y)

    def cdf(self, y: Array) -> Array:
        return special.pdtr(y, self.mean)

    def sf(self, y: Array) -> Array:
        return special.pdtrc(y, self.mean)

    def quick_residuals(self, y: Array) -> Array | None:
        return count_residuals(y, self.mean)

    def count_probabilities(self) -> Iterator[Array]:
        return _by_ratios(-self.mean, self.mean, lambda count: 1 / count)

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
        return self._log_ways(y) - shape * np.log1p(mean / shape) + times_log(np.maximum(y, 0), mean / (mean + shape))

    def _log_ways(self, y: Array) -> Array:
        """ln Γ(y + shape) / (y! Γ(shape)). Where all points share the shape, each count's is worked out once."""
        if np.ndim(y) == 3 and np.shape(self.shape)[1:] == (1, 1) and y.min() >= 0 and y.max() < y[0].size / 4:
            table = self._log_ways(np.arange(y.max() + 1))
            return table.take(y.astype(np.intp) + np.arange(len(table))[:, None, None] * table.shape[-1])
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.where(y < 0, -np.inf, -special.betaln(self.shape, y + 1) - np.log(self.shape + y))

    def quick_residuals(self, y: Array) -> Array | None:
        return count_residuals(y, self.mean, self.shape)

    def count_probabilities(self) -> Iterator[Array]:
        mean, shape = self.mean, self.shape
        return _by_ratios(-shape * np.log1p(mean / shape), mean / (mean + shape), lambda k: (shape + k - 1) / k)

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
        return ways + times_log(y, self.p) + times_log(np.maximum(self.n - y, 0), 1 - self.p)

    def quick_residuals(self, y: Array) -> Array | None:
        return count_residuals(y, self.n * self.p, -self.n)

    def count_probabilities(self) -> Iterator[Array]:
        p = np.minimum(self.p, np.nextafter(1, 0))
        return _by_ratios(self.n * np.log1p(-p), p / (1 - p), lambda k: np.maximum(self.n - k + 1, 0) / k)

    def cdf(self, y: Array) -> Array:
        return np.where(y < self.n, special.betainc(np.maximum(self.n - y, 1), y + 1, 1 - self.p), 1.0)

    def sf(self, y: Array) -> Array:
        return np.where(y < self.n, special.betainc(y + 1, np.maximum(self.n - y, 1), self.p), 0.0)

    def sample(self, rng: Generator, shape: Shape) -> Array:
        # Point by point, since NumPy keeps its costly set-up for as long as n and p stay the same.
        n, p = (np.broadcast_to(item, shape).T for item in (np.asarray(self.n, np.int64), self.p))
        return rng.binomial(n, p).T.copy()
