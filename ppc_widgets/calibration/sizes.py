"""How far off, and how wide, each parameter's posterior is.

Ranks show that a fit is wrong but not by how much: every truth beyond the last draw has the same rank. So sizes come
from the pulls, (posterior mean − truth) / posterior sd. Under an honest fit these have mean 0 and variance 1, whatever
the posterior's shape. Where heavy tails make moments noisy, two other exact facts serve: half of the truths lie below
the posterior's median, and 68% within its central interval.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from ..arrays import Array
from .evidence import CalibrationEvidence

CENTRAL = 0.68
FAR = 10  # By Chebyshev's inequality at most 1/FAR² of the truths lie this many σ off, whatever the shape.
# √n times the standard error, for a normal sample, of its median and of the log of the 68% quantile of its sizes.
_MEDIAN_ERROR = np.sqrt(np.pi / 2)
_QUANTILE_ERROR = np.sqrt(CENTRAL * (1 - CENTRAL) * np.pi * np.exp(1) / 2)
_LEAST_WIDTH = 1e-9  # Of the typical error. It keeps the pulls of a posterior with no width finite.


@dataclass(frozen=True)
class Size:
    """One parameter's fault. Each `_z` is a significance in standard errors, and is never negative."""

    bias: float  # In the posterior's own standard deviations; positive if the fit lies too high.
    bias_z: float
    width: float  # The posterior's width over the scatter of its errors about the bias.
    width_z: float
    width_z_by_ranks: float  # Exact however few the draws, but misled by a bias.
    coverage: float  # The share of mocks whose central 68% interval holds the truth.
    bias_from_width: float  # The share of the bias that stretching a skewed posterior could account for.
    stray_share: float  # Of mocks whose fit is `FAR` times further off than the others'. They enter no other size.
    stray_z: float
    is_static: bool  # The posterior is much the same for every mock, and does not follow the truth.


class _Estimate(NamedTuple):
    bias: float
    scatter: float  # Of the errors about the bias, over what the posterior claims.
    bias_error: float  # √n times the standard error.
    scatter_error: float  # The same for the log of the scatter.


def coverage_of(ranks: Array) -> float:
    return float(np.mean(abs(2 * ranks - 1) < CENTRAL))


def _kurtosis(values: Array) -> float:
    squares = np.square(values - values.mean())
    return float(np.mean(squares**2) / squares.mean() ** 2) if squares.any() else 3.0


def _by_moments(errors: Array, sd: Array, n_draws: Array) -> _Estimate:
    """From the errors of the posterior means."""
    # From L draws a pull is √(1 + 1/L) times a Student t with L − 1 degrees of freedom.
    dof = np.maximum(n_draws - 1, 3)
    inflation = np.sqrt((1 + 1 / n_draws) * dof / (dof - 2))
    pulls = errors / sd
    bias = np.mean(pulls * (1 - 3 / (4 * dof - 1)))  # Hedges's correction for dividing by an estimated sd.
    # A bias may be constant in σ or in the parameter's units. Taking one for the other would add scatter.
    weights = (sd.min() / np.maximum(sd, np.quantile(sd, 0.16))) ** 2
    candidates = pulls - pulls.mean(), (errors - np.average(errors, weights=weights)) / sd
    residuals = min(candidates, key=np.std) / inflation
    return _Estimate(float(bias), residuals.std(), pulls.std(), np.sqrt(max(_kurtosis(residuals) - 1, 2)) / 2)


def _unbiased(errors: Array, sd: Array) -> tuple[Array, Array]:
    """The errors less their median in σ, and less their median in the parameter's units."""
    return errors - np.median(errors / sd) * sd, errors - np.median(errors)


def _by_quantiles(errors: Array, sd: Array, below: Array, above: Array) -> _Estimate:
    """From the errors of the posterior medians, and the 68% interval's reach `below` and `above` the median."""
    bias = np.median(errors / sd)
    scatter = min(np.quantile(abs(item) / np.where(item > 0, below, above), CENTRAL) for item in _unbiased(errors, sd))
    bias_error = _MEDIAN_ERROR * np.quantile(abs(errors / sd - bias), CENTRAL)
    return _Estimate(float(bias), float(scatter), bias_error, _QUANTILE_ERROR)


def _strays(errors: Array, sd: Array) -> Array:
    """A mask of the mocks whose errors are far beyond both their own σ and the other mocks' errors."""
    distances = (abs(item) / sd for item in _unbiased(errors, sd))
    return np.logical_and.reduce([item > FAR * max(1, np.quantile(item, CENTRAL)) for item in distances])


def _width(scatter: float, centre_noise: float, n_mocks: int) -> float:
    """1/scatter, without the variance `centre_noise` that few draws add to the centre, in units of σ²."""
    resolved = centre_noise * np.sqrt(2 / n_mocks)  # The standard error of what is subtracted.
    return float(max(scatter**2 * (1 + centre_noise) - centre_noise, min(resolved, scatter**2)) ** -0.5)


def _is_static(centres: Array, sd: Array, truths: Array) -> bool:
    if centres.std() > np.median(sd) / 2 or not np.ptp(truths):
        return False
    # Chance gives a correlation of 1/√n.
    return not np.ptp(centres) or bool(abs(np.corrcoef(centres, truths)[0, 1]) * np.sqrt(len(truths)) < 3)


def _measure(evidence: CalibrationEvidence, mocks: Array, column: int) -> Size:
    truths, ranks = evidence.truths[mocks, evidence.fitted[column]], evidence.scores[mocks, 3 + column]
    low, median, high = evidence.quantiles[mocks, :, column].T
    mean, sd = evidence.moments[mocks, :, column].T
    least = _LEAST_WIDTH * (abs(median - truths).mean() or 1)
    sd, below, above = np.maximum([sd, median - low, high - median], least)
    coverage, strays, allowed = coverage_of(ranks), _strays(median - truths, sd), FAR**-2.0
    stray_z = max(0, -special.ndtri(min(0.5, special.bdtrc(strays.sum() - 1, len(strays), allowed))))
    columns = np.array([truths, ranks, median, mean, sd, below, above])
    truths, ranks, median, mean, sd, below, above = columns[:, ~strays]

    # A posterior may have been stretched about any point from its mean to its mode. By Pearson's rule the mode
    # lies three times as far from the mean as the median does. `pivots` are the measured centre minus those two.
    skew = np.mean((mean - median) / sd)
    estimate, pivots = _by_quantiles(median - truths, sd, below, above), np.array([-skew, 2 * skew])
    centre_noise = float(np.mean(1 / evidence.n_draws[mocks]))
    by_moments = _by_moments(mean - truths, sd, evidence.n_draws[mocks][~strays])
    # A discrete parameter's interval is often empty on one side, and then measures nothing.
    is_discrete = np.mean((np.minimum(below, above) <= least) & (sd > least)) > 1 - CENTRAL
    if by_moments.scatter_error < estimate.scatter_error or is_discrete:
        estimate, pivots = by_moments, np.array([0, 3 * skew])
    else:
        centre_noise *= _MEDIAN_ERROR**2
    bias, scatter = estimate.bias, max(estimate.scatter, _LEAST_WIDTH)
    root_n, normal_ranks = np.sqrt(len(truths)), special.ndtri(ranks)

    # Noise in each sd spreads the pulls of a biased fit. That noise is at most the spread of the sds themselves.
    spread = np.ptp(np.quantile(np.log(sd), [0.16, 0.84])) / 2
    excess = max(np.log(scatter) - np.log(np.hypot(1, bias * spread)), -np.log(scatter), 0)
    bias_z_by_ranks = -np.sign(bias) * normal_ranks.mean() / normal_ranks.std()
    return Size(
        bias=bias,
        bias_z=float(root_n * max(0, min(abs(bias) / max(estimate.bias_error, _LEAST_WIDTH), bias_z_by_ranks))),
        width=_width(scatter, centre_noise, len(truths)),
        width_z=float(root_n * excess / estimate.scatter_error),
        width_z_by_ranks=float(root_n * max(0, np.sign(scatter - 1) * np.log(normal_ranks.std()) * np.sqrt(2))),
        coverage=coverage,
        bias_from_width=float(np.clip(pivots * (1 - scatter) / (bias or 1), 0, 1).max()),
        stray_share=float(strays.mean()),
        stray_z=float(stray_z),
        is_static=_is_static(median, sd, truths),
    )


def measure_sizes(evidence: CalibrationEvidence, mocks: Array) -> dict[str, Size]:
    """Each fitted parameter's size, under its rank's key, over a mask of at least two scored mocks."""
    return {key: _measure(evidence, mocks, column) for column, key in enumerate(evidence.rank_keys)}
