"""A stand-in for a table that has the data in some of its columns."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .operations import stacked
from .points import NOT_DATA
from .standins import Pointwise, concrete
from .swapping import table_columns


class TracedTable:
    """Whatever is asked of it is asked of four copies: one for each probe, and one that holds the slots."""

    def __init__(self, copies: list[Any]) -> None:
        self._copies = copies
        self._columns: dict[str, Any] = {}

    def _each(self, ask: Callable[[Any], Any]) -> Any:
        return _lifted([ask(item) for item in self._copies])

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return self._each(lambda item: item[concrete(key)])
        if key not in self._columns:
            self._columns[key] = self._each(lambda item: item[key])
        return self._columns[key]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._each(lambda item: getattr(item, name))

    def __call__(self, *args: Any, **options: Any) -> Any:
        return self._each(lambda item: item(*concrete(args), **options))

    def __iter__(self) -> Iterator[Any]:
        return (_lifted(list(items)) for items in zip(*self._copies))

    def __len__(self) -> int:
        return len(self._copies[0])


def _lifted(results: list[Any]) -> Any:
    first = results[0]
    is_row = (
        isinstance(first, tuple | np.void)
        or hasattr(first, "colnames")
        or (hasattr(first, "iloc") and first.index.dtype.kind == "O")
    )
    if is_row or callable(first) or isinstance(first, Iterator) or table_columns(first):
        return TracedTable(results)
    if np.asarray(first).dtype.kind not in "fiub":
        return first
    probed = stacked(results[:3])
    is_data = np.asarray(((probed != probed[0]) & (probed == probed)).any(axis=0))
    if not is_data.any():
        return first
    return Pointwise(probed, np.where(is_data, np.asarray(results[3]), NOT_DATA).astype(np.intp))
