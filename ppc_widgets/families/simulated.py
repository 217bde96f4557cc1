"""What is known of data that can only be drawn, and have no CDF."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

import numpy as np
from numpy.random import Generator

from ..arrays import Array, Shape
from ..inputs.grid import Grid
from ..inputs.numbers import round_if_counts
from .base import Family
from .parameters import NOT_NAN, BadParameterError, Parameter

DATA_SET = Parameter(NOT_NAN, 1, name="the synthetic data set")


class Simulated(Family):
    """A data set that a simulator has made, as a distribution that always gives it."""

    data: Annotated[Any, DATA_SET]

    name = "data set"
    is_independent = False

    def __post_init__(self) -> None:
        self.data = self.data.copy()  # A simulator may fill the same buffer again.

    def stack(self, families: Sequence[Self], grid: Grid, batch: int | None) -> Family:
        shape, expected = self.own_shape(), grid.shape if batch is None else (batch, *grid.shape)
        if shape != expected and (*shape, 1) != expected:
            raise BadParameterError(
                f"the synthetic data have shape {shape}; expected {expected}, as the real data have"
            )
        rows = DATA_SET.per_point([family.data for family in families], grid, batch)[:, 0]
        return self._with(data=round_if_counts(rows)[:, None])  # As the real data are, so that equal counts tie.

    def sample(self, rng: Generator, shape: Shape) -> Array:
        return np.broadcast_to(self.data, shape)
