"""A copy of the user's functions and their variables, for a background job to call in this process."""

import copy
import zlib
from contextlib import suppress
from functools import partial
from types import BuiltinMethodType, CellType, FunctionType, MethodType, new_class
from typing import Any

import numpy as np

from ..arrays import Array
from .generators import is_private_generator
from .variables import (
    MOST_ITEMS,
    attributes,
    globals_read,
    is_ours,
    is_plain_object,
    is_users,
    own_methods,
    parts,
    reachable,
)

COPY_BUDGET = 100_000_000  # Bytes of arrays that a background job copies. It reads the rest where they lie.


def _is_table(value: Any) -> bool:
    """An array with more than numbers in it: a quantity, a masked array, a Series, a table."""
    library = type(value).__module__.partition(".")[0]
    is_known = library in ("numpy", "pandas", "astropy", "xarray") and hasattr(type(value), "__array__")
    return is_known and not isinstance(value, np.memmap | np.generic)


def _size(table: Any) -> int:
    """In bytes; for a table with columns of several types, as if all were float64."""
    return getattr(table, "nbytes", None) or 8 * len(table) * len(getattr(table, "columns", ()))


class FrozenCopy:
    """The user's functions over private copies of their variables, which later cells cannot change.

    Plain things are copied: functions, containers, arrays, tables, and instances of the user's own classes. Anything
    else, such as a lock or a library's object, is shared with the original. No pickling is involved, so the copy
    behaves as the original does, unless calling it changes a variable: `fingerprint` shows that.
    """

    def __init__(self, original: Any) -> None:
        self._budget = COPY_BUDGET
        self._copies: dict[int, tuple[Any, Any]] = {}  # By the original's id, which holding it keeps unique.
        self._subclasses: dict[type, type] = {}
        self.original, self.copy = original, self._copy(original)
        self._private = {id(side) for pair in self._copies.values() if pair[0] is not pair[1] for side in pair}

    def fingerprint(self, root: Any) -> list[Any]:
        """Of the original or the copy. It changes when a copied variable of the user's is assigned or written to."""
        marks: list[Any] = []
        for value in reachable(root, lambda value: id(value) in self._private and not _is_table(value)):
            if id(value) in self._private and _is_table(value):
                marks.append(_checksum(value))
            elif id(value) in self._private and not is_private_generator(value) and not is_ours(value):
                marks.append([_Same(part) for part in parts(value).values()])
        return marks

    def _copy(self, value: Any) -> Any:
        if id(value) not in self._copies:
            self._keep(value, self._new_copy(value))
        return self._copies[id(value)][1]

    def _keep(self, value: Any, copied: Any) -> Any:
        """Record a copy before its parts are made, since they may refer back to it."""
        return self._copies.setdefault(id(value), (value, copied))[1]

    def _new_copy(self, value: Any) -> Any:
        kind = type(value)
        if kind is np.ndarray:
            return self._array(value)
        if _is_table(value):
            return copy.deepcopy(value) if self._can_afford(value) else value
        if is_private_generator(value):
            return copy.deepcopy(value)
        if kind in (list, dict, tuple) and len(value) > MOST_ITEMS:
            return copy.copy(value)
        if kind is tuple:
            return tuple(map(self._copy, value))
        if kind is list:
            self._keep(value, []).extend(map(self._copy, value))
        elif kind is dict:
            self._keep(value, {}).update({key: self._copy(item) for key, item in value.items()})
        elif kind is FunctionType and is_users(value.__globals__.get("__name__")):
            return self._function(value)
        elif kind is MethodType:
            return MethodType(self._copy(value.__func__), self._copy(value.__self__))
        elif kind is BuiltinMethodType and is_private_generator(value.__self__):
            return getattr(self._copy(value.__self__), value.__name__)
        elif kind is partial:
            return partial(self._copy(value.func), *self._copy(value.args), **self._copy(value.keywords))
        elif is_plain_object(value):
            return self._instance(value)
        return value

    def _can_afford(self, table: Any) -> bool:
        if affordable := _size(table) <= self._budget:
            self._budget -= _size(table)
        return affordable

    def _array(self, array: Array) -> Array:
        """A view stays a view, of the copy of its base. Memory that belongs to something else is shared."""
        base = array.base
        if base is None or isinstance(base, bytes):
            return array.copy(order="K") if self._can_afford(array) else array
        if type(base) is not np.ndarray or not base.flags.forc or not array.size or self._copy(base) is base:
            return array
        offset = array.ctypes.data - base.ctypes.data
        return np.ndarray(array.shape, array.dtype, self._copy(base).ravel("K"), offset, array.strides)

    def _function(self, function: FunctionType) -> FunctionType:
        dunders = {name: value for name, value in function.__globals__.items() if name.startswith("__")}
        scope = self._keep(function.__globals__, dunders)
        cells = tuple(self._keep(cell, CellType()) for cell in function.__closure__ or ())
        copied = self._keep(function, FunctionType(function.__code__, scope, function.__name__, None, cells))
        copied.__defaults__, copied.__kwdefaults__ = map(self._copy, (function.__defaults__, function.__kwdefaults__))
        vars(copied).update(vars(function))
        scope.update({name: self._copy(value) for name, value in globals_read(function).items()})
        for cell, own in zip(function.__closure__ or (), cells):
            with suppress(ValueError):  # Not yet assigned.
                own.cell_contents = self._copy(cell.cell_contents)
        return copied

    def _instance(self, value: Any) -> Any:
        copied = self._keep(value, object.__new__(self._class(type(value))))
        vars(copied).update({name: self._copy(item) for name, item in attributes(value).items()})
        return copied

    def _class(self, kind: type) -> type:
        """Methods read the notebook's variables too, so a subclass holds copies of them."""
        if kind not in self._subclasses and (methods := own_methods(kind)):
            subclass = self._subclasses[kind] = new_class(kind.__name__, (kind,))
            subclass.__module__ = kind.__module__
            for name, method in methods.items():
                setattr(subclass, name, self._copy(method))
        return self._subclasses.get(kind, kind)


def _checksum(table: Any) -> int:
    numbers = np.asarray(table)
    return 0 if numbers.dtype.hasobject else zlib.crc32(numbers.tobytes())


class _Same:
    """Equal only to a wrapper of the very same object."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.value is self.value
