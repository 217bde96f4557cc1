"""Data over what the model predicts, on scales and in bins that suit them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy import ndimage, special

from ..arrays import Array
from . import style

_LEVELS = np.array([0.025, 0.975, 0.16, 0.84, 0.5])
_ENOUGH_ROWS = 100  # For a standard deviation that is good to 7%.


@dataclass(frozen=True)
class Bins:
    """Runs of neighbouring points along sorted x. One never splits the points at a single x."""

    starts: Array
    counts: Array

    @classmethod
    def of_equal_count(cls, x: Array, count: int) -> "Bins":
        size = math.ceil(len(x) / count)
        starts = np.unique(np.searchsorted(x, x[: max(1, len(x) - size // 2) : size]))
        return cls(starts, np.diff(starts, append=len(x)))

    def centres(self, x: Array, is_logarithmic: bool) -> Array:
        return np.exp(self.means(np.log(x))) if is_logarithmic else self.means(x)

    def means(self, values: Array) -> Array:
        return np.add.reduceat(values, self.starts, axis=-1, dtype=float) / self.counts


def levels_of(replicates: Array, is_normal: bool, centres: Array | None = None) -> Array:
    """The ends of the central 95% and 68% of each column, and its middle: `(5, columns)`."""
    if not is_normal or len(replicates) < 2:
        return np.sort(replicates, axis=0)[(_LEVELS * len(replicates)).astype(int)]
    # Moments scatter far less than the outer quantiles. With few rows, neighbours share their variances.
    variances = ndimage.uniform_filter1d(replicates.var(axis=0, ddof=1), 1 + 2 * (_ENOUGH_ROWS // 2 // len(replicates)))
    middle = replicates.mean(axis=0) if centres is None else centres
    return middle + special.ndtri(_LEVELS)[:, None] * np.sqrt(variances.clip(0))


def suits_log(centres: Array, y: Array) -> bool:
    """Whether the predictions span two decades or more, and nearly all the data are positive."""
    positive = centres[centres > 0]
    is_positive = min(len(positive) / len(centres), float(np.mean(y > 0))) >= 0.85
    return bool(is_positive and positive.max() > 100 * positive.min() and np.median(positive) < positive.max() / 10)


def draw_bands(axes: Axes, x: Array, levels: Array, is_logarithmic: bool) -> None:
    """Filled where the points lie close and the model is smooth, and otherwise as a bar at each point.

    A band across a gap would claim what the model was never asked.
    """
    place = np.log(x) if is_logarithmic else x
    steps, span = np.diff(place), np.ptp(place)
    is_jump = abs(np.diff(levels[4])) > (levels[1] - levels[0])[1:] / 2
    is_rough = np.count_nonzero(np.diff(np.sign(np.diff(levels[4])[is_jump]))) > len(x) / 10
    is_joined = np.zeros(len(steps), bool)
    if len(x) > 30 and np.mean(steps > 0) > 0.9 and not is_rough:
        is_joined = steps <= max(span / 60, min(span / 25, 1.5 * np.median(steps)))
        is_joined &= np.mean(is_joined) > 0.8
    runs = np.cumsum(np.append(0, ~is_joined))
    widths = np.bincount(runs[1:], steps * is_joined, runs[-1] + 1)
    is_filled = widths[runs] > span / 150
    breaks = np.flatnonzero(~is_joined) + 1
    filled_x, *filled = (np.insert(np.where(is_filled, values, np.nan), breaks, np.nan) for values in (x, *levels[:4]))
    inches = axes.get_position().width * axes.figure.bbox.width / axes.figure.dpi
    thickness = float(np.clip(36 * inches / len(np.unique(x)), 2.5, 11))
    if not is_filled.any() and not is_rough and len(x) > 8 and 0 < steps.min() <= steps.max() < span / 6:
        axes.plot(x, levels[4], color=style.SYNTHETIC, linewidth=0.6, zorder=1.5)  # Thin bars need a guide.
    for at, colour in ((0, style.BAND), (2, style.SYNTHETIC_FILL)):
        if is_filled.any():
            axes.fill_between(filled_x, filled[at], filled[at + 1], color=colour, linewidth=0)
        bars(axes, x[~is_filled], levels[at, ~is_filled], levels[at + 1, ~is_filled], colour, thickness)


def bars(axes: Axes, x: Array, low: Array, high: Array, colour: str, thickness: float) -> None:
    """Upright bars, as one line with breaks, which is far quicker to draw than many."""
    heights = np.column_stack([low, high, np.full(len(x), np.nan)]).ravel()
    axes.plot(np.repeat(x, 3), heights, color=colour, linewidth=thickness, solid_capstyle="butt", zorder=1)


def draw_limits(axes: Axes, x: Array, y: Array, sides: Array) -> None:
    """A bar at each limit, with an arrow towards the true value."""
    size = float(np.clip(150 / np.sqrt(max(1, len(x))), 12, 26))
    for side in (-1, 1):
        look: dict[str, Any] = {"markersize": size, "markeredgewidth": 1.0, "fillstyle": "none", "linestyle": ""}
        axes.plot(x[sides == side], y[sides == side], marker=style.arrow(side), color=style.REAL, **look)


def fit_axis(axes: Axes, direction: str, values: Array, is_logarithmic: bool, pad: float = 0.05) -> None:
    """Limits that hold `values`, with ticks that are written in full, so that no offset hides in a corner."""
    values = values[np.isfinite(values) & ((values > 0) | (not is_logarithmic))]
    low, high = (np.log(end) if is_logarithmic else end for end in (values.min(), values.max()))
    margin = pad * (high - low) or 0.1 * abs(high) or 1.0
    limits = np.array([low - margin, high + margin])
    limits = np.exp(limits) if is_logarithmic else limits
    axes.set(**{f"{direction}scale": "log" if is_logarithmic else "linear", f"{direction}lim": limits})
    axis, box = axes.xaxis if direction == "x" else axes.yaxis, axes.get_position()
    room = int(box.width * axes.figure.bbox.width / axes.figure.dpi * 11) if direction == "x" else 200
    if is_logarithmic:
        style.set_ticks(axis, style.log_ticks(*limits), room)
    else:
        style.set_ticks(
            axis, style.round_ticks(limits[0], limits[1], max(3, min(8, room // 10)) if direction == "x" else 5), room
        )
