"""The arrays of a calibration, and the tests of its scores."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from ..arrays import Array
from ..results.base import Entries
from ..uniformity.combine import simes_pvalue
from ..uniformity.ks import Uniformity, textbook_test
from .mocks import Status
from .scores import LOG_LIKELIHOOD, MASS, TARP


@dataclass(frozen=True, eq=False, repr=False)
class CalibrationEvidence(Entries[Uniformity]):
    """One row per mock, NaN where it has no posterior. Older files lack the fields that have a default."""

    names: tuple[str, ...]  # Of a truth's parameters.
    fitted: tuple[int, ...]
    truths: Array
    status: Array  # A `Status` per mock.
    scores: Array  # (mocks, 3 + fitted)
    quantiles: Array  # (mocks, 3, fitted): each posterior's 16%, 50% and 84%.
    has_likelihood: bool
    truths_are_draws: bool
    first_error: str
    seed: int
    settings: dict[str, Any]
    run_notes: tuple[str, ...]
    moments: Array | None = None  # (mocks, 2, fitted): each posterior's mean and standard deviation.
    extremes: Array | None = None  # (mocks, 2, fitted): its lowest and highest draw.
    n_draws: Array | None = None  # (mocks,)
    truth_is_impossible: Array | None = None  # (mocks,): the user's log_prob is -inf at the truth.
    failures: tuple[tuple[str, int, str], ...] = ()  # Each cause, its count and its first message; commonest first.
    truths_are_refined: bool = False
    truths_doubt: str = ""  # Why the refinement that gave the truths cannot be trusted.
    in_magic: bool = False  # Advice then names flags, not keywords.

    @property
    def n_mocks(self) -> int:
        return len(self.status)

    @property
    def n_failed(self) -> int:
        """Mocks on which one of your functions failed."""
        return int(np.count_nonzero(self.status == Status.FAILED))

    @property
    def n_unconverged(self) -> int:
        return int(np.count_nonzero(self.status == Status.UNSETTLED))

    @property
    def scored(self) -> Array:
        """A mask of the mocks that have scores."""
        return self.status <= Status.SHORT

    @property
    def rank_keys(self) -> list[str]:
        """A parameter's key is its name, unless a score has that name already."""
        names = [self.names[index] for index in self.fitted]
        return [f"rank of {name}" if name in (MASS, LOG_LIKELIHOOD, TARP) else name for name in names]

    @property
    def ignored(self) -> list[int]:
        return [index for index in range(len(self.names)) if index not in self.fitted]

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
