"""The user's function at some draws."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ..arrays import Array
from ..families.base import Family
from ..families.named import pick
from ..families.source import Source
from ..inputs.grid import Grid
from ..inputs.joint import Key


class Inputs(NamedTuple):
    """What a batch is sent: some draws, and their blobs if the function takes them."""

    theta: Array  # (draws, ndim)
    blobs: Any = None

    def take(self, rows: Any) -> "Inputs":
        return Inputs(self.theta[rows], None if self.blobs is None else self.blobs[rows])


@dataclass
class Calls:
    """The function is called only when, and as often as, a `Predictive` needs. One call serves every data set."""

    source: Source
    rows: range  # The draws' numbers.
    inputs: Inputs
    generators: Sequence[Generator]  # One per draw.
    keys: Sequence[Key]  # Of all the data sets.
    key: Key = None  # Of the one in hand.
    returned: list[Family] = field(default_factory=list)
    _repeated: dict[int, list[list[Family]]] = field(default_factory=dict)

    @property
    def theta(self) -> Array:
        return self.inputs.theta

    def of(self, key: Key) -> "Calls":
        return replace(self, key=key)

    def _call(self, inputs: Inputs, generators: Sequence[Generator]) -> list[Family]:
        returned = self.source.call(inputs.theta, generators, inputs.blobs)
        self.source.require_keys(returned, inputs.theta, self.keys)
        return returned

    def call(self) -> list[Family]:
        """What the function returns at each draw, for all the data sets."""
        self.returned[:] = self.returned or self._call(self.inputs, self.generators)
        return self.returned

    def once(self) -> list[Family]:
        return [pick(family, self.key) for family in self.call()]

    def family(self, grid: Grid) -> Family:
        return self.source.stack(self.once(), self.theta, grid)

    def simulations(self, grid: Grid, count: int) -> Array:
        """`(draws, count, points)`, from `count` calls at each draw."""
        # Draw by draw, so that a vectorised simulator sees the same rows however the batches are cut.
        copies = [self.inputs.take([draw] * count) for draw in range(len(self.theta))]
        if count not in self._repeated:
            self._repeated[count] = [self._call(item, [rng] * count) for item, rng in zip(copies, self.generators)]
        stacks = (
            self.source.stack([pick(family, self.key) for family in returned], item.theta, grid)
            for returned, item in zip(self._repeated[count], copies)
        )
        return np.array([item.sample(rng, (count, 1, grid.size))[:, 0] for item, rng in zip(stacks, self.generators)])
