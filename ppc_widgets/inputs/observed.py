"""Observed data, as one flat row of the points that are really there."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Array, Shape
from .numbers import as_numbers, round_if_counts, unit_of

MAX_POINTS = 20_000_000
MAX_GROUPS = 1000
NO_GROUP = -1  # The group code of a point whose label is missing.


@dataclass(frozen=True, eq=False)
class Grid:
    """The shape, gaps and unit of a data set: what a model's output has to be fitted to."""

    shape: Shape
    present: Array | None = None  # Flat indices of the points that are not gaps; `None` for all.
    unit: Any = None
    extent: tuple[float, float] | None = None  # The lowest and highest value, where there are real data.

    @property
    def size(self) -> int:
        return math.prod(self.shape) if self.present is None else len(self.present)

    def flatten(self, rows: Array) -> Array:
        """`(k, *shape)` to `(k, size)`."""
        flat = rows.reshape(len(rows), -1)
        return flat if self.present is None else flat.take(self.present, axis=1)

    def restore(self, rows: Array, fill: float = np.nan) -> Array:
        """`(k, size)` to `(k, *shape)`, with `fill` in the gaps."""
        if self.present is None:
            return rows.reshape(len(rows), *self.shape)
        full = np.full((len(rows), math.prod(self.shape)), fill)
        full[:, self.present] = rows
        return full.reshape(len(rows), *self.shape)

    def for_user(self, rows: Array) -> Array:
        """A copy for a user's function: in the data's shape or, with gaps, the points present."""
        return (self.restore(rows) if self.present is None else rows).copy()

    def label(self, point: int) -> str:
        """The index by which the user knows a point."""
        flat = point if self.present is None else self.present[point]
        return f"[{', '.join(map(str, np.unravel_index(flat, self.shape)))}]"


@dataclass(frozen=True, eq=False)
class Observed:
    """The data's values with, for each, its place along `x` and its group."""

    values: Array
    shape: Shape
    present: Array | None
    unit_name: str
    x: Array | None  # `None` where the data have no order.
    x_name: str
    group_codes: Array | None
    group_names: tuple[str, ...]

    @property
    def grid(self) -> Grid:
        return Grid(self.shape, self.present)

    def members(self) -> dict[str, Array]:
        """The points of each group."""
        return {name: np.flatnonzero(self.group_codes == code) for code, name in enumerate(self.group_names)}


def observe(data: Any, x: Any = None, groups: Any = None) -> tuple[Observed, Grid, list[str]]:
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
    positions, x_name, why_not = _positions(x, values, grid)
    if why_not:
        notes.append(f"Statistics that need an order are left out: {why_not}.")
    codes, names = (None, ()) if groups is None else _groups(groups, grid)
    if codes is not None and (unlabelled := np.count_nonzero(codes == NO_GROUP)):
        notes.append(
            f"{unlabelled:,} of {grid.size:,} points have no group label. They are in no group, "
            "and still count in the statistics of all the data."
        )
    unit_name = "" if grid.unit is None else str(grid.unit)
    return Observed(values, grid.shape, grid.present, unit_name, positions, x_name, codes, names), grid, notes


def _per_point(values: Array, name: str, grid: Grid) -> Array:
    if values.size == math.prod(grid.shape) == max(grid.shape) == max(values.shape, default=1):
        values = values.reshape(grid.shape)  # A row and a column of one length can only mean one thing here.
    try:
        return grid.flatten(np.broadcast_to(values, grid.shape)[None])[0].copy()
    except ValueError:
        raise ValueError(
            f"{name} has shape {values.shape}, but data has shape {grid.shape}; expected one value per point."
        ) from None


def _positions(x: Any, values: Array, grid: Grid) -> tuple[Array | None, str, str]:
    """Each point's place, the name of that axis, and the reason if there is no order."""
    if x is None:
        if sum(length > 1 for length in grid.shape) > 1:
            return None, "", f"the data have shape {grid.shape} and no x"
        steps = np.diff(values)
        if len(values) >= 10 and ((steps >= 0).all() or (steps <= 0).all()):
            return None, "", "the data are sorted by value and have no x"
        return (np.arange(len(values)) if grid.present is None else grid.present).astype(float), "index", ""
    name = "x" if unit_of(x) is None else f"x [{unit_of(x)}]"
    if hasattr(x, "mjd"):
        x, name = x.mjd, "x [MJD]"
    elif getattr(getattr(x, "dtype", None), "kind", "") == "M":
        since_epoch = np.asarray(x, "datetime64[us]") - np.datetime64("1858-11-17")
        x, name = since_epoch / np.timedelta64(1, "D"), "x [MJD]"
    positions = _per_point(as_numbers(x, "x"), "x", grid)
    if not np.isfinite(positions).all():
        raise ValueError(
            f"x is not finite at data{grid.label(int(np.isfinite(positions).argmin()))}; expected a place "
            "for every point. Set the data there to NaN to leave the point out."
        )
    return (positions, name, "") if np.ptp(positions) else (None, "", "x is constant")


def _is_missing(label: Any) -> bool:
    try:
        return label is None or label is np.ma.masked or bool(label != label)  # NaN and NaT differ from themselves.
    except TypeError:  # pandas' NA is neither equal nor unequal to anything.
        return True


def _labels(groups: Any) -> tuple[Array, Array]:
    """The labels as an array that can be sorted, and a mask of those that are missing."""
    labels = np.asarray(getattr(groups, "unmasked", groups))
    if labels.dtype.kind in "OT" or (labels.dtype.kind in "fSU" and not isinstance(groups, np.ndarray)):
        # Look at the items themselves: NumPy turns a NaN among strings into "nan", and integers beside one into floats.
        items = np.asarray(getattr(groups, "unmasked", groups), dtype=object)
        missing = np.vectorize(_is_missing, otypes=[bool])(items)
        if missing.any() or labels.dtype.kind in "OT":
            labels = items.astype(str)
    else:
        missing = np.asarray(labels != labels)
    if isinstance(groups, np.ndarray):
        missing = missing | getattr(groups, "mask", False)
    return labels, missing


def _groups(groups: Any, grid: Grid) -> tuple[Array, tuple[str, ...]]:
    labels, missing = (_per_point(values, "groups", grid) for values in _labels(groups))
    codes = np.full(grid.size, NO_GROUP)
    names, codes[~missing] = np.unique(labels[~missing], return_inverse=True)
    if len(names) > MAX_GROUPS:
        raise ValueError(
            f"groups has {len(names):,} different labels; the limit is {MAX_GROUPS:,}. "
            "Expected one label per point, such as its instrument; a continuous variable belongs in x."
        )
    return codes, tuple(names.astype(str).tolist())
