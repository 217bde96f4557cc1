"""What a check keeps of its draws. Each collector computes a piece on a worker, and merges the pieces in order."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..arrays import Array, Rows
from ..caching import cached_property
from ..jobs.errors import UserFunctionError, blame
from ..statistics import Sample, Statistic
from ..uniformity.ks import normal_ks_distance
from .pit import location_and_scale
from .predicted import Predicted
from .request import Column, Request
from .setup import AVERAGED_DRAWS, Setup

_FEW_DRAWS, _MANY_POINTS, _REFERENCE_DRAWS = 64, 5000, 2000


@dataclass(frozen=True)
class Chunk:
    """Data sets at consecutive draws."""

    setup: Setup
    request: Request
    sets: Predicted
    draw: int  # The first one's number.
    replicate: int = 0  # Of the first data set, among those of its draw.

    @cached_property
    def pit_scores(self) -> Array:
        return self.sets.randomised(self.setup.places) if self.setup.predictive.has_steps else self.sets.residuals

    def first(self, values: Array, draws: int) -> Array | None:
        """What `values` has of the run's first `draws`."""
        return values[: draws - self.draw] if self.draw < draws else None


class Collector(ABC):
    """By default, the pieces are rows that follow each other."""

    of_real_data: ClassVar[bool] = True

    def __init__(self, setup: Setup) -> None:
        self._rows = Rows(self.expected_rows(setup))

    @staticmethod
    def expected_rows(setup: Setup) -> int:
        """Room for these is set aside at once."""
        return 0

    @staticmethod
    @abstractmethod
    def compute(chunk: Chunk) -> Array | None:
        """`None` if there is nothing to keep."""

    def merge(self, piece: Array) -> None:
        self._rows.append(piece)

    def finish(self, count: int = 1 << 62) -> Array:
        return self._rows.first(count)


def value_of(statistic: Statistic, column: Column, sample: Sample) -> Array:
    """One value for each of the sample's data sets."""
    sets = sample.data_sets
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            values = np.asarray(statistic.value(sample), float)
        rows = len(sets.theta) * sets.count
        if values.shape != (rows,) and values.shape != (len(sets.data) * sets.count,):
            raise ValueError(f"It returned shape {values.shape}; expected one value for each of {rows} rows.")
    except UserFunctionError:
        raise
    except Exception as error:
        raise blame(f"The statistic {column.name!r}", error) from error
    return values


class RealValues(Collector):
    """`(draws, columns)`."""

    @staticmethod
    def compute(chunk: Chunk) -> Array:
        columns, sets = chunk.setup.columns, chunk.sets
        values = np.empty((len(sets.theta) * sets.count, len(columns)))
        sample = whole = Sample(sets, chunk.setup.scopes[None])
        for index, column in enumerate(columns):
            if sample.scope.label != column.scope:
                sample = Sample(sets, chunk.setup.scopes[column.scope], whole)
            values[:, index] = value_of(chunk.request[column.name], column, sample)
        return values


class SyntheticValues(RealValues):
    """`(replicates, columns)`."""

    of_real_data = False


class KeptReplicates(Collector):
    of_real_data = False

    @staticmethod
    def expected_rows(setup: Setup) -> int:
        return math.prod(setup.kept)

    @staticmethod
    def compute(chunk: Chunk) -> Array | None:
        draws, each = chunk.setup.kept
        if chunk.draw >= draws or chunk.replicate >= each:
            return None
        kept = chunk.sets.first(each - chunk.replicate)[: draws - chunk.draw]
        return kept.reshape(-1, kept.shape[-1]).copy()


class Pointwise(Collector):
    """The real points' log-densities, at the draws whose replicates are kept."""

    @staticmethod
    def expected_rows(setup: Setup) -> int:
        return setup.kept.draws

    @staticmethod
    def compute(chunk: Chunk) -> Array | None:
        draws = chunk.setup.kept.draws
        is_wanted = chunk.setup.predictive.has_density and chunk.draw < draws
        return chunk.first(chunk.sets.log_density[:, 0], draws) if is_wanted else None


class FitLogLikelihood(Collector):
    """The real data's, at every draw. It also shows whether a worker's model differs, whatever the statistics."""

    @staticmethod
    def compute(chunk: Chunk) -> Array | None:
        if not (chunk.setup.predictive.has_likelihood or chunk.request.log_likelihood):
            return None
        return chunk.request.likelihood.value(Sample(chunk.sets, chunk.setup.scopes[None]))


class Moments(Collector):
    """Each point's mean and variance over the first draws, in place of the rows themselves."""

    def __init__(self, setup: Setup) -> None:
        self.count, self.first = 0, np.empty(0)
        self._sums, self._squares = np.empty(0), np.empty(0)

    def merge(self, piece: Array) -> None:
        """Row by row, so that no sum depends on how the batches were cut."""
        if not self.count:
            self.first, self._sums, self._squares = piece[0].copy(), *np.zeros((2, piece.shape[1]))
        for row in piece - self.first:
            self._sums += row
            self._squares += np.square(row, out=row)
        self.count += len(piece)

    @property
    def mean(self) -> Array:
        return self.first + self._sums / max(1, self.count)

    @property
    def variance(self) -> Array:
        return np.maximum(self._squares / self.count - np.square(self._sums / self.count), 1e-300)


class RealResiduals(Moments):
    @staticmethod
    def compute(chunk: Chunk) -> Array | None:
        return chunk.first(chunk.sets.residuals[:, 0], _averaged(chunk.setup)) if chunk.draw < AVERAGED_DRAWS else None


def _averaged(setup: Setup) -> int:
    """The draws over which residuals are averaged. Many points each depend on the draw so little that fewer do."""
    return AVERAGED_DRAWS if len(setup.dataset.values) <= _MANY_POINTS else AVERAGED_DRAWS // 4


class RandomisedResiduals(Moments):
    """Of values that come in steps. The KS plot is made from these."""

    @staticmethod
    def compute(chunk: Chunk) -> Array | None:
        is_wanted = chunk.setup.predictive.has_steps and chunk.draw < _averaged(chunk.setup)
        return chunk.first(chunk.pit_scores[:, 0], _averaged(chunk.setup)) if is_wanted else None


class FittedValues(Moments):
    """The model's predictions, to which the reading and the pictures refer."""

    @staticmethod
    def compute(chunk: Chunk) -> Array | None:
        setup, scopes = chunk.setup, chunk.setup.scopes
        is_pictured = setup.dataset.is_map and setup.predictive.has_density
        if chunk.draw >= _FEW_DRAWS or not (
            is_pictured or any(scopes[c.scope].kind == "fitted" for c in setup.columns)
        ):
            return None
        return chunk.first(np.broadcast_to(chunk.sets.fitted, (len(chunk.sets.theta), scopes[None].size)), _FEW_DRAWS)


class Signal(Moments):
    """A Gaussian process's own prediction, for the picture of the data."""

    @staticmethod
    def compute(chunk: Chunk) -> Array | None:
        if chunk.draw >= _FEW_DRAWS or not chunk.setup.predictive.has_density:
            return None
        signal = chunk.sets.family().predicted_signal(chunk.sets.data)
        return None if signal is None else chunk.first(signal[:, 0], _FEW_DRAWS)


class ResidualRows(Collector):
    """Whole rows of the real residuals, or an even sample of their points, which show how far the draws move them."""

    @staticmethod
    def compute(chunk: Chunk) -> Array | None:
        if chunk.draw >= _FEW_DRAWS:
            return None
        rows = chunk.sets.residuals[:, 0]
        return chunk.first(np.ascontiguousarray(rows[:, :: 1 + rows.shape[1] // _MANY_POINTS]), _FEW_DRAWS)


class LocationAndScale(Collector):
    """Of the real residuals at each draw."""

    @staticmethod
    def compute(chunk: Chunk) -> Array | None:
        draws = _averaged(chunk.setup)
        return chunk.first(location_and_scale(chunk.pit_scores[:, 0]), draws) if chunk.draw < draws else None


class ReferenceDistances(Collector):
    """Replicates' KS distances. Where nothing was fitted, the real data's is one more of these."""

    of_real_data = False

    @staticmethod
    def compute(chunk: Chunk) -> Array | None:
        if chunk.setup.is_fitted or chunk.draw >= _REFERENCE_DRAWS:
            return None
        return chunk.first(normal_ks_distance(np.sort(chunk.pit_scores[:, 0], axis=1)), _REFERENCE_DRAWS)


COLLECTORS: tuple[type[Collector], ...] = (
    RealValues,
    SyntheticValues,
    KeptReplicates,
    Pointwise,
    FitLogLikelihood,
    RealResiduals,
    RandomisedResiduals,
    FittedValues,
    Signal,
    ResidualRows,
    LocationAndScale,
    ReferenceDistances,
)
