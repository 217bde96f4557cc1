"""Statistics of the residuals' size and shape, whatever their order. Below, w = z / rms z."""

import numpy as np
from scipy import special

from ..arrays import Array, of_each_row
from ..results.report import number_text
from ..uniformity.ks import normal_ks_distance
from .base import Repair, Statistic, Tension, built_in, by_default, normal_scores
from .sample import Sample
from .scope import Scope


def _worst_point(tension: Tension) -> str:
    worst = int(abs(tension.z).argmax())
    size, side = number_text(abs(round(tension.z[worst], 1))), "above" if tension.z[worst] > 0 else "below"
    return f"a point lies {size}σ {side} the model at {tension.place(worst)}"


@by_default
class Chi2(Statistic):
    """Σ z² / n."""

    label = "mean squared residual"
    is_about_noise = True

    def value(self, sample: Sample) -> Array:
        return sample.mean_square

    def searches_for(self, scope: Scope) -> str:
        return "the size of the scatter"

    def is_one_point(self, tension: Tension) -> bool:
        """Whether one point makes most of it. Among few points, `outlier` has little to go by."""
        return tension.high and bool(np.max(tension.z**2) > tension.z @ tension.z / 2)

    def sentence(self, tension: Tension) -> str:
        if self.is_one_point(tension):
            return f"{_worst_point(tension)}, and makes most of the scatter: an outlier, or its error is too small"
        ratio = np.sqrt(np.median(tension.real) / (tension.synthetic.mean() or 1))
        size = f"{ratio:.2g} of" if ratio < 1 else f"{number_text(ratio)} times"
        if tension.are_counts:
            cause = "the counts are overdispersed" if tension.high else "the counts are underdispersed"
        else:
            cause = "the errors are too small" if tension.high else "the errors are too large"
        return f"scatter is {size} {tension.scatter_words}: {cause}{', or the model misses structure' * tension.high}"

    def repair(self, tension: Tension) -> Repair:
        # The other faults' odds are taken at a free scale, so this one is what they must beat.
        return Repair(tension.sample.w[0] * np.sqrt(tension.synthetic.mean()), gain=-1.0)


class Shape(Statistic):
    least_points = 5
    # Since |w| ≤ √n, a few points have no exponential tail, which the calibrated p-value assumes.
    least_points_in_group = 12
    is_about_noise = is_bounded = True
    can_be_absorbed = False


@by_default
class Outlier(Shape):
    """max |w|."""

    label = "largest |residual| / rms"
    two_sided = False

    def value(self, sample: Sample) -> Array:
        return of_each_row(np.maximum, sample.abs_w)

    def searches_for(self, scope: Scope) -> str:
        return "outliers"

    def _stragglers(self, z: Array) -> Array:
        """The worst point, and any others beyond where a normal sample of this size has one."""
        reach = -special.ndtri(0.25 / len(z)) * np.sqrt(np.mean(np.sort(z**2)[:-1]))
        return abs(z) >= min(reach, abs(z).max())

    def sentence(self, tension: Tension) -> str:
        return f"{_worst_point(tension)}: an outlier, or heavy tails"

    def repair(self, tension: Tension) -> Repair:
        mask = self._stragglers(tension.z)
        rest = np.where(mask, 0.0, tension.z - tension.z[~mask].sum() / max(1, (~mask).sum()))
        return Repair.between(tension.z - tension.z.mean(), rest, mask.sum() * (1 + np.log(len(mask))))


def _reshaped(z: Array, skews: Array, tails: Array) -> Repair:
    """The same order of values and the same rms, with a normal shape.

    The odds are those of the best map h = sinh(tail × asinh u − skew) of the standardised residuals u (Jones and
    Pewsey 2009), whose log-likelihood ratio is Σ ln h′ − (n/2) ln var h.
    """
    some = z[:: 1 + len(z) // 5000]
    u = (some - some.mean()) / (some.std() or 1)
    angles = tails[:, None] * np.arcsinh(u) - skews[:, None]
    slopes = np.log(tails[:, None] * np.cosh(angles) / np.hypot(1, u)).mean(axis=1)
    gain = len(z) * np.max(slopes - np.log(np.sinh(angles).var(axis=1) + 1e-300) / 2) - 2
    scores = normal_scores(z.argsort().argsort())
    return Repair(scores * np.sqrt(z @ z / (scores @ scores)), float(gain))


@by_default
class Skew(Shape):
    """Σ w³ / n."""

    label = "mean cubed residual / rms³"

    def value(self, sample: Sample) -> Array:
        return np.vecdot(sample.w * sample.w, sample.w) / sample.scope.size

    def searches_for(self, scope: Scope) -> str:
        return "lopsided noise"

    def sentence(self, tension: Tension) -> str:
        side = "upper" if tension.high else "lower"
        return f"residuals have a long {side} tail: lopsided noise, or outliers on one side"

    def repair(self, tension: Tension) -> Repair:
        return _reshaped(tension.z, np.linspace(-1.2, 1.2, 25), np.ones(1))


@by_default
class KS(Shape):
    """The Kolmogorov–Smirnov distance of w from the standard normal."""

    label = "KS distance from normal"
    two_sided = False

    def value(self, sample: Sample) -> Array:
        return normal_ks_distance(np.sort(sample.w, axis=1))

    def searches_for(self, scope: Scope) -> str:
        return "the noise's shape"

    def sentence(self, tension: Tension) -> str:
        """For normal noise, mean |z| / rms z is √(2/π) ± √((1 − 3/π) / n). Heavier tails lower it."""
        z = tension.z - tension.z.mean()
        excess = (abs(z).mean() / (z.std() or 1) - np.sqrt(2 / np.pi)) / np.sqrt((1 - 3 / np.pi) / len(z))
        if tension.are_counts or abs(excess) < 3:
            return "residuals do not have the shape of the model's noise: try another family"
        if excess < 0:
            return "residuals have heavier tails than the model's noise: try a family such as StudentT, or a Mixture"
        return "residuals have lighter tails than the model's noise, or two peaks: try another family"

    def repair(self, tension: Tension) -> Repair:
        return _reshaped(tension.z, np.zeros(1), np.geomspace(0.2, 5, 25))


@built_in
class Offset(Statistic):
    """Σ z / n."""

    label = "mean residual"

    def value(self, sample: Sample) -> Array:
        return sample.z.mean(axis=1)

    def searches_for(self, scope: Scope) -> str:
        return "an offset"

    def sentence(self, tension: Tension) -> str:
        return f"residuals average {tension.z.mean():+.2g}σ: a missed offset"

    def repair(self, tension: Tension) -> Repair:
        return Repair.between(tension.z, tension.z - tension.z.mean(), cost=2)
