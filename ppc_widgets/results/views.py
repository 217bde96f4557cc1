"""The pictures that one kind of result offers."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar


@dataclass(frozen=True)
class Focus:
    """What a view is asked to show, where it has a choice."""

    statistic: str | None = None
    finding: int = 0
    xlim: tuple[float, float] | None = None


def ordered_range(ends: tuple[Any, Any]) -> tuple[float, float]:
    """From numbers or quantities in either order. `None` leaves an end open."""
    low, high = (
        float(open_end if end is None else getattr(end, "value", end))
        for end, open_end in zip(ends, (-math.inf, math.inf), strict=True)
    )
    return min(low, high), max(low, high)


View = Callable[[Any, Any, Focus], None]  # Draws a result on a `Surface`.
ViewT = TypeVar("ViewT", bound=View)


class Views:
    """Each view is a function, known by its name. The panel's tabs come in the order in which they are added."""

    def __init__(self) -> None:
        self._views: dict[str, tuple[View, Callable[[Any], Any]]] = {}

    def add(self, when: Callable[[Any], Any] = lambda result: True) -> Callable[[ViewT], ViewT]:
        """A decorator. The view is offered for the results that `when` accepts."""

        def added(view: ViewT) -> ViewT:
            self._views[view.__name__] = view, when
            return view

        return added

    def offered(self, result: Any) -> tuple[str, ...]:
        return tuple(name for name, (_, when) in self._views.items() if when(result))

    def __getitem__(self, name: str) -> View:
        return self._views[name][0]
