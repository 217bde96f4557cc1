"""Square roots of a covariance, L Lᵀ = Σ, which turn correlated noise into white noise and back."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np

from ..arrays import Array, Shape
from ..inputs.grid import Grid
from ..inputs.numbers import private_copy, unit_of
from .parameters import REAL, BadParameterError, Parameter

COV = Parameter(REAL, 2, name="cov")
LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)
NOT_POSITIVE = "cov is not positive definite; add the white-noise variance to its diagonal"


class Factor(ABC):
    """A private copy of one draw's covariance. Its methods take flat data sets, `(..., points present)`."""

    shape: Shape  # Of the data that it covers.
    unit: Any = None
    log_scale: float  # ln det L
    numbers: int  # How many it holds.

    @abstractmethod
    def factorised(self, grid: Grid) -> Self:
        """Make L, for the points that are present."""

    @abstractmethod
    def times(self, rows: Array) -> Array:
        """L z."""

    @abstractmethod
    def solve(self, rows: Array, transposed: bool = False) -> Array:
        """L⁻¹ r, or L⁻ᵀ r."""

    @abstractmethod
    def log_density(self, z: Array) -> Array:
        """Of each point given others, from the whitened residuals."""

    @abstractmethod
    def variances(self, grid: Grid) -> Array | None:
        """The diagonal, unchecked, in the data's shape; `None` if it does not cover them point by point."""

    def _given_all_others(self, z: Array, precision: Array) -> Array:
        """ln p(yᵢ | the rest), from the diagonal of Σ⁻¹. Leave-one-out estimates need this."""
        return 0.5 * (np.log(precision) - self.solve(z, transposed=True) ** 2 / precision) - LOG_ROOT_TWO_PI


def require_symmetric(matrices: Array) -> None:
    scale = np.sqrt(abs(np.diagonal(matrices, axis1=-2, axis2=-1)))
    if not (abs(matrices - matrices.mT) <= 1e-4 * scale[..., None] * scale[..., None, :]).all():
        raise BadParameterError("cov is not finite and symmetric; expected a covariance matrix")


class RowCovariances(Factor):
    """One small matrix for each row of the data, `(rows, k, k)`."""

    def __init__(self, matrices: Any) -> None:
        self.matrices, self.unit = private_copy(matrices), unit_of(matrices)
        self.shape, self.numbers = np.shape(matrices)[:-1], 3 * np.size(matrices)

    def factorised(self, grid: Grid) -> Self:
        matrices, width = COV.convert(self.matrices, grid), grid.shape[-1]
        if matrices.shape != (*grid.shape, width):
            raise BadParameterError(
                f"cov has shape {matrices.shape}, but the data have shape {grid.shape}; expected "
                f"{(*grid.shape, width)} for one covariance per row"
            )
        # A gap becomes a point of unit variance that depends on no other, and so changes nothing.
        is_present = grid.restore(np.ones(grid.size), 0.0) > 0
        matrices = np.where(is_present[..., None] & is_present[..., None, :], matrices, np.eye(width))
        require_symmetric(matrices)
        try:
            self._lower = np.linalg.cholesky(matrices)
        except np.linalg.LinAlgError:
            row = np.argwhere(np.linalg.eigvalsh(matrices)[..., 0] <= 0)[:1].ravel().tolist()
            raise BadParameterError(NOT_POSITIVE.replace("cov", f"cov{row}", 1)) from None
        self._grid, self._inverse = grid, np.linalg.inv(self._lower)
        self.log_scale = float(np.log(np.diagonal(self._lower, axis1=-2, axis2=-1)).sum())
        return self

    def _apply(self, matrices: Array, rows: Array) -> Array:
        table = self._grid.restore(rows, 0.0)
        products = np.empty(table.shape)
        for row in range(table.shape[-1]):  # Whole columns at a time are far quicker than many tiny products.
            products[..., row] = sum(matrices[..., row, at] * table[..., at] for at in range(table.shape[-1]))
        return self._grid.flatten(products)

    def times(self, rows: Array) -> Array:
        return self._apply(self._lower, rows)

    def solve(self, rows: Array, transposed: bool = False) -> Array:
        return self._apply(self._inverse.mT if transposed else self._inverse, rows)

    def log_density(self, z: Array) -> Array:
        return self._given_all_others(z, self._grid.flatten(np.square(self._inverse).sum(axis=-2)))

    def variances(self, grid: Grid) -> Array | None:
        return np.diagonal(COV.convert(self.matrices, grid), axis1=-2, axis2=-1) if self.shape == grid.shape else None
