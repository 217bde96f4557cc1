"""Approximate residuals, for data sets of so many points that SciPy's CDFs would take most of a check's time.

Real and synthetic data get the same approximation, so its error cannot bias a comparison. NaN stands wherever it
would be poor; `Family.residuals` then works that point out exactly.
"""

from functools import lru_cache

import numpy as np
from scipy import special

from ..arrays import Array
from .residuals import density_at

MANY_POINTS = 500
_LEAST_VARIANCE, _LEAST_SHAPE = 4, 0.5
_NODES = 256  # Of a table, in each unit of its argument.
_GAMMA_RANGE = (-16, 8)
_MOST_LOG_ODDS = 36
_DENSITIES = density_at(special.expit(np.arange(-_MOST_LOG_ODDS * _NODES, 2) / _NODES))


def count_residuals(y: Array, mean: Array, shape: Array | None = None) -> Array | None:
    """For counts of variance V(μ) = μ (1 + μ / k): negative binomial of shape k, binomial of −k trials, or Poisson.

    z = r* (1 − 1 / 24V(μ)), where r* = r + ln(u / r) / r is the saddlepoint approximation, with r the signed root of
    the deviance and u the Wald statistic of the natural parameter. The factor takes the mean over the step.
    """
    with np.errstate(all="ignore"):
        variance = mean if shape is None else mean * (1 + mean / shape)
        is_usable = (variance >= _LEAST_VARIANCE) & (True if shape is None else abs(shape) >= _LEAST_SHAPE)
        if not is_usable.any():
            return None
        gaps = y - mean
        log_ratio = np.log1p(gaps / mean)
        if shape is None:
            half_deviance, wald = y * log_ratio - gaps, log_ratio * np.sqrt(y)
        else:
            other = np.log1p(gaps / (mean + shape))
            half_deviance, wald = y * log_ratio - (y + shape) * other, (log_ratio - other) * np.sqrt(y + y * y / shape)
        root = np.copysign(np.sqrt(2 * half_deviance), gaps)
        z = (root + np.log(wald / root) / root) * np.where(is_usable, 1 - 1 / (24 * variance), np.nan)
    z[half_deviance < 1e-6] = np.nan  # Here u / r has lost its digits.
    return z


def student_residuals(t: Array, df: float) -> Array:
    """Φ⁻¹(F(t)) to 10⁻⁵, from a table: it is nearly linear in √ln(1 + t² / df)."""
    places = np.sqrt(np.log1p(np.square(t.clip(-1e100, 1e100)) / df)) * (_NODES / 2)
    nodes = np.sqrt(df * np.expm1(np.square(np.arange(int(places.max()) + 2) / (_NODES / 2))))
    return np.copysign(_interpolated(_scores(special.stdtr(df, -nodes)), places), t)


def gamma_residuals(ratio: Array, shape: float) -> Array:
    """Φ⁻¹(F) to 10⁻⁵ of a gamma variable's `ratio` to its mean, from a table: it is smooth in √shape ln ratio."""
    with np.errstate(all="ignore"):
        places = np.nan_to_num(np.log(ratio) * np.sqrt(shape), nan=-np.inf).clip(*_GAMMA_RANGE)
    return _interpolated(_gamma_table(shape), (places - _GAMMA_RANGE[0]) * _NODES)


@lru_cache(8)
def _gamma_table(shape: float) -> Array:
    low, high = _GAMMA_RANGE
    with np.errstate(over="ignore"):
        nodes = shape * np.exp(np.arange(low * _NODES, high * _NODES + 2) / _NODES / np.sqrt(shape))
    below = special.gammainc(shape, nodes)
    table = np.where(below < 0.5, _scores(below), -_scores(special.gammaincc(shape, nodes)))
    table[[0, -1]] = np.nan  # For all that lies beyond.
    return table


def quick_density_at(probability: Array) -> Array:
    """φ(Φ⁻¹(p)) to 2 parts in 10⁶, from a table: it is smooth in the log odds."""
    with np.errstate(divide="ignore"):
        size = np.fmin(abs(np.log(probability / abs(1 - probability))), _MOST_LOG_ODDS)
    return _interpolated(_DENSITIES, (_MOST_LOG_ODDS - size) * _NODES)


def _scores(tails: Array) -> Array:
    return np.where(tails > 1e-290, special.ndtri(tails), np.nan)


def _interpolated(table: Array, places: Array) -> Array:
    """As `np.interp(places, range(len(table)), table)`, without its search."""
    at = places.astype(np.intp)
    return table.take(at) + (places - at) * np.diff(table).take(at)
