"""The values that rounded measurements, or regular times, can take."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array

_MOST_STEPS_IN_A_GAP = 12
_MOST_FIGURES = 5


@dataclass(frozen=True)
class Lattice:
    """The values origin + k × step, for whole k."""

    origin: float
    step: float

    @classmethod
    def through(cls, values: Array, tolerance: float = 0.01) -> "Lattice | None":
        """The coarsest that passes within `tolerance` steps of every value, if one stands out."""
        distinct = np.unique(values)
        if len(distinct) < 2:
            return None
        gaps = np.diff(distinct)
        if gaps.min() < 1e-15 * gaps.max():  # More steps than a float can count.
            return None
        for parts in range(1, _MOST_STEPS_IN_A_GAP + 1):
            # Counting steps gap by gap keeps the first guess's error from adding up.
            places = np.concatenate([[0], np.rint(gaps / (gaps.min() / parts)).cumsum()])
            step = (distinct[-1] - distinct[0]) / places[-1]
            if abs(distinct[0] + places * step - distinct).max() <= tolerance * step:
                return cls(float(distinct[0]), float(step))
            if len(distinct) > 1000:  # So many values leave no gap of several steps as the smallest.
                break
        return None

    def nearest(self, values: Array) -> Array:
        return self.origin + self.step * np.rint((values - self.origin) / self.step)

    def edges(self, values: Array) -> tuple[Array, Array]:
        """Of the intervals that are rounded to `values`."""
        return values - self.step / 2, values + self.step / 2

    def words(self, unit_name: str) -> str:
        return f"steps of {self.step:.3g} {unit_name}".rstrip()


@dataclass(frozen=True)
class SignificantFigures:
    """Values whose step grows tenfold at each power of ten."""

    count: int

    @classmethod
    def through(cls, values: Array) -> "SignificantFigures | None":
        """The fewest that give every value, unless one fixed step would explain them as well."""
        for figures in map(cls, range(1, _MOST_FIGURES + 1)):
            if np.allclose(figures.nearest(values), values, rtol=3e-7, atol=0):
                steps = figures._steps(values)
                in_tens = values / steps / 10
                finest = steps[abs(in_tens - np.rint(in_tens)) > 0.05].min(initial=np.inf)
                # Under a fixed step, each of these would end in a zero by a chance of one in ten.
                coarse = values[steps > 2 * finest]
                return figures if len(coarse) >= 5 and len(np.unique(coarse)) >= 3 else None
        return None

    def _steps(self, values: Array) -> Array:
        return 10 ** (np.floor(np.log10(abs(values).clip(1e-290, 1e300)) + 1e-7) + 1 - self.count)

    def nearest(self, values: Array) -> Array:
        steps = self._steps(values)
        return steps * np.rint(values / steps)

    def edges(self, values: Array) -> tuple[Array, Array]:
        """Of the intervals that are rounded to `values`. That of a power of ten is shorter on the side of zero."""
        outer, inner = self._steps(values) / 2, self._steps(values * (1 - 2e-6)) / 2
        return values - np.where(values > 0, inner, outer), values + np.where(values > 0, outer, inner)

    def words(self, unit_name: str) -> str:
        return f"{self.count} significant figure{'s' * (self.count > 1)}"


Rounding = Lattice | SignificantFigures
