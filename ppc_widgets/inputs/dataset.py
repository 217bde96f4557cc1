"""Observed data, as one flat row of the points that are really there."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Array, Shape
from .coordinates import Coordinate, read_coordinates
from .grid import Grid
from .groups import NO_GROUP, read_groups
from .numbers import as_numbers, round_if_counts, unit_of

MAX_POINTS = 20_000_000


@dataclass(frozen=True, eq=False)
class Dataset:
    """The data's values with, for each, its coordinates and its group."""

    values: Array
    shape: Shape
    present: Array | None  # Flat indices of the points that are not gaps; `None` for all.
    unit_name: str
    coordinates: tuple[Coordinate, ...]
    group_codes: Array | None
    group_names: tuple[str, ...]

    @property
    def grid(self) -> Grid:
        return Grid(self.shape, self.present)

    def members(self) -> dict[str, Array]:
        """The points of each group."""
        if self.group_codes is None:
            return {}
        order = np.argsort(self.group_codes, kind="stable")
        starts = np.searchsorted(self.group_codes[order], np.arange(len(self.group_names)))
        return {name: points for name, points in zip(self.group_names, np.split(order, starts)[1:]) if len(points)}

    def without(self, mask: Array) -> "Dataset":
        """As if the points of `mask` had been NaN."""
        kept = np.flatnonzero(~mask)
        return replace(
            self,
            values=self.values[kept],
            present=kept if self.present is None else self.present[kept],
            coordinates=tuple(replace(item, values=item.values[kept]) for item in self.coordinates),
            group_codes=None if self.group_codes is None else self.group_codes[kept],
        )


def observe(data: Any, x: Any = None, groups: Any = None) -> tuple[Dataset, Grid, list[str]]:
    """Read the user's data, and say in notes what was made of them."""
    size = getattr(data, "size", 0)
    if isinstance(size, int) and size > MAX_POINTS:
        raise ValueError(f"data has {size:,} points; the limit is {MAX_POINTS:,}. Bin it, or check it in parts.")
    numbers = np.atleast_1d(as_numbers(data, "data"))
    gaps = np.isnan(numbers)
    if gaps.all():
        raise ValueError(f"data of shape {numbers.shape} has no values that are not NaN or masked; expected some.")
    grid = Grid(numbers.shape, np.flatnonzero(~gaps) if gaps.any() else None, unit_of(data))
    values = round_if_counts(grid.flatten(numbers[None]))[0]
    if np.isinf(values).any():
        raise ValueError(
            f"data{grid.label(int(np.isinf(values).argmax()))} is infinite; expected finite values. "
            "Set it to NaN to leave it out."
        )
    grid = replace(grid, extent=(values.min(), values.max()))
    notes = []
    if gaps.any():
        notes.append(
            f"{gaps.sum():,} of {gaps.size:,} points are NaN or masked, and are left out of "
            "real and synthetic data alike."
        )
    coordinates, why_none = read_coordinates(x, values, grid)
    if why_none:
        notes.append(f"Statistics that need an order are left out: {why_none}.")
    codes, names = (None, ()) if groups is None else read_groups(groups, grid)
    if codes is not None and (unlabelled := np.count_nonzero(codes == NO_GROUP)):
        notes.append(
            f"{unlabelled:,} of {grid.size:,} points have no group label. They are in no group, "
            "and still count in the statistics of all the data."
        )
    unit_name = "" if grid.unit is None else str(grid.unit)
    return Dataset(values, grid.shape, grid.present, unit_name, coordinates, codes, names), grid, notes
