"""Statistics of the data themselves."""

import numpy as np

from ..arrays import Array
from .base import Statistic, built_in
from .sample import Sample


class Plain(Statistic):
    is_summary = True


@built_in
class Mean(Plain):
    label = "mean of the data"

    def value(self, sample: Sample) -> Array:
        return np.add.reduce(sample.data, axis=1) / sample.scope.size


@built_in
class Median(Plain):
    label = "median of the data"

    def value(self, sample: Sample) -> Array:
        return np.median(sample.data, axis=1)


@built_in
class Var(Plain):
    label = "variance of the data"

    def value(self, sample: Sample) -> Array:
        centred = sample.data - Mean().value(sample)[:, None]
        return np.vecdot(centred, centred) / sample.scope.size


@built_in
class Std(Plain):
    label = "standard deviation"

    def value(self, sample: Sample) -> Array:
        return np.sqrt(Var().value(sample))


@built_in
class Min(Plain):
    label = "smallest value"

    def value(self, sample: Sample) -> Array:
        return sample.data.min(axis=1)


@built_in
class Max(Plain):
    label = "largest value"

    def value(self, sample: Sample) -> Array:
        return sample.data.max(axis=1)


@built_in
class Zeros(Plain):
    label = "number of zeros"

    def value(self, sample: Sample) -> Array:
        return np.count_nonzero(sample.data == 0, axis=1)
