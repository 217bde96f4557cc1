"""A statistic's calibrated p-value, with no refit.

At one posterior draw, T(y, θ) has the distribution that the replicates show (Johnson 2007). But it is the sum of two
parts: T̄, which the data fix, and ε, which only varies with the draw. Only T̄ is evidence. Where the replicates' tail
falls as e^(−λT), that of T̄ alone is lower by the factor E e^(λε). With q the replicates' tail probability at each
draw's real value, and ε about normal, that is

    ln p = mean(ln q) − var(ln q) / 2.

That is the first order in ε's share of the variance, and two cases need a factor on the second term:

- Limits add a share u that is known in advance, since their true values are drawn anew at each draw. For a statistic
  that is linear in the residuals, a factor of 1 / (1 − u) is exact.
- A statistic of w = z / rms z is bounded by the number of points n, so on few its tail falls faster than any
  exponential. The factor is then n / 16, up to 1. That 16 is a choice, made on data sets of eight and ten points.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ..arrays import Array
from ..uniformity.combine import Pool

MOST_ROWS = 20_000
_FEW_POINTS = 16


@dataclass(frozen=True)
class Evidence:
    pvalue: float  # Extrapolated past what the replicates resolve.
    high: bool  # The real value lies above the synthetic ones.
    absorbed: float  # The share of the statistic's variance that is ε's, at the top of its error bar.
    is_central: bool  # The real values lie around the middle of the synthetic ones.
    simulated: Array  # The p-value of each replicate, taken as if it were real.


def variance_factor(unknown_share: float, bounding_points: float) -> float:
    """See the top of this file. `bounding_points` is infinite for a statistic that has no bound."""
    return min(1.0, bounding_points / _FEW_POINTS) / (1 - unknown_share)


def weigh(real: Array, synthetic: Array, per_draw: int, two_sided: bool, factor: float = 1.0) -> Evidence:
    """`real` has a value for each draw, and `synthetic` has `per_draw` for each. NaN counts as absent."""
    real, synthetic = _without_drift(real[: MOST_ROWS // per_draw], synthetic[:MOST_ROWS], per_draw)
    real, is_known = real[~np.isnan(real)], ~np.isnan(synthetic)
    simulated = np.ones(len(synthetic))
    if not (len(real) and is_known.any()):
        return Evidence(1.0, False, 0.0, False, simulated)
    pool = Pool(synthetic[is_known])
    above, below = pool.own_tails()
    simulated[is_known] = np.minimum(1, 2 * np.minimum(above, below)) if two_sided else above
    above, below = pool.tails(real)
    upper, lower = (_without_stragglers(-special.ndtri(tail)) for tail in (above, below))
    high, low = _tail_of_mean(upper, factor), _tail_of_mean(lower, factor)
    pvalue = min(1.0, 2 * min(high, low)) if two_sided else high
    scores = (upper - lower) / 2
    absorbed = scores.var() * (1 + np.sqrt(2 / len(real)))
    return Evidence(
        pvalue, high <= low or not two_sided, float(absorbed), abs(scores.mean()) < scores.std() / 3, simulated
    )


def _without_drift(real: Array, synthetic: Array, per_draw: int) -> tuple[Array, Array]:
    """Take off what a statistic owes to θ alone, as each draw's own replicates show it, so that all can be pooled.

    Their mean is shrunk by 1 − 1/F, from an analysis of variance between draws (James and Stein 1961).
    """
    draws = len(synthetic) // per_draw
    table = synthetic[: draws * per_draw].reshape(draws, per_draw)
    if per_draw == 1 or draws < 2 or not np.isfinite(table).all() or not (size := abs(table).max()):
        return real, synthetic
    means = table.mean(axis=1)
    within = np.square((table - means[:, None]) / size).sum() / (draws * (per_draw - 1))
    between = per_draw * (means / size).var(ddof=1)
    if between < 1e-28 or between <= within * special.fdtri(draws - 1, draws * (per_draw - 1), 0.99):
        return real, synthetic
    shrinkage, others = 1 - within / between, (per_draw * means[:, None] - table) / (per_draw - 1)
    centred = table - shrinkage * (others - means.mean())
    return real[:draws] - shrinkage * (others[:, 0] - means.mean()), np.resize(centred, len(synthetic))


def _without_stragglers(scores: Array) -> Array:
    """Normal scores, held within three standard deviations, so that a stuck walker cannot decide."""
    low, middle, high = np.sort(scores)[[len(scores) // 6, len(scores) // 2, -1 - len(scores) // 6]]
    return scores.clip(middle - 3 * (middle - low), middle + 3 * (high - middle))


def _tail_of_mean(scores: Array, factor: float) -> float:
    logs = special.log_ndtr(-scores)
    return float(np.exp(max(logs.mean() - factor * logs.var() / 2, -300)))
