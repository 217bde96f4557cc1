"""What a check keeps of its draws. Each collector computes a piece on a worker, and merges the pieces in order."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..arrays import Array, Rows
from ..jobs.errors import UserFunctionError, blame
from ..statistics import Sample, Statistic
from ..uniformity.ks import normal_ks_distance
from .pit import Profile, location_and_scale
from .predictives import Predicted
from .request import Column, Request
from .setup import Setup

PROFILED = 256  # Draws over which each point's residual is averaged.
_FITTED_DRAWS = 64
_KEPT_NUMBERS = 1 << 19  # Of replicates, unless one for each draw is more.
_MOST_KEPT_NUMBERS = 6_000_000


@dataclass(frozen=True)
class Chunk:
    """Data sets at consecutive draws."""

    setup: Setup
    request: Request
    sets: Predicted
    draw: int  # The first one's number.
    replicate: int = 0  # Of the first data set, among those of its draw.

    def first(self, values: Array, draws: int) -> Array | None:
        """What `values` has of the run's first `draws`."""
        return values[: draws - self.draw] if self.draw < draws else None


class Collector(ABC):
    """By default, the pieces are rows that follow each other."""

    of_real_data: ClassVar[bool] = True

    def __init__(self) -> None:
        self._rows = Rows(0)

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
        rows = len(sets.theta) * sets.data.shape[1]
        if values.shape not in ((rows,), (len(sets.data) * sets.data.shape[1],)):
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
        values = np.empty((len(sets.theta) * sets.data.shape[1], len(columns)))
        sample = whole = Sample(sets, chunk.setup.scopes[None])
        for index, column in enumerate(columns):
            if sample.scope.label != column.scope:
                sample = Sample(sets, chunk.setup.scopes[column.scope], whole)
            values[:, index] = value_of(chunk.request[column.name], column, sample)
        return values


class SyntheticValues(RealValues):
    """`(replicates, columns)`."""

    of_real_data = False


def kept_sizes(setup: Setup) -> tuple[int, int]:
    """How many draws have replicates kept whole, for pictures and export, and how many each."""
    points, per_draw = setup.predictive.grid.size, setup.predictive.per_draw
    each = int(np.clip(_KEPT_NUMBERS // (PROFILED * points), 1, per_draw))
    return int(
        np.clip(max(_KEPT_NUMBERS // (points * each), min(PROFILED, _MOST_KEPT_NUMBERS // points)), 2, 4096 // each)
    ), each


class KeptReplicates(Collector):
    of_real_data = False

    @staticmethod
    def compute(chunk: Chunk) -> Array | None:
        draws, each = kept_sizes(chunk.setup)
        kept = chunk.first(chunk.sets.data[:, : max(0, each - chunk.replicate)], draws)
        return None if kept is None or not kept.size else kept.reshape(-1, kept.shape[-1]).copy()


class Pointwise(Collector):
    """The real points' log-densities, at the draws whose replicates are kept."""

    @staticmethod
    def compute(chunk: Chunk) -> Array | None:
        draws = kept_sizes(chunk.setup)[0]
        is_wanted = chunk.setup.predictive.has_density and chunk.draw < draws
        return chunk.first(chunk.sets.log_density[:, 0], draws) if is_wanted else None


class FitLogLikelihood(Collector):
    """The real data's, at every draw. It also shows whether a worker's model differs, whatever the statistics."""

    @staticmethod
    def compute(chunk: Chunk) -> Array | None:
        if not (chunk.setup.predictive.has_likelihood or chunk.request.log_likelihood):
            return None
        return chunk.request.likelihood.value(Sample(chunk.sets, chunk.setup.scopes[None]))


class RealResiduals(Collector):
    """Their moments over the first draws, and a few whole rows."""

    _ROWS, _POINTS = 64, 20_000

    def __init__(self) -> None:
        super().__init__()
        self._count, self._first = 0, np.empty(0)
        self._sums = self._squares = np.zeros(1)

    @staticmethod
    def compute(chunk: Chunk) -> Array | None:
        return chunk.first(chunk.sets.residuals[:, 0], PROFILED) if chunk.draw < PROFILED else None

    def merge(self, piece: Array) -> None:
        """Row by row, so that no sum depends on how the batches were cut."""
        self._first = self._first if self._count else piece[0].copy()
        super().merge(self._summary(piece))
        for row in piece - self._first:
            self._sums, self._squares = self._sums + row, self._squares + row * row
        self._count += len(piece)

    def _summary(self, piece: Array) -> Array:
        return piece[: max(0, self._ROWS - self._count), :: 1 + piece.shape[1] // self._POINTS]

    @property
    def mean(self) -> Array:
        return self._first + self._sums / self._count if self._count else self._first


class FittedValues(RealResiduals):
    """The same for the model's predictions, to which the reading and the pictures refer."""

    @staticmethod
    def compute(chunk: Chunk) -> Array | None:
        scopes = chunk.setup.scopes
        if chunk.draw >= _FITTED_DRAWS or all(scopes[column.scope].kind != "fitted" for column in chunk.setup.columns):
            return None
        return chunk.first(
            np.broadcast_to(chunk.sets.fitted, (len(chunk.sets.theta), scopes[None].size)), _FITTED_DRAWS
        )

    def _summary(self, piece: Array) -> Array:
        return piece[:0]


class PitScores(RealResiduals):
    """The same for the randomised residuals, from which the KS plot is made."""

    @staticmethod
    def compute(chunk: Chunk) -> Array | None:
        if chunk.draw >= PROFILED:
            return None
        scores = chunk.sets.randomised(chunk.setup.places) if chunk.setup.predictive.step else chunk.sets.residuals
        return chunk.first(scores[:, 0], PROFILED)

    def _summary(self, piece: Array) -> Array:
        return location_and_scale(piece)

    def profile(self) -> Profile:
        variance = self._squares / self._count - np.square(self._sums / self._count)
        return Profile(self.mean, np.maximum(variance, 1e-300), self.finish(), self._first)


class ReferenceDistances(Collector):
    """Replicates' KS distances. Where nothing was fitted, the real data's is one more of these."""

    of_real_data = False

    @staticmethod
    def compute(chunk: Chunk) -> Array | None:
        if chunk.setup.is_fitted or chunk.draw >= 2000:
            return None
        scores = chunk.sets.randomised(chunk.setup.places) if chunk.setup.predictive.step else chunk.sets.residuals
        return chunk.first(normal_ks_distance(np.sort(scores[:, 0], axis=1)), 2000)


COLLECTORS: tuple[type[Collector], ...] = (
    RealValues,
    SyntheticValues,
    KeptReplicates,
    Pointwise,
    FitLogLikelihood,
    RealResiduals,
    FittedValues,
    PitScores,
    ReferenceDistances,
)
