"""The user's function at some draws."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ..arrays import Array
from ..families.base import Family
from ..families.forward import ForwardModel
from ..families.named import pick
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

    forward: ForwardModel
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
        returned = self.forward.call(inputs.theta, generators, inputs.blobs)
        self.forward.require_keys(returned, inputs.theta, self.keys)
        return returned

    def call(self) -> list[Family]:
        """What the function returns at each draw, for all the data sets."""
        self.returned[:] = self.returned or self._call(self.inputs, self.generators)
        return self.returned

    def once(self) -> list[Family]:
        return [pick(family, self.key) for family in self.call()]

    def family(self, grid: Grid) -> Family:
        return self.forward.stack(self.once(), self.theta, grid)

    def _repeatedly(self, count: int) -> list[list[Family]]:
        """For each draw, what `count` calls of a simulator return."""
        if count not in self._repeated:
            # Draw by draw, so that a vectorised simulator sees the same rows however the batches are cut.
            self._repeated[count] = [
                self._call(self.inputs.take([draw] * count), [rng] * count) for draw, rng in enumerate(self.generators)
            ]
        return self._repeated[count]

    def simulations(self, grid: Grid, count: int) -> Array:
        """`(draws, count, points)`."""
        returned = [[pick(family, self.key) for family in own] for own in self._repeatedly(count)]
        theta = np.repeat(self.theta[:, None], count, axis=1)
        if self.forward.convention.vectorize:
            stacks = [self.forward.stack(own, rows, grid) for own, rows in zip(returned, theta)]
        else:
            stacks = [self.forward.stack(list(chain.from_iterable(returned)), np.concatenate(theta), grid)]
        shape = len(theta) * count // len(stacks), 1, grid.size
        data = [family.sample(rng, shape) for family, rng in zip(stacks, self.generators)]
        return (data[0] if len(data) == 1 else np.array(data)).reshape(len(theta), count, grid.size)
