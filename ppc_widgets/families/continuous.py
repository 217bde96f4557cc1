"""Continuous families other than the Gaussians."""

from typing import Annotated, Any

import numpy as np
from numpy.random import Generator
from scipy import special

from ..arrays import Array, Shape
from .base import Family
from .parameters import NON_NEGATIVE, POSITIVE, Location, Parameter, Positive, Scale

_MANY_POINTS, _NODES = 500, 128


class StudentT(Family):
    """Independent heavy-tailed errors. `scale` is not the standard deviation, which is larger.

    >>> def model(theta):
    ...     return StudentT(df=4, loc=theta[0], scale=np.exp(theta[1]))
    """

    df: Positive
    loc: Location
    scale: Scale

    fits_means = True

    def log_density(self, y: Array) -> Array:
        constant = -special.betaln(self.df / 2, 0.5) - np.log(self.scale * np.sqrt(self.df))
        return constant - (self.df + 1) / 2 * np.log1p(np.square((y - self.loc) / self.scale) / self.df)

    def cdf(self, y: Array) -> Array:
        return special.stdtr(self.df, (y - self.loc) / self.scale)

    def sf(self, y: Array) -> Array:
        return special.stdtr(self.df, (self.loc - y) / self.scale)

    def residuals(self, y: Array, place: Array | None = None) -> Array:
        if y.ndim != 3 or y.shape[-1] < _MANY_POINTS or np.shape(self.df)[1:] != (1, 1):
            return super().residuals(y)
        t, df = np.broadcast_arrays((y - self.loc) / self.scale, self.df)
        return np.array([_t_scores(own.flat[0], rows) for own, rows in zip(df, t)])

    def from_residuals(self, z: Array) -> Array:
        return self.loc - np.sign(z) * self.scale * special.stdtrit(self.df, special.ndtr(-abs(z)))

    def sample(self, rng: Generator, shape: Shape) -> Array:
        return self.loc + self.scale * rng.standard_t(self.df, shape)


def _t_scores(df: float, t: Array) -> Array:
    """Φ⁻¹(F(t)) to 10⁻⁵, from a table: it is nearly linear in w = √ln(1 + t² / df)."""
    places = np.sqrt(np.log1p(np.square(t.clip(-1e100, 1e100)) / df)) * _NODES
    nodes = np.sqrt(df * np.expm1(np.square(np.arange(int(places.max()) + 2) / _NODES)))
    table, at = -StudentT(df, 0.0, 1.0).residuals(-nodes), places.astype(np.intp)
    return np.copysign(table.take(at) + (places - at) * np.diff(table).take(at), t)


class PowerSpectrum(Family):
    """A periodogram averaged over `segments`: each power is `spectrum` × χ²/dof, with dof = 2 × `segments`.

    Leave out the zero and Nyquist frequencies, which have half as many degrees of freedom.

    >>> frequency = np.arange(1, 100) / 200
    >>> def model(theta):
    ...     return PowerSpectrum(np.exp(theta[0]) * frequency ** -theta[1], segments=4)
    """

    spectrum: Annotated[Any, Parameter(POSITIVE, 1, "mean")]
    segments: Positive = 1

    support = NON_NEGATIVE
    x_is_frequency = True

    @property
    def _is_exponential(self) -> bool:
        return bool(np.all(self.segments == 1))

    def log_density(self, y: Array) -> Array:
        rate = self.segments / self.spectrum
        powers = 0.0 if self._is_exponential else special.xlogy(self.segments - 1, y * rate)
        return powers - y * rate + np.log(rate) - special.gammaln(self.segments)

    def cdf(self, y: Array) -> Array:
        scaled = y * (self.segments / self.spectrum)
        return -np.expm1(-scaled) if self._is_exponential else special.gammainc(self.segments, scaled)

    def sf(self, y: Array) -> Array:
        return special.gammaincc(self.segments, y * self.segments / self.spectrum)

    def sample(self, rng: Generator, shape: Shape) -> Array:
        if self._is_exponential:
            return self.spectrum * rng.standard_exponential(shape)
        return self.spectrum / self.segments * rng.standard_gamma(self.segments, shape)
