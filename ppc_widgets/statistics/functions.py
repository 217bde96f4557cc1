"""A user's plain function as a statistic."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from ..inputs.grid import Grid
from ..inputs.numbers import as_number
from ..jobs.errors import blame
from ..jobs.generators import seed_globals
from .base import Statistic
from .sample import Sample


def gaps_hint(grid: Grid) -> str:
    return "" if grid.present is None else " The data have gaps, so it gets only the points that are present."


@dataclass(frozen=True)
class Function(Statistic):
    """`f(data)` or `f(data, theta)`. Every call gets its own copies, in the user's order, to change if it likes."""

    function: Callable[..., Any]
    key: str
    needs_theta: bool = False

    @property
    def name(self) -> str:
        return self.key

    def value(self, sample: Sample) -> Array:
        sets, scope, grid = sample.data_sets, sample.scope, sample.scope.dataset.grid
        points, values = np.sort(scope.points), []
        data = np.broadcast_to(sets.data, (len(sets.theta), *sets.data.shape[1:]))
        for theta, rows, rng in zip(sets.theta, data, sets.generators()):
            seed_globals(rng)
            thetas = sets.convention.thetas(np.tile(theta, (len(rows), 1)))
            try:
                for row, own in zip(grid.for_user(rows) if scope.kind == "whole" else rows[:, points], thetas):
                    values.append(as_number(self.function(row, own) if self.needs_theta else self.function(row), "it"))
            except Exception as error:
                at = sets.convention.thetas(theta[None])[0]
                raise blame(f"The statistic {self.key!r}", error, at, gaps_hint(grid)) from error
        return np.array(values)
