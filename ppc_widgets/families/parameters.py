"""From what a model returned at each draw to checked arrays with one row per draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias

import numpy as np

from ..arrays import Array, Shape
from ..inputs.grid import Grid
from ..inputs.numbers import as_numbers, round_counts, unit_of

_PLAIN = {np.ndarray, float, int, np.float64}
_HUGE, _TINY = np.finfo(float).max, np.finfo(float).smallest_subnormal


class BadParameterError(ValueError):
    """A parameter is unusable at one row of the stacked draws."""

    def __init__(self, message: str, row: int = 0, point: int | None = None) -> None:
        super().__init__(message)
        self.row, self.point = row, point


@dataclass(frozen=True)
class Domain:
    words: str
    low: float = -_HUGE
    high: float = _HUGE
    whole: bool = False

    def rounded(self, values: Array) -> Array:
        """Without rounding error, if the domain is one of whole numbers."""
        return round_counts(values) if self.whole else values

    def violations(self, values: Array) -> Array | None:
        """A mask of the values outside the domain, or `None` if there are none."""
        if self.low <= values.min() and values.max() <= self.high and not (self.whole and (values % 1).any()):
            return None
        with np.errstate(invalid="ignore"):
            return ~((values >= self.low) & (values <= self.high)) | (self.whole & (values % 1 != 0))


REAL = Domain("a finite number")
NOT_NAN = Domain("a number", -np.inf, np.inf)
POSITIVE = Domain("a finite number above zero", float(_TINY))
NON_NEGATIVE = Domain("a finite number, zero or more", 0)
PROBABILITY = Domain("a probability, from 0 to 1", 0, 1)
COUNT = Domain("a whole number, zero or more", 0, whole=True)
INTEGER = Domain("a whole number", whole=True)


def _once_if_constant(rows: Array) -> Array:
    """Error bars come back unchanged at every draw, and are then worked on once."""
    is_constant = rows[0].size > 1 and rows[0].flat[0] == rows[-1].flat[0] and (rows[1:] == rows[0]).all()
    return rows[:1] if is_constant else rows


@dataclass(frozen=True)
class Parameter:
    """What a family expects of one of its arguments."""

    domain: Domain = NOT_NAN
    unit_power: int = 0  # 1 where the parameter has the data's unit.
    role: str = ""  # "location", "scale" or "mean", if it is one.
    name: str = ""

    def convert(self, value: Any, grid: Grid) -> Array:
        """Numbers in the data's unit. A value without a unit is taken to be in it."""
        numbers, unit = as_numbers(value, self.name), unit_of(value)
        if unit is None or (self.unit_power and grid.unit is None):
            return numbers
        target = grid.unit**self.unit_power if self.unit_power else ""
        if self.unit_power and not unit.is_equivalent(target):
            # An error in AB magnitudes is a plain magnitude.
            target = getattr(grid.unit, "function_unit", grid.unit) ** self.unit_power
        if not unit.is_equivalent(target):
            raise BadParameterError(
                f"{self.name} is in '{unit}', which does not convert to '{target}', as the data need"
            )
        return np.asarray(unit.to(target, numbers))

    def stack(self, values: Sequence[Any], grid: Grid, shape: Shape, batch: int | None) -> Array:
        """`(draws or 1, ...)`, with the other axes broadcastable to `shape`.

        `values` has one entry per draw or, where `batch` counts the draws of a vectorised call, just one.
        """
        if batch is not None:
            stacked = self.convert(values[0], grid)
            if stacked.ndim <= len(shape) and not (stacked.ndim and len(stacked) == batch):
                stacked = stacked[None]
            if len(stacked) not in (1, batch):
                raise BadParameterError(
                    f"{self.name} has shape {stacked.shape}; with vectorize=True and {batch} draws, "
                    f"expected one that broadcasts to {(batch, *shape)}"
                )
        else:
            stacked = self._stack_rows(values, grid)
        own = stacked.shape[1:]
        if len(own) > len(shape) or any(size not in (1, full) for size, full in zip(own[::-1], shape[::-1])):
            raise BadParameterError(
                f"{self.name} has shape {own}, but the data have shape {grid.shape}. Parameters broadcast to "
                "the data's shape, and never the data to theirs: reshape one of them, with np.ravel for example"
            )
        return stacked.reshape(len(stacked), *(1,) * (len(shape) - len(own)), *own)

    def _stack_rows(self, values: Sequence[Any], grid: Grid) -> Array:
        if not set(map(type, values)) <= _PLAIN or np.iscomplexobj(values[0]):
            values = [self.convert(value, grid) for value in values]
        if len(values) == 1:
            return np.asarray(values[0], float)[None]
        try:
            return _once_if_constant(np.array(values, float))
        except ValueError:
            shapes = [np.shape(value) for value in values]
            row = next((row for row, shape in enumerate(shapes) if shape != shapes[0]), 0)
            raise BadParameterError(
                f"{self.name} has shape {shapes[row]} here and {shapes[0]} at another draw; expected one shape", row
            ) from None

    def unchecked(self, values: Sequence[Any], grid: Grid, batch: int | None) -> Array:
        """`(draws or 1, points or 1)`, at the points that are present."""
        stacked = self.stack(values, grid, grid.shape, batch)
        if stacked[0].size == 1:
            return stacked.reshape(-1, 1)
        is_full = stacked.shape[1:] == grid.shape
        return grid.flatten(stacked if is_full else np.broadcast_to(stacked, (len(stacked), *grid.shape)))

    def per_point(self, values: Sequence[Any], grid: Grid, batch: int | None) -> Array:
        """`(draws or 1, 1, points or 1)`, checked against the domain. The middle axis is for replicates."""
        flat = self.domain.rounded(self.unchecked(values, grid, batch))
        if (bad := self.domain.violations(flat)) is not None:
            row, point = np.argwhere(bad)[0]
            where = f" at data{grid.label(point)}" if flat.shape[1] > 1 else ""
            message = f"{self.name} is {flat[row, point]}{where}; expected {self.domain.words}"
            raise BadParameterError(message, row, point if where else None)
        return flat[:, None]


LOCATION, SCALE = Parameter(REAL, 1, "location"), Parameter(POSITIVE, 1, "scale")
# Annotations for a family's fields. Each takes a number, an array or a quantity.
Location: TypeAlias = Annotated[Any, LOCATION]
Scale: TypeAlias = Annotated[Any, SCALE]
Positive: TypeAlias = Annotated[Any, Parameter(POSITIVE)]
Probability: TypeAlias = Annotated[Any, Parameter(PROBABILITY)]
Rate: TypeAlias = Annotated[Any, Parameter(NON_NEGATIVE, 1, "mean")]
Trials: TypeAlias = Annotated[Any, Parameter(COUNT, 1)]
