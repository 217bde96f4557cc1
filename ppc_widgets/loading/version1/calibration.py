"""A saved calibration, and the tests of its scores."""

from typing import Any

import numpy as np
from scipy import special

from .combine import simes_pvalue
from .ks import textbook_test

MASS, LOG_LIKELIHOOD, TARP = "mass", "log_likelihood", "tarp"
_SHORT, _UNSETTLED, _FAILED = 1, 2, 3  # A mock's status.


class Calibration:
    def __init__(self, saved: dict[str, Any]) -> None:
        self.names, self.fitted, status = saved["names"], saved["fitted"], saved["status"]
        self.has_likelihood, self.truths_are_draws = saved["has_likelihood"], saved["truths_are_draws"]
        self.first_error, self.run_notes = saved["first_error"], saved["run_notes"]
        self.n_mocks, self.scored = len(status), status <= _SHORT
        self.n_short, self.n_unconverged, self.n_failed = (
            int(np.count_nonzero(status == code)) for code in (_SHORT, _UNSETTLED, _FAILED)
        )
        self.ignored = [index for index in range(len(self.names)) if index not in self.fitted]
        names = [self.names[index] for index in self.fitted]
        self.rank_keys = [f"rank of {name}" if name in (MASS, LOG_LIKELIHOOD, TARP) else name for name in names]
        columns = zip([MASS, LOG_LIKELIHOOD, TARP, *self.rank_keys], saved["scores"][self.scored].T)
        self.tests = {
            key: textbook_test(values) for key, values in columns if self.has_likelihood or key != LOG_LIKELIHOOD
        }
        self.pvalue = self._overall_pvalue()

    def shift(self, key: str) -> float:
        """How many standard errors a score's mean normal quantile lies from zero."""
        values = self.tests[key].values
        return float(special.ndtri(values).sum() / np.sqrt(max(1, len(values))))

    def _overall_pvalue(self) -> float:
        """Over every score's KS test and its shift, which sees a bias sooner. The ranks share one score's weight."""
        pvalues = np.array([(item.pvalue, 2 * special.ndtr(-abs(self.shift(key)))) for key, item in self.tests.items()])
        weights = np.repeat([1 / len(self.fitted) if key in self.rank_keys else 1.0 for key in self.tests], 2)
        return max(simes_pvalue(pvalues.ravel(), weights), float(np.finfo(float).tiny))
