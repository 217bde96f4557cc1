"""From paired values to shares, calibrated p-values and one figure over all of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from ...arrays import Array
from .columns import Column
from .combine import joint_pvalue, lower_tail, upper_tail
from .pit import Profile, shape_pvalue

_BLIND = 0.75  # The share of a statistic's variance beyond which the fit has taken it up.
_BLIND_EXPLAINED = (0.38, 0.65)  # Theta explains half of a paired difference that the fit has pinned.
_NEVER_BLIND = ("outlier", "skew", "ks", "bump", "periodogram")  # No fit hides a strong case of these.
_GROUP_SHARE = 0.5  # The weight of all per-group statistics, against that of the whole data's.
_MOST_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Comparison:
    """One statistic of the real data against the same statistic of synthetic data, draw by draw."""

    real: Array
    synthetic: Array
    below: float  # The share of pairs whose synthetic value is below the real one.
    equal: float
    above: float
    error: float  # The Monte Carlo error of those shares.
    pvalue: float  # Calibrated; small means tension.
    informative: bool


@dataclass(frozen=True)
class _Evidence:
    pvalue: float  # Extrapolated past what the replicates resolve.
    simulated: Array  # The same for each replicate, taken as if it were real.
    blind: bool


def _differences(real: Array, synthetic: Array) -> Array:
    """Synthetic minus real, and exactly zero where rounding alone could part them."""
    with np.errstate(invalid="ignore"):
        gaps = np.where(real == synthetic, 0.0, synthetic - real)
    finite = np.isfinite(gaps) & np.isfinite(real)
    if finite.any():
        sample = np.sort(synthetic[finite][:500])
        spread = sample[-1 - len(sample) // 8] - sample[len(sample) // 8]
        gaps[finite & (abs(gaps) <= 8 * np.finfo(float).eps * abs(real) + 1e-11 * spread)] = 0
    return gaps


def _monte_carlo_error(hits: Array, strands: Array) -> float:
    """The larger of the binomial error and the one that the walkers' disagreement shows."""
    count, share = len(hits), hits.mean()
    smoothed = (hits.sum() + 0.5) / (count + 1)
    sizes = np.bincount(strands)
    excess = np.bincount(strands, hits) - share * sizes
    used = np.count_nonzero(sizes)
    between = excess @ excess / count**2 * used / (used - 1) if used > 1 else 0.0
    return float(np.sqrt(max(smoothed * (1 - smoothed) / count, between)))


def _two_sided(pool: Array, values: Array) -> Array:
    return np.minimum(1, 2 * np.minimum(upper_tail(pool, values), lower_tail(pool, values)))


def _each_in_pool(values: Array, measure: Callable[[Array, Array], Array]) -> tuple[Array, Array]:
    """The sorted values, and `measure` of each among them. Sorted keys are searched much faster."""
    order, measured = np.argsort(values), np.empty(len(values))
    pool = values[order]
    measured[order] = measure(pool, pool)
    return pool, measured


def _pivotal_evidence(real: Array, synthetic: Array, two_sided: bool, points: int) -> _Evidence:
    """For a statistic with one distribution at every theta.

    Its normal score at a posterior draw is standard normal over data sets. So the score's posterior mean has
    variance 1 minus its posterior variance, and dividing by that calibrates it with no refit.
    """
    pool, simulated = _each_in_pool(synthetic, _two_sided if two_sided else upper_tail)
    real = np.sort(real)
    upper, lower = upper_tail(pool, real), lower_tail(pool, real)
    scores = np.sign(upper - lower) * special.ndtri(np.minimum(upper, lower).clip(max=0.5))
    absorbed = scores.var()
    # That is exact only for a normal posterior mean. Measured false alarms call for this discount.
    trusted = 0.8 * points / (points + 3)
    score = scores.mean() / np.sqrt(1 - trusted * min(absorbed, _BLIND))
    if two_sided:
        return _Evidence(2 * special.ndtr(-abs(score)), simulated, absorbed > _BLIND)
    # A misfit elsewhere can also make these swing between draws, but only a fit holds them at the centre.
    return _Evidence(special.ndtr(-score), simulated, absorbed > _BLIND and abs(scores.mean()) < 0.3)


def _paired_evidence(gaps: Array, two_sided: bool, basis: Array) -> _Evidence:
    """For any other statistic: the paired p-value, which errs on the safe side."""
    tail = _two_sided if two_sided else upper_tail
    pool, simulated = _each_in_pool(gaps, tail)
    blind = False
    low, high = pool[len(pool) // 200], pool[-1 - len(pool) // 200]
    if basis.shape[1] and len(basis) == len(gaps) and -np.inf < low < high < np.inf:
        centred = gaps.clip(low, high) / (high - low)
        centred -= centred.mean()
        unexplained = 1 - np.square(centred @ basis).sum() / (centred @ centred)
        explained = 1 - unexplained * (len(gaps) - 1) / (len(gaps) - 1 - basis.shape[1])
        blind = _BLIND_EXPLAINED[0] < explained < _BLIND_EXPLAINED[1]
    return _Evidence(tail(pool, np.zeros(1))[0], simulated, blind)


def _theta_basis(theta: Array) -> Array:
    """Orthonormal columns that span the parameters and their squares, where the draws are enough for that."""
    theta = theta[:, np.ptp(theta, axis=0) > 0]
    if not 0 < 20 * theta.shape[1] <= len(theta) or theta.shape[1] > 100:
        return np.empty((len(theta), 0))
    standard = (theta - theta.mean(axis=0)) / theta.std(axis=0)
    features = np.hstack([standard, standard**2])
    return np.linalg.qr(features - features.mean(axis=0))[0]


def compare(
    columns: Sequence[Column], real: Array, synthetic: Array, theta: Array, strands: Array, profile: Profile
) -> tuple[dict[str, Comparison], float, dict[str, float]]:
    """Each column's comparison, the p-value over all, and each one's part in it."""
    basis = _theta_basis(theta[:_MOST_ROWS])
    comparisons, counted = {}, {}
    for index, column in enumerate(columns):
        pair = real[:, index], synthetic[:, index]
        gaps = _differences(*pair)
        valid = ~np.isnan(gaps)
        if not valid.any():
            comparisons[column.key] = Comparison(*pair, np.nan, np.nan, np.nan, np.nan, 1.0, False)
            continue
        two_sided = column.is_two_sided
        used = np.flatnonzero(valid)[:_MOST_ROWS]
        if column.of_residuals and profile.rank_counts is None:
            evidence = _pivotal_evidence(pair[0][used], pair[1][used], two_sided, column.points)
            if column.builtin == "ks" and column.group is None:
                sharper = shape_pvalue(profile)
                # Its reference cannot resolve the far tail, where the usual rule is sharp enough.
                evidence = _Evidence(
                    sharper if sharper > 0.001 else min(sharper, evidence.pvalue), evidence.simulated, False
                )
        else:
            # Rank residuals move with theta by construction, which is no sign of blindness.
            may_be_pinned = not column.of_residuals or column.builtin in ("chi2", "offset")
            evidence = _paired_evidence(gaps[used], two_sided, basis if may_be_pinned else basis[:, :0])
        gaps = gaps[valid]
        blind = evidence.blind and evidence.pvalue > 0.01 and column.builtin not in _NEVER_BLIND
        informative = bool(gaps.any()) and not blind
        error = max(_monte_carlo_error(hits, strands[valid]) for hits in (gaps < 0, gaps > 0))
        shares = float(np.mean(gaps < 0)), float(np.mean(gaps == 0)), float(np.mean(gaps > 0))
        pvalue = float(max(evidence.pvalue, (1 + two_sided) / (len(gaps) + 1)))
        comparisons[column.key] = Comparison(*pair, *shares, error, pvalue if gaps.any() else 1.0, informative)
        if informative:
            counted[column] = evidence
    if not counted:
        return comparisons, 1.0, {}
    grouped = np.array([column.group is not None for column in counted])
    weights = np.where(grouped, min(1, _GROUP_SHARE * max(1, (~grouped).sum()) / max(1, grouped.sum())), 1.0)
    observed = np.array([item.pvalue for item in counted.values()]).clip(1e-30)
    simulated = np.column_stack([np.resize(item.simulated, min(len(real), _MOST_ROWS)) for item in counted.values()])
    strength = dict(zip((column.key for column in counted), observed / weights))
    return comparisons, joint_pvalue(observed, simulated, weights), strength
