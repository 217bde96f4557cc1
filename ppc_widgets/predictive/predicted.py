"""Real or synthetic data sets at a few draws, with what the model says of them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..caching import cached_property
from ..families.base import Family
from ..families.gaussian import Gaussian
from ..statistics.sample import DataSets
from ..statistics.scope import orthonormal_polynomials

_DIGITS_SKIPPED = 1024  # The later digits of a uniform number are another, independent one.
Residuals = Callable[[Array, Array | None], Array]  # Of data, at places within their steps or as means over them.


@dataclass
class Prediction:
    """What the real data and all their replicates share at a few draws."""

    theta: Array
    points: int
    family: Callable[[], Family]
    fitted: Callable[[], Array]  # (draws or 1, points)

    @cached_property
    def log_peak(self) -> Array:
        """A Gaussian's log-likelihood at its mean."""
        family = self.family()
        assert isinstance(family, Gaussian)
        return family.log_peak(self.points)

    @cached_property
    def polynomials(self) -> Array:
        """Of the fitted values, on a log scale for a draw in which they span a factor of 30."""
        fitted = self.fitted()
        low, high = fitted.min(axis=1), fitted.max(axis=1)
        is_wide = (high > 30 * low) & (low > 1e-13 * high)  # Any less may be a zero, with rounding error.
        return orthonormal_polynomials(np.log(fitted, out=fitted.copy(), where=is_wide[:, None]))


class Predicted(DataSets):
    """Data sets under a stacked family."""

    correction: Callable[[], Array] | None = None  # Added to each point's log-density, where some are limits.
    completion: Callable[[Array], Array] | None = None  # The data, with each limit at a place beyond it, from 0 to 1.

    def __init__(self, prediction: Prediction, data: Array, residuals: Residuals) -> None:
        self._prediction, self.family, self.theta = prediction, prediction.family, prediction.theta
        self.data, self.count, self._residuals = data, data.shape[1], residuals

    def with_data(self, data: Array) -> "Predicted":
        return type(self)(self._prediction, data, self._residuals)

    def first(self, count: int) -> Array:
        """The first few data sets of each draw."""
        return self.data[:, :count]

    @property
    def fitted(self) -> Array:
        return self._prediction.fitted()

    @property
    def fitted_polynomials(self) -> Array:
        return self._prediction.polynomials

    @cached_property
    def residuals(self) -> Array:
        return self._broadcast(self._residuals(self.data, None))

    def randomised(self, places: Array) -> Array:
        """The residuals with each value at its place, from 0 to 1, within its step. These are exactly normal."""
        if self.completion:
            return self.with_data(self.completion(places)).randomised(places * _DIGITS_SKIPPED % 1)
        return self._broadcast(self._residuals(self.data, places))

    @cached_property
    def log_density(self) -> Array:
        with np.errstate(divide="ignore"):
            densities = self._broadcast(self.family().log_density(self.data))
        return densities if self.correction is None else densities + self.correction()

    @cached_property
    def log_likelihood(self) -> Array:
        values = self._log_likelihood()
        return values if self.correction is None else values + self.correction().sum(axis=-1)

    def _log_likelihood(self) -> Array:
        with np.errstate(divide="ignore"):
            return self._broadcast(self.family().log_likelihood(self.data))

    def _broadcast(self, values: Array) -> Array:
        """To every draw, where the family's parameters are the same at all."""
        return (
            values if len(values) == len(self.theta) else np.broadcast_to(values, (len(self.theta), *values.shape[1:]))
        )


class Whitened(Predicted):
    """Under a Gaussian, whose residuals give the likelihood."""

    def _log_likelihood(self) -> Array:
        return self._prediction.log_peak - 0.5 * np.vecdot(self.residuals, self.residuals)


class Coloured(Whitened):
    """Gaussian replicates that were drawn as their residuals. Most statistics never need the values themselves."""

    def __init__(self, prediction: Prediction, noise: Array, residuals: Residuals) -> None:
        self._prediction, self.family, self.theta = prediction, prediction.family, prediction.theta
        self.residuals, self.count, self._residuals = noise, noise.shape[1], residuals

    @cached_property
    def data(self) -> Array:
        return self.family().from_residuals(self.residuals)

    def first(self, count: int) -> Array:
        return self.family().from_residuals(self.residuals[:, :count])
