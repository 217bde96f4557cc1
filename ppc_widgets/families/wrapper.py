"""What families made of other families share."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from ..arrays import Array, Shape
from ..inputs.grid import Grid
from .base import Family, stack
from .parameters import BadParameterError
from .scipy_adapter import from_scipy
from .scipy_objects import is_distribution


class Wrapper(Family):
    """A family made of its `parts`, which are families of independent points."""

    parts = ()  # type: tuple[Family, ...]

    def _wrap(self, *given: Any) -> None:
        for item in given:
            if not isinstance(item, Family) and not is_distribution(item):
                raise TypeError(
                    f"{type(self).__name__} got a {type(item).__name__}; expected a distribution of independent "
                    "points, such as Normal(mean, sd)."
                )
        self.parts = tuple(item if isinstance(item, Family) else from_scipy(item) for item in given)

    @property
    def name(self) -> str:
        return f"{type(self).__name__}({', '.join(part.name for part in self.parts)})"

    @property
    def parameters(self) -> list[Any]:
        """Its own and its parts', or none if a part hides its own."""
        theirs = [part.parameters for part in self.parts]
        return [*super().parameters, *(value for values in theirs for value in values)] if all(theirs) else []

    @property
    def is_built_in(self) -> bool:
        return super().is_built_in and all(part.is_built_in for part in self.parts)

    def stack(self, families: Sequence[Self], grid: Grid, batch: int | None) -> Family:
        parts = [stack(column, grid, batch) for column in zip(*(family.parts for family in families))]
        for part in parts:
            if not part.is_independent:
                raise BadParameterError(f"the points of {part.name} depend on each other; expected independent ones")
        own: Any = super().stack(families, grid, batch)
        # Which points are limits is a fact about the data, and so belongs outside every other wrapper.
        stacked: Family = own._with(parts=tuple(part.uncensored for part in parts)).checked(grid)
        for part in parts:
            stacked = part.censor(stacked)
        return stacked

    def checked(self, grid: Grid) -> Self:
        """Once it is stacked: refuse parameters that do not fit together, and take on the parts' support."""
        first = self.parts[0]
        return self._with(support=first.support, scatter_words=first.scatter_words, x_is_frequency=first.x_is_frequency)

    def at_draw(self, draw: int) -> Self:
        return super().at_draw(draw)._with(parts=tuple(part.at_draw(draw) for part in self.parts))

    def at_points(self, mask: Array) -> Family:
        return super().at_points(mask)._with(parts=tuple(part.at_points(mask) for part in self.parts))

    def at_columns(self, points: Array) -> Self:
        return super().at_columns(points)._with(parts=tuple(part.at_columns(points) for part in self.parts))

    def fitted_values(self, typical: float) -> Array:
        return self.parts[0].fitted_values(typical)

    def most_draws(self, grid: Grid) -> int:
        return min(part.most_draws(grid) for part in self.parts)

    def own_shape(self) -> Shape:
        own = (np.shape(vars(self)[name]) for name in self._parameters)
        return np.broadcast_shapes(*own, *(part.own_shape() for part in self.parts))

    def own_units(self) -> dict[str, Any]:
        return {name: unit for part in self.parts for name, unit in part.own_units().items()} | super().own_units()

    def location_and_scale(self, grid: Grid, batch: int | None) -> tuple[Array, Array] | None:
        return self.parts[0].location_and_scale(grid, batch) if len(self.parts) == 1 else None
