"""Continuous families other than the Gaussians."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from numpy.random import Generator
from scipy import special

from ..arrays import Array, Shape
from .base import Family
from .counts import times_log
from .parameters import NON_NEGATIVE, POSITIVE, Location, Parameter, Positive, Scale
from .shortcuts import gamma_residuals, student_residuals


def _draw_by_draw(residuals: Callable[[Array, float], Array], values: Array, shape: Array) -> Array | None:
    """A table serves one value of a `shape` parameter, so that must be the same at all points."""
    if np.shape(shape)[1:] != (1, 1):
        return None
    return np.array([residuals(rows, float(own.flat[0])) for rows, own in zip(*np.broadcast_arrays(values, shape))])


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

    def quick_residuals(self, y: Array) -> Array | None:
        return _draw_by_draw(student_residuals, (y - self.loc) / self.scale, self.df)

    def from_residuals(self, z: Array) -> Array:
        return self.loc - np.sign(z) * self.scale * special.stdtrit(self.df, special.ndtr(-abs(z)))

    def sample(self, rng: Generator, shape: Shape) -> Array:
        return self.loc + self.scale * rng.standard_t(self.df, shape)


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
        powers = 0.0 if self._is_exponential else times_log(self.segments - 1, y * rate)
        return powers - y * rate + np.log(rate) - special.gammaln(self.segments)

    def cdf(self, y: Array) -> Array:
        scaled = y * (self.segments / self.spectrum)
        return -np.expm1(-scaled) if self._is_exponential else special.gammainc(self.segments, scaled)

    def sf(self, y: Array) -> Array:
        return special.gammaincc(self.segments, y * self.segments / self.spectrum)

    def quick_residuals(self, y: Array) -> Array | None:
        return _draw_by_draw(gamma_residuals, y / self.spectrum, self.segments)

    def sample(self, rng: Generator, shape: Shape) -> Array:
        if self._is_exponential:
            return self.spectrum * rng.standard_exponential(shape)
        return self.spectrum / self.segments * rng.standard_gamma(self.segments, shape)
