"""Residuals for data that have no CDF, learned from pilot simulations."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special

from ..arrays import Array

# Simulations. Each point's scale is then known to 3%; or to 6%, which is enough where only pictures use it.
PILOT_SIZE, SMALL_PILOT_SIZE = 512, 128
_PILOT_NUMBERS = 16_000_000
_MOST_LAGS = 8
_FARTHEST = 1e6


def pilot_draws(size: int, points: int, per_draw: int) -> int:
    return math.ceil(min(max(16, _PILOT_NUMBERS // points), size) / per_draw)


@dataclass(frozen=True)
class LearnedResiduals:
    """A fixed map from a data set to roughly independent standard normals, in three steps.

    1. Each point is centred and scaled, and one curve for all points makes their shape normal.
    2. Where a draw has several replicates, their mean is taken off, and with it all that θ explains.
    3. What the preceding points predict is taken off too (Vecchia 1988), which whitens correlated noise.

    Real and synthetic data go through the same map, so the comparison is fair however rough the map is.
    """

    centre: Array
    scale: Array
    curve: Array | None  # (2, knots): scaled values, and their normal scores. `None` if they are normal already.
    order: Array  # Of the points, for whitening.
    slopes: Array  # (lags, points in that order)
    final_scale: Array
    fitted: Array  # Each point's predicted centre; empty unless the pilot pins their differences down.

    @classmethod
    def identity(cls) -> "LearnedResiduals":
        return cls(np.zeros(1), np.ones(1), None, np.empty(0, int), np.empty((0, 0)), np.ones(1), np.empty(0))

    @classmethod
    def from_pilot(cls, pilot: Array, order: Array) -> "LearnedResiduals":
        """`pilot` is `(draws, replicates, points)`, with any steps in its values smoothed out."""
        shaped = cls.shaping(pilot.reshape(-1, pilot.shape[-1]), order)
        learned = shaped.whitening(less_the_others(shaped.scores(pilot)).reshape(-1, pilot.shape[-1]))
        return replace(learned, fitted=shaped.centre) if _is_well_known(pilot, shaped.centre, shaped.scale) else learned

    @classmethod
    def shaping(cls, rows: Array, order: Array) -> "LearnedResiduals":
        """Step 1 alone, from data sets `(rows, points)`."""
        flat = rows.clip(-1e300, 1e300)
        centre = np.sort(flat, axis=0)[[(len(flat) - 1) // 2, len(flat) // 2]].mean(axis=0)  # A quicker median.
        distances = np.sort(abs(flat - centre), axis=0)
        # A mean distance that heavy tails cannot carry away. A point that never varies gets rounding error's.
        scale = np.minimum(distances, distances[int(0.9 * len(flat))]).mean(axis=0)
        scale = np.maximum(np.where(scale > 0, scale, distances.mean(axis=0)), 1e-12 * abs(centre) + 1e-300)
        del distances
        some = slice(None, None, 1 + flat.size // 400_000)
        curve = _normalising_curve((flat[:, some] - centre[some]) / scale[some])
        return cls(centre, scale, curve, order, np.empty((0, 0)), np.ones(1), np.empty(0))

    def whitening(self, noise: Array) -> "LearnedResiduals":
        """With step 3, from scores that have been through step 2."""
        slopes = _regress_on_preceding(noise[:, self.order])
        white = _whitened(noise, self.order, slopes)
        final_scale = np.sqrt(np.square(white).mean(axis=0)) * len(noise) / (len(noise) - len(slopes))
        return replace(self, slopes=slopes, final_scale=np.where(final_scale > 0, final_scale, 1.0))

    def scores(self, data: Array) -> Array:
        """Step 1."""
        with np.errstate(over="ignore"):
            scaled = data - self.centre
            scaled /= self.scale
        scaled.clip(-_FARTHEST, _FARTHEST, out=scaled)
        return scaled if self.curve is None else np.interp(scaled, *self.curve)

    def mean_scores(self, replicates: Array, scores: Callable[[], Array]) -> Array:
        """Of each draw's replicates but the first. Without a curve, step 1 is linear, and needs only their mean."""
        if self.curve is not None:
            return scores()[:, 1:].mean(axis=1, keepdims=True)
        with np.errstate(over="ignore", invalid="ignore"):
            means = self.scores(replicates[:, 1:].mean(axis=1, keepdims=True))
        return np.where(np.isnan(means), 0.0, means)  # Infinities of both signs cancel.

    def whiten(self, scores: Array) -> Array:
        """Step 3."""
        return _whitened(scores, self.order, self.slopes) / self.final_scale


def _is_well_known(pilot: Array, centre: Array, scale: Array) -> bool:
    """Whether the centres differ far more than the pilot's noise, and hold little of the real data's own noise.

    Centres that a fit has drawn towards the data, as with an effect for each of many groups, would line up with the
    real residuals. The number of directions that the draws move, Σ (variance between draws / that within), shows it.
    """
    draws, per_draw, _ = pilot.shape
    if centre.std() < 10 * np.median(scale) / np.sqrt(draws * per_draw):
        return False
    if per_draw == 1 or draws < 2:
        return per_draw == 1
    scaled = ((pilot - centre) / scale).clip(-10, 10)
    within = scaled.var(axis=1, ddof=1).mean()
    moved = (scaled.mean(axis=1).var(axis=0, ddof=1).mean() - within / per_draw) / (within or 1)
    return bool(moved * np.median(scale) ** 2 < 0.02 * centre.var())


def less_the_others(scores: Array) -> Array:
    """Step 2, for replicates `(draws, replicates, points)`: each less the mean of the others at its draw."""
    count = scores.shape[1]
    return scores if count == 1 else (scores - scores.mean(axis=1, keepdims=True)) * (count / (count - 1))


def _normalising_curve(values: Array) -> Array | None:
    """Quantiles against their normal scores, out to where ten values lie beyond, and then straight on."""
    reach = min(3.5, -special.ndtri(min(0.25, 10 / values.size)))
    scores = np.linspace(-reach, reach, 2 * int(2 * reach) + 1)
    knots = np.sort(values, axis=None)[(special.ndtr(scores) * values.size).astype(int)]
    if abs(knots - scores * knots.std() / scores.std()).max() <= 0.1 * knots[-1]:
        return None
    knots, first = np.unique(knots.clip(-_FARTHEST / 2, _FARTHEST / 2), return_inverse=True)
    if len(knots) < 3:
        return None
    scores = np.bincount(first, scores) / np.bincount(first)
    low, high = (scores[[1, -1]] - scores[[0, -2]]) / (knots[[1, -1]] - knots[[0, -2]])
    ends = scores[0] - low * (_FARTHEST + knots[0]), scores[-1] + high * (_FARTHEST - knots[-1])
    return np.array([[-_FARTHEST, *knots, _FARTHEST], [ends[0], *scores, ends[1]]])


def _regress_on_preceding(noise: Array) -> Array:
    """Least-squares slopes of each point on those before it, `(lags, points)`; no lags if they are independent."""
    count, points = noise.shape
    lags = min(_MOST_LAGS, count // 32, points - 1)
    # products[lag, i] is the covariance of points i and i − lag.
    products = np.zeros((lags + 1, points))
    for lag in range(lags + 1):
        products[lag, lag:] = np.einsum("ij,ij->j", noise[:, lag:], noise[:, : points - lag]) / count
    variances = np.where(products[0] > 0, products[0], 1.0)
    squares = [np.mean(products[lag, lag:] ** 2 / (variances[lag:] * variances[:-lag])) for lag in range(1, lags + 1)]
    # By chance, count × r² has mean 1 and variance 2. A slope is worth fitting only if it exceeds its own noise.
    if count * max(squares, default=0) < 2 + 5 * np.sqrt(2 / points):
        return np.empty((0, 0))
    padded = np.pad(products, ((0, 0), (lags, 0)))
    earlier = sliding_window_view(padded, points, axis=1)[:, -2::-1]  # The products at i − 1, i − 2, …
    rows, columns = np.indices((lags, lags))
    gram = earlier[abs(rows - columns), np.minimum(rows, columns)].transpose(2, 0, 1)
    ridge = 1e-10 * variances[:, None, None] * np.eye(lags)
    return np.linalg.solve(gram + ridge, products[1:].T[..., None])[..., 0].T


def _whitened(scores: Array, order: Array, slopes: Array) -> Array:
    if not len(slopes):
        return scores
    ordered = scores.take(order, axis=-1)
    innovations = ordered.copy()
    for lag, slope in enumerate(slopes, start=1):
        innovations[..., lag:] -= slope[lag:] * ordered[..., :-lag]
    ordered[..., order] = innovations
    return ordered
