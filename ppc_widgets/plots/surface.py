"""What a view draws on: a canvas of ours, or part of a figure of the user's."""

import math
from collections.abc import Sequence
from typing import Any, Protocol

from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import offset_copy

from .style import RC, arrow

KeyEntry = tuple[str, str, str]  # A legend's text, a colour, and "fill", a marker or one of `_LINES`.
_LINES: dict[str, dict[str, Any]] = {
    "line": {},
    "dashes": {"linestyle": "--"},
    "ring": {"linestyle": "", "marker": "o", "markersize": 8, "markerfacecolor": "none"},
    "upper limit": {"linestyle": "", "marker": arrow(-1), "markersize": 14, "markerfacecolor": "none"},
    "lower limit": {"linestyle": "", "marker": arrow(1), "markersize": 14, "markerfacecolor": "none"},
}


class Surface(Protocol):
    def grid(
        self,
        count: int,
        columns: int,
        height: float,
        key: Any = None,
        left: float = ...,
        gaps: tuple[float, float] = ...,
        right: float = ...,
        widths: Sequence[float] | None = None,
    ) -> list[Axes]:
        """`count` empty axes, each `height` inches tall. Margins and gaps are in inches, and `widths` are relative.

        Making axes is slow, so those of the last call are used again if `key` is the same and not `None`.
        """

    def widen_last(self, indent: float) -> None:
        """Let the last axes reach the right edge, leaving `indent` inches for a vertical scale."""

    def key(self, entries: Sequence[KeyEntry]) -> None:
        """A legend for all the axes."""


def add_legend(parent: FigureBase | Axes, entries: Sequence[KeyEntry], **placing: Any) -> None:
    handles = [
        Patch(color=colour)
        if kind == "fill"
        else Line2D([], [], color=colour, **_LINES.get(kind, {"linestyle": "", "marker": kind, "markersize": 4.5}))
        for _, colour, kind in entries
    ]
    for text in parent.legend(handles, [text for text, _, _ in entries], **placing).get_texts():
        text.set_parse_math(False)


def message(surface: Surface, text: str) -> None:
    """Words in place of a picture."""
    (axes,) = surface.grid(1, 1, 0.5)
    axes.set_axis_off()
    axes.text(0.5, 0.5, text, ha="center", size=11)


class Inset:
    """The user's axes, figure or subfigure. A view of several panels divides the room that they take.

    The user's axes then become the first panel.
    """

    def __init__(self, host: Axes | FigureBase) -> None:
        if not isinstance(host, Axes | FigureBase):
            raise TypeError(f"Cannot draw into a {type(host).__name__}; expected one matplotlib Axes, or a Figure.")
        self._host = host
        self._parent: Any = host.figure if isinstance(host, Axes) else host
        self._columns = 1

    @property
    def figure(self) -> Figure:
        return self._parent.figure

    def grid(
        self,
        count: int,
        columns: int,
        height: float,
        key: Any = None,
        left: float = 0.0,
        gaps: tuple[float, float] = (0.0, 0.0),
        right: float = 0.0,
        widths: Sequence[float] | None = None,
    ) -> list[Axes]:
        host, shape = self._host, (math.ceil(count / columns), columns)
        self._columns = min(count, columns)
        if isinstance(host, Axes) and count == 1:
            return [host]
        # A layout engine sets the gaps itself.
        spacing: dict[str, Any] = {} if self.figure.get_layout_engine() else {"wspace": 0.35, "hspace": 0.55}
        if isinstance(host, Axes) and (spec := host.get_subplotspec()):
            cells = spec.subgridspec(*shape, width_ratios=widths, **spacing)
        else:
            box = (
                dict(zip(("left", "bottom", "right", "top"), host.get_position().extents))
                if isinstance(host, Axes)
                else {}
            )
            cells = self._parent.add_gridspec(*shape, width_ratios=widths, **spacing, **box)
        made = [self._parent.add_subplot(cells[index]) for index in range(isinstance(host, Axes), count)]
        if isinstance(host, Axes):
            host.set_subplotspec(cells[0])
            host.spines[["top", "right"]].set_visible(False)
            host.tick_params(labelsize=RC["xtick.labelsize"], colors=RC["xtick.color"])
            made.insert(0, host)
        return made

    def widen_last(self, indent: float) -> None:
        pass

    def key(self, entries: Sequence[KeyEntry]) -> None:
        if isinstance(self._host, Axes):
            across = max(1, 4 - self._columns)
            above_title = offset_copy(self._host.transAxes, self.figure, y=16, units="points")
            place = {"loc": "lower left", "bbox_to_anchor": (0, 1), "bbox_transform": above_title}
            add_legend(
                self._host, entries, fontsize=7, ncols=across, frameon=False, borderaxespad=0, borderpad=0, **place
            )
        else:
            loc = "outside upper center" if self.figure.get_constrained_layout() else "upper center"
            add_legend(self._host, entries, loc=loc, ncols=min(4, len(entries)))
