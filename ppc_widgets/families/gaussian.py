"""Gaussian families, whose residuals are exact and give everything else cheaply."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, Self

import numpy as np

from ..arrays import Array, Shape
from ..inputs.numbers import private_copy
from ..jobs.streams import Streams
from .base import Family
from .covariance import COV, Covariance
from .parameters import POSITIVE, REAL, BadParameterError, Parameter

_LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)


class Gaussian(Family):
    def whiten(self, data: Array) -> Array:
        raise NotImplementedError

    def colour(self, residuals: Array) -> Array:
        raise NotImplementedError

    def log_scale(self) -> Array:
        """Half the log-determinant of each draw's covariance."""
        raise NotImplementedError

    def log_density_of(self, residuals: Array) -> Array:
        raise NotImplementedError

    def log_density(self, data: Array) -> Array:
        return self.log_density_of(self.whiten(data))

    def log_likelihood_of(self, residuals: Array) -> Array:
        return -0.5 * np.vecdot(residuals, residuals) - self.log_scale() - self.grid.size * _LOG_ROOT_TWO_PI

    def log_likelihood(self, data: Array) -> Array:
        return self.log_likelihood_of(self.whiten(data))

    def sample(self, streams: Streams) -> Array:
        return self.colour(streams.normal(self.grid.size))

    def residuals(self, data: Array, jitter: Array) -> Array:
        return self.whiten(data)


class Normal(Gaussian):
    """Independent Gaussian errors. `sd` is a standard deviation, not a variance.

    >>> x, yerr = np.linspace(0, 10, 50), np.full(50, 0.3)
    >>> def model(theta):
    ...     slope, intercept, log_scatter = theta
    ...     return Normal(slope * x + intercept, np.hypot(yerr, np.exp(log_scatter)))
    """

    signature = (Parameter("mean", REAL, 1), Parameter("sd", POSITIVE, 1))
    _log_scale: Array | None = None

    def __init__(self, mean: Any, sd: Any) -> None:
        # `Family.__init__`, unrolled: for small data this line is a good part of a whole check.
        self.parameters = [private_copy(mean), private_copy(sd)]

    def whiten(self, data: Array) -> Array:
        mean, sd = self.parameters
        residuals = data - mean
        return residuals / sd if len(sd) > len(residuals) else np.divide(residuals, sd, out=residuals)

    def colour(self, residuals: Array) -> Array:
        mean, sd = self.parameters
        data = residuals * sd
        data += mean
        return data

    def log_scale(self) -> Array:
        if self._log_scale is None:
            sd = self.parameters[1]
            self._log_scale = np.log(sd).sum(axis=1) * (self.grid.size // sd.shape[1])
        return self._log_scale

    def log_density_of(self, residuals: Array) -> Array:
        density = np.square(residuals)
        density *= -0.5
        density -= np.log(self.parameters[1]) + _LOG_ROOT_TWO_PI
        return density


class MultivariateNormal(Gaussian):
    """Correlated Gaussian errors. A covariance is factorised again only when it changes.

    For data of several rows, a `cov` the size of one row applies to each of them independently.

    >>> t = np.linspace(0, 10, 50)
    >>> cov = 0.1 * np.eye(50) + np.exp(-abs(t[:, None] - t))
    >>> def model(theta):
    ...     return MultivariateNormal(theta[0] * t, cov)
    """

    signature = (Parameter("mean", REAL, 1), COV)
    is_pointwise = False

    def __init__(self, mean: Any, cov: Any) -> None:
        self.parameters = [private_copy(mean), Covariance.of(cov)]

    def own_shape(self) -> Shape:
        return np.broadcast_shapes(np.shape(self.parameters[0]), self.parameters[1].shape[-1:])

    def rows_at_once(self) -> int:
        return max(1, (1 << 24) // self.parameters[1].lower.size)

    def _absorb(self, families: Sequence[Self], batch: int | None) -> None:
        means, covariances = zip(*[family.parameters for family in families])
        if batch and len(covariances[0].shape) == 3:
            covariances = tuple(Covariance.of(matrix) for matrix in covariances[0].matrix)
        self._covariances = covariances * (batch if batch and len(covariances) == 1 else 1)
        self.parameters = [self.signature[0].per_point(means, self.grid, batch), covariances[0]]
        for rows, covariance in self._runs():
            try:
                covariance.factorised(self.grid)
            except BadParameterError as error:
                raise BadParameterError(str(error), rows.start) from None

    def _runs(self) -> Iterator[tuple[slice, Covariance]]:
        start = 0
        for covariance, run in groupby(self._covariances):
            stop = start + len(list(run))
            yield slice(start, stop), covariance
            start = stop

    def whiten(self, data: Array) -> Array:
        centred = np.broadcast_to(data - self.parameters[0], (len(self._covariances), self.grid.size))
        return np.concatenate([covariance.solve(centred[rows]) for rows, covariance in self._runs()])

    def colour(self, residuals: Array) -> Array:
        noise = [residuals[rows].reshape(-1, len(item.lower)) @ item.lower.T for rows, item in self._runs()]
        return self.parameters[0] + np.concatenate(noise).reshape(residuals.shape)

    def log_scale(self) -> Array:
        return np.array([covariance.log_scale for covariance in self._covariances])

    def log_density_of(self, residuals: Array) -> Array:
        """Each point given all the others, which is what leave-one-out estimates need."""
        density = np.empty(residuals.shape)
        for rows, covariance in self._runs():
            precision = np.resize(covariance.precision_diagonal(), self.grid.size)
            pull = covariance.solve(residuals[rows], transposed=True)
            density[rows] = 0.5 * (np.log(precision) - pull**2 / precision) - _LOG_ROOT_TWO_PI
        return density
