"""Replicates and residuals at a few draws. There is one kind of `Predictive` for each thing that users can supply."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from ..arrays import Array
from ..families.base import Family
from ..families.gaussian import Gaussian
from ..families.rounded import Rounded
from ..families.tabulated import tabulated
from ..inputs.dataset import Dataset
from ..inputs.grid import Grid
from ..inputs.lattice import Rounding
from ..statistics import Scope
from .calls import Calls
from .learned import PILOT_SIZE, LearnedResiduals, less_the_others, pilot_draws
from .predicted import Coloured, Predicted, Prediction, Whitened

REPLICATES_PER_DRAW = 16
CHUNK_NUMBERS = 340_000  # Worked on at once: few enough for the cache, and enough to repay each call of NumPy.


@dataclass(frozen=True)
class Predictive(ABC):
    """Gives the real data and their replicates, each with residuals, at a few draws."""

    grid: Grid
    per_draw: int  # Replicates.
    is_discrete: bool = False
    has_atoms: bool = False  # Some real values have a probability of their own, though the rest do not.
    typical: float = 0.0  # One of the real values, near their median.
    rounding: Rounding | None = None  # To which the real data were rounded, and so the replicates are.

    has_likelihood = True
    has_density = False  # Of single points.
    extra_defaults: ClassVar[tuple[str, ...]] = ()  # Statistics that this kind adds to the default.

    @property
    def noise(self) -> float:
        """The variance that the method itself adds to the real residuals from draw to draw."""
        return 0.0

    @property
    def has_steps(self) -> bool:
        """Whether some values cover a whole step of the CDF: counts, rounded values, limits."""
        return bool(self.rounding or self.is_discrete or self.has_atoms)

    @property
    def pilot_draws(self) -> int:
        """How many draws' replicates `learn` needs first."""
        return 0

    def learn(self, pilot: Array, theta: Array, dataset: Dataset, rng: Generator) -> "Predictive":
        return self

    @abstractmethod
    def has_fitted_values(self, family: Family | None) -> bool:
        """Whether its predictions differ from point to point. `family` is at the first draw, until the pilot is in."""

    def replicates(self, calls: Calls, count: int) -> Array:
        """`(draws, count, points)`."""
        return self._recorded(calls.family(self.grid).uncensored.sample_each(calls.generators, count, self.grid.size))

    def _recorded(self, data: Array) -> Array:
        return self.rounding.nearest(data) if self.rounding else data

    @property
    def _counts(self) -> list[int]:
        """One draw's replicates, in equal runs of at most `CHUNK_NUMBERS`."""
        size = 1 << int(math.log2(min(max(1, CHUNK_NUMBERS // self.grid.size), self.per_draw)))
        return [size] * (self.per_draw // size)

    def _smoothed(self, data: Array, places: Array | None) -> Array:
        if places is None or not (self.rounding or self.is_discrete):
            return data
        low, high = self.rounding.edges(data) if self.rounding else (data - 0.5, data + 0.5)
        return low + places * (high - low)

    @abstractmethod
    def predict(self, calls: Calls, data: Array) -> tuple[Predicted, Iterator[Predicted]]:
        """The real `data` at each draw, and then their replicates, a few at a time."""


@dataclass(frozen=True)
class Distribution(Predictive):
    """A family with a CDF, which gives quantile residuals."""

    low_points: Array | None = None  # Those whose counts come from a table.

    has_density = True

    def has_fitted_values(self, family: Family | None) -> bool:
        assert family is not None
        fitted = family.fitted_values(self.typical)
        return bool(np.ptp(fitted) > 1e-9 * abs(fitted).max())

    def predict(self, calls: Calls, data: Array) -> tuple[Predicted, Iterator[Predicted]]:
        return self._predict(calls.family(self.grid).uncensored, calls, data[None, None])

    def _predict(self, family: Family, calls: Calls, data: Array) -> tuple[Predicted, Iterator[Predicted]]:
        points, is_gaussian = self.grid.size, isinstance(family, Gaussian)
        quick = family if self.low_points is None else tabulated(family, self.low_points, len(calls.theta), points)
        # A Gaussian has no edge for a step to straddle, so the step's middle serves.
        recorded = Rounded(family, self.rounding) if self.rounding and not is_gaussian else quick

        def residuals(values: Array, places: Array | None) -> Array:
            return recorded.residuals(self._smoothed(values, places) if is_gaussian else values, places)

        @cache
        def fitted() -> Array:
            values = family.fitted_values(self.typical)[:, 0]
            return np.broadcast_to(values, (len(values), points))

        def replicates(count: int) -> Predicted:
            if self.rounding or not is_gaussian:
                return real.with_data(self._recorded(quick.sample_each(calls.generators, count, points)))
            noise = np.empty((len(calls.theta), count, points))
            for rng, rows in zip(calls.generators, noise):
                rng.standard_normal(out=rows)
            return Coloured(prediction, noise, residuals)

        prediction = Prediction(calls.theta, points, lambda: recorded, fitted)
        real = (Whitened if is_gaussian else Predicted)(prediction, data, residuals)
        return real, map(replicates, self._counts)


@dataclass(frozen=True)
class Sampler(Predictive):
    """A family whose residuals are learned from a pilot: it has no CDF, or its draws were not fitted to the data."""

    learned: LearnedResiduals | None = None
    pilot_size: int = PILOT_SIZE

    extra_defaults = ("mean", "std", "min", "max")

    @property
    def noise(self) -> float:
        return 1 / self.per_draw if self.per_draw > 1 else 0.0

    @property
    def pilot_draws(self) -> int:
        return 0 if self.learned else pilot_draws(self.pilot_size, self.grid.size, self.per_draw)

    def has_fitted_values(self, family: Family | None) -> bool:
        return self.learned is not None and len(self.learned.fitted) > 0

    def learn(self, pilot: Array, theta: Array, dataset: Dataset, rng: Generator) -> "Predictive":
        smooth = self._smoothed(pilot, rng.random(pilot.shape) if self.has_steps else None)
        return replace(self, learned=LearnedResiduals.from_pilot(smooth, Scope.whole(dataset).points))

    def predict(self, calls: Calls, data: Array) -> tuple[Predicted, Iterator[Predicted]]:
        learned, family = self.learned or LearnedResiduals.identity(), cache(lambda: calls.family(self.grid))
        replicates = cache(lambda: self.replicates(calls, self.per_draw))
        scores = cache(lambda: learned.scores(replicates()))
        prediction = Prediction(calls.theta, self.grid.size, family, lambda: learned.fitted[None])

        def real_residuals(values: Array, places: Array | None) -> Array:
            own = learned.scores(self._smoothed(values, places))
            # A replicate has one fewer to be compared with, and so must the real data.
            has_others = self.learned and self.per_draw > 1
            return learned.whiten(own - learned.mean_scores(replicates(), scores) if has_others else own)

        def synthetic() -> Iterator[Predicted]:
            noise, size = cache(lambda: less_the_others(scores())), self._counts[0]
            for rows in (slice(start, start + size) for start in range(0, self.per_draw, size)):

                def residuals(values: Array, places: Array | None, rows: slice = rows) -> Array:
                    shift = 0 if places is None else learned.scores(self._smoothed(values, places)) - scores()[:, rows]
                    return learned.whiten(noise()[:, rows] + shift)

                yield Predicted(prediction, replicates()[:, rows], residuals)

        return Predicted(prediction, data[None, None], real_residuals), synthetic()


class Simulator(Sampler):
    """A function that gives one data set a call, and nothing else."""

    has_likelihood = False

    def replicates(self, calls: Calls, count: int) -> Array:
        return self._recorded(calls.simulations(self.grid, count))
