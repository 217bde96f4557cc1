"""Statistics of the data themselves."""

import numpy as np

from ..arrays import Array, of_each_row
from .base import Repair, Statistic, Tension, built_in, centres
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
        """Its odds are the Poisson likelihood ratio of the number of zeros, less what a free scale would gain."""
        found, expected = tension.real[0], max(tension.synthetic.mean(), 1 / len(tension.synthetic))
        if not found > expected:
            return None
        z, scale = tension.z.copy(), tension.sample.mean_square[0]
        zeros = np.flatnonzero(tension.sample.data[0] == 0)
        z[zeros[np.argsort(z[zeros])[: round(found - expected)]]] = 0
        by_scale = len(z) / 2 * (scale - 1 - np.log(scale)) if scale > 1 else 0.0
        return Repair(z - z.mean(), float(found * np.log(found / expected) - (found - expected) - by_scale))
