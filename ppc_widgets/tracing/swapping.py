"""A copy of the sampler's function in which the data are other values, wherever they sit."""

import copy
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType, SimpleNamespace, new_class
from typing import Any

import numpy as np

from ..arrays import Array
from ..inputs.coordinates import columns_of
from ..inputs.numbers import as_numbers
from ..jobs.frozen import FrozenCopy
from ..jobs.variables import attributes, is_ours, is_plain_object, is_users
from .function import SamplersFunction
from .points import NOT_DATA, Points

PROCESS_LIBRARIES = ("celerite2", "george")


def library_of(value: Any) -> str:
    return type(value).__module__.partition(".")[0]


def numbers_in(value: Any) -> Array | None:
    """The values of an array, a column or a list of numbers; `None` for anything else."""
    if isinstance(value, list | tuple):
        first = value[0] if value else None
        first = first[0] if isinstance(first, list | tuple) and first else first
        if not isinstance(first, int | float | np.number) or hasattr(value, "_fields"):
            return None
    elif (
        not hasattr(type(value), "__array__")
        or isinstance(value, np.generic)
        or (not isinstance(value, np.ndarray) and library_of(value) not in ("pandas", "xarray"))
    ):
        return None
    with suppress(TypeError, ValueError):
        array = as_numbers(value, "") if np.ma.is_masked(value) else np.asarray(value)
        return array if array.dtype.kind in "fiub" and array.ndim else None
    return None


def table_columns(value: Any) -> dict[Any, Any] | None:
    if library_of(value) == "xarray":
        return dict(value.data_vars) if hasattr(type(value), "data_vars") else None
    is_table = not isinstance(value, dict) and library_of(value) in ("numpy", "pandas", "astropy")
    if is_table and hasattr(type(value), "__array__") and np.ndim(value) and (columns := _columns(value)):
        return columns
    return None


def _columns(table: Any) -> dict[Any, Any] | None:
    is_frame = library_of(table) == "pandas" and table.ndim == 2  # Its columns' names need not be text.
    return dict(table.items()) if is_frame else None if library_of(table) == "pandas" else columns_of(table)


def with_values(original: Any, points: Array, values: Array) -> Any:
    """A copy of an array, a column or a list, with `values[points]` wherever it holds data."""
    old = np.asarray(original)
    new = np.where((points == NOT_DATA) | np.isnan(values[points]), old, values[points])
    with np.errstate(invalid="ignore"):
        kind = old.dtype if old.dtype.kind != "f" and np.array_equal(new.astype(old.dtype), new) else np.dtype(float)
    if isinstance(original, list | tuple):
        return type(original)(new.astype(kind).tolist())
    changed = original.astype(kind).copy()
    (np.asarray(changed) if isinstance(changed, np.ndarray) else changed)[:] = new.astype(kind)
    return changed


def table_with_values(table: Any, found: dict[Any, Array], values: Array) -> Any:
    columns = {name: with_values(table[name], points, values) for name, points in found.items()}
    if isinstance(table, np.ndarray):
        fields = [(name, columns.get(name, table[name])) for name in table.dtype.names or ()]
        changed = np.empty(table.shape, [(name, item.dtype, item.shape[table.ndim :]) for name, item in fields])
        changed, columns = changed.view(np.recarray), dict(fields)
    else:
        changed = table.copy()
    for name, column in columns.items():
        changed[name] = column
    return changed


class LazyModule:
    """A module whose members are passed through `convert` when they are first asked for."""

    def __init__(self, module: ModuleType, convert: Callable[[Any], Any]) -> None:
        self._module, self._convert = module, convert

    def __getattr__(self, name: str) -> Any:
        vars(self)[name] = self._convert(getattr(self._module, name))
        return vars(self)[name]


class Swapped(FrozenCopy):
    """`copy` is the function with `values` in place of the data. The user's own objects are left as they are."""

    def __init__(self, function: SamplersFunction, points: Points, values: Array) -> None:
        self._points, self._values = points, values
        self._library_copies: dict[int, Any] = {}
        self.found = 0  # How many arrays and columns hold data.
        super().__init__(function)

    def _swap_array(self, original: Any, points: Array) -> Any:
        return with_values(original, points, self._values)

    def _swap_table(self, table: Any, found: dict[Any, Array]) -> Any:
        return table_with_values(table, found, self._values)

    def _find(self, value: Any) -> Array | None:
        points = None if (numbers := numbers_in(value)) is None else self._points.find(numbers)
        self.found += points is not None
        return points

    def _new_copy(self, value: Any) -> Any:
        if isinstance(value, SamplersFunction):
            function, args, kwargs = self._copy((value.function, value.args, value.kwargs))
            return SamplersFunction(function, args, kwargs, value.convention, value.theta, value.stored)
        if columns := table_columns(value):
            if found := {name: points for name, item in columns.items() if (points := self._find(item)) is not None}:
                return self._swap_table(value, found)
        elif (points := self._find(value)) is not None:
            return self._swap_array(value, points)
        if isinstance(value, ModuleType):
            return LazyModule(value, self._copy) if is_users(value.__name__) else value
        if library_of(value) in PROCESS_LIBRARIES:  # A likelihood changes these at every call.
            return copy.deepcopy(value, self._library_copies)
        return self._container(value)

    def _array(self, array: Array) -> Array:
        return array.copy(order="K") if self._can_afford(array) else array  # Its base may hold the data.

    def _class(self, kind: type) -> type:
        """Static methods, properties and class attributes can reach the data too."""
        if kind not in self._subclasses:
            subclass = self._subclasses[kind] = new_class(kind.__name__, (super()._class(kind),))
            members = {name: item for base in kind.__mro__[-2::-1] for name, item in vars(base).items()}
            for name, item in members.items():
                if isinstance(item, staticmethod | classmethod):
                    setattr(subclass, name, type(item)(self._copy(item.__func__)))
                elif isinstance(item, property):
                    setattr(subclass, name, item.getter(self._copy(item.fget)))
                elif isinstance(item, np.ndarray):
                    setattr(subclass, name, self._copy(item))
        return self._subclasses[kind]

    def _container(self, value: Any) -> Any:
        """Beyond those that any frozen copy looks into: named tuples, kinds of dict, and other objects with data."""
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return value._make(map(self._copy, value))  # type: ignore[attr-defined]
        if isinstance(value, dict) and type(value) is not dict:
            copied = self._keep(value, copy.copy(value))
            copied.update({key: self._copy(item) for key, item in value.items()})
            return copied
        if (
            not isinstance(value, type)
            and not is_plain_object(value)
            and not is_ours(value)
            and self._may_hold_data(value)
        ):
            copied = self._keep(value, copy.copy(value))
            slots = {name: object.__getattribute__(value, name) for name in getattr(value, "__slots__", ())}
            for name, item in (attributes(value) | slots).items():
                object.__setattr__(copied, name, self._copy(item))
            return copied
        return super()._new_copy(value)

    def _may_hold_data(self, value: Any) -> bool:
        if isinstance(value, SimpleNamespace) or (is_users(type(value).__module__) and hasattr(value, "__slots__")):
            return True
        arrays = (numbers_in(item) for item in attributes(value).values() if isinstance(item, np.ndarray))
        return not hasattr(value, "__array__") and any(
            item is not None and self._points.find(item) is not None for item in arrays
        )
