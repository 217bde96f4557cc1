"""The measures of the mean residuals that sentences quote."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ...arrays import Array
from .periodogram import Periodogram

_DENSE_WIDTH = 4  # Wider windows start every quarter of their width, which keeps the scan linear in n.


class Part:
    """The whole data set or one group of it, with its points in order of x where it has one."""

    def __init__(self, points: Array, x: Array | None) -> None:
        self.x = None
        if x is not None and np.ptp(x[points]):
            if not (np.diff(x[points]) > 0).all():
                # Points at one x are shuffled, since a file may list them by value.
                points = np.random.default_rng(0).permutation(points)
                points = points[np.argsort(x[points], kind="stable")]
            self.x = x[points]
        self.points = points
        self._is_prefix = np.array_equal(points, np.arange(len(points)))

    def of(self, rows: Array) -> Array:
        return rows[:, : len(self.points)] if self._is_prefix else rows.take(self.points, axis=1)

    @cached_property
    def polynomials(self) -> Array:
        """Orthonormal over the points, from degree 0 to 4, and rising at the largest x."""
        assert self.x is not None
        degree = min(4, len(np.unique(self.x)) - 1)
        scaled = 2 * (self.x - self.x[0]) / (self.x[-1] - self.x[0]) - 1
        basis, triangle = np.linalg.qr(np.polynomial.legendre.legvander(scaled, degree))
        return np.ascontiguousarray((basis * np.sign(np.diag(triangle))).T)

    @cached_property
    def periodogram(self) -> Periodogram:
        assert self.x is not None
        return Periodogram(self.x)


class Residuals:
    """Rows of residuals z on one part. Most statistics use w = z / rms z, and so ignore the scale."""

    def __init__(self, z: Array, part: Part) -> None:
        self.part = part
        self.z = part.of(z)
        self.count = self.z.shape[1]

    @cached_property
    def chi2(self) -> Array:
        return np.vecdot(self.z, self.z) / self.count

    @cached_property
    def w(self) -> Array:
        return self.z * (1 / np.sqrt(np.where(self.chi2 > 0, self.chi2, 1.0)))[:, None]

    @cached_property
    def _size(self) -> Array:
        return abs(self.w)

    @property
    def offset(self) -> Array:
        return self.z.mean(axis=1)

    @property
    def autocorrelation(self) -> Array:
        return np.vecdot(self.w[:, 1:], self.w[:, :-1]) / self.count

    def trend_terms(self) -> Array:
        return np.vecdot(self.w[:, None], self.part.polynomials)

    def spread_terms(self) -> Array:
        return np.vecdot(self._size[:, None], self.part.polynomials[1:3]) / np.sqrt(1 - 2 / np.pi)

    def windows(self) -> Iterator[tuple[int, int, Array]]:
        """Each width 2, 4, 8, … up to a quarter of the points, the stride of its windows, and their sums."""
        sums, width, stride = self.w, 1, 1
        while 2 * width <= max(2, self.count // 4):
            lag = width // stride
            skip = 2 if lag >= _DENSE_WIDTH else 1
            sums = sums[:, :-lag:skip] + sums[:, lag::skip]
            width, stride = 2 * width, stride * skip
            yield width, stride, sums
