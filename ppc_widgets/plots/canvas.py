"""A figure with a fixed layout, whose axes are kept from one live frame to the next."""

import io
import math
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from .lazy_axes import LazyAxes
from .style import RC
from .surface import KeyEntry, add_legend

WIDTH = 9.6
_TOP, _BOTTOM, _RIGHT = 0.62, 0.52, 0.18  # Inches.
_KEY_ROOM, _KEY_ROW = 125, 0.2  # Characters in one row of the legend, and its height in inches.


class Canvas(Figure):
    """A `Surface`, and a matplotlib `Figure` that pyplot does not track and that shows itself in a notebook."""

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
        widths: Sequence[float] | None = None,
    ) -> list[Axes]:
        for legend in list(self.legends):
            legend.remove()
        if key is not None and self._arrangement == (count, columns, height, key):
            for axes in self.axes:
                for artist in [*axes.lines, *axes.patches, *axes.collections, *axes.texts]:
                    artist.remove()
                axes.relim()
                axes.set_autoscale_on(True)
            return list(self.axes)
        self.clear()
        self._arrangement = (count, columns, height, key)
        rows = math.ceil(count / columns)
        total = _TOP + _BOTTOM + rows * height + (rows - 1) * gaps[1]
        shares = np.array(widths or [1] * columns)
        inches = (WIDTH - left - right - (columns - 1) * gaps[0]) * shares / shares.sum()
        self.set_size_inches(WIDTH, total)
        for row, column in (divmod(index, columns) for index in range(count)):
            width, x = inches[column], left + inches[:column].sum() + column * gaps[0]
            y = total - _TOP - height - row * (height + gaps[1])
            axes = self.add_axes((x / WIDTH, y / total, width / WIDTH, height / total), axes_class=LazyAxes)
            axes.tick_params(labelsize=RC["xtick.labelsize"], colors=RC["xtick.color"])
            # Fixed label places spare a measurement of every tick label at every draw.
            axes.xaxis.set_label_coords(0.5, -0.25 / height)
            if left < 0.5:
                axes.yaxis.set_label_coords(-0.04 / width, 0.5)
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_minor_locator(NullLocator())
        return list(self.axes)

    def widen_last(self, indent: float) -> None:
        axes = self.axes[-1]
        if axes.get_label() != "wide":
            box = axes.get_position()
            start = box.x0 + indent / WIDTH
            axes.set(position=(start, box.y0, 1 - _RIGHT / WIDTH - start, box.height), label="wide")
            axes.yaxis.set_label_coords(-0.47 / (WIDTH - _RIGHT - start * WIDTH), 0.5)

    def key(self, entries: Sequence[KeyEntry]) -> None:
        rows = math.ceil(sum(len(text) + 7 for text, _, _ in entries) / _KEY_ROOM)
        if rows > 1:  # The figure grows at its top.
            height, grown = self.get_figheight(), self.get_figheight() + (rows - 1) * _KEY_ROW
            for axes in self.axes:
                x, y, width, tall = axes.get_position(original=True).bounds
                axes.set_position((x, y * height / grown, width, tall * height / grown))
            self.set_figheight(grown)
            self._arrangement = None
        add_legend(self, entries, loc="upper center", ncols=math.ceil(len(entries) / max(1, rows)), borderaxespad=0.3)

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
