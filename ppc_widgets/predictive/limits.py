"""Checking data in which some values are only limits.

The true value behind a limit is one more unknown. At each draw it is drawn from beyond the limit, and the data so
completed are compared with replicates that have no limits. No threshold is needed for the other points.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from ..arrays import Array
from ..families.censored import Censored
from .calls import Calls
from .predicted import Predicted
from .predictives import Distribution


class Completed(Distribution):
    def predict(self, calls: Calls, data: Array) -> tuple[Predicted, Iterator[Predicted]]:
        censored = calls.family(self.grid)
        assert isinstance(censored, Censored)
        shape = len(calls.theta), 1, len(data)

        def completed(uniform: Array) -> Array:
            values = censored.completed(data, np.broadcast_to(uniform, shape))
            return np.where(censored.sides, self._recorded(values), values)

        uniform = np.array([rng.random(shape[1:]) for rng in calls.generators])
        real, replicates = self._predict(censored.uncensored, calls, completed(uniform))
        plain = real.with_data(real.data)

        @cache
        def correction() -> Array:
            """ln p(data) = ln p(completed data) − ln p(completion | data). Replicates lose the same term."""
            with np.errstate(invalid="ignore"):
                gaps = censored.log_density(data[None, None]) - plain.log_density
            return np.where(np.isnan(gaps) | (censored.sides == 0), 0.0, gaps)

        def corrected(sets: Predicted) -> Predicted:
            sets.correction = correction
            return sets

        real.completion = completed
        return corrected(real), map(corrected, replicates)
