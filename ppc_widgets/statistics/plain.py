"""Statistics of the data themselves."""

import numpy as np
from scipy import special

from ..arrays import Array, of_each_row
from ..families.residuals import density_at
from .base import Repair, Statistic, Tension, built_in, centres, normal_scores
from .sample import Sample
from .scope import Scope


class Plain(Statistic):
    is_summary = True


@built_in
class Mean(Plain):
    label = "mean of the data"

    def value(self, sample: Sample) -> Array:
        return sample.mean


@built_in
class Median(Plain):
    label = "median of the data"

    def value(self, sample: Sample) -> Array:
        return np.median(sample.data, axis=1)


@built_in
class Var(Plain):
    label = "variance of the data"

    def value(self, sample: Sample) -> Array:
        """mean(y²) − mean(y)², which is quick; from centred values in rows where that would cancel four digits."""
        data, squared_mean = sample.data, np.square(sample.mean)
        variance = np.vecdot(data, data) / sample.scope.size - squared_mean
        if (cancels := ~(variance > 1e-4 * squared_mean)).any():
            variance[cancels] = data[cancels].var(axis=1)
        return variance


@built_in
class Std(Plain):
    label = "standard deviation"

    def value(self, sample: Sample) -> Array:
        return np.sqrt(Var().value(sample))


@built_in
class Min(Plain):
    label = "smallest value"

    def value(self, sample: Sample) -> Array:
        return of_each_row(np.minimum, sample.data)


@built_in
class Max(Plain):
    label = "largest value"

    def value(self, sample: Sample) -> Array:
        return of_each_row(np.maximum, sample.data)


@built_in
class Zeros(Plain):
    label = "number of zeros"
    is_about_noise = True

    def value(self, sample: Sample) -> Array:
        return np.count_nonzero(sample.data == 0, axis=1)

    def searches_for(self, scope: Scope) -> str:
        return "extra zeros"

    def sentence(self, tension: Tension) -> str:
        real, synthetic = centres(tension.real, tension.synthetic)
        cause = "extra zeros, from a process that the model lacks" if tension.high else "zeros are missing"
        return f"the data have {real} zeros, and the model {synthetic}: {cause}"

    def repair(self, tension: Tension) -> Repair | None:
        """The odds are those of a share of extra zeros, less what a free scale would gain."""
        if not tension.high:
            return None
        z, scale = tension.z.copy(), tension.sample.mean_square[0]
        extra, ratio = _extra_zeros(z, np.flatnonzero(tension.sample.data[0] == 0))
        z[extra] = np.delete(z, extra).mean() if len(extra) < len(z) else 0.0
        # The zeros have dragged the fit down. Plain noise takes their place: a spike at 0 would be a new fault.
        z = tension.without_drag(z)
        z[extra] = normal_scores(np.random.default_rng(0).permutation(len(extra)))
        by_scale = len(z) / 2 * (scale - 1 - np.log(scale)) if scale > 1 else 0.0
        return Repair(z, float(ratio - by_scale - 2))


def _extra_zeros(z: Array, zeros: Array) -> tuple[Array, float]:
    """Which of the points `zeros` are extra ones, under the likeliest share f of such, and its log-likelihood ratio.

    That is Σ ln(1 − f + f / P(0)) over the zeros, and ln(1 − f) for each other point.
    """
    chances = _probability_of_zero(z[zeros])
    ratio, share = max(
        (np.log(1 - f + f / chances).sum() + (len(z) - len(zeros)) * np.log1p(-f), f)
        for f in np.geomspace(0.5 / len(z), 0.9, 40)
    )
    count = round(np.sum(share / (share + (1 - share) * chances)))  # Each term: that this zero is an extra one.
    return zeros[np.argsort(z[zeros])[:count]], ratio


def _probability_of_zero(z: Array) -> Array:
    """From the residual of a zero, which is the mean of the normal tail of that probability: z = −φ(Φ⁻¹(P)) / P."""
    probabilities = special.ndtr(np.linspace(-30, 5, 701))
    return np.interp(z, -density_at(probabilities) / probabilities, probabilities)
