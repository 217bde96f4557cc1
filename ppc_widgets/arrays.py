"""The array types that every layer passes around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Shape: TypeAlias = tuple[int, ...]


def of_each_row(extreme: np.ufunc, rows: Array) -> Array:
    """As `extreme.reduce(rows, axis=1)`, for `np.maximum` or `np.minimum`, but twice as quick on short rows."""
    return extreme.reduceat(rows.ravel(), np.arange(0, rows.size, rows.shape[1]))


class Rows:
    """An array that grows at its end. Views handed out earlier never change."""

    def __init__(self, expected: int) -> None:
        self._expected = expected
        self._buffer: Array = np.empty((0, 0))
        self._length = 0

    def append(self, rows: Array) -> None:
        end = self._length + len(rows)
        if end > len(self._buffer):
            grown = np.empty((max(2 * self._length, end, self._expected), *rows.shape[1:]), rows.dtype)
            if self._length:
                grown[: self._length] = self._buffer[: self._length]
            self._buffer = grown
        if len(rows):
            self._buffer[self._length : end] = rows
        self._length = end

    def first(self, count: int) -> Array:
        """A read-only view of up to `count` rows."""
        view = self._buffer[: min(count, self._length)]
        view.flags.writeable = False
        return view
