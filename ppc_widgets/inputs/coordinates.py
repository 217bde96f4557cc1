"""Where each point lies: along one coordinate, among several covariates, or on the axes of an image."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array, Shape
from .grid import Grid
from .groups import Grouping, read_grouping
from .numbers import as_numbers, name_of, unit_of

MAX_COVARIATES = 100
MAX_COLUMNS = 16  # Of a catalogue. Wider data are an image, unless they come as a table.
_TIME = re.compile(r"(t|time|date|day|days|year|epoch|[bhm]?jd)(_.*)?", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Coordinate:
    name: str
    values: Array  # One per point that is present.
    unit_name: str = ""
    is_row_order: bool = False  # The rows' numbers, which stand in where no `x` was given.
    axis: int | None = None  # Of an image or cube, if it runs along one. There is then one value per slice.
    title: str = ""  # What the user calls a lone `x`, for the pictures.

    @property
    def label(self) -> str:
        return with_unit(self.title or self.name, self.unit_name)

    @property
    def interval_unit(self) -> str:
        """The unit of a difference, such as a period."""
        return "rows" if self.is_row_order else "d" if self.unit_name == "MJD" else self.unit_name

    @property
    def is_time(self) -> bool:
        return self.unit_name in ("MJD", "s", "min", "h", "d", "yr") or bool(_TIME.fullmatch(self.name))

    @cached_property
    def is_logarithmic(self) -> bool:
        return spans_decades(self.values)


def with_unit(name: str, unit_name: str) -> str:
    return f"{name} [{unit_name}]" if unit_name else name


def spans_decades(values: Array) -> bool:
    """Over two or more, and with its median nearer the middle of a log scale than of a linear one."""
    low, high = values.min(), values.max()
    if not 0 < 100 * low <= high:
        return False
    median = np.median(values)
    return bool(abs(np.log(median / low) / np.log(high / low) - 0.5) < abs((median - low) / (high - low) - 0.5))


@dataclass
class Layout:
    """What the `x` argument and the data's own shape say."""

    coordinates: list[Coordinate] = field(default_factory=list)
    groupings: list[Grouping] = field(default_factory=list)  # From categorical columns.
    notes: list[str] = field(default_factory=list)


def columns_of(table: Any) -> dict[str, Any] | None:
    """By name, for a dict, a DataFrame, an astropy table or a record array."""
    if isinstance(table, Mapping):
        return {str(name): values for name, values in table.items()}
    names = getattr(table, "colnames", None) or getattr(getattr(table, "dtype", None), "names", None)
    names = getattr(table, "columns", None) if names is None else names
    return None if names is None else {str(name): table[name] for name in names}


def read_layout(x: Any, values: Array, grid: Grid, is_catalogue: bool) -> Layout:
    long_axes = [axis for axis, length in enumerate(grid.shape) if length > 1]
    if x is None and len(long_axes) > 1 and not is_catalogue:
        return Layout([_plain_axis(axis, grid) for axis in long_axes])
    if x is None:
        return _row_order(values, grid) if len(long_axes) < 2 else Layout()
    layout, columns = Layout(), _covariates(x, grid.shape)
    if len(columns) > MAX_COVARIATES:
        raise ValueError(f"x has {len(columns):,} covariates; the limit is {MAX_COVARIATES}. Is it transposed?")
    for name, column in columns.items():
        _add(layout, name, column, values, grid, is_only=len(columns) == 1)
    if len(long_axes) > 1 and len(layout.coordinates) > 1:
        axes = {axis: item for item in layout.coordinates if (axis := _axis_of(item, grid)) is not None}
        if len(axes) == len(layout.coordinates):
            layout.coordinates = [
                _along_axis(axes[axis], axis, grid) if axis in axes else _plain_axis(axis, grid) for axis in long_axes
            ]
    return layout


def _covariates(x: Any, shape: Shape) -> dict[str, Any]:
    """Each covariate by its name. A single one is "x", unless it came with a name."""
    if (named := columns_of(x)) is not None:
        return named
    is_several = isinstance(x, tuple | list) and len(x) > 0 and np.ndim(x[0]) > 0
    if is_several and (len(x) != shape[0] or np.size(x[0]) == math.prod(shape)):
        columns = list(x)
    elif hasattr(x, "mjd") or np.ndim(x) != 2 or _fits(np.shape(x), shape):
        return {"x": x}
    else:
        table = x if isinstance(x, np.ndarray) else np.asarray(x)
        if shape[0] not in table.shape:
            return {"x": x}  # For the message that gives both shapes.
        columns = list(table.T if len(table) == shape[0] else table)
    return {"x": columns[0]} if len(columns) == 1 else {f"x{index}": column for index, column in enumerate(columns)}


def _fits(own: Shape, shape: Shape) -> bool:
    """Whether an array of shape `own` gives one value for each point."""
    if math.prod(own) == math.prod(shape) == max(shape) == max(own):
        return True
    return len(own) <= len(shape) and all(size in (1, full) for size, full in zip(own[::-1], shape[::-1]))


def _is_categorical(column: Any) -> bool:
    dtype = getattr(column, "dtype", None)
    if str(dtype).lower().startswith(("categ", "str", "enum")):
        return True
    if hasattr(column, "mjd") or getattr(dtype, "kind", "O") not in "OSUTb":
        return False
    return any(isinstance(item, str | bytes | bool | np.bool_) for item in np.asarray(column, object).flat[:100])


def _add(layout: Layout, name: str, column: Any, values: Array, grid: Grid, is_only: bool) -> None:
    what = "x" if name == "x" else f"x[{name!r}]"
    if _is_categorical(column):
        grouping = read_grouping(column, grid, name, what, refuse_unique=False)
        if len(grouping.labels) in (0, 1) or grouping.is_nearly_unique:
            layout.notes.append(f"{what} is left out: its labels are all alike, or nearly all different.")
        else:
            layout.groupings.append(grouping)
        return
    numbers, unit_name = _numbers(column, what)
    positions = grid.per_point(numbers, what)
    if not np.isfinite(positions).all():
        at = grid.label(int(np.isfinite(positions).argmin()))
        if is_only:
            raise ValueError(
                f"{what} is not finite at data{at}; expected a place for every point. "
                "Set the data there to NaN to leave the point out."
            )
        layout.notes.append(f"{what} is left out: it is not finite at data{at}. Set the data there to NaN to keep it.")
    elif not np.ptp(positions):
        layout.notes.append(
            f"Statistics that need an order are left out{'' if is_only else ' along it'}: {what} is constant."
        )
    elif not is_only and np.array_equal(positions, values):
        layout.notes.append(f"{what} is left out: it is the data themselves.")
    else:
        layout.coordinates.append(Coordinate(name, positions, unit_name, title=name_of(column) if name == "x" else ""))


def _numbers(column: Any, what: str) -> tuple[Array, str]:
    """With the name of their unit. Dates are counted in days."""
    if hasattr(column, "mjd"):
        return as_numbers(column.mjd, what), "MJD"
    dtype = getattr(column, "dtype", None)
    if getattr(dtype, "kind", "") == "M" or str(dtype).startswith("Date"):  # The second is polars'.
        since_epoch = np.asarray(column, "datetime64[us]") - np.datetime64("1858-11-17")
        return since_epoch / np.timedelta64(1, "D"), "MJD"
    return as_numbers(column, what), "" if unit_of(column) is None else str(unit_of(column))


def _extremes(coordinate: Coordinate, axis: int, grid: Grid) -> tuple[Array, Array]:
    """In each slice across `axis`; NaN where it is empty."""
    slices = np.moveaxis(grid.restore(coordinate.values), axis, 0).reshape(grid.shape[axis], -1)
    return np.fmin.reduce(slices, axis=1), np.fmax.reduce(slices, axis=1)


def _axis_of(coordinate: Coordinate, grid: Grid) -> int | None:
    """The one axis along which it varies, if there is one."""
    axes = range(len(grid.shape))
    return next((axis for axis in axes if np.array_equal(*_extremes(coordinate, axis, grid), equal_nan=True)), None)


def _along_axis(coordinate: Coordinate, axis: int, grid: Grid) -> Coordinate:
    values = _extremes(coordinate, axis, grid)[0]
    known = np.flatnonzero(~np.isnan(values))
    return replace(coordinate, values=np.interp(np.arange(len(values)), known, values[known]), axis=axis)


def _plain_axis(axis: int, grid: Grid) -> Coordinate:
    return Coordinate(f"axis {axis}", np.arange(grid.shape[axis], dtype=float), axis=axis)


def _row_order(values: Array, grid: Grid) -> Layout:
    steps = np.diff(values)
    if len(values) >= 10 and ((steps >= 0).all() or (steps <= 0).all()):
        return Layout(notes=["Statistics that need an order are left out: the data are sorted by value and have no x."])
    rows = np.arange(len(values)) if grid.present is None else grid.present
    return Layout([Coordinate("index", rows.astype(float), is_row_order=True)])
