"""Values that lie on an even grid, as rounded measurements and regular times do."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array

_MOST_STEPS_IN_A_GAP = 12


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
