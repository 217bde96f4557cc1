"""What was stored beside each draw. It may be large, so only the draws that are used are read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array

Reader = Callable[[Array], Any]  # From positions in the whole chain, step × walkers + walker, to one row for each.


@dataclass(frozen=True, eq=False)
class Blobs:
    read: Reader | None  # `None` if nothing was stored.
    positions: Array  # Of each kept draw.

    def at(self, rows: Array) -> Any:
        """A copy, with one entry for each of these rows of the draws."""
        assert self.read is not None
        return self.read(self.positions[rows])


def reader_of(array: Any, leading: int) -> Reader:
    """For an array whose first `leading` axes are the draws, or the steps and the walkers."""
    return lambda positions: array[np.unravel_index(positions, array.shape[:leading])]
