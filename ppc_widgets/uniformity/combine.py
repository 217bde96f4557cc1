"""Tail probabilities from simulated values, and one p-value over many."""

import numpy as np
from scipy import special

from ..arrays import Array
from .ks import rank_pvalue

_SMALLEST, _LARGEST = 1e-30, 1e300
_SHARPNESS = 0.5


class Pool:
    """Simulated values of one statistic, as the distribution that others are judged by."""

    def __init__(self, values: Array) -> None:
        self._order = np.argsort(values)
        self._sorted = values[self._order]

    def tails(self, values: Array, as_member: bool = True) -> tuple[Array, Array]:
        """The shares of the pool at or above, and at or below, each value.

        The pool's largest value has a say in the scale of its own tail. `as_member` gives any larger one the same say,
        which is fair in a test, but levels off. Without it, tails fall on, and can rank strong tensions.
        """
        below, up_to = (np.searchsorted(self._sorted, values, side) for side in ("left", "right"))
        return self._tails(values, below, up_to, as_member)

    def _tails(self, values: Array, below: Array, up_to: Array, as_member: bool) -> tuple[Array, Array]:
        upper = _upper_tail(self._sorted, values, len(self._sorted) - below, as_member)
        return upper, _upper_tail(-self._sorted[::-1], -values, up_to, as_member)

    def own_tails(self) -> Array:
        """`tails` of the pool's own values, in their order."""
        edges = np.flatnonzero(np.concatenate([[True], self._sorted[1:] != self._sorted[:-1], [True]]))
        ties = edges[1:] - edges[:-1]
        tails = np.empty((2, len(self._sorted)))
        tails[:, self._order] = self._tails(self._sorted, edges[:-1].repeat(ties), edges[1:].repeat(ties), True)
        return tails


def _upper_tail(pool: Array, values: Array, as_high: Array, as_member: bool) -> Array:
    """From how many of the sorted pool are `as_high` as each value.

    Past the largest few an exponential takes over, so that "far beyond all" outranks "just beyond".
    """
    count = len(pool)
    tail = (as_high + 0.5) / (count + 1)
    top = min(max(8, count // 100), count - 1)
    threshold = pool[-top - 1]
    if np.isfinite(threshold) and np.isfinite(pool[-1]) and top and pool[-top] > threshold:
        beyond = np.flatnonzero(values > pool[-min(top, 4)])
        farthest = np.minimum(values[beyond], _LARGEST, dtype=float)
        scale = (pool[-top:] - threshold).mean() + as_member * np.maximum(farthest - pool[-1], 0) / top
        start = (min(top, 4) - 0.5) / (count + 1)
        tail[beyond] = start * np.exp((pool[-min(top, 4)] - farthest) / scale)
    return np.maximum(tail, _SMALLEST)


def joint_pvalue(observed: Array, simulated: Array, weights: Array) -> float:
    """One p-value from `observed` ones, judged by rows of `simulated` ones that have the same dependence.

    The rows are ranked by Σ weight / √p, in which one strong tension counts, and so do several weak ones.
    """
    score, scores = observed**-_SHARPNESS @ weights, simulated**-_SHARPNESS @ weights
    return rank_pvalue(scores >= score)


def simes_pvalue(pvalues: Array, weights: Array) -> float:
    """Simes's weighted rule, which holds for independent and for positively dependent tests."""
    order = np.argsort(pvalues)
    return float(min(1.0, (pvalues[order] * weights.sum() / weights[order].cumsum()).min()))


def sigmas(log_pvalue: float) -> float:
    """Two-sided, so that p = 0.05 is 1.96σ and p = 1 is none."""
    return max(0.0, -float(special.ndtri_exp(log_pvalue - np.log(2))))
