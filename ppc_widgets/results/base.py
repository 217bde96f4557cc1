"""The interface that the panel, the printer and the file format rely on."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic, Self, TypeVar

from . import storage
from .report import Report
from .views import Views

if TYPE_CHECKING:
    from ..plots.canvas import Canvas

EntryT = TypeVar("EntryT")


@dataclass(frozen=True, eq=False, repr=False)
class Result(ABC):
    """A frozen result: its numbers, and its verdict in the words in which it was given."""

    reading: Report = field(kw_only=True)

    @abstractmethod
    def _views(self) -> Views:
        """Imported only here, since drawing needs matplotlib."""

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

    def draw(self, canvas: "Canvas", view: str = "overview", statistic: str | None = None) -> None:
        """Draw a view on a canvas, whose axes are reused if they suit."""
        import matplotlib

        from ..plots.style import RC

        if view not in self.views:
            raise ValueError(f"view is {view!r}; this result has {', '.join(map(repr, self.views))}.")
        with matplotlib.rc_context(RC):
            self._views()[view](canvas, self, statistic)

    def plot(self, view: str = "overview", statistic: str | None = None) -> "Canvas":
        """One of `views`, as a matplotlib `Figure`. Naming a `statistic` shows that one alone.

        >>> from ppc_widgets import Normal, check
        >>> result = check(None, [0.3, -1.2, 0.8], lambda theta: Normal(0, 1), statistics="mean")
        >>> result.plot(statistic="mean").savefig(folder / "mean.pdf")
        """
        from ..plots.canvas import Canvas

        canvas = Canvas()
        self.draw(canvas, "statistic" if statistic is not None and view == "overview" else view, statistic)
        return canvas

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
