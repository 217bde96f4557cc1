"""Values along an axis: data over bands, residuals, traces."""

import numpy as np
from matplotlib.axes import Axes

from ..arrays import Array
from . import style

_MOST_BANDS = 500
_MOST_POINTS = 4000


def predictive_bands(axes: Axes, x: Array, replicates: Array) -> None:
    """The central 68% and 95% of the replicates at each sorted `x`; neighbours are pooled where they are many."""
    levels = [0.025, 0.975, 0.16, 0.84]
    if len(x) > 2 * _MOST_BANDS:
        blocks = np.array_split(np.arange(len(x)), _MOST_BANDS)
        bounds = np.transpose([np.quantile(replicates[:, block], levels, method="nearest") for block in blocks])
        x = np.array([x[block].mean() for block in blocks])
    else:
        bounds = np.quantile(replicates, levels, axis=0, method="nearest")
    steps = np.diff(x)
    continuous = len(x) > 30 and steps.min() > 0 and steps.max() < np.ptp(x) / 25
    for low, high, colour in ((*bounds[:2], style.BAND), (*bounds[2:], style.SYNTHETIC_FILL)):
        if continuous:
            axes.fill_between(x, low, high, color=colour, linewidth=0)
        else:  # A band drawn across a gap would claim what the model was never asked.
            axes.vlines(x, low, high, color=colour, linewidth=float(np.clip(300 / len(x), 2.5, 12)))


def points(axes: Axes, x: Array, y: Array) -> None:
    """Every point or, of very many, an even sample and the extremes."""
    shown = np.arange(len(x))
    if len(x) > _MOST_POINTS:
        shown = np.concatenate([shown[:: len(x) // _MOST_POINTS], np.argpartition(y, [20, -20])[np.r_[:20, -20:0]]])
    size = float(np.clip(40 / np.sqrt(len(shown)), 1.5, 4.5))
    axes.plot(
        x[shown], y[shown], "o", color=style.REAL, markersize=size, markeredgewidth=0, rasterized=len(shown) > 1000
    )


def mark(axes: Axes, x: Array, y: Array, labels: list[str]) -> None:
    """Ring some points, and name those whose names would not collide."""
    axes.plot(x, y, "o", color=style.INK, markerfacecolor="none", markersize=9, markeredgewidth=0.8)
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    named: list[tuple[float, float]] = []
    for place, value, text in zip(x, y, labels):
        across, up = (place - left) / (right - left), (value - bottom) / (top - bottom)
        if text and all(abs(across - other[0]) > 0.08 or abs(up - other[1]) > 0.08 for other in named):
            neighbour = (
                (x > place) & (x < place + 0.08 * (right - left)) & (abs(y - value) < 0.08 * (top - bottom))
            ).any()
            side = -1 if across > 0.9 or neighbour else 1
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
    # The last bin takes what is left over, and a bin never splits the points at one x.
    size = -(-len(x) // bins)
    starts = np.unique(np.searchsorted(x, x[: len(x) - size // 2 : size]))
    counts = np.diff(starts, append=len(x))
    place = np.log(x) if is_logarithmic else x
    centres, means, squares = (np.add.reduceat(values, starts) / counts for values in (place, z, z * z))
    reach = 1.96 * (np.sqrt(squares) if sd is None else sd) / np.sqrt(counts)
    margin = 0.03 * np.ptp(place)
    edges = np.concatenate([[place[0] - margin], (place[starts[1:] - 1] + place[starts[1:]]) / 2, [place[-1] + margin]])
    centres, edges = (np.exp(centres), np.exp(edges)) if is_logarithmic else (centres, edges)
    axes.stairs(reach, edges, baseline=-reach, fill=True, color=style.BAND, linewidth=0)
    axes.axhline(0, color=style.SYNTHETIC, linewidth=0.7)
    top = 1.15 * max(abs(means).max(), reach.max())
    if sd is not None and 2 * len(starts) < len(x) <= 2000:
        axes.plot(x, z, ".", color=style.REAL, alpha=0.3, markersize=5, markeredgewidth=0)
        top = max(top, 1.1 * np.quantile(abs(z), 0.98))
    axes.plot(centres, means, "o", color=style.REAL, markersize=4.5)
    axes.set(xscale="log" if is_logarithmic else "linear", xlim=edges[[0, -1]], ylim=(-top, top))
    style.set_ticks(axes.yaxis, style.round_ticks(-top, top, 4), 60)
    if not is_logarithmic:
        style.set_ticks(axes.xaxis, style.round_ticks(edges[0], edges[-1], 5), 36)
    return centres
