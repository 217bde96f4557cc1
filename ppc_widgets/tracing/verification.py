"""Holding families against the real function: log_prob(θ; y′) − log_prob(θ; y) has no prior in it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from ..arrays import Array
from ..families.base import Family, stack
from ..inputs.grid import Grid
from ..inputs.joint import Key
from .function import SamplersFunction
from .points import Points
from .readers import COUNT_TERMS
from .swapping import Swapped

_DISTANCES = {"like the model's own": 0, "5 to 10σ away": 5, "1,000σ away": 1000}
_UNDERFLOWS = 1000  # From this far, a function may rightly underflow or overflow.


@dataclass
class Candidate:
    """One data set's family at each of the draws tried."""

    span: slice
    grid: Grid
    families: list[Family]  # Stacked, of one draw each.
    is_moved: Array | bool = True  # Which of the grid's points the other data sets may differ in.

    @classmethod
    def of(cls, span: slice, grid: Grid, returned: list[Family]) -> "Candidate":
        return cls(span, grid, [stack([family], grid) for family in returned])

    @property
    def points(self) -> Array:
        return self.span.start + (np.arange(self.grid.size) if self.grid.present is None else self.grid.present)

    def log_likelihoods(self, values: Array) -> Array:
        """Of the row of all points, at each draw."""
        return np.array([family.log_likelihood(values[None, None, self.points]).item() for family in self.families])

    def other_data(self, values: Array, distance: float, rng: np.random.Generator) -> Array:
        family = self.families[0].uncensored
        replicates = np.array(family.sample(rng, (1, 8, self.grid.size))[0], float)
        shifts = (
            distance * replicates.std(axis=0) * rng.uniform(1, 2, self.grid.size) * rng.choice([-1, 1], self.grid.size)
        )
        moved = replicates[0] + (np.rint(shifts) if family.support.whole else shifts)
        if family.is_independent:
            is_possible = (moved >= family.support.low) & np.isfinite(family.log_density(moved[None, None])[0, 0])
            moved = np.where(is_possible, moved, replicates[0])
        return np.where(self.is_moved, moved, values[self.points])


@dataclass
class Verifier:
    function: SamplersFunction
    points: Points

    def _real(self, values: Array) -> Callable[[Array], float]:
        swapped = Swapped(self.function, self.points, values).copy
        return lambda theta: float(np.asarray(swapped(theta)).item())

    @cached_property
    def _at_data(self) -> Callable[[Array], float]:
        return self._real(self.points.values)

    @cached_property
    def log_probs(self) -> Array:
        """Of the real data, at each draw."""
        return np.array([self._at_data(theta) for theta in self.function.theta])

    def is_repeatable(self) -> bool:
        return bool(np.isclose(self.log_probs[0], self._at_data(self.function.theta[0]), 1e-9, 1e-7))

    def mismatch(self, candidates: dict[Key, Candidate], tolerance: float, moves_the_rest: bool) -> str:
        """The kind of data on which the function and the families part, or nothing."""
        y, rng = self.points.values, np.random.default_rng(0)
        own = np.sum([candidate.log_likelihoods(y) for candidate in candidates.values()], axis=0)
        for words, distance in _DISTANCES.items():
            # Points that seem unused must be so. Whole values may be flags, such as −999, and stay.
            other = np.where(moves_the_rest & (y % 1 != 0), y * (1 + 1e-3 * rng.uniform(1, 2, len(y))), y)
            for candidate in candidates.values():
                other[candidate.points] = candidate.other_data(y, distance, rng)
            real = self._real(other)
            theirs = np.array([real(theta) for theta in self.function.theta]) - self.log_probs
            ours = np.sum([candidate.log_likelihoods(other) for candidate in candidates.values()], axis=0) - own
            if distance == _UNDERFLOWS and not np.isfinite(theirs).any():
                continue
            allowed = tolerance * (1 + abs(ours)) + 1e-9 * abs(self.log_probs)
            if not any((abs(theirs - ours - extra) <= allowed).all() for extra in _extras(candidates, y, other)):
                return words
        return ""


def _extras(candidates: dict[Key, Candidate], y: Array, other: Array) -> list[float]:
    """What the function's difference may have beyond the families', if it treats the counts' own terms otherwise."""
    choices: list[Array] = []
    for candidate in candidates.values():
        if candidate.families[0].name == "Poisson":
            changes: Any = [np.sum(term(other[candidate.points]) - term(y[candidate.points])) for term in COUNT_TERMS]
            choices.append(np.array(changes) - changes[1])
    if len(choices) > 6:  # So many data sets are surely treated alike.
        return np.sum(choices, axis=0).tolist()
    return [float(np.sum(np.array(extras))) for extras in product(*choices)]
