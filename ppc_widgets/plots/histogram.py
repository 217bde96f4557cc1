"""Histograms that stay readable for integer, constant, non-finite and heavy-tailed values."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon

from ..arrays import Array
from . import style

_TRIMMED = 0.002
_TOO_WIDE = 30  # Times the middle half's width: beyond it, a linear axis shows only a spike.


@dataclass(frozen=True)
class Scale:
    """An axis that shows both the bulk of the values and whatever lies far from it."""

    low: float
    high: float
    kind: str = "linear"
    centre: float = 0.0
    width: float = 1.0

    @classmethod
    def fitting(cls, *samples: Array) -> "Scale":
        """The first sample's bulk sets the detail."""
        marks = np.array(
            [
                np.quantile(item, [_TRIMMED, 0.25, 0.5, 0.75, 1 - _TRIMMED], method="nearest")
                for item in samples
                if len(item)
            ]
        )
        if not len(marks):
            return cls(-1, 1)
        low, high = marks[:, 0].min(), marks[:, -1].max()
        if high - low <= 1e-13 * max(abs(low), abs(high)):
            pad = 2.0 if low % 1 == 0 and abs(low) < 1e3 else 0.1 * abs(low)
            return cls(low - pad, high + pad)
        width = marks[0, 3] - marks[0, 1]
        if width <= 1e-13 * abs(marks[0, 2]) or high - low < _TOO_WIDE * width:
            return cls(low, high)
        return cls(
            low,
            high,
            "log" if low > 0 and width > marks[0, 2] / 2 and high > 100 * low else "asinh",
            marks[0, 2],
            width,
        )

    def forward(self, values: Any) -> Any:
        if self.kind == "log":
            return np.log(np.maximum(values, np.finfo(float).tiny))
        return np.arcsinh((values - self.centre) / self.width) if self.kind == "asinh" else values

    def inverse(self, places: Any) -> Any:
        if self.kind == "log":
            return np.exp(places)
        return self.centre + self.width * np.sinh(places) if self.kind == "asinh" else places

    def spaced(self, low: float, high: float, count: int) -> Array:
        return self.inverse(np.linspace(self.forward(low), self.forward(high), count))

    def apply(self, axes: Axes, direction: str = "x", room: int = 26, pad: float = 0.0) -> None:
        """Set the limits, the scale and the ticks of one axis."""
        start, end = self.forward(self.low - pad), self.forward(self.high + pad)
        limits = self.inverse(np.array([start - 0.06 * (end - start), end + 0.06 * (end - start)]))
        is_x = direction == "x"
        axis, set_scale = (axes.xaxis, axes.set_xscale) if is_x else (axes.yaxis, axes.set_yscale)
        if self.kind != "linear":
            set_scale("function", functions=(self.forward, self.inverse))
        elif axis.get_scale() != "linear":
            set_scale("linear")
        (axes.set_xlim if is_x else axes.set_ylim)(*limits)
        if self.kind == "linear":
            ticks = style.round_ticks(limits[0], limits[1], room // 6)
            ticks = ticks[ticks % 1 == 0] if pad else ticks
        else:
            rough = self.spaced(self.low, self.high, 5 if room > 40 else 3)
            slack = abs(self.inverse(self.forward(rough) + 0.03 * (end - start)) - rough)
            step = 10.0 ** np.floor(np.log10(np.minimum(2 * slack, np.where(rough == 0, 1, abs(rough)))))
            ticks = np.round(rough / step) * step
        style.set_ticks(axis, ticks, room)


def _edges(values: Array, scale: Scale, whole: bool, bins: int) -> Array:
    low, high = max(values.min(), scale.low), min(values.max(), scale.high)
    if whole and scale.kind == "linear":
        step = np.ceil((high - low + 1) / bins)
        return low - 0.5 + step * np.arange(np.ceil((high - low + 1) / step) + 1)
    start, end, full = (scale.forward(low), scale.forward(high), scale.forward(scale.high) - scale.forward(scale.low))
    spare = max(0.0, full / 60 - (end - start)) / 2
    count = int(np.clip(2 * bins * (end - start) / full, 1, bins))
    edges = scale.inverse(np.linspace(start - spare, end + spare, count + 1))
    edges[0], edges[-1] = min(edges[0], low), max(edges[-1], high)
    return edges


def bars(axes: Axes, edges: Array, heights: Array, real: bool = False) -> None:
    """A filled histogram or, for real values, an outline."""
    outline = np.column_stack([np.repeat(edges, 2), np.concatenate([[0], np.repeat(heights, 2), [0]])])
    face, edge = ((style.REAL, 0.12), style.REAL) if real else (style.SYNTHETIC_FILL, style.SYNTHETIC)
    axes.add_artist(Polygon(outline, closed=False, facecolor=face, edgecolor=edge, linewidth=1.3 if real else 0.6))


def paired_histogram(axes: Axes, real: Array, synthetic: Array, room: int = 26, bins: int | None = None) -> None:
    """Real against synthetic values, each scaled to its own peak. A constant real value is a line."""
    finite_real, finite_synthetic = real[np.isfinite(real)], synthetic[np.isfinite(synthetic)]
    scale = Scale.fitting(finite_synthetic, finite_real)
    pooled = np.concatenate([finite_real, finite_synthetic])
    whole = bool(len(pooled)) and not (pooled % 1).any() and abs(pooled).max() < 1e12
    is_line = len(finite_real) > 0 and np.ptp(finite_real) <= 1e-12 * abs(finite_real[0])
    bins = bins or int(np.clip(np.sqrt(len(synthetic)), 6, 32 if room < 40 else 60))
    scale.apply(axes, room=room, pad=0.5 * (whole and scale.kind == "linear"))
    for values, is_real in ((finite_synthetic, False), (finite_real[: 0 if is_line else None], True)):
        if len(values):
            # Real values come once for each draw, and so are fewer than they seem.
            distinct = np.count_nonzero(np.diff(values)) + 1
            edges = _edges(values, scale, whole, min(bins, max(4, int(distinct**0.5 / 1.3))) if is_real else bins)
            counts = np.histogram(values, edges)[0]
            bars(axes, edges, counts / max(1, counts.max()), is_real)
    if is_line:
        axes.add_artist(Line2D(finite_real[[0, 0]], [0, 1.05], color=style.REAL, linewidth=2))
    remarks = [] if scale.kind == "linear" else [f"{scale.kind} axis"]
    if not len(finite_real):
        remarks.append(f"real: {real[0]}")
        if np.isinf(real[0]):
            style.write(axes, float(real[0] > 0), 0.4, "▶" if real[0] > 0 else "◀", color=style.REAL, ha="center")
    if non_finite := len(synthetic) - len(finite_synthetic) + (len(real) - len(finite_real)) * bool(len(finite_real)):
        remarks.append(f"{non_finite:,} not finite")
    low, high = axes.get_xlim()
    outside = np.count_nonzero((pooled < low) | (pooled > high))
    if outside and (scale.kind != "linear" or pooled.max() - pooled.min() > 2 * (high - low)):
        remarks.append(f"{outside:,} off axis")
    if remarks:
        style.write(axes, 1, 0.99, ", ".join(remarks), ha="right", va="top", size=7, color=style.MUTED)
    axes.set_ylim(0, 1.2 if remarks else 1.08)
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)


def paired_scatter(axes: Axes, real: Array, synthetic: Array) -> None:
    """One point per draw, about the line of equality."""
    finite = np.isfinite(real) & np.isfinite(synthetic)
    scale = Scale.fitting(synthetic[finite], real[finite])
    shown = np.flatnonzero(finite)[:5000]
    axes.plot(
        real[shown],
        synthetic[shown],
        ".",
        color=style.SYNTHETIC,
        markersize=3,
        alpha=0.35,
        markeredgewidth=0,
        rasterized=True,
    )
    scale.apply(axes, "x", 50)
    scale.apply(axes, "y", 50)
    axes.add_artist(Line2D(axes.get_xlim(), axes.get_xlim(), color=style.MUTED, linewidth=0.8, linestyle="--"))


def uniform_histogram(axes: Axes, values: Array) -> None:
    """Counts of values on (0, 1), over the range that holds each bin 95% of the time."""
    bins = int(np.clip(len(values) // 20, 4, 20))
    counts, edges = np.histogram(values, bins, (0, 1))
    expected = len(values) / bins
    spread = 1.96 * np.sqrt(expected * (1 - 1 / bins))
    axes.axhspan(max(0, expected - spread), expected + spread, color=style.BAND, linewidth=0)
    bars(axes, edges, counts, real=True)
    axes.set(xlim=(0, 1), ylim=(0, 1.1 * max(counts.max(), expected + spread)))
    style.set_ticks(axes.xaxis, np.array([0, 0.5, 1]))
    style.set_ticks(axes.yaxis, style.round_ticks(*axes.get_ylim(), 3), 60)
