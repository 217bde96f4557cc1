"""Continuous values that were rounded when they were recorded."""

from typing import Self

import numpy as np

from ..arrays import Array
from ..inputs.lattice import Rounding
from .base import Family, setting


class Rounded(Family):
    """`family`, stacked and of independent points, with each value standing for the whole step around it."""

    family: Family = setting()
    rounding: Rounding = setting()

    def at_draw(self, draw: int) -> Self:
        return self._with(family=self.family.at_draw(draw))

    def at_points(self, mask: Array) -> Family:
        return self._with(family=self.family.at_points(mask))

    def cdf(self, y: Array) -> Array:
        return self.family.cdf(self.rounding.edges(y)[1])

    def sf(self, y: Array) -> Array:
        return self.family.sf(self.rounding.edges(y)[1])

    def atom(self, y: Array) -> Array:
        low, family = self.rounding.edges(y)[0], self.family
        # Below a support that starts at zero, a CDF's formula may give NaN or a negative number.
        from_below = self.cdf(y) - (start := np.nan_to_num(family.cdf(low)).clip(0))
        return from_below if start.max() < 0.999 else np.where(start < 0.999, from_below, family.sf(low) - self.sf(y))

    def log_density(self, y: Array) -> Array:
        """The density at the recorded value or, where that is zero or infinite, its mean over the step."""
        with np.errstate(all="ignore"):
            density = self.family.log_density(y)
            if np.isfinite(density).all():
                return density
            low, high = self.rounding.edges(y)
            return np.where(np.isfinite(density), density, np.log(self.atom(y) / (high - low)))
