"""Data sets as a statistic sees them, with each derived array computed at most once, and only if it is needed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator

from ..arrays import Array
from ..caching import cached_property
from ..families.convention import Convention
from .scope import Scope


class DataSets(ABC):
    """Real or synthetic data at some draws. Arrays are `(draws, data sets at each, points)`."""

    theta: Array  # (draws, ndim)
    data: Array  # Its first axis has length 1 for the real data, which are the same at every draw.
    count: int  # Data sets at each draw.
    generators: Callable[[], Sequence[Generator]]  # One per draw, for a statistic that is itself random.
    convention: Convention

    @property
    @abstractmethod
    def residuals(self) -> Array: ...

    @property
    def fitted(self) -> Array:
        """What the model predicts for each point, `(draws or 1, points)`."""
        raise NotImplementedError("These data sets have no fitted values.")

    @property
    def fitted_polynomials(self) -> Array:
        """`(draws or 1, degrees, points)`."""
        raise NotImplementedError("These data sets have no fitted values.")

    @property
    def log_density(self) -> Array:
        raise NotImplementedError("A simulator gives no density.")

    @property
    def log_likelihood(self) -> Array:
        """`(draws, data sets at each)`."""
        raise NotImplementedError("A simulator gives no likelihood.")


class Sample:
    """Data sets on one scope. Each array has one row per data set, and its points in order of `x`."""

    def __init__(self, data_sets: DataSets, scope: Scope, whole: "Sample | None" = None) -> None:
        """`whole` is the same data sets on the whole scope, whose arrays can be used again."""
        self.data_sets, self.scope = data_sets, scope
        # A view of all points from another side shares their rms.
        is_view = scope.kind in ("covariate", "axis", "fitted", "factor") and scope.dataset.order is None
        self._whole = (whole or Sample(data_sets, Scope.whole(scope.dataset))) if is_view else None

    def _rows(self, values: Array) -> Array:
        return self.scope.of(values.reshape(-1, values.shape[-1]))

    @property
    def x(self) -> Array:
        """Each point's coordinate, `(points,)`."""
        return self.scope.x

    @cached_property
    def data(self) -> Array:
        """The values. The real data are a single row, which broadcasts against the rest."""
        return self._rows(self.data_sets.data)

    @cached_property
    def mean(self) -> Array:
        """Of the values, `(rows,)`."""
        return np.add.reduce(self.data, axis=1) / self.scope.size

    @cached_property
    def theta(self) -> Array:
        """The draw that each row belongs to, `(rows, ndim)`."""
        return np.repeat(self.data_sets.theta, self.data_sets.count, axis=0)

    @cached_property
    def z(self) -> Array:
        """Quantile residuals, Φ⁻¹(F(y | θ)): about standard normal and independent, if the model holds."""
        return self._rows(self.data_sets.residuals)

    @cached_property
    def mean_square(self) -> Array:
        """Σ z² / n, `(rows,)`."""
        return np.vecdot(self.z, self.z) / self.scope.size

    @cached_property
    def w(self) -> Array:
        """z / rms z, which shows a pattern whatever the size of the errors."""
        if self._whole:
            return self.scope.of(self._whole.w)
        return self.z * (1 / np.sqrt(np.where(self.mean_square > 0, self.mean_square, 1.0)))[:, None]

    @cached_property
    def abs_w(self) -> Array:
        """|w|. Along an axis, it is each slice's sum of |w| less their mean."""
        if self._whole is None:
            return abs(self.w)
        sizes = self._whole.abs_w
        return self.scope.of(sizes - sizes.mean(axis=1, keepdims=True) if self.scope.kind == "axis" else sizes)

    def project(self, rows: Array, degrees: slice) -> Array:
        """`rows`, such as `w`, on the orthonormal polynomials of x: `(rows, degrees)`."""
        if self.scope.coordinate:
            return np.vecdot(rows[:, None], self.scope.polynomials[degrees])
        # Each draw has its own fitted values. Fixed ones would hold a trace of the real data, and none of a replicate.
        by_draw = rows.reshape(len(self.data_sets.theta), -1, 1, self.scope.size)
        return np.vecdot(by_draw, self.data_sets.fitted_polynomials[:, None, degrees]).reshape(len(rows), -1)


class _Given(DataSets):
    count = 1

    def __init__(self, data: Array, residuals: Array, theta: Array) -> None:
        self.data, self._residuals, self.theta = data[None, None], residuals[None, None], theta[None]

    @property
    def residuals(self) -> Array:
        return self._residuals


def real_sample(scope: Scope, residuals: Array, theta: Array) -> Sample:
    """The real data with one given row of residuals, such as their posterior mean, `(all points,)`."""
    return Sample(_Given(scope.dataset.values, residuals, theta), scope)
