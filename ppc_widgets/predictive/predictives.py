"""Replicates and residuals at a few draws. There is one kind of `Predictive` for each thing that users can supply."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from ..arrays import Array
from ..families.base import Family
from ..families.gaussian import Gaussian
from ..families.rounded import Rounded
from ..families.scipy_opaque import Joint
from ..families.simulated import Simulated
from ..families.source import Source
from ..inputs.dataset import Dataset
from ..inputs.grid import Grid
from ..inputs.lattice import Rounding
from ..statistics import Scope
from ..statistics.sample import DataSets
from ..statistics.scope import orthonormal_polynomials
from .learned import LearnedResiduals, less_the_others, pilot_draws

REPLICATES_PER_DRAW = 16
CHUNK_NUMBERS = 90_000  # About a core's cache.
Residuals = Callable[[Array, Array | None], Array]  # Of data, at places within their steps or as means over them.


@dataclass
class Calls:
    """The user's function at some draws. It is called only when, and as often as, a `Predictive` needs."""

    source: Source
    theta: Array  # (draws, ndim)
    generators: Sequence[Generator]  # One per draw.
    returned: list[Family] = field(default_factory=list)

    def once(self) -> list[Family]:
        self.returned = self.returned or self.source.call(self.theta, self.generators)
        return self.returned

    def family(self, grid: Grid) -> Family:
        return self.source.stack(self.once(), self.theta, grid)


@dataclass
class Prediction:
    """What the real data and all their replicates share at a few draws."""

    theta: Array
    points: int
    family: Callable[[], Family]
    fitted: Callable[[], Array]  # (draws or 1, points)

    @cached_property
    def log_peak(self) -> Array:
        """A Gaussian's log-likelihood at its mean."""
        family = self.family()
        assert isinstance(family, Gaussian)
        return family.log_peak(self.points)

    @cached_property
    def polynomials(self) -> Array:
        """Of the fitted values, on a log scale for a draw in which they span a factor of 30."""
        fitted = self.fitted()
        is_wide = (fitted.min(axis=1) > 0) & (fitted.max(axis=1) > 30 * fitted.min(axis=1))
        return orthonormal_polynomials(np.log(fitted, out=fitted.copy(), where=is_wide[:, None]))


class Predicted(DataSets):
    """Data sets under a stacked family."""

    def __init__(self, prediction: Prediction, data: Array, residuals: Residuals) -> None:
        self._prediction, self._family, self.theta = prediction, prediction.family, prediction.theta
        self.data, self._residuals = data, residuals

    @property
    def fitted(self) -> Array:
        return self._prediction.fitted()

    @property
    def fitted_polynomials(self) -> Array:
        return self._prediction.polynomials

    @cached_property
    def residuals(self) -> Array:
        return self._broadcast(self._residuals(self.data, None))

    def randomised(self, places: Array) -> Array:
        """The residuals with each value at its place, from 0 to 1, within its step. These are exactly normal."""
        return self._broadcast(self._residuals(self.data, places))

    @cached_property
    def log_density(self) -> Array:
        with np.errstate(divide="ignore"):
            return self._broadcast(self._family().log_density(self.data))

    @cached_property
    def log_likelihood(self) -> Array:
        with np.errstate(divide="ignore"):
            return self._broadcast(self._family().log_likelihood(self.data))

    def _broadcast(self, values: Array) -> Array:
        """To every draw, where the family's parameters are the same at all."""
        return (
            values if len(values) == len(self.theta) else np.broadcast_to(values, (len(self.theta), *values.shape[1:]))
        )


class _Whitened(Predicted):
    @cached_property
    def log_likelihood(self) -> Array:
        return self._prediction.log_peak - 0.5 * np.vecdot(self.residuals, self.residuals)


@dataclass(frozen=True)
class Predictive(ABC):
    """Gives the real data and their replicates, each with residuals, at a few draws."""

    grid: Grid
    per_draw: int  # Replicates.
    is_discrete: bool = False
    typical: float = 0.0  # One of the real values, near their median.
    rounding: Rounding | None = None  # To which the real data were rounded, and so the replicates are.

    has_likelihood = True
    has_density = False  # Of single points.
    extra_defaults: ClassVar[tuple[str, ...]] = ()  # Statistics that this kind adds to the default.

    @property
    def noise(self) -> float:
        """The variance that the method itself adds to the real residuals from draw to draw."""
        return 0.0

    @staticmethod
    def for_family(family: Family, grid: Grid, fitted: bool) -> "Predictive":
        # Draws that were not fitted differ more than their replicates do, so each replicate gets its own.
        per_draw = REPLICATES_PER_DRAW if fitted else 1
        if isinstance(family, Simulated):
            return Simulator(grid, per_draw)
        return Distribution(grid, per_draw) if fitted and not isinstance(family, Joint) else Sampler(grid, per_draw)

    @property
    def has_steps(self) -> bool:
        """Whether the data are counts or were rounded."""
        return bool(self.rounding or self.is_discrete)

    @property
    def pilot_draws(self) -> int:
        """How many draws' replicates `learn` needs first."""
        return 0

    def learn(self, pilot: Array, dataset: Dataset, rng: Generator) -> "Predictive":
        return self

    @abstractmethod
    def has_fitted_values(self, family: Family | None) -> bool:
        """Whether its predictions differ from point to point. `family` is at the first draw, until the pilot is in."""

    def replicates(self, calls: Calls, count: int) -> Array:
        """`(draws, count, points)`."""
        return self._sample(calls.family(self.grid), calls.generators, count)

    def _sample(self, family: Family, generators: Sequence[Generator], count: int) -> Array:
        rows = [family.at_draw(draw).sample(rng, (1, count, self.grid.size)) for draw, rng in enumerate(generators)]
        data = np.concatenate(rows, dtype=float) if len(rows) > 1 else np.asarray(rows[0], float)
        if data.shape != (len(rows), count, self.grid.size):
            raise ValueError(
                f"{family.name}.sample gave shape {np.shape(rows[0])}; expected the shape that it was given."
            )
        return self.rounding.nearest(data) if self.rounding else data

    @property
    def _counts(self) -> list[int]:
        """One draw's replicates, in runs that fit a core's cache."""
        size = 1 << int(np.log2(np.clip(CHUNK_NUMBERS // self.grid.size, 1, self.per_draw)))
        return [size] * (self.per_draw // size)

    def _smoothed(self, data: Array, places: Array | None) -> Array:
        if places is None:
            return data
        low, high = self.rounding.edges(data) if self.rounding else (data - 0.5, data + 0.5)
        return low + places * (high - low)

    @abstractmethod
    def predict(self, calls: Calls, data: Array) -> tuple[Predicted, Iterator[Predicted]]:
        """The real `data` at each draw, and then their replicates, a few at a time."""


class Distribution(Predictive):
    """A family with a CDF, which gives quantile residuals."""

    has_density = True

    def has_fitted_values(self, family: Family | None) -> bool:
        assert family is not None
        fitted = family.fitted_values(self.typical)
        return bool(np.ptp(fitted) > 1e-9 * abs(fitted).max())

    def predict(self, calls: Calls, data: Array) -> tuple[Predicted, Iterator[Predicted]]:
        family = calls.family(self.grid)
        kind = _Whitened if isinstance(family, Gaussian) else Predicted
        # A Gaussian has no edge for a step to straddle, so the step's middle serves.
        recorded = Rounded(family, self.rounding) if self.rounding and kind is Predicted else family

        def residuals(values: Array, places: Array | None) -> Array:
            return recorded.residuals(self._smoothed(values, places) if kind is _Whitened else values, places)

        @cache
        def fitted() -> Array:
            values = family.fitted_values(self.typical)[:, 0]
            return np.broadcast_to(values, (len(values), self.grid.size))

        prediction = Prediction(calls.theta, self.grid.size, lambda: recorded, fitted)

        def predicted(values: Array) -> Predicted:
            return kind(prediction, values, residuals)

        replicates = (predicted(self._sample(family, calls.generators, count)) for count in self._counts)
        return predicted(data[None, None]), replicates


@dataclass(frozen=True)
class Sampler(Predictive):
    """A family whose residuals are learned from a pilot: it has no CDF, or its draws were not fitted to the data."""

    learned: LearnedResiduals | None = None

    extra_defaults = ("mean", "std", "min", "max")

    @property
    def noise(self) -> float:
        return 1 / self.per_draw if self.per_draw > 1 else 0.0

    @property
    def pilot_draws(self) -> int:
        return 0 if self.learned else pilot_draws(self.grid.size, self.per_draw)

    def has_fitted_values(self, family: Family | None) -> bool:
        return self.learned is not None and len(self.learned.fitted) > 0

    def learn(self, pilot: Array, dataset: Dataset, rng: Generator) -> "Predictive":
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
            return learned.whiten(own - scores()[:, 1:].mean(axis=1, keepdims=True) if has_others else own)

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
        # Draw by draw, so that a vectorised simulator sees the same rows however the batches are cut.
        data = np.array(
            [
                calls.source.simulate(np.tile(theta, (count, 1)), self.grid, rng)
                for theta, rng in zip(calls.theta, calls.generators)
            ]
        )
        return self.rounding.nearest(data) if self.rounding else data
