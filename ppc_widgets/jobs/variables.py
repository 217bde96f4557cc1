"""The variables that the user's functions can reach: which are the user's own, and by what names."""

import inspect
import os
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from pathlib import Path
from types import BuiltinMethodType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from .generators import is_private_generator

MOST_ITEMS, _MOST_VARIABLES = 1000, 20_000
_PACKAGE = __name__.partition(".")[0]
# The standard library is found by one of its modules: `sysconfig` may name it through a link, as under Homebrew.
_LIBRARY_FOLDERS = (Path(os.__file__).resolve().parent, Path(__file__).resolve().parents[1])


@cache
def _is_users_file(name: str) -> bool:
    path = Path(name).resolve()
    is_installed = "-packages" in name or any(map(path.is_relative_to, _LIBRARY_FOLDERS))
    return path.suffix == ".py" and not is_installed


def user_modules() -> dict[str, ModuleType]:
    """The imported modules that are not installed libraries, and so may be under edit."""
    return {
        name: module
        for name, module in sys.modules.copy().items()
        if type(module) is ModuleType and name != "__main__" and module.__name__ == name and is_users(name)
    }


def is_users(module_name: str | None) -> bool:
    module = sys.modules.get(module_name or "")
    return module is None or module_name == "__main__" or _is_users_file(vars(module).get("__file__") or "")


def is_plain_object(value: Any) -> bool:
    """An instance of the user's own class, or of ours, whose whole state is its attributes."""
    classes = type(value).__mro__[:-1]
    return hasattr(value, "__dict__") and all(
        (is_users(kind.__module__) or kind.__module__.partition(".")[0] in (_PACKAGE, "abc", "typing"))
        and not (vars(kind).get("__slots__") or "__del__" in vars(kind))
        for kind in classes
    )


def is_ours(value: Any) -> bool:
    return type(value).__module__.partition(".")[0] == _PACKAGE


def attributes(value: Any) -> dict[str, Any]:
    if is_ours(value):
        return value.__getstate__() or {}
    try:
        return dict(object.__getattribute__(value, "__dict__"))  # A proxy's `__getattr__` must not run.
    except AttributeError:
        return {}


def own_methods(kind: type) -> dict[str, Any]:
    """The functions that the user wrote in a class and its bases."""
    written = [vars(base) for base in reversed(kind.__mro__) if is_users(base.__module__)]
    return {name: item for members in written for name, item in members.items() if inspect.isfunction(item)}


def names_read(code: CodeType) -> Iterator[str]:
    """The global and attribute names in `code`, nested functions included."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_read(constant)


def globals_read(function: FunctionType) -> dict[str, Any]:
    scope = function.__globals__
    names = names_read(function.__code__) if is_users(scope.get("__name__")) else ()
    return {name: scope[name] for name in names if name in scope}


def parts(value: Any, name: str = "") -> dict[str, Any]:
    """What `value` refers to, by the names that the user knows."""
    if isinstance(value, FunctionType):
        found = globals_read(value) | (value.__kwdefaults__ or {})
        found |= zip(value.__code__.co_varnames[: value.__code__.co_argcount][::-1], (value.__defaults__ or ())[::-1])
        for key, cell in zip(value.__code__.co_freevars, value.__closure__ or ()):
            with suppress(ValueError):  # Not yet assigned.
                found[key] = cell.cell_contents
        return found
    if isinstance(value, MethodType):
        return {"self": value.__self__, name: value.__func__}
    if isinstance(value, BuiltinMethodType):
        return {f"{name}.__self__": value.__self__}
    if isinstance(value, partial):
        return {name: value.func, f"{name}.args": value.args, **value.keywords}
    if isinstance(value, dict | list | tuple):
        items = value.copy().items() if isinstance(value, dict) else enumerate(value)
        return {f"{name}[{key!r}]": item for key, item in islice(items, MOST_ITEMS)}
    if isinstance(value, type) or (isinstance(value, ModuleType) and not is_users(value.__name__)):
        return {}
    prefix = "" if is_ours(value) else f"{name}."
    members = own_methods(type(value)) | attributes(value)
    return {prefix + key: item for key, item in members.items() if key != "__builtins__"}


def reachable(root: Any, enters: Callable[[Any], bool] = lambda value: True) -> Iterator[Any]:
    """Each object within reach of `root`, nearest first and in a repeatable order."""
    seen, queue = {id(root): root}, deque([root])
    while queue and len(seen) < _MOST_VARIABLES:
        yield (value := queue.popleft())
        with suppress(Exception):  # An object that resists being looked into is taken as it is.
            for part in parts(value).values() if enters(value) else ():
                if id(part) not in seen:
                    seen[id(part)] = part
                    queue.append(part)


def private_generators(root: Any) -> list[Any]:
    """The random generators that the user's functions bring along."""
    return list(filter(is_private_generator, reachable(root)))
