"""Counting the pairs of real and synthetic values (Gelman, Meng and Stern 1996)."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array


@dataclass(frozen=True)
class Shares:
    """Of the pairs in which neither value is NaN, by where the synthetic one lies."""

    below: float
    equal: float
    above: float
    error: float  # Monte Carlo.
    count: int


def count_pairs(real: Array, synthetic: Array, draws: Array, walkers: Array) -> Shares:
    """All four have one entry per replicate. `draws` and `walkers` number the draw and the walker behind it."""
    gaps = _differences(real, synthetic)
    if (is_nan := np.isnan(gaps)).any():
        gaps, draws, walkers = gaps[~is_nan], draws[~is_nan], walkers[~is_nan]
    if not len(gaps):
        return Shares(np.nan, np.nan, np.nan, np.nan, 0)
    below, above = gaps < 0, gaps > 0
    sides = (below,) if (below | above).all() else (below, above)
    error = max(_monte_carlo_error(hits, clusters) for hits in sides for clusters in (draws, walkers))
    return Shares(float(below.mean()), float(np.mean(gaps == 0)), float(above.mean()), error, len(gaps))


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


def _monte_carlo_error(hits: Array, clusters: Array) -> float:
    """The larger of the binomial error and that of a cluster sample, √(Σ (hits − share × size)²) / N over clusters."""
    count, total = len(hits), np.count_nonzero(hits)
    smoothed = (total + 0.5) / (count + 1)
    sizes = np.bincount(clusters)
    excess = np.bincount(clusters, hits) - total / count * sizes
    used = np.count_nonzero(sizes)
    between = excess @ excess / count**2 * used / (used - 1) if used > 1 else 0.0
    return float(np.sqrt(max(smoothed * (1 - smoothed) / count, between)))
