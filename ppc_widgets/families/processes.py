"""The Gaussian processes of celerite2 and george, as families. Neither library is imported.

Neither offers whitened residuals, so both are read through the attributes that their own `log_likelihood` uses.
"""

import sys
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from ..arrays import Array
from ..inputs.grid import Grid
from .base import Family, setting
from .factors import LOG_ROOT_TWO_PI, Factor
from .gaussian import MultivariateNormal
from .parameters import BadParameterError


def library_of_process(candidate: Any) -> str | None:
    """ "celerite2" or "george" for one of their processes, or for a subclass; otherwise `None`."""
    for kind in type(candidate).__mro__:
        library = kind.__module__.partition(".")[0]
        if (library, kind.__name__) in (("celerite2", "BaseGaussianProcess"), ("george", "GP")):
            return library
    return None


class GaussianProcess(MultivariateNormal):
    """A correlated normal that knows its points' places, and which part of its variance is white."""

    white: Array = setting()
    places: Array | None = setting()
    library: str = setting()

    @classmethod
    def of(cls, process: Any) -> "GaussianProcess":
        """As it stands now: a model may compute the same object again at the next draw."""
        library = library_of_process(process)
        x = process._t if library == "celerite2" else getattr(process, "_x", None)
        if x is None:
            raise TypeError(f"The {library} process is not computed; expected a call of its compute method first.")
        if library == "celerite2":
            factor = _Celerite(process)
            return cls(np.array(process.mean_value) + 0 * factor.t, factor, factor.white, factor.t, library)
        white = process._yerr2 + np.exp(process._call_white_noise(x))
        cov = process.get_matrix(x) + np.diag(white)
        return cls(process._call_mean(x), cov, white, x[:, 0].copy() if x.shape[1] == 1 else None, "george")

    @property
    def name(self) -> str:
        return f"{self.library} process"

    def _spread(self, values: Array, grid: Grid) -> Array:
        """To the data's shape, whether the process was computed at every point or only at those present."""
        if len(values) == np.prod(grid.shape):
            return values.reshape(grid.shape)
        if len(values) != grid.size:
            raise BadParameterError(f"it was computed at {len(values):,} points, but the data have {grid.size:,}")
        return grid.restore(values)

    def own_places(self, grid: Grid) -> Array | None:
        return None if self.places is None else grid.flatten(self._spread(self.places, grid))

    def stack(self, families: Sequence[Self], grid: Grid, batch: int | None) -> Family:
        white = np.array([grid.flatten(self._spread(family.white, grid)) for family in families])
        spread = [family._with(mean=self._spread(family.mean, grid)) for family in families]
        return super().stack(spread, grid, batch)._with(white=white[:, None])


class _Celerite(Factor):
    """Σ = (I + tril(U Wᵀ)) D (I + tril(U Wᵀ))ᵀ, with which every step is linear in n (Foreman-Mackey et al. 2017)."""

    def __init__(self, process: Any) -> None:
        if not np.isfinite(process._log_det):
            raise ValueError("celerite2 could not factorise its covariance, which is not positive definite here.")
        parts = process._t, process._c, process._U, process._V, process._W, process._d, process._diag
        self.t, self._c, self._u, self._v, self._w, self._d, self.white = (np.array(part, float) for part in parts)
        self._variances = self.white + float(process.kernel.get_value(np.zeros(1))[0])
        self.shape, self.numbers = self.t.shape, 3 * self._u.size

    @property
    def _driver(self) -> Any:
        return sys.modules["celerite2.driver"]

    def factorised(self, grid: Grid) -> Self:
        self._matrices, d = (self.t, self._c, self._u, self._w), self._d
        if len(self.t) != grid.size:
            t, variances, u, v = (part[grid.present] for part in (self.t, self._variances, self._u, self._v))
            d, w = self._driver.factor(t, self._c, variances, u, v, variances, v.copy())
            self._matrices = t, self._c, u, w
        self._sd = np.sqrt(d)
        self.log_scale = float(np.log(self._sd).sum())
        return self

    def _apply(self, recursion: Any, rows: Array) -> Array:
        columns = np.array(rows.reshape(-1, rows.shape[-1]).T, order="C")
        return np.ascontiguousarray(recursion(*self._matrices, columns, columns).T).reshape(rows.shape)

    def times(self, rows: Array) -> Array:
        return self._apply(self._driver.matmul_lower, rows * self._sd)

    def solve(self, rows: Array, transposed: bool = False) -> Array:
        if transposed:
            return self._apply(self._driver.solve_upper, rows / self._sd)
        return self._apply(self._driver.solve_lower, rows) / self._sd

    def log_density(self, z: Array) -> Array:
        """Given the earlier points."""
        return -0.5 * z**2 - np.log(self._sd) - LOG_ROOT_TWO_PI

    def variances(self, grid: Grid) -> Array | None:
        return self._variances if self.shape == grid.shape else None
