"""The arrays of a refinement, and the signs that its search has not arrived."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from ..inputs.draws import Draws

_LEAST_EFFECTIVE_SHARE = 0.25
_MOST_EXPLAINED = 0.5  # Beyond this the tolerance adds more to the draws' variance than the data's noise does.


def median_and_range(values: Array, weights: Array | None = None) -> Array:
    """The 50%, 5% and 95% quantiles along the first axis."""
    return np.quantile(values, [0.5, 0.05, 0.95], axis=0, weights=weights, method="inverted_cdf")


@dataclass(frozen=True, eq=False, repr=False)
class RefinementEvidence:
    draws: Draws
    prior_draws: Array
    observed: Array  # The real data's summary.
    summaries: Array  # Those of the kept simulations.
    tolerance: float  # The largest kept distance, in units of the summaries' noise.
    n_simulations: int
    seed: int
    settings: dict[str, Any]

    @property
    def effective_size(self) -> float:
        return self.draws.effective_size


def is_unfinished(evidence: RefinementEvidence) -> bool:
    return evidence.n_simulations < evidence.settings["n_simulations"]


def has_few_effective_draws(evidence: RefinementEvidence) -> bool:
    return evidence.effective_size < _LEAST_EFFECTIVE_SHARE * len(evidence.draws)


def missed_summaries(evidence: RefinementEvidence) -> list[int]:
    """Those whose real value lies beyond every kept simulation's."""
    kept, observed = evidence.summaries, evidence.observed
    return np.flatnonzero((observed < kept.min(axis=0)) | (observed > kept.max(axis=0))).tolist()


def _explained_share(theta: Array, summaries: Array) -> float:
    """The largest adjusted R² of a summary, `(kept, m)`, on each of the parameters, `(kept, ndim)`, and its square."""
    centred = (theta - theta.mean(axis=0)) / np.where(np.ptp(theta, axis=0) > 0, theta.std(axis=0), 1)
    design = np.column_stack([np.ones(len(theta)), centred, centred**2])
    varied = summaries[:, np.ptp(summaries, axis=0) > 0]
    if (spare := len(design) - design.shape[1]) < 1:
        return 1.0
    varied = (varied - varied.mean(axis=0)) / varied.std(axis=0, ddof=1)
    residuals = varied - design @ np.linalg.lstsq(design, varied)[0]
    return float(np.max(1 - np.square(residuals).sum(axis=0) / spare, initial=0))


def is_still_closing_in(evidence: RefinementEvidence) -> bool:
    """Whether an unfinished search's kept simulations are off to one side, or differ by more than noise.

    Once it has arrived they surround the real summaries, and their parameters no longer predict where each one falls.
    """
    if not is_unfinished(evidence):
        return False
    _, low, high = median_and_range(evidence.summaries)
    is_aside = ((evidence.observed < low) | (evidence.observed > high)).any()
    return bool(is_aside) or _explained_share(evidence.draws.values, evidence.summaries) > _MOST_EXPLAINED
