"""A covariance matrix that is factorised again only when it changes."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self

import numpy as np

from ..arrays import Array
from ..inputs.grid import Grid
from ..inputs.numbers import unit_of
from .factors import COV, NOT_POSITIVE, Factor, require_symmetric
from .parameters import BadParameterError

MAX_COVARIANCE_POINTS = 10_000


class Covariance(Factor):
    """A private copy of a matrix, shared by consecutive draws for as long as it does not change."""

    def __init__(self, matrix: Any) -> None:
        self.matrix = matrix.copy() if isinstance(matrix, np.ndarray) else np.array(matrix)
        self.shape, self.unit, self.numbers = self.matrix.shape[-1:], unit_of(matrix), 2 * self.matrix.size
        self._grid: Grid | None = None

    @classmethod
    def of(cls, matrix: Any) -> "Covariance":
        if max(np.shape(matrix), default=0) > MAX_COVARIANCE_POINTS:
            raise ValueError(f"cov has shape {np.shape(matrix)}; the limit is {MAX_COVARIANCE_POINTS:,} points.")
        cache = _ACTIVE_CACHE.get(None) or CovarianceCache()
        latest = cache.latest
        if latest is None or latest.unit != unit_of(matrix) or not _same(np.asarray(latest.matrix), np.asarray(matrix)):
            latest = cache.latest = cls(matrix)
        return latest

    def factorised(self, grid: Grid) -> Self:
        """Set `lower`, the Cholesky factor for the points present, or for one row of many alike."""
        from scipy import linalg

        if (
            self._grid is None
            or (self._grid.shape, self._grid.unit) != (grid.shape, grid.unit)
            or (self._grid.present is not grid.present)
        ):
            matrix = self._for_points(grid)
            require_symmetric(matrix)
            try:
                self.lower = linalg.cholesky(matrix, lower=True, check_finite=False)
            except linalg.LinAlgError:
                raise BadParameterError(NOT_POSITIVE) from None
            self.log_scale = np.log(np.diag(self.lower)).sum() * (grid.size // len(matrix))
            self._grid, self._precision = grid, None
        return self

    def _for_points(self, grid: Grid) -> Array:
        matrix, width, size = COV.convert(self.matrix, grid), grid.shape[-1], int(np.prod(grid.shape))
        if matrix.shape == (grid.size, grid.size) and grid.size != width:
            return matrix  # It covers just the points that are present.
        if matrix.shape not in ((width, width), (size, size)):
            raise BadParameterError(
                f"cov has shape {matrix.shape}, but the data have shape {grid.shape}; expected {(width, width)}. "
                "For independent errors, use Normal"
            )
        if grid.present is None:
            return matrix
        if grid.size > MAX_COVARIANCE_POINTS:
            raise BadParameterError(
                f"the data have gaps and {grid.size:,} points; the limit is {MAX_COVARIANCE_POINTS:,}"
            )
        block, within = np.divmod(grid.present, len(matrix))
        return np.where(block[:, None] == block, matrix[np.ix_(within, within)], 0.0)

    def times(self, rows: Array) -> Array:
        return (rows.reshape(-1, len(self.lower)) @ self.lower.T).reshape(rows.shape)

    def solve(self, rows: Array, transposed: bool = False) -> Array:
        from scipy import linalg

        columns = rows.reshape(-1, len(self.lower)).T
        solved = linalg.solve_triangular(self.lower, columns, trans=int(transposed), lower=True, check_finite=False)
        return solved.T.reshape(rows.shape)

    def log_density(self, z: Array) -> Array:
        from scipy import linalg

        if self._precision is None:
            inverse = linalg.lapack.dtrtri(self.lower, lower=True)[0]
            self._precision = np.einsum("ij,ij->j", inverse, inverse)
        return self._given_all_others(z, np.resize(self._precision, z.shape[-1]))

    def variances(self, grid: Grid) -> Array | None:
        is_whole = self.matrix.shape == (np.prod(grid.shape),) * 2
        return COV.convert(self.matrix.diagonal(), grid).reshape(grid.shape) if is_whole else None


class CovarianceCache:
    """The latest covariance of one run. The run owns it, so the matrix and its factor are freed with the run."""

    def __init__(self) -> None:
        self.latest: Covariance | None = None

    def __getstate__(self) -> dict[str, None]:
        return {"latest": None}  # A copy starts empty.

    @contextmanager
    def active(self) -> Iterator[None]:
        """Let `Covariance.of` find this cache from inside the user's model."""
        token = _ACTIVE_CACHE.set(self)
        try:
            yield
        finally:
            _ACTIVE_CACHE.reset(token)


_ACTIVE_CACHE: ContextVar[CovarianceCache] = ContextVar("covariance cache")


def _same(first: Array, second: Array) -> bool:
    if first.shape != second.shape:
        return False
    differ = first != second
    return not differ.any() or bool(np.isnan(first[differ]).all() and np.isnan(second[differ]).all())
