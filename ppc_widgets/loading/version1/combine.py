"""Tail probabilities from simulated values, and one p-value over many."""

import numpy as np

from ...arrays import Array
from .ks import rank_pvalue

_SMALLEST = 1e-30
_SHARPNESS = 0.5


def upper_tail(pool: Array, values: Array) -> Array:
    """The share of the sorted `pool` at or above each value.

    Past the largest few, an exponential tail takes over, so that "far beyond all" outranks "just beyond".
    """
    count = len(pool)
    tail = (count - np.searchsorted(pool, values) + 0.5) / (count + 1)
    top = min(max(8, count // 100), count - 1)
    threshold = pool[-top - 1]
    if np.isfinite([threshold, pool[-1]]).all() and top and pool[-top] > threshold:
        beyond = values > pool[-min(top, 4)]
        scale = (pool[-top:] - threshold).mean()
        start = (min(top, 4) - 0.5) / (count + 1)
        tail[beyond] = start * np.exp((pool[-min(top, 4)] - values[beyond]) / scale)
    return np.maximum(tail, _SMALLEST)


def lower_tail(pool: Array, values: Array) -> Array:
    return upper_tail(-pool[::-1], -values)


def joint_pvalue(observed: Array, simulated: Array, weights: Array) -> float:
    """One p-value from `observed` ones, judged by rows of `simulated` ones that have the same dependence."""
    score, scores = observed**-_SHARPNESS @ weights, simulated**-_SHARPNESS @ weights
    return rank_pvalue(scores >= score)


def simes_pvalue(pvalues: Array, weights: Array) -> float:
    """Simes's weighted rule, which holds for independent and for positively dependent tests."""
    order = np.argsort(pvalues)
    return float(min(1.0, (pvalues[order] * weights.sum() / weights[order].cumsum()).min()))
