"""What a calibration's verdict rests on: its mocks, and the tests of their scores."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from ..arrays import Array
from ..results.base import Entries
from ..uniformity.combine import simes_pvalue
from ..uniformity.ks import Uniformity, textbook_test
from .record import MockTable
from .scores import LOG_LIKELIHOOD, MASS, TARP


@dataclass(frozen=True, eq=False, repr=False)
class CalibrationEvidence(MockTable, Entries[Uniformity]):
    """The fields added here serve only to reach and word the verdict, so a result does not keep them."""

    moments: Array  # (mocks, 2, fitted): each posterior's mean and standard deviation.
    extremes: Array  # (mocks, 2, fitted): its lowest and highest draw.
    n_draws: Array  # (mocks,)
    truth_is_impossible: Array  # (mocks,): the user's log_prob is -inf at the truth.
    failures: tuple[tuple[str, int, str], ...]  # Each cause, its count and its first message; commonest first.
    truths_are_refined: bool
    in_magic: bool  # Advice then names flags, not keywords.
    run_notes: tuple[str, ...]

    def scores_of(self, mocks: Array) -> dict[str, Array]:
        """Each score's values over a mask of scored mocks."""
        columns = zip([MASS, LOG_LIKELIHOOD, TARP, *self.rank_keys], self.scores[mocks].T)
        return {key: values for key, values in columns if self.has_likelihood or key != LOG_LIKELIHOOD}

    @cached_property
    def _entries(self) -> dict[str, Uniformity]:
        return {key: textbook_test(values) for key, values in self.scores_of(self.scored).items()}

    def shift(self, key: str) -> float:
        """How many standard errors a score's mean normal quantile lies from zero."""
        return shift_of(self[key].values)

    def combine(self, pvalues: Array) -> float:
        """One p-value from a row of them per score. The parameters' ranks share one score's weight."""
        weights = [1 / len(self.fitted) if key in self.rank_keys else 1.0 for key in self]
        return max(simes_pvalue(pvalues.ravel(), np.repeat(weights, pvalues.shape[1])), float(np.finfo(float).tiny))

    @cached_property
    def pvalue(self) -> float:
        """Over every score's KS test and its shift, which sees a bias sooner."""
        return self.combine(
            np.array([(item.pvalue, 2 * special.ndtr(-abs(self.shift(key)))) for key, item in self.items()])
        )


def shift_of(scores: Array) -> float:
    """Σ Φ⁻¹(u) / √n, which is standard normal for n uniform scores u."""
    return float(special.ndtri(scores).sum() / np.sqrt(max(1, len(scores))))
