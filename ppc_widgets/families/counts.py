"""Families of whole numbers."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from scipy import special

from ..arrays import Array, Shape
from ..jobs.streams import Streams
from .base import Family
from .elementwise import Elementwise
from .parameters import COUNT, NON_NEGATIVE, POSITIVE, PROBABILITY, BadParameterError, Parameter

_LOG_FACTORIALS = special.gammaln(np.arange(4096) + 1)


def log_factorial(counts: Array) -> Array:
    """Infinite below zero, which makes an impossible count's log-probability −∞."""
    if counts.min() >= 0 and counts.max() < len(_LOG_FACTORIALS):
        return _LOG_FACTORIALS.take(counts.astype(np.intp))
    return special.gammaln(counts + 1)


def _times_log(counts: Array, probability: Array) -> Array:
    """`xlogy`, on NumPy's much faster logarithm."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.where(counts == 0, 0.0, counts * np.log(probability))


class Poisson(Elementwise):
    """Independent counts, stored as integers or as floats.

    >>> energy = np.linspace(0.5, 8, 100)
    >>> def model(theta):
    ...     return Poisson(theta[0] * energy ** -theta[1])
    """

    signature = (Parameter("mean", NON_NEGATIVE, 1),)
    support = COUNT

    def __init__(self, mean: Any) -> None:
        super().__init__(mean)

    def _log_density(self, y: Array, mean: Array) -> Array:
        return _times_log(y, mean) - mean - log_factorial(y)

    def _cdf(self, y: Array, mean: Array) -> Array:
        return special.pdtr(y, mean)

    def _sf(self, y: Array, mean: Array) -> Array:
        return special.pdtrc(y, mean)

    def _draw(self, rng: Generator, size: Shape, mean: Array) -> Array:
        return rng.poisson(mean, size)


class NegativeBinomial(Elementwise):
    """Overdispersed counts, with variance `mean + mean**2 / shape`.

    >>> def model(theta):
    ...     return NegativeBinomial(mean=np.exp(theta[0]), shape=np.exp(theta[1]))
    """

    signature = (Parameter("mean", NON_NEGATIVE, 1), Parameter("shape", POSITIVE))
    support = COUNT

    def __init__(self, mean: Any, shape: Any) -> None:
        super().__init__(mean, shape)

    def _log_density(self, y: Array, mean: Array, shape: Array) -> Array:
        ways = -special.betaln(shape, y + 1) - np.log(shape + y)
        return np.where(y < 0, -np.inf, ways - shape * np.log1p(mean / shape) + _times_log(y, mean / (mean + shape)))

    def _cdf(self, y: Array, mean: Array, shape: Array) -> Array:
        return special.betainc(shape, y + 1, shape / (mean + shape))

    def _sf(self, y: Array, mean: Array, shape: Array) -> Array:
        return special.betainc(y + 1, shape, mean / (mean + shape))

    def _draw(self, rng: Generator, size: Shape, mean: Array, shape: Array) -> Array:
        return rng.poisson(rng.standard_gamma(shape, size) * (mean / shape))


class Binomial(Elementwise):
    """Successes in `n` independent trials. Binary data are `Binomial(1, p)`.

    >>> def model(theta):
    ...     return Binomial(n=20, p=theta[0])
    """

    signature = (Parameter("n", COUNT, 1), Parameter("p", PROBABILITY))
    support = COUNT

    def __init__(self, n: Any, p: Any) -> None:
        super().__init__(n, p)

    def check_data(self, data: Array) -> None:
        super().check_data(data)
        data, trials = COUNT.rounded(data), np.broadcast_to(self.parameters[0][0], data.shape)
        if (data > trials).any():
            point = int((data > trials).argmax())
            raise ValueError(
                f"data{self.grid.label(point)} is {data[point]:g}, but Binomial expects at most n = {trials[point]:g}."
            )

    def _log_density(self, y: Array, n: Array, p: Array) -> Array:
        ways = log_factorial(n) - log_factorial(y) - log_factorial(n - y)
        return ways + _times_log(y, p) + _times_log(np.maximum(n - y, 0), 1 - p)

    def _cdf(self, y: Array, n: Array, p: Array) -> Array:
        return np.where(y < n, special.betainc(np.maximum(n - y, 1), y + 1, 1 - p), 1.0)

    def _sf(self, y: Array, n: Array, p: Array) -> Array:
        return np.where(y < n, special.betainc(y + 1, np.maximum(n - y, 1), p), 0.0)

    def _draw(self, rng: Generator, size: Shape, n: Array, p: Array) -> Array:
        return rng.binomial(n.astype(np.int64), p, size)


class Multinomial(Family):
    """`n` trials shared among the categories along the data's last axis.

    >>> def fair_die(theta):
    ...     return Multinomial(10, [1 / 6] * 6)
    """

    signature = (Parameter("n", COUNT, 1), Parameter("p", PROBABILITY))
    support = COUNT
    is_pointwise = False

    def __init__(self, n: Any, p: Any) -> None:
        super().__init__(n, p)

    def own_shape(self) -> Shape:
        return np.broadcast_shapes((*np.shape(self.parameters[0]), 1), np.shape(self.parameters[1]))

    def _absorb(self, families: Sequence[Self], batch: int | None) -> None:
        grid = self.grid
        trials, chances = zip(*[family.parameters for family in families])
        if np.ndim(trials[0]) == len(grid.shape) + bool(batch) and np.shape(trials[0])[-1] == 1:
            trials = tuple(np.asarray(value)[..., 0] for value in trials)
        n = COUNT.rounded(self.signature[0].stack(trials, grid, grid.shape[:-1], batch))[..., None]
        if (bad := COUNT.violations(n)) is not None:
            raise BadParameterError(f"n is {n[bad][0]}; expected {COUNT.words}", np.argwhere(bad)[0, 0])
        flat = self.signature[1].per_point(chances, grid, batch)
        p = grid.restore(np.broadcast_to(flat, (len(flat), grid.size)), 0.0)
        # Categories in gaps are merged into one that is never seen.
        self._complete = grid.restore(np.ones((1, grid.size)), 0.0).all(axis=-1, keepdims=True)
        total = p.sum(axis=-1, keepdims=True)
        if (bad := (total > 1 + 1e-5) | (self._complete & (total < 1 - 1e-5))).any():
            raise BadParameterError(
                f"p sums to {total[bad][0]}; expected 1. Divide it by its sum", np.argwhere(bad)[0, 0]
            )
        unseen = np.where(self._complete, 0.0, np.maximum(1 - total, 0))
        self.parameters = [n, np.concatenate([unseen, p], axis=-1) / (total + unseen)]

    def _counts(self, data: Array) -> Array:
        """In the data's shape, with zeros in the gaps."""
        return self.grid.restore(COUNT.rounded(data), 0.0)

    def check_data(self, data: Array) -> None:
        super().check_data(data)
        totals = self._counts(data[None]).sum(axis=-1, keepdims=True)
        n = np.broadcast_to(self.parameters[0][:1], totals.shape)
        if (bad := (totals > n) | (self._complete & (totals < n))).any():
            raise ValueError(
                f"The counts sum to {totals[bad][0]:g} along the last axis, but Multinomial has n = {n[bad][0]:g}; "
                "expected the same number."
            )

    def sample(self, streams: Streams) -> Array:
        n, p = (
            np.broadcast_to(value, (streams.count, *self.grid.shape[:-1], value.shape[-1])) for value in self.parameters
        )
        counts = [rng.multinomial(n[rows, ..., 0].astype(np.int64), p[rows]) for rows, rng in streams]
        return self.grid.flatten(np.concatenate(counts)[..., 1:].astype(float))

    def _in_turn(self, data: Array) -> Binomial:
        """Each count is binomial given those before it, and these residuals are independent."""
        n, p = self.parameters
        counts = self._counts(data)
        trials_left = np.maximum(n - (counts.cumsum(axis=-1) - counts), 0)
        chance_left = p[..., :0:-1].cumsum(axis=-1)[..., ::-1] + p[..., :1]
        chance = np.divide(p[..., 1:], chance_left, out=np.zeros(chance_left.shape), where=chance_left > 0)
        return Binomial(self.grid.flatten(trials_left), self.grid.flatten(chance))

    def log_likelihood(self, data: Array) -> Array:
        n, p = self.parameters
        counts = self._counts(data)
        unseen = n - counts.sum(axis=-1, keepdims=True)
        rest = log_factorial(n) + _times_log(unseen.clip(0), p[..., :1]) - log_factorial(unseen)
        terms = (_times_log(counts, p[..., 1:]) - log_factorial(counts)).sum(axis=-1, keepdims=True) + rest
        return terms.reshape(len(terms), -1).sum(axis=1)

    def log_density(self, data: Array) -> Array:
        return self._in_turn(data).log_density(data)

    def residuals(self, data: Array, jitter: Array) -> Array:
        return self._in_turn(data).residuals(data, jitter)
