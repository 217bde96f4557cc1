"""Where each point lies."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from .grid import Grid
from .numbers import as_numbers, unit_of


@dataclass(frozen=True, eq=False)
class Coordinate:
    name: str
    values: Array  # One per point that is present.
    unit_name: str = ""
    is_row_order: bool = False  # The rows' numbers, which stand in where no `x` was given.

    @property
    def label(self) -> str:
        return f"{self.name} [{self.unit_name}]" if self.unit_name else self.name

    @property
    def interval_unit(self) -> str:
        """The unit of a difference, such as a period."""
        return "rows" if self.is_row_order else "d" if self.unit_name == "MJD" else self.unit_name


def read_coordinates(x: Any, values: Array, grid: Grid) -> tuple[tuple[Coordinate, ...], str]:
    """The data's coordinates and, if there are none, the reason."""
    if x is None:
        return _row_order(values, grid)
    unit_name = "" if unit_of(x) is None else str(unit_of(x))
    if hasattr(x, "mjd"):
        x, unit_name = x.mjd, "MJD"
    elif getattr(getattr(x, "dtype", None), "kind", "") == "M":
        since_epoch = np.asarray(x, "datetime64[us]") - np.datetime64("1858-11-17")
        x, unit_name = since_epoch / np.timedelta64(1, "D"), "MJD"
    positions = grid.per_point(as_numbers(x, "x"), "x")
    if not np.isfinite(positions).all():
        raise ValueError(
            f"x is not finite at data{grid.label(int(np.isfinite(positions).argmin()))}; expected a place "
            "for every point. Set the data there to NaN to leave the point out."
        )
    return ((Coordinate("x", positions, unit_name),), "") if np.ptp(positions) else ((), "x is constant")


def _row_order(values: Array, grid: Grid) -> tuple[tuple[Coordinate, ...], str]:
    if sum(length > 1 for length in grid.shape) > 1:
        return (), f"the data have shape {grid.shape} and no x"
    steps = np.diff(values)
    if len(values) >= 10 and ((steps >= 0).all() or (steps <= 0).all()):
        return (), "the data are sorted by value and have no x"
    rows = np.arange(len(values)) if grid.present is None else grid.present
    return (Coordinate("index", rows.astype(float), is_row_order=True),), ""
