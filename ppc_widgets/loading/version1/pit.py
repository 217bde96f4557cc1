"""One PIT value per point, and a KS test that allows for the fit."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

from ...arrays import Array
from .ks import Uniformity, ks_distance, normal_ks_distance, randomised_rank, reference_test, stephens_scale

_LEAST_VARIANCE = 0.3
_REFERENCE_SETS, _REFERENCE_POINTS = 4000, 100


@dataclass(frozen=True, eq=False)
class Profile:
    """What a run keeps of the real data's residuals."""

    moments: Array  # Σz and Σz² over the first draws, at each point.
    overall: Array  # The residuals' location and scale at each of those draws.
    first: Array  # The residuals at the first draw.
    # For a simulator:
    rank_counts: Array | None  # Replicates below, and tied with, each point.
    ranked: int
    distances: Array  # The KS distances of replicates.
    explained: float

    @property
    def mean(self) -> Array:
        """The posterior mean residuals."""
        return self.moments[0] / len(self.overall)

    @property
    def absorbed(self) -> Array:
        """Each residual's variance over the draws, which is what the fit has taken from it."""
        return np.maximum(self.moments[1] / len(self.overall) - self.mean**2, 1e-300)


def uniformity(profile: Profile, rng: np.random.Generator) -> Uniformity:
    return _from_residuals(profile) if profile.rank_counts is None else _from_ranks(profile, rng)


@cache
def _honest_sets(points: int) -> tuple[Array, Array, Array]:
    """Sorted normal samples, as their means, their rms and their shapes."""
    sets = np.sort(np.random.default_rng(0).standard_normal((_REFERENCE_SETS, points)), axis=1)
    means = sets.mean(axis=1, keepdims=True)
    return means, np.sqrt(np.square(sets).mean(axis=1, keepdims=True)), sets - means


def shape_pvalue(profile: Profile) -> float:
    """For the `ks` statistic, which ignores the residuals' scale and is too far from normal for the usual rule."""
    return _from_residuals(profile, rescale=True).pvalue


def _from_residuals(profile: Profile, rescale: bool = False) -> Uniformity:
    """A residual has variance 1 in all, so its posterior mean has 1 minus its posterior variance."""
    mean, absorbed, count = profile.mean, profile.absorbed, len(profile.first)
    # Where the fit leaves a point almost no residual, part of one draw's scatter makes up the difference.
    variance = np.maximum(1 - absorbed, _LEAST_VARIANCE)
    restored = np.minimum((variance - (1 - absorbed)) / absorbed, 1).clip(0)
    scores = (mean + np.sqrt(restored) * (profile.first - mean)) / np.sqrt(variance)
    values = special.ndtr(scores / (np.sqrt(np.mean(scores**2)) or 1) if rescale else scores)

    # The fit also pins the residuals' mean and scale, by as much as the draws move them.
    removed = np.average(1 - restored, weights=absorbed)
    pinned_mean, pinned_scale = np.minimum(profile.overall.var(axis=0) * count * [1, 2], 1) * removed
    points = min(count, _REFERENCE_POINTS)
    means, sizes, shapes = _honest_sets(points)
    sets = shapes + means * np.sqrt((1 - pinned_mean) / variance.mean())
    if points > 2:
        wanted = 1 if rescale else sizes ** (np.sqrt(1 - pinned_scale) / variance.mean())
        sets *= wanted / np.sqrt(np.square(sets).mean(axis=1, keepdims=True))
    return reference_test(values, normal_ks_distance(sets) * stephens_scale(points) / stephens_scale(count))


def _from_ranks(profile: Profile, rng: np.random.Generator) -> Uniformity:
    assert profile.rank_counts is not None
    values = randomised_rank(
        profile.rank_counts[0], profile.rank_counts[1], profile.ranked, rng.random(len(profile.first))
    )
    # Ranks among a fit's own predictions crowd the middle. The reference distances are raised by that effect.
    scores = special.ndtri(values)
    stretch = np.clip(1 / np.sqrt(np.mean(scores**2)), 1, 1 / np.sqrt(max(1 - 2 * profile.explained, 0.01)))
    excuse = max(0.0, ks_distance(values) - ks_distance(special.ndtr(scores * stretch)))
    return reference_test(values, profile.distances + excuse)
