"""Gaussian families, whose residuals are exact and give the likelihood cheaply."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from scipy import special

from ..arrays import Array, Shape
from ..inputs.grid import Grid
from .base import Family, setting
from .covariance import Covariance
from .factors import LOG_ROOT_TWO_PI, Factor, RowCovariances
from .parameters import BadParameterError, Location, Scale


class Gaussian(Family):
    """ln p(y) = −z·z / 2 − ln |Σ| / 2 − n ln √(2π), where z are the whitened residuals."""

    scatter_words = "the error bars"
    fits_means = True

    def fitted_values(self, typical: float) -> Array:
        return self.parameters[0]

    def sample(self, rng: Generator, shape: Shape) -> Array:
        return self.from_residuals(rng.standard_normal(shape))

    def half_log_determinant(self, points: int) -> Array:
        raise NotImplementedError

    def log_peak(self, points: int) -> Array:
        return -self.half_log_determinant(points) - points * LOG_ROOT_TWO_PI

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
        return -0.5 * np.square(self.residuals(y)) - (np.log(self.sd) + LOG_ROOT_TWO_PI)

    def cdf(self, y: Array) -> Array:
        return special.ndtr(self.residuals(y))

    def sf(self, y: Array) -> Array:
        return special.ndtr(-self.residuals(y))

    def from_residuals(self, z: Array) -> Array:
        data = z * self.sd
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

    For data of shape `(n, k)`, a `cov` of shape `(k, k)` applies to each row independently, and one of shape
    `(n, k, k)` gives each row its own, as for errors in both x and y.

    >>> t = np.linspace(0, 10, 50)
    >>> cov = 0.1 * np.eye(50) + np.exp(-abs(t[:, None] - t))
    >>> def model(theta):
    ...     return MultivariateNormal(theta[0] * t, cov)
    """

    mean: Location
    cov: Any = setting()

    _is_pure = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self.cov = _factor_of(self.cov)

    def own_shape(self) -> Shape:
        return np.broadcast_shapes(np.shape(self.mean), self.cov.shape)

    def own_units(self) -> dict[str, Any]:
        return super().own_units() | ({} if self.cov.unit is None else {"cov": self.cov.unit**0.5})

    def location_and_scale(self, grid: Grid, batch: int | None) -> tuple[Array, Array] | None:
        if (variances := self.cov.variances(grid)) is None:
            return None
        return self._parameters["mean"].unchecked([self.mean], grid, batch)[0], np.sqrt(abs(grid.flatten(variances)))

    def stack(self, families: Sequence[Self], grid: Grid, batch: int | None) -> Family:
        factors = [family.cov for family in families]
        if batch:
            is_per_draw = isinstance(self.cov, RowCovariances) and self.cov.shape != grid.shape
            factors = list(map(_factor_of, self.cov.matrices)) if is_per_draw else factors
            factors *= batch // len(factors)
        mean = self._parameters["mean"].per_point([family.mean for family in families], grid, batch)
        for row, factor in enumerate(factors):
            try:
                factor.factorised(grid)
            except BadParameterError as error:
                raise BadParameterError(str(error), row) from None
        return _FactorisedNormal(mean, factors)._with(name=self.name)


def _factor_of(cov: Any) -> Factor:
    if isinstance(cov, Factor):
        return cov
    return RowCovariances(cov) if np.ndim(cov) > 2 else Covariance.of(cov)


class _FactorisedNormal(Gaussian):
    """y = mean + L z, with one factor L for each draw."""

    mean: Location
    factors: list[Factor] = setting()

    name = "MultivariateNormal"
    is_independent = False
    white = None  # type: Array | None  # A Gaussian process's white variance, `(draws, 1, points)`.

    def at_draw(self, draw: int) -> Self:
        return super().at_draw(draw)._with(factors=self.factors[draw : draw + 1])

    def most_draws(self, grid: Grid) -> int:
        return max(1, (1 << 25) // self.factors[0].numbers)

    def residuals(self, y: Array, place: Array | None = None) -> Array:
        centred = np.broadcast_to(y - self.mean, (len(self.factors), *y.shape[1:]))
        return np.array([factor.solve(rows) for factor, rows in zip(self.factors, centred)])

    def from_residuals(self, z: Array) -> Array:
        return self.mean + np.array([factor.times(rows) for factor, rows in zip(self.factors, z)])

    def half_log_determinant(self, points: int) -> Array:
        return np.array([[factor.log_scale] for factor in self.factors])

    def log_density(self, y: Array) -> Array:
        return np.array([factor.log_density(z) for factor, z in zip(self.factors, self.residuals(y))])

    def predicted_signal(self, y: Array) -> Array | None:
        """y − N Σ⁻¹ (y − mean), where N is the white variance."""
        if self.white is None:
            return None
        pulls = [factor.solve(z, transposed=True) for factor, z in zip(self.factors, self.residuals(y))]
        return y - self.white * np.array(pulls)
