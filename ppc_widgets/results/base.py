"""The interface that the panel, the printer and the file format rely on."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from ..arrays import Array
from . import storage
from .report import Report
from .views import Focus, Views, ordered_range

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure, FigureBase

    from ..plots.surface import Surface

EntryT = TypeVar("EntryT")


@dataclass(frozen=True, eq=False, repr=False)
class Result(ABC):
    """A frozen result: its numbers, and its verdict in the words in which it was given."""

    reading: Report = field(kw_only=True)

    if TYPE_CHECKING:  # Each kind's record has these.

        @property
        def seed(self) -> int: ...
        @property
        def most_telling(self) -> str: ...

    @abstractmethod
    def _views(self) -> Views:
        """Imported only here, since drawing needs matplotlib."""

    @property
    @abstractmethod
    def table(self) -> dict[str, Array]:
        """The numbers of the printed table as a dict of columns, which pandas and astropy take."""

    @property
    def views(self) -> tuple[str, ...]:
        """The names that `plot` takes for this result."""
        return self._views().offered(self)

    @property
    def choices(self) -> tuple[str, ...]:
        """The statistics that the "statistic" view can show."""
        return ()

    @property
    def data_sets(self) -> "dict[str, Result]":
        """The results of a joint check's parts."""
        return {}

    def report(self) -> Report:
        """The reading, the table and the notes."""
        return self.reading

    @property
    def findings(self) -> tuple[str, ...]:
        """The sentences under the headline, strongest first."""
        return self.reading.findings

    @property
    def notes(self) -> tuple[str, ...]:
        """What you should know about this run, as sentences."""
        return self.reading.notes

    def lightened(self, view: str) -> Self:
        """Without the large arrays that `view` and the report do not need."""
        return self

    def draw(self, surface: "Surface", view: str, focus: Focus) -> None:
        import matplotlib

        from ..plots.style import RC

        if view == "finding" and not -len(self.findings) <= focus.finding < len(self.findings):
            known = f"{len(self.findings)}, counted from 0" if self.findings else "no findings"
            raise ValueError(f"finding is {focus.finding}, but this result has {known}.")
        if view not in self.views:
            raise ValueError(f"view is {view!r}; this result has {', '.join(map(repr, self.views))}.")
        if focus.xlim is not None and view != "data":
            raise ValueError(f"xlim zooms the view 'data', and not {view!r}.")
        with matplotlib.rc_context(RC):
            self._views()[view](surface, self, focus)

    def plot(
        self,
        view: str = "overview",
        statistic: str | None = None,
        *,
        finding: int | None = None,
        xlim: tuple[Any, Any] | None = None,
        ax: "Axes | None" = None,
        fig: "FigureBase | None" = None,
    ) -> "Figure":
        """One of `views`, as a matplotlib `Figure`.

        Args:
            statistic: Show this one alone.
            finding: Show the picture of `findings[finding]`.
            xlim: Zoom the view "data" to this range of x. `None` leaves an end open.
            ax, fig: Draw into your own axes, figure or subfigure. A view of several panels divides the room of
                `ax`, which becomes the first of them.

        >>> from ppc_widgets import Normal, check
        >>> result = check(None, [0.3, -1.2, 9.8, 0.1, 0.5], lambda theta: Normal(0, 1), x=range(5))
        >>> result.plot(finding=0).savefig(folder / "outlier.pdf")
        """
        from ..plots.canvas import Canvas
        from ..plots.surface import Inset

        if view == "overview":
            asked = {"statistic": statistic, "finding": finding, "data": xlim}
            view = next((name for name, choice in asked.items() if choice is not None), view)
        surface = Canvas() if (host := fig if ax is None else ax) is None else Inset(host)
        self.draw(surface, view, Focus(statistic, finding or 0, None if xlim is None else ordered_range(xlim)))
        return surface.figure

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one `.npz` file, at exactly `path`, that `load` reopens. It appears whole or not at all.

        >>> from ppc_widgets import Normal, check
        >>> check(None, [0.3, -1.2, 0.8], lambda theta: Normal(0, 1)).save(folder / "check.npz")
        """
        storage.write(self, path)

    def __repr__(self) -> str:
        return str(self.report())

    def _repr_html_(self) -> str:
        report = self.report()
        return report.reading_html() + report.table_html()


class Entries(Generic[EntryT], ABC):
    """Look-up by name. Not a `Mapping`, whose equality would compare arrays."""

    @property
    @abstractmethod
    def _entries(self) -> Mapping[str, EntryT]: ...

    def __getitem__(self, name: str) -> EntryT:
        if name not in self._entries:
            raise KeyError(f"{name!r} is not in this result, which has {', '.join(self._entries)}.")
        return self._entries[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def keys(self) -> list[str]:
        return list(self._entries)

    def items(self) -> list[tuple[str, EntryT]]:
        return list(self._entries.items())
