"""The pictures that one kind of result offers."""

from collections.abc import Callable
from typing import Any, TypeVar

View = Callable[[Any, Any, str | None], None]  # Draws a result, and perhaps one statistic of it, on a canvas.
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
