"""What every distribution of the data offers."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from ..arrays import Array, Shape
from ..inputs.numbers import private_copy, round_if_counts, unit_of
from ..inputs.observed import Grid
from ..jobs.streams import Streams
from .parameters import NOT_NAN, REAL, BadParameterError, Parameter


class Family:
    """A distribution of the data at one draw or, after `stack`, at several.

    Building one only stores its arguments, since a model does so at every draw. The other methods belong to
    a stacked family, and work on rows of flat data: `(draws or 1, points)`.
    """

    signature: tuple[Parameter, ...]
    parameters: list[Any]
    grid: Grid
    support = REAL
    has_likelihood = True
    has_residuals = True
    is_pointwise = True  # The log-likelihood of a subset is the sum of its `log_density`.

    def __init__(self, *parameters: Any) -> None:
        # A model may fill the same buffer again at the next draw.
        self.parameters = [private_copy(value) for value in parameters]

    @property
    def name(self) -> str:
        return type(self).__name__

    def __repr__(self) -> str:
        return f"{self.name}({', '.join(map(repr, self.parameters))})"

    def own_shape(self) -> Shape:
        """The shape of a data set, where there are no real data to set it."""
        return np.broadcast_shapes(*map(np.shape, self.parameters))

    def own_unit(self) -> Any:
        units = [unit_of(value) for value, kind in zip(self.parameters, self.signature) if kind.unit_power == 1]
        return next((unit for unit in units if unit is not None), None)

    def rows_at_once(self) -> int | None:
        """A fixed number of draws to stack, where memory or rounding depends on it."""
        return None

    def stack(self, families: Sequence[Self], grid: Grid, batch: int | None = None) -> Self:
        """One family over all of `families`, fitted to the data's shape, gaps and unit."""
        if grid.unit is None:
            self._require_one_unit()
        stacked = copy.copy(self)
        stacked.grid = grid
        stacked._absorb(families, batch)
        return stacked

    def _absorb(self, families: Sequence[Self], batch: int | None) -> None:
        columns = zip(*[family.parameters for family in families])
        self.parameters = [kind.per_point(column, self.grid, batch) for kind, column in zip(self.signature, columns)]

    def _require_one_unit(self) -> None:
        units = {
            kind.name: unit ** (1 / kind.unit_power)
            for value, kind in zip(self.parameters, self.signature)
            if kind.unit_power and (unit := unit_of(value)) is not None
        }
        if len(set(units.values())) > 1:
            listed = ", ".join(f"{name} in {unit}" for name, unit in units.items())
            raise BadParameterError(f"it has {listed}, and the data have no unit to convert them to. Give the data one")

    def check_data(self, data: Array) -> None:
        """Refuse real data that no draw of this family could give."""
        if (bad := self.support.violations(self.support.rounded(data))) is not None:
            point = int(bad.argmax())
            raise ValueError(
                f"data{self.grid.label(point)} is {data[point]}, but {self.name} expects {self.support.words}. "
                "Use the raw measurements, or another family."
            )

    def sample(self, streams: Streams) -> Array:
        raise NotImplementedError

    def log_density(self, data: Array) -> Array:
        """Of each point, given the others where they are dependent."""
        raise NotImplementedError

    def log_likelihood(self, data: Array) -> Array:
        return self.log_density(data).sum(axis=1)

    def residuals(self, data: Array, jitter: Array) -> Array:
        """Independent standard normals if the model holds. `jitter` places a count within its step."""
        raise NotImplementedError


class Simulated(Family):
    """Data sets that a simulator has already made, and about which nothing else is known."""

    signature = (Parameter("the synthetic data set", NOT_NAN, 1),)
    has_likelihood = has_residuals = is_pointwise = False

    def _absorb(self, families: Sequence[Self], batch: int | None) -> None:
        shape = self.own_shape()
        expected = self.grid.shape if batch is None else (batch, *self.grid.shape)
        if shape != expected and (*shape, 1) != expected:
            raise BadParameterError(
                f"the synthetic data have shape {shape}; expected {expected}, as the real data have"
            )
        super()._absorb(families, batch)
        self.parameters = [round_if_counts(self.parameters[0])]  # As the real data are, so that equal counts tie.

    def sample(self, streams: Streams) -> Array:
        return np.broadcast_to(self.parameters[0], (streams.count, self.grid.size))


def own_grid(family: Family, vectorized: bool) -> Grid:
    """The grid that a family implies by itself."""
    shape = family.own_shape()
    grid = Grid(shape or (1,), unit=family.own_unit())
    return replace(grid, shape=shape[1:]) if vectorized and len(shape) > 1 and shape[0] == 1 else grid
