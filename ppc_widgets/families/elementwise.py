"""Families of independent points, and their quantile residuals far into both tails."""

from collections.abc import Callable

import numpy as np
from scipy import special

from ..arrays import Array, Shape
from ..jobs.streams import Streams
from .base import Family

_UPPER = 1 - 1e-4  # Beyond this the CDF has lost digits that the survival function keeps.
_UNDERFLOW = 1e-290
IMPOSSIBLE = 40.0  # The residual of a point outside the support.


class Elementwise(Family):
    """A subclass gives four functions of its parameters, which broadcast like ufuncs."""

    _log_density: Callable[..., Array]  # (y, *parameters)
    _cdf: Callable[..., Array]
    _sf: Callable[..., Array]
    _draw: Callable[..., Array]  # (rng, size, *parameters)

    def sample(self, streams: Streams) -> Array:
        data = np.empty((streams.count, self.grid.size))
        for rows, rng in streams:
            size: Shape = data[rows].shape
            data[rows] = self._draw(rng, size, *(value[rows] if len(value) > 1 else value for value in self.parameters))
        return data

    def log_density(self, data: Array) -> Array:
        with np.errstate(divide="ignore"):
            return self._log_density(self.support.rounded(data), *self.parameters)

    def _where(self, mask: Array, function: Callable[..., Array], data: Array) -> Array:
        return function(*(np.broadcast_to(value, mask.shape)[mask] for value in (data, *self.parameters)))

    def residuals(self, data: Array, jitter: Array) -> Array:
        data = self.support.rounded(data)
        with np.errstate(all="ignore"):
            tail = np.array(self._cdf(data, *self.parameters))
            # The part of a count's own probability that is taken to lie above it.
            part = np.exp(self.log_density(data)) * (1 - jitter) if self.support.whole else np.zeros(())
            tail -= part
            upper = tail > _UPPER
            if upper.any():
                tail[upper] = self._where(upper, self._sf, data) + np.broadcast_to(part, tail.shape)[upper]
            residuals = special.ndtri(tail)
            if (lost := ~(tail > _UNDERFLOW)).any():
                residuals[lost] = self._far_tail(data, lost, upper, jitter)
            return np.negative(residuals, out=residuals, where=upper)

    def _far_tail(self, data: Array, lost: Array, upper: Array, jitter: Array) -> Array:
        """Where the tail underflows, the density falls geometrically, and its slope gives the tail's log."""
        step = np.where(upper, 1.0, -1.0) * (1 if self.support.whole else 1e-7 * abs(data))
        here = self._where(lost, self._log_density, data)
        drop = here - self._where(lost, self._log_density, data + step)
        if self.support.whole:
            widths = np.where(upper, 1 - jitter, jitter)[lost] + 1 / np.expm1(drop)
        else:
            widths = abs(step[lost]) / drop
        scores = special.ndtri_exp(here + np.log(widths))
        return np.where(np.isfinite(scores), scores, -IMPOSSIBLE)
