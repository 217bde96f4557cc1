"""The shape, gaps and unit of a data set: what a model's output has to be fitted to."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array, Shape


@dataclass(frozen=True, eq=False)
class Grid:
    """Inside the package, a data set is one flat row of the points that are present."""

    shape: Shape
    present: Array | None = None  # Flat indices of the points that are not gaps; `None` for all.
    unit: Any = None
    extent: tuple[float, float] | None = None  # The lowest and highest value, where there are real data.

    @property
    def size(self) -> int:
        return math.prod(self.shape) if self.present is None else len(self.present)

    def flatten(self, arrays: Array) -> Array:
        """`(..., *shape)` to `(..., size)`."""
        flat = arrays.reshape(*arrays.shape[: arrays.ndim - len(self.shape)], math.prod(self.shape))
        return flat if self.present is None else flat.take(self.present, axis=-1)

    def restore(self, rows: Array, fill: float = np.nan) -> Array:
        """`(..., size)` to `(..., *shape)`, with `fill` in the gaps."""
        if self.present is None:
            return rows.reshape(*rows.shape[:-1], *self.shape)
        full = np.full((*rows.shape[:-1], math.prod(self.shape)), fill)
        full[..., self.present] = rows
        return full.reshape(*rows.shape[:-1], *self.shape)

    def for_user(self, rows: Array) -> Array:
        """A copy for a user's function: in the data's shape or, with gaps, the points present."""
        return (self.restore(rows) if self.present is None else rows).copy()

    def index(self, point: int) -> tuple[int, ...]:
        """The index by which the user knows a point."""
        return tuple(map(int, np.unravel_index(point if self.present is None else self.present[point], self.shape)))

    def label(self, point: int) -> str:
        return f"[{', '.join(map(str, self.index(point)))}]"

    def per_point(self, values: Array, name: str) -> Array:
        """What the user gave for each point, as one flat row."""
        if values.size == math.prod(self.shape) == max(self.shape) == max(values.shape, default=1):
            values = values.reshape(self.shape)  # A row and a column of one length can only mean one thing here.
        elif values.shape == self.shape[:1] and values.shape != self.shape[-1:]:
            values = values.reshape(-1, *[1] * (len(self.shape) - 1))  # One for each row.
        try:
            return self.flatten(np.broadcast_to(values, self.shape)).copy()
        except ValueError:
            raise ValueError(
                f"{name} has shape {values.shape}, but data has shape {self.shape}; expected one value per point."
            ) from None
