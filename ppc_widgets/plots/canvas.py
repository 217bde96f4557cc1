"""A figure with a fixed layout, whose axes are kept from one live frame to the next."""

import io
from collections.abc import Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import NullLocator

from .style import RC

WIDTH = 9.6
_TOP, _BOTTOM, _RIGHT = 0.62, 0.52, 0.18  # Inches.
_HANDLES: dict[str, dict[str, Any]] = {
    "line": {},
    "dashes": {"linestyle": "--"},
    "o": {"linestyle": "", "marker": "o", "markersize": 4},
    ".": {"linestyle": "", "marker": "."},
    "ring": {"linestyle": "", "marker": "o", "markersize": 8, "markerfacecolor": "none"},
}


class Canvas(Figure):
    """A matplotlib `Figure` that pyplot does not track, and that shows itself in a notebook."""

    def __init__(self) -> None:
        super().__init__(facecolor="white")
        self.set_layout_engine("none")
        FigureCanvasAgg(self)
        self._arrangement: Any = None

    def draw(self, renderer: Any) -> None:
        # Ticks are made, and text is rendered, only now.
        with matplotlib.rc_context(RC):
            super().draw(renderer)

    def grid(
        self,
        count: int,
        columns: int,
        height: float,
        key: Any = None,
        left: float = 0.7,
        gaps: tuple[float, float] = (0.7, 0.8),
        right: float = _RIGHT,
        reuse: bool = True,
    ) -> list[Axes]:
        """`count` empty axes, each `height` inches tall. Making axes is slow, so those of the same `key` are reused."""
        for legend in list(self.legends):
            legend.remove()
        if reuse and self._arrangement == (count, columns, height, key):
            for axes in self.axes:
                for artist in [*axes.lines, *axes.patches, *axes.collections, *axes.texts]:
                    artist.remove()
                axes.relim()
                axes.set_autoscale_on(True)
            return list(self.axes)
        self.clear()
        self._arrangement = (count, columns, height, key)
        rows = -(-count // columns)
        total = _TOP + _BOTTOM + rows * height + (rows - 1) * gaps[1]
        width = (WIDTH - left - right - (columns - 1) * gaps[0]) / columns
        self.set_size_inches(WIDTH, total)
        for row, column in (divmod(index, columns) for index in range(count)):
            x, y = left + column * (width + gaps[0]), total - _TOP - height - row * (height + gaps[1])
            axes = self.add_axes((x / WIDTH, y / total, width / WIDTH, height / total))
            # Fixed label places spare a measurement of every tick label at every draw.
            axes.xaxis.set_label_coords(0.5, -0.25 / height)
            if left < 0.5:
                axes.yaxis.set_label_coords(-0.04 / width, 0.5)
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_minor_locator(NullLocator())
        return list(self.axes)

    def message(self, text: str) -> None:
        """Words in place of a picture."""
        (axes,) = self.grid(1, 1, 0.5, "message")
        axes.set_axis_off()
        axes.text(0.5, 0.5, text, ha="center", size=11)

    def widen_last(self, indent: float) -> None:
        """Let the last axes reach the right edge, leaving `indent` inches for a vertical scale."""
        axes = self.axes[-1]
        if axes.get_label() != "wide":
            box = axes.get_position()
            start = box.x0 + indent / WIDTH
            axes.set(position=(start, box.y0, 1 - _RIGHT / WIDTH - start, box.height), label="wide")
            axes.yaxis.set_label_coords(-0.47 / (WIDTH - _RIGHT - start * WIDTH), 0.5)

    def key(self, entries: Sequence[tuple[str, str, str]]) -> None:
        """A legend along the top, from (text, colour, "fill" or one of `_HANDLES`)."""
        handles = [
            Patch(color=colour) if kind == "fill" else Line2D([], [], color=colour, **_HANDLES[kind])
            for _, colour, kind in entries
        ]
        legend = self.legend(
            handles, [text for text, _, _ in entries], loc="upper center", ncols=len(entries), borderaxespad=0.3
        )
        for text in legend.get_texts():
            text.set_parse_math(False)

    def png(self, dpi: float, quickly: bool = False) -> bytes:
        buffer = io.BytesIO()
        self.set_dpi(dpi)
        self.canvas.print_png(buffer, pil_kwargs={"compress_level": 1 if quickly else 3})  # type: ignore[attr-defined]
        return buffer.getvalue()

    def savefig(self, fname: Any, **options: Any) -> None:
        """As matplotlib's, but a PNG is compressed less hard, which halves the time to write it."""
        if (options.get("format") or str(fname).rpartition(".")[2]) == "png":
            options.setdefault("pil_kwargs", {"compress_level": 2})
        super().savefig(fname, **options)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=200)
        return buffer.getvalue(), {"width": round(100 * self.get_figwidth())}
