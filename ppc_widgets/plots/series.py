"""Values along an axis: data over bands, residuals, traces."""

import numpy as np
from matplotlib.axes import Axes

from ..arrays import Array
from . import style
from .bands import Bins, fit_axis

_MOST_POINTS = 5000


def residual_band(axes: Axes) -> None:
    """Where 68% and 95% of standard normal residuals lie."""
    for reach, colour in ((1.96, style.BAND), (1, style.SYNTHETIC_FILL)):
        axes.axhspan(-reach, reach, color=colour, linewidth=0, zorder=0)


def points(axes: Axes, x: Array, y: Array, marker: str = "o", crowd: int = 0) -> None:
    """Every point or, of very many, an even sample and the extremes. `crowd` counts any others on the same axes."""
    shown = np.arange(len(x))
    if len(x) > _MOST_POINTS:
        shown = np.concatenate([shown[:: 1 + len(x) // _MOST_POINTS], np.argpartition(y, [20, -20])[np.r_[:20, -20:0]]])
    size = float(np.clip(50 / np.sqrt(max(1, crowd, len(shown))), 1.7, 4.5))
    axes.plot(
        x[shown], y[shown], marker, color=style.REAL, markersize=size, markeredgewidth=0, rasterized=len(shown) > 1000
    )


def mark(axes: Axes, x: Array, y: Array, labels: list[str]) -> None:
    """Ring some points, and name those whose names would not collide."""
    axes.plot(x, y, "o", color=style.INK, markerfacecolor="none", markersize=9, markeredgewidth=0.8)
    boxed = (axes.transData + axes.transAxes.inverted()).transform(np.column_stack([x, y]))
    named: list[tuple[float, float]] = []
    for place, value, text, (across, up) in zip(x, y, labels, boxed):
        if text and all(abs(across - other[0]) > 0.1 or abs(up - other[1]) > 0.08 for other in named):
            neighbour = ((boxed[:, 0] > across) & (boxed[:, 0] < across + 0.1) & (abs(boxed[:, 1] - up) < 0.08)).any()
            side = -1 if across > 0.85 or neighbour else 1
            axes.annotate(
                text,
                (place, value),
                (7 * side, 0),
                textcoords="offset points",
                va="center",
                ha="left" if side > 0 else "right",
                size=7.5,
            )
            named.append((across, up))


def labelled_intervals(axes: Axes, labels: list[str], centres: Array, spreads: Array) -> None:
    """One named interval per row, over the range −1 to 1."""
    labels = [style.shorten(label, 16) for label in labels]
    rows, reach = np.arange(len(labels)), max(1.5, (abs(centres) + spreads).max())
    left = -reach * (1.2 + 0.14 * max(map(len, labels)))
    axes.axvspan(-1, 1, color=style.BAND, linewidth=0)
    axes.hlines(rows, centres - spreads, centres + spreads, color=style.REAL, linewidth=1)
    axes.plot(centres, rows, "o", color=style.REAL, markersize=3.5)
    for row, label in enumerate(labels):
        axes.text(left, row, label, va="center", size=7.5, parse_math=False)
    axes.set(xlim=(left, 1.1 * reach), ylim=(len(labels) - 0.5, -0.5), yticks=[])
    axes.spines["left"].set_visible(False)
    tick = style.round_ticks(0, reach, 1)[-1]
    style.set_ticks(axes.xaxis, np.array([-tick, 0, tick]))


def trace(axes: Axes, steps: Array, values: Array, dropped: Array, discard: int) -> None:
    """Walkers against step, scaled to what is kept."""
    values = np.where(np.isfinite(values), values, np.nan)
    axes.plot(steps, values[:, ~dropped], color=style.SYNTHETIC, alpha=0.3, linewidth=0.5, rasterized=True)
    if dropped.any():
        axes.plot(steps, values[:, dropped], color=style.REAL, linewidth=1, linestyle="--")
    if discard:
        axes.axvspan(0, discard, color="#000000", alpha=0.1, linewidth=0)
    axes.set_xlim(0, max(1, steps[-1]))
    kept = values[steps >= min(discard, steps[-1])][:, ~dropped]
    if np.isfinite(kept).any() and (span := np.nanmax(kept) - np.nanmin(kept)) > 0:
        low, high = (max(np.nanmin(values), np.nanmin(kept) - span), min(np.nanmax(values), np.nanmax(kept) + span))
        axes.set_ylim(low - 0.05 * span, high + 0.05 * span)
        style.set_ticks(axes.yaxis, style.round_ticks(low, high, 3), 90)


def binned_residuals(axes: Axes, x: Array, z: Array, bins: int, sd: float | None, is_logarithmic: bool) -> Array:
    """Mean residuals in bins of equal count along sorted `x`, over the band that holds 95% of such means.

    Without an `sd`, as for counts, each bin's own rms stands in. Few points are also shown one by one, faintly.
    Returns the bins' centres.
    """
    runs, place = Bins.of_equal_count(x, bins), np.log(x) if is_logarithmic else x
    starts, (centres, means, squares) = runs.starts, map(runs.means, (place, z, z * z))
    reach = 1.96 * (np.sqrt(squares) if sd is None else sd) / np.sqrt(runs.counts)
    margin = 0.03 * np.ptp(place)
    edges = np.concatenate([[place[0] - margin], (place[starts[1:] - 1] + place[starts[1:]]) / 2, [place[-1] + margin]])
    centres, edges = (np.exp(centres), np.exp(edges)) if is_logarithmic else (centres, edges)
    axes.stairs(reach, edges, baseline=-reach, fill=True, color=style.BAND, linewidth=0)
    axes.axhline(0, color=style.SYNTHETIC, linewidth=0.7)
    top = 1.15 * max(abs(means).max(), reach.max())
    if sd is not None and 2 * len(starts) < len(x) <= 400:
        axes.plot(x, z, ".", color=style.REAL, alpha=0.3, markersize=6, markeredgewidth=0)
        top = max(top, 1.1 * np.quantile(abs(z), 0.98))
    axes.plot(centres, means, "o", color=style.REAL, markersize=4.5)
    fit_axis(axes, "x", edges, is_logarithmic, 1e-9)
    fit_axis(axes, "y", np.array([-top, top]), False, 1e-9)
    return centres
