"""A cached property that threads can compute side by side."""

import functools
from typing import Any, TypeVar

T = TypeVar("T")


class cached_property(functools.cached_property[T]):
    """As from Python 3.12 on. In 3.11 all instances of a class share one lock, so threads would take turns."""

    def __get__(self, instance: Any, owner: Any = None) -> T:  # type: ignore[override]
        if instance is None:
            return self  # type: ignore[return-value]
        value = vars(instance)[self.attrname] = self.func(instance)
        return value
