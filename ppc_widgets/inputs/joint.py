"""Several named data sets that were fitted together."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from ..arrays import Array
from .dataset import MAX_POINTS, Dataset, Observed, observe
from .grid import Grid
from .numbers import as_numbers

Key: TypeAlias = Hashable  # A data set's name; `None` where the data are a single one.


@contextmanager
def naming(key: Key) -> Iterator[None]:
    """Let any error about bad input say which data set it is about."""
    try:
        yield
    except (TypeError, ValueError) as error:
        if key is not None and error.args:
            error.args = (f"Data set {key!r}: {error.args[0]}", *error.args[1:])
        raise


@dataclass(frozen=True, eq=False)
class JointGrid(Grid):
    """Inside the package, the data sets are one flat row, end to end. Users get a dict."""

    grids: dict[Key, Grid] = field(default_factory=dict)

    @classmethod
    def of(cls, grids: dict[Key, Grid]) -> "JointGrid":
        return cls((sum(grid.size for grid in grids.values()),), grids=grids)

    def split(self, rows: Array) -> dict[Key, Array]:
        ends = np.cumsum([grid.size for grid in self.grids.values()])
        return dict(zip(self.grids, np.split(rows, ends[:-1], axis=-1)))

    def flatten(self, arrays: Any) -> Array:
        return np.concatenate([grid.flatten(arrays[key]) for key, grid in self.grids.items()], axis=-1)

    def restore(self, rows: Array, fill: float = np.nan) -> Any:
        return {key: self.grids[key].restore(part, fill) for key, part in self.split(rows).items()}

    def for_user(self, rows: Array) -> Any:
        """A dict for each row."""
        parts = [self.grids[key].for_user(part) for key, part in self.split(rows).items()]
        return [dict(zip(self.grids, items)) for items in zip(*parts)]


@dataclass(frozen=True, eq=False)
class JointDataset(Dataset):
    """All the values, for functions that take the whole dict."""

    parts: dict[Key, Dataset] = field(default_factory=dict)

    @classmethod
    def of(cls, parts: dict[Key, Dataset]) -> "JointDataset":
        values = np.concatenate([part.values for part in parts.values()])
        return cls(values, values.shape, None, "", (), (), parts=parts)

    @property
    def grid(self) -> Grid:
        return JointGrid.of({key: part.grid for key, part in self.parts.items()})


def by_name(data: Any) -> dict[Key, Any]:
    """The data sets of a dict, or the only one."""
    if not isinstance(data, Mapping):
        return {None: data}
    if not data or None in data or len(set(map(str, data))) < len(data):
        raise ValueError(f"data has the keys {list(data)}; expected a different name for each data set.")
    return dict(data)


def _share_out(given: Any, keys: list[Key], what: str) -> dict[Key, Any]:
    """A dict with the data's keys gives each its own. Anything else is for all of them."""
    if keys == [None] or not isinstance(given, Mapping) or (what == "x" and not set(given) & set(keys)):
        return dict.fromkeys(keys, given)
    if unknown := [key for key in given if key not in keys]:
        raise ValueError(f"{what} has the key {unknown[0]!r}, but there is no such data set; expected any of {keys}.")
    return {key: given.get(key) for key in keys}


def observe_all(data: Any, x: Any = None, groups: Any = None) -> dict[Key, Observed]:
    """Read each data set, with its own `x` and `groups`."""
    if isinstance(data, list | tuple) and len({item.shape for item in data[:100] if hasattr(item, "shape")}) > 1:
        raise TypeError("data holds arrays of different shapes. For a joint check, pass a dict: {'a': y1, 'b': y2}.")
    named, observed = by_name(data), {}
    places, labels = _share_out(x, list(named), "x"), _share_out(groups, list(named), "groups")
    for key, values in named.items():
        with naming(key):
            observed[key] = observe(values, places[key], labels[key])
        if (size := sum(item.grid.size for item in observed.values())) > MAX_POINTS:
            raise ValueError(f"The data sets have over {size:,} points in all; the limit is {MAX_POINTS:,}.")
    return observed


def end_to_end(observed: dict[Key, Observed]) -> tuple[Array, Grid]:
    """All the values in one row, and their grid."""
    values = np.concatenate([item.dataset.values for item in observed.values()])
    grids = {key: item.grid for key, item in observed.items()}
    return values, grids[None] if None in grids else JointGrid.of(grids)


def count_values(data: Any) -> int:
    return sum(map(count_values, data.values())) if isinstance(data, Mapping) else int(np.size(data))


def as_rows(data_sets: Sequence[Any], copies: int = 1) -> Any:
    """For a vectorised function: one read-only array with `copies` rows for each data set, or a dict of such."""
    if isinstance(data_sets[0], Mapping):
        return {key: as_rows([data[key] for data in data_sets], copies) for key in data_sets[0]}
    stacked = as_numbers([np.asarray(data) for data in data_sets], "A data set under vectorize=True")
    repeated = np.repeat(stacked, copies, axis=0)
    repeated.flags.writeable = False
    return repeated
