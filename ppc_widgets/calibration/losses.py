"""Mocks that are lost or out of the fit's reach, and whether they could change the verdict."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ..arrays import Array
from ..uniformity.ks import LEVEL, ks_distance, stephens_scale
from .evidence import CalibrationEvidence

_LEAST_OUTSIDE = 3  # An honest fit leaves under one truth, on average, beyond the draws of all mocks together.


@dataclass(frozen=True)
class Outside:
    """The scored mocks whose truths the fit's bounds exclude."""

    mocks: Array  # A mask.
    walls: tuple[tuple[str, str, float], ...]  # Each bound that shows: the parameter, "below" or "above", the value.


def selecting_parameter(evidence: CalibrationEvidence, mocks: Array) -> int | None:
    """The parameter whose truths differ most between a mask of mocks and the rest, if any clearly does."""
    count, rest = np.count_nonzero(mocks), np.count_nonzero(~mocks)
    if not count or not rest:
        return None
    from scipy.stats import ks_2samp

    pvalues = ks_2samp(evidence.truths[mocks], evidence.truths[~mocks], method="asymp").pvalue
    return int(np.argmin(pvalues)) if pvalues.min() * len(pvalues) < LEVEL / 10 else None


def find_outside(evidence: CalibrationEvidence) -> Outside:
    """Truths beyond a value at which the posteriors pile up, or in a region where `log_prob` is -inf."""
    outside, walls, scored = np.zeros(evidence.n_mocks, bool), [], evidence.scored
    if not scored.any():
        return Outside(outside, ())
    for column, index in enumerate(evidence.fitted):
        for end, (side, sign) in enumerate((("below", -1), ("above", 1))):
            last_draws = sign * evidence.extremes[:, end, column]
            edge = last_draws[scored].max()
            beyond = scored & (sign * evidence.truths[:, index] > edge)
            # The last of L draws stops about sd/L short of a wall, and about an sd short of another mock's in a tail.
            reach = evidence.moments[beyond, 1, column] / np.sqrt(evidence.n_draws[beyond])
            if beyond.sum() >= _LEAST_OUTSIDE and np.mean(edge - last_draws[beyond] < reach) > 0.5:
                outside |= beyond
                walls.append((evidence.names[index], side, float(sign * edge)))
    # A likelihood of too small a support excludes truths as well, but does so all over their range.
    impossible = evidence.truth_is_impossible
    if selecting_parameter(evidence, impossible) is not None:
        outside |= impossible & scored
    return Outside(outside, tuple(walls))


def selection_shift(lost_share: float) -> float:
    """The most that the mean of a standard normal moves when a share q is lost: φ(Φ⁻¹(q)) / (1 − q)."""
    return float(np.exp(-0.5 * special.ndtri(lost_share) ** 2) / np.sqrt(2 * np.pi) / (1 - lost_share))


def _ks_pvalue(distance: float, count: int) -> float:
    return float(special.kolmogorov(distance * stephens_scale(count)))


def could_explain(evidence: CalibrationEvidence, kept: Array) -> bool:
    """Whether some scores for the other mocks would leave those of the mask `kept` without tension."""
    total, count = evidence.n_mocks, int(np.count_nonzero(kept))
    if count == total:
        return False
    steps, lost_share, pvalues = np.arange(count) / total, 1 - count / total, []
    for values in evidence.scores_of(kept).values():
        # The ECDF of all mocks lies between that of the kept ones, and the same raised by the lost share.
        gaps = np.sort(values) - steps
        distance = max(0, (1 / total - gaps).max(), gaps.max() - lost_share)
        shift = max(0, abs(special.ndtri(values).sum()) - count * selection_shift(lost_share)) / np.sqrt(total)
        pvalues.append((_ks_pvalue(distance, total), 2 * special.ndtr(-shift)))
    return evidence.combine(np.array(pvalues)) >= LEVEL


def could_hide(evidence: CalibrationEvidence) -> bool:
    """Whether the mocks without scores could hold a fault that the KS tests would have seen.

    They could if their share exceeds the KS band. Fewer are enough if they come from one part of the truths' range,
    where the fit may go wrong in one way, and extreme scores for all of them would bring a tension.
    """
    lost = ~evidence.scored
    if lost.mean() > special.kolmogi(LEVEL) / stephens_scale(evidence.n_mocks):
        return True
    if selecting_parameter(evidence, lost) is None:
        return False
    distances = [
        max(ks_distance(np.append(item.values, np.full(lost.sum(), end))) for end in (0.0, 1.0))
        for _, item in evidence.items()
    ]
    return evidence.combine(np.array([[_ks_pvalue(distance, evidence.n_mocks)] for distance in distances])) < LEVEL
