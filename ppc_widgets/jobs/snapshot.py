"""The user's functions and data, packed for another process."""

import io
import mmap
import os
import pickle
import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from types import CodeType
from typing import Any

import cloudpickle
import numpy as np

from ..arrays import Array
from .generators import NUMPY_GLOBAL, PYTHON_GLOBAL
from .variables import parts, user_modules

_SMALL_BYTES = 100_000
_PROTOCOL = 4  # Under protocol 5 arrays come back without owning their memory, which breaks celerite2.
_REGISTRY_LOCK = threading.Lock()


class CannotTravelError(Exception):
    """The user's functions cannot be rebuilt in another process. The message completes "because …"."""


@dataclass(frozen=True)
class Snapshot:
    """A pickled object, under a token by which workers remember it."""

    payload: bytes
    arrays: list[Array]  # The large ones, which are not copied until they are sent.
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def nbytes(self) -> int:
        return len(self.payload) + sum(array.nbytes for array in self.arrays)

    def load(self) -> Any:
        try:
            return _Unpickler(self).load()
        except BaseException as error:  # Importing a script may even exit.
            raise CannotTravelError(
                f"a worker could not rebuild your functions ({type(error).__name__}: {error})"
            ) from None


class _Unpickler(pickle.Unpickler):
    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__(io.BytesIO(snapshot.payload))
        self._arrays = snapshot.arrays

    def persistent_load(self, key: Any) -> Any:
        return {"numpy": NUMPY_GLOBAL, "python": PYTHON_GLOBAL}[key] if isinstance(key, str) else self._arrays[key]


def _code_in_file(build: Callable[..., CodeType], arguments: tuple[Any, ...], filename: str) -> CodeType:
    return build(*arguments).replace(co_filename=filename)


def _mapped_file(array: Array) -> np.memmap[Any, Any] | None:
    """The memory map that `array` is a view of, if another process can open it too."""
    while isinstance(array.base, np.ndarray):
        array = array.base
    is_whole_map = isinstance(array, np.memmap) and isinstance(array.base, mmap.mmap) and array.mode != "c"
    return array if is_whole_map and os.path.isfile(array.filename or "") else None  # type: ignore[attr-defined, return-value]


def _view_of_file(path: str, offset: int, shape: tuple[int, ...], dtype: Any, strides: tuple[int, ...]) -> Array:
    return np.ndarray(shape, dtype, np.memmap(path, np.uint8, "c"), offset, strides)


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO, copy_budget: int) -> None:
        super().__init__(file, _PROTOCOL)
        self.arrays: list[Array] = []
        self._places: dict[int, tuple[int, Array]] = {}
        self._copy_budget = copy_budget

    def persistent_id(self, obj: Any) -> Any:
        if obj is NUMPY_GLOBAL or obj is PYTHON_GLOBAL:
            return "numpy" if obj is NUMPY_GLOBAL else "python"
        if type(obj) is not np.ndarray or obj.nbytes < _SMALL_BYTES or obj.dtype.hasobject:
            return None
        if _mapped_file(obj) is not None:
            return None
        if id(obj) not in self._places:
            self._places[id(obj)] = len(self.arrays), obj
            self.arrays.append(obj.copy(order="K") if obj.nbytes <= self._copy_budget else obj)
            self._copy_budget -= obj.nbytes if self.arrays[-1] is not obj else 0
        return self._places[id(obj)][0]

    def reducer_override(self, obj: Any) -> Any:
        if type(obj) is CodeType:
            # cloudpickle drops the file's name, without which a traceback cannot show the user's line.
            return _code_in_file, (*self.dispatch_table[CodeType](obj), obj.co_filename)
        if type(obj).__module__.startswith("scipy.stats.") and hasattr(obj, "icdf"):
            # Called without arguments, `Normal.__new__` makes a standard normal, whatever state it is then given.
            return object.__new__, (type(obj),), vars(obj)
        if type(obj) in (np.ndarray, np.memmap):
            if (file := _mapped_file(obj)) is not None and obj.size:
                offset = file.offset + obj.ctypes.data - file.ctypes.data
                return _view_of_file, (os.path.abspath(file.filename or ""), offset, obj.shape, obj.dtype, obj.strides)
            if type(obj) is np.memmap:
                return np.asarray, (np.asarray(obj),)
        return super().reducer_override(obj)


def _dump(obj: Any, copy_budget: int = 0) -> Snapshot:
    buffer = io.BytesIO()
    pickler = _Pickler(buffer, copy_budget)
    pickler.dump(obj)
    return Snapshot(buffer.getvalue(), pickler.arrays)


def _dump_with_modules(obj: Any, copy_budget: int) -> Snapshot:
    """Send the user's modules as they are in memory, with any globals set since their import."""
    with _REGISTRY_LOCK:
        registered = cloudpickle.list_registry_pickle_by_value()
        modules = [module for name, module in user_modules().items() if name not in registered]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            return _dump(obj, copy_budget)
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)


def take_snapshot(obj: Any, copy_budget: int = 0) -> Snapshot:
    """Pickle `obj`, or name the variable that prevents it. Large arrays are copied, up to `copy_budget` bytes."""
    with suppress(Exception):  # A module that holds a lock, say, can still be imported by the worker.
        return _dump_with_modules(obj, copy_budget)
    try:
        return _dump(obj, copy_budget)
    except Exception:
        name, value = _culprit(obj, "the function", set())
        raise CannotTravelError(
            f"the variable `{name}` (a {type(value).__name__}) cannot be sent to another process"
        ) from None


def _culprit(obj: Any, name: str, seen: set[int]) -> tuple[str, Any]:
    seen.add(id(obj))
    for part_name, part in parts(obj, name).items():
        if id(part) not in seen:
            try:
                _dump(part)
            except Exception:
                return _culprit(part, part_name, seen)
    return name, obj
