"""The types that an entry of a saved record can have.

Each converts between a value and its node in a tree: plain dicts, lists, JSON's scalars and arrays.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array

Tree = dict[str, Any]
Build = Callable[[str, dict[str, Any]], Any]  # Makes an object from a record's name and its entries.


class EntryType(ABC):
    @abstractmethod
    def to_node(self, value: Any) -> Any: ...

    @abstractmethod
    def from_node(self, node: Any, build: Build) -> Any:
        """Raises if `node` is not of this type."""


def _require(node: Any, kind: type) -> Any:
    if not isinstance(node, kind):
        raise TypeError(f"found {type(node).__name__} in place of {kind.__name__}")
    return node


@dataclass(frozen=True)
class _Plain(EntryType):
    kind: type

    def to_node(self, value: Any) -> Any:
        return _require(value.item() if isinstance(value, np.generic) else value, self.kind)

    def from_node(self, node: Any, build: Build) -> Any:
        return _require(node, self.kind)


class _Number(EntryType):
    def to_node(self, value: Any) -> float | str:
        # JSON has no NaN or infinity.
        return float(value) if math.isfinite(value) else str(float(value))

    def from_node(self, node: Any, build: Build) -> float:
        return float(node)


class _Array(EntryType):
    def to_node(self, value: Any) -> Array:
        if _require(value, np.ndarray).dtype.hasobject:
            raise TypeError("an array of objects would need pickle")
        return value

    def from_node(self, node: Any, build: Build) -> Array:
        _require(node, np.ndarray).flags.writeable = False
        return node


TEXT, INTEGER, FLAG, NUMBER, ARRAY = _Plain(str), _Plain(int), _Plain(bool), _Number(), _Array()
JSON = _Plain(object)  # Whatever JSON can hold.


@dataclass(frozen=True)
class OrNone(EntryType):
    item: EntryType

    def to_node(self, value: Any) -> Any:
        return None if value is None else self.item.to_node(value)

    def from_node(self, node: Any, build: Build) -> Any:
        return None if node is None else self.item.from_node(node, build)


@dataclass(frozen=True)
class TupleOf(EntryType):
    item: EntryType

    def to_node(self, value: Any) -> list[Any]:
        return [self.item.to_node(item) for item in value]

    def from_node(self, node: Any, build: Build) -> tuple[Any, ...]:
        return tuple(self.item.from_node(item, build) for item in _require(node, list))


@dataclass(frozen=True)
class DictOf(EntryType):
    """Items by name, in their order."""

    item: EntryType

    def to_node(self, value: Any) -> Tree:
        return {name: self.item.to_node(item) for name, item in value.items()}

    def from_node(self, node: Any, build: Build) -> dict[str, Any]:
        return {name: self.item.from_node(item, build) for name, item in _require(node, dict).items()}


class Record(EntryType):
    """Named entries, each of which is saved from the object's field of that name."""

    def __init__(self, name: str, /, **entries: EntryType) -> None:
        self.name = name
        self.entries: Mapping[str, EntryType] = entries

    def to_node(self, value: Any) -> Tree:
        return self._convert(vars(value), lambda kind, item: kind.to_node(item))

    def from_node(self, node: Any, build: Build) -> Any:
        return build(self.name, self._convert(_require(node, dict), lambda kind, item: kind.from_node(item, build)))

    def _convert(self, source: Mapping[str, Any], convert: Callable[[EntryType, Any], Any]) -> dict[str, Any]:
        converted = {}
        for name, kind in self.entries.items():
            if name not in source:
                raise ValueError(f"{self.name} has no {name!r}")
            try:
                converted[name] = convert(kind, source[name])
            except TypeError as error:
                raise ValueError(f"{self.name}.{name}: {error}") from None
        return converted
