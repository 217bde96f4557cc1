"""All the data's points in one numbered row, and where they stand in another array."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array, Shape
from ..inputs.joint import Key
from ..inputs.numbers import as_numbers

NOT_DATA = -1
_LEAST_MATCHED = 4  # Fewer equal values could be chance.
_MOST_COLUMNS = 64


@dataclass
class Points:
    values: Array  # Gaps included, as NaN.
    shapes: dict[Key, Shape]

    @classmethod
    def of(cls, data: Mapping[Key, Any]) -> "Points":
        arrays = {key: np.atleast_1d(as_numbers(values, "data")) for key, values in data.items()}
        return cls(
            np.concatenate([item.ravel() for item in arrays.values()]),
            {key: item.shape for key, item in arrays.items()},
        )

    def __getstate__(self) -> dict[str, Any]:
        return {"values": self.values, "shapes": self.shapes}

    @cached_property
    def spans(self) -> dict[Key, slice]:
        sizes = [int(np.prod(shape)) for shape in self.shapes.values()]
        return {key: slice(end - size, end) for key, size, end in zip(self.shapes, sizes, np.cumsum(sizes).tolist())}

    @cached_property
    def _by_value(self) -> tuple[Array, Array]:
        """The values that occur only once, sorted, and their points."""
        distinct, first, counts = np.unique(self.values, return_index=True, return_counts=True)
        is_single = (counts == 1) & ~np.isnan(distinct)
        return distinct[is_single], first[is_single]

    def find(self, array: Array) -> Array | None:
        """Which point each element of `array` is, or `NOT_DATA`; `None` if it holds no data.

        It may be a data set in any shape, a selection of the points, or have either as a row or a column.
        """
        if (points := self._find_whole(array)) is not None or array.ndim < 2:
            return points
        for axis in (-1, 0):
            parts = np.moveaxis(array, axis, 0) if array.shape[axis] <= _MOST_COLUMNS else ()
            found = [self._find_whole(part) for part in parts]
            if any(item is not None for item in found):
                return np.stack(
                    [np.full(part.shape, NOT_DATA) if item is None else item for part, item in zip(parts, found)], axis
                )
        return None

    def _find_whole(self, array: Array) -> Array | None:
        if array.size > len(self.values):
            return None
        for span in (*self.spans.values(), slice(0, len(self.values))):
            if array.size == span.stop - span.start and np.array_equal(
                array.ravel(), self.values[span], equal_nan=True
            ):
                return np.arange(span.start, span.stop).reshape(array.shape)
        distinct, points = self._by_value
        if array.dtype.kind != "f" or not len(distinct):
            return None
        is_known = ~np.isnan(array)
        at = np.searchsorted(distinct, array).clip(max=len(distinct) - 1)
        if not np.array_equal(distinct[at] == array, is_known) or not (array[is_known] % 1).any():
            return None
        is_selection = len(np.unique(at[is_known])) == is_known.sum() >= _LEAST_MATCHED
        return np.where(is_known, points[at], NOT_DATA) if is_selection else None
