"""Observed data, as one flat row of the points that are really there."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Shape
from .coordinates import MAX_COLUMNS, Coordinate, columns_of, read_layout, with_unit
from .grid import Grid
from .groups import NO_GROUP, Grouping, read_grouping
from .numbers import as_numbers, name_of, round_if_counts, unit_of

MAX_POINTS = 5_000_000


@dataclass(frozen=True, eq=False)
class Dataset:
    """The data's values with, for each, its coordinates and its group."""

    values: Array
    shape: Shape
    present: Array | None  # Flat indices of the points that are not gaps; `None` for all.
    unit_name: str
    coordinates: tuple[Coordinate, ...]
    groupings: tuple[Grouping, ...]
    column_names: tuple[str, ...] = ()  # Of a catalogue: rows of a few unlike measurements.
    name: str = ""  # What the user calls the values, if that is known.

    @property
    def grid(self) -> Grid:
        return Grid(self.shape, self.present)

    @property
    def label(self) -> str:
        return with_unit(self.name or "data", self.unit_name)

    def titled(self, name: str, x_title: str) -> "Dataset":
        """With names for the values and for a lone `x`, where they brought none of their own."""
        coordinates = (
            replace(item, title=item.title or x_title) if item.name == "x" else item for item in self.coordinates
        )
        return replace(self, name=self.name or name, coordinates=tuple(coordinates))

    @property
    def is_map(self) -> bool:
        """An image or a cube: its coordinates are its axes."""
        return bool(self.coordinates) and self.coordinates[0].axis is not None

    @property
    def order(self) -> Coordinate | None:
        """The coordinate along which the points lie, if there is just one."""
        return self.coordinates[0] if len(self.coordinates) == 1 else None

    def without(self, mask: Array) -> "Dataset":
        """As if the points of `mask` had been NaN."""
        kept = np.flatnonzero(~mask)
        return replace(
            self,
            values=self.values[kept],
            present=kept if self.present is None else self.present[kept],
            coordinates=tuple(
                item if self.is_map else replace(item, values=item.values[kept]) for item in self.coordinates
            ),
            groupings=tuple(replace(item, codes=item.codes[kept]) for item in self.groupings),
        )


class Observed(NamedTuple):
    dataset: Dataset
    grid: Grid  # It knows the unit itself, and not only its name.
    notes: list[str]

    def without(self, mask: Array, notes: list[str]) -> "Observed":
        """As if the points of `mask` had been NaN. `notes` come before its own."""
        dataset = self.dataset.without(mask) if mask.any() else self.dataset
        return Observed(dataset, replace(self.grid, present=dataset.present), notes + self.notes)


def observe(data: Any, x: Any = None, groups: Any = None) -> Observed:
    """Read the user's data, and say in notes what was made of them."""
    data, names = _from_table(data)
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
    if not names and numbers.ndim == 2 and 1 < numbers.shape[1] <= min(MAX_COLUMNS, numbers.shape[0] // 4):
        names = tuple(f"column {column}" for column in range(numbers.shape[1]))
    layout = read_layout(x, values, grid, is_catalogue=bool(names))
    groupings = ([] if groups is None else [read_grouping(groups, grid)]) + layout.groupings
    if groups is not None and (unlabelled := np.count_nonzero(groupings[0].codes == NO_GROUP)):
        notes.append(
            f"{unlabelled:,} of {grid.size:,} points have no group label. They are in no group, "
            "and still count in the statistics of all the data."
        )
    unit_name = "" if grid.unit is None else str(grid.unit)
    dataset = Dataset(values, grid.shape, grid.present, unit_name, tuple(layout.coordinates), tuple(groupings))
    dataset = replace(dataset, column_names=() if dataset.is_map else names, name=name_of(data))
    return Observed(dataset, grid, notes + layout.notes)


def _from_table(data: Any) -> tuple[Any, tuple[str, ...]]:
    """A table of several columns as an array, with their names."""
    columns = None if isinstance(data, dict) else columns_of(data)
    if columns is None or not 1 < len(columns) <= 4 * MAX_COLUMNS:
        return data, ()
    return np.column_stack([as_numbers(values, f"data[{name!r}]") for name, values in columns.items()]), tuple(columns)
