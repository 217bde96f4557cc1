"""One PIT value per point, and a KS test that allows for the fit."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

from ..arrays import Array
from ..uniformity.ks import Uniformity, normal_reference_test, reference_test

# A mean residual with less variance than this is mostly Monte Carlo error and prior. Any value up to 1 is valid.
_LEAST_VARIANCE = 0.3
_SLOPES = (0.6057, 0.3636)  # d/dμ E tanh z, and d/d ln σ E tanh² z, for z from N(μ, σ²) at the standard normal.
_REFERENCE_SETS, _REFERENCE_POINTS = 4000, 100


@dataclass(frozen=True, eq=False)
class ResidualMoments:
    """The real data's residuals over the draws."""

    mean: Array  # (points,)
    variance: Array  # (points,): what the fit has taken from each residual.
    overall: Array  # (draws, 2): `location_and_scale` at each.
    first: Array  # (points,): the residuals at the first draw.


def location_and_scale(residuals: Array) -> Array:
    """Per row, two numbers that move one for one with the mean and the log of the scale of normal residuals.

    They are bounded, since the KS distance lives in the bulk: at low counts a fit moves only the top few.
    """
    bounded = np.tanh(residuals)
    return np.column_stack([bounded.mean(axis=1), np.vecdot(bounded, bounded) / bounded.shape[1]]) / _SLOPES


@cache
def _honest_sets(points: int) -> tuple[Array, Array, Array]:
    """Sorted normal samples, as their means, their rms and their shapes."""
    sets = np.sort(np.random.default_rng(0).standard_normal((_REFERENCE_SETS, points)), axis=1)
    means = sets.mean(axis=1, keepdims=True)
    return means, np.sqrt(np.square(sets).mean(axis=1, keepdims=True)), sets - means


def uniformity(moments: ResidualMoments, distances: Array) -> Uniformity:
    """Against replicates' KS `distances`, if there are any; otherwise against normal samples that mimic the fit.

    A residual has variance 1 in all, so its posterior mean has 1 − v, where v is its posterior variance. The PIT value
    is Φ(mean / √(1 − v)).
    """
    mean, absorbed, count = moments.mean, moments.variance, len(moments.first)
    if len(distances):
        return reference_test(special.ndtr(mean), distances)
    # Where the fit leaves a point almost no residual, part of one draw's scatter makes up the difference.
    variance = np.maximum(1 - absorbed, _LEAST_VARIANCE)
    restored = np.minimum((variance - (1 - absorbed)) / absorbed, 1).clip(0)
    values = special.ndtr((mean + np.sqrt(restored) * (moments.first - mean)) / np.sqrt(variance))

    # The fit also pins the residuals' mean and scale, by as much as the draws move them.
    removed = np.average(1 - restored, weights=absorbed)
    pinned_mean, pinned_scale = np.minimum(moments.overall.var(axis=0) * count * [1, 2], 1) * removed
    points = min(count, _REFERENCE_POINTS)
    means, sizes, shapes = _honest_sets(points)
    sets = shapes + means * np.sqrt((1 - pinned_mean) / variance.mean())
    if points > 2:
        wanted = sizes ** (np.sqrt(1 - pinned_scale) / variance.mean())
        sets *= wanted / np.sqrt(np.vecdot(sets, sets)[:, None] / points)
    return normal_reference_test(values, sets)
