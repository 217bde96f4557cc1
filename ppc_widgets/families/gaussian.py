"""Gaussian families, whose residuals are exact and give the likelihood cheaply."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from scipy import special

from ..arrays import Array, Shape
from ..inputs.grid import Grid
from .base import Family, setting
from .covariance import COV, Covariance
from .parameters import BadParameterError, Location, Scale

_LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)


class Gaussian(Family):
    """ln p(y) = −z·z / 2 − ln |Σ| / 2 − n ln √(2π), where z are the whitened residuals."""

    scatter_words = "the error bars"

    def fitted_values(self, typical: float) -> Array:
        return self.parameters[0]

    def half_log_determinant(self, points: int) -> Array:
        raise NotImplementedError

    def log_peak(self, points: int) -> Array:
        return -self.half_log_determinant(points) - points * _LOG_ROOT_TWO_PI

    def log_likelihood(self, y: Array) -> Array:
        residuals = self.residuals(y)
        return self.log_peak(y.shape[-1]) - 0.5 * np.vecdot(residuals, residuals)


class Normal(Gaussian):
    """Independent Gaussian errors. `sd` is a standard deviation, not a variance.

    >>> x, yerr = np.linspace(0, 10, 50), np.full(50, 0.3)
    >>> def model(theta):
    ...     slope, intercept, log_scatter = theta
    ...     return Normal(slope * x + intercept, np.hypot(yerr, np.exp(log_scatter)))
    """

    mean: Location
    sd: Scale

    def log_density(self, y: Array) -> Array:
        return -0.5 * np.square(self.residuals(y)) - (np.log(self.sd) + _LOG_ROOT_TWO_PI)

    def cdf(self, y: Array) -> Array:
        return special.ndtr(self.residuals(y))

    def sf(self, y: Array) -> Array:
        return special.ndtr(-self.residuals(y))

    def sample(self, rng: Generator, shape: Shape) -> Array:
        data = rng.standard_normal(shape)
        data *= self.sd
        data += self.mean
        return data

    def residuals(self, y: Array, place: Array | None = None) -> Array:
        gaps = y - self.mean
        return (
            np.divide(gaps, self.sd, out=gaps)
            if np.broadcast(gaps, self.sd).shape == np.shape(gaps) != ()
            else gaps / self.sd
        )

    def half_log_determinant(self, points: int) -> Array:
        log_sd = np.log(np.atleast_1d(self.sd))
        return log_sd.sum(axis=-1) * (points // log_sd.shape[-1])


class MultivariateNormal(Family):
    """Correlated Gaussian errors. A covariance is factorised again only when it changes.

    For data of several rows, a `cov` the size of one row applies to each of them independently.

    >>> t = np.linspace(0, 10, 50)
    >>> cov = 0.1 * np.eye(50) + np.exp(-abs(t[:, None] - t))
    >>> def model(theta):
    ...     return MultivariateNormal(theta[0] * t, cov)
    """

    mean: Location
    cov: Any = setting()

    def __post_init__(self) -> None:
        super().__post_init__()
        self.cov = Covariance.of(self.cov)

    def own_shape(self) -> Shape:
        return np.broadcast_shapes(np.shape(self.mean), self.cov.shape[-1:])

    def own_units(self) -> dict[str, Any]:
        return super().own_units() | ({} if self.cov.unit is None else {"cov": self.cov.unit**0.5})

    def location_and_scale(self, grid: Grid, batch: int | None) -> tuple[Array, Array] | None:
        if self.cov.shape != (np.prod(grid.shape),) * 2:
            return None
        variances = grid.flatten(COV.convert(self.cov.matrix.diagonal(), grid).reshape(grid.shape))
        return self._parameters["mean"].unchecked([self.mean], grid, batch)[0], np.sqrt(abs(variances))

    def stack(self, families: Sequence[Self], grid: Grid, batch: int | None) -> Family:
        covariances = [family.cov for family in families]
        if batch:
            covariances = list(map(Covariance.of, self.cov.matrix)) if len(self.cov.shape) == 3 else covariances
            covariances *= batch // len(covariances)
        mean = self._parameters["mean"].per_point([family.mean for family in families], grid, batch)
        for row, covariance in enumerate(covariances):
            try:
                covariance.factorised(grid)
            except BadParameterError as error:
                raise BadParameterError(str(error), row) from None
        return _FactorisedNormal(mean, covariances)


class _FactorisedNormal(Gaussian):
    """y = mean + L z, with one Cholesky factor L for each draw."""

    mean: Location
    covariances: list[Covariance] = setting()

    name = "MultivariateNormal"
    is_independent = False

    def at_draw(self, draw: int) -> Self:
        return super().at_draw(draw)._with(covariances=self.covariances[draw : draw + 1])

    def most_draws(self, grid: Grid) -> int:
        return max(1, (1 << 24) // self.covariances[0].lower.size)

    def residuals(self, y: Array, place: Array | None = None) -> Array:
        centred = np.broadcast_to(y - self.mean, (len(self.covariances), *y.shape[1:]))
        return np.array([covariance.solve(rows) for covariance, rows in zip(self.covariances, centred)])

    def sample(self, rng: Generator, shape: Shape) -> Array:
        white = rng.standard_normal(shape)
        noise = [rows.reshape(-1, len(item.lower)) @ item.lower.T for item, rows in zip(self.covariances, white)]
        return self.mean + np.reshape(noise, shape)

    def half_log_determinant(self, points: int) -> Array:
        return np.array([[covariance.log_scale] for covariance in self.covariances])

    def log_density(self, y: Array) -> Array:
        """Each point given all the others, which is what leave-one-out estimates need."""
        densities = []
        for covariance, residuals in zip(self.covariances, self.residuals(y)):
            precision = np.resize(covariance.precision_diagonal(), y.shape[-1])
            pull = covariance.solve(residuals, transposed=True)
            densities.append(0.5 * (np.log(precision) - pull**2 / precision) - _LOG_ROOT_TWO_PI)
        return np.array(densities)
