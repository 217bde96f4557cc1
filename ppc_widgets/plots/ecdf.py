"""Cumulative distributions, and counts on a square-root scale."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from ..arrays import Array
from . import style
from .histogram import Scale

_MOST_STEPS = 500


def _steps(values: Array) -> tuple[Array, Array]:
    """The corners of the ECDF, thinned to what a picture can show."""
    ordered = np.sort(values)
    places = np.unique(np.linspace(0, len(ordered) - 1, _MOST_STEPS).astype(int))
    return np.repeat(ordered[places], 2), np.column_stack([places, places + 1]).ravel() / len(ordered)


def ecdf_difference(axes: Axes, values: Array, band: float) -> None:
    """The ECDF of values on (0, 1) minus the uniform's, within a simultaneous band."""
    x, share = _steps(values)
    x, gap = np.concatenate([[0], x, [1]]), np.concatenate([[0], share - x, [0]])
    axes.add_artist(Rectangle((0, -band), 1, 2 * band, color=style.BAND, linewidth=0))
    axes.add_artist(Line2D([0, 1], [0, 0], color=style.SYNTHETIC, linewidth=0.7))
    axes.add_artist(Line2D(x, gap, color=style.REAL, linewidth=1.3))
    reach = 1.25 * max(band, abs(gap).max())
    axes.set(xlim=(0, 1), ylim=(-reach, reach))
    tick = style.round_ticks(0, reach, 2)[-1]
    style.set_ticks(axes.xaxis, np.array([0, 0.5, 1]))
    style.set_ticks(axes.yaxis, np.array([-tick, 0, tick]), 60)


def coverage(axes: Axes, values: Array, band: float) -> None:
    """The ECDF of values on (0, 1) about the diagonal."""
    x, share = _steps(values)
    axes.fill_between([0, 1], [-band, 1 - band], [band, 1 + band], color=style.BAND, linewidth=0)
    axes.plot([0, 1], [0, 1], color=style.SYNTHETIC, linewidth=0.7)
    axes.plot([0, *x, 1], [0, *share, 1], color=style.REAL, linewidth=1.5)
    axes.set(xlim=(0, 1), ylim=(0, 1))


def ecdf_overlay(axes: Axes, real: Array, replicates: Array) -> None:
    for replicate in replicates[:40]:
        axes.plot(*_steps(replicate), color=style.SYNTHETIC, alpha=0.25, linewidth=0.6)
    axes.plot(*_steps(real), color=style.REAL, linewidth=1.8)
    pooled = replicates[:40].ravel()
    Scale.fitting(pooled[np.isfinite(pooled)], real).apply(axes, room=70)
    axes.set_ylim(-0.02, 1.02)


def rootogram(axes: Axes, real: Array, replicates: Array) -> None:
    """How often each count occurs, on a scale where the noise is about the same everywhere."""
    low = min(real.min(), np.quantile(replicates, 0.001, method="nearest"))
    high = max(real.max(), np.quantile(replicates, 0.999, method="nearest"))
    step = np.ceil((high - low + 1) / 60)
    edges = low - 0.5 + step * np.arange(np.ceil((high - low + 1) / step) + 1)
    centres = edges[:-1] + step / 2
    lower, middle, upper = np.quantile([np.histogram(row, edges)[0] for row in replicates], [0.025, 0.5, 0.975], axis=0)
    observed = np.histogram(real, edges)[0]
    axes.bar(centres, upper - lower, 0.8 * step, lower, color=style.SYNTHETIC_FILL, linewidth=0)
    axes.hlines(middle, centres - 0.4 * step, centres + 0.4 * step, color=style.SYNTHETIC, linewidth=1)
    axes.plot(centres, observed, "o", color=style.REAL, markersize=4, clip_on=False)
    axes.set_yscale("function", functions=(lambda count: np.sqrt(np.maximum(count, 0)), np.square))
    top = 1.1 * max(upper.max(), observed.max())
    axes.set_ylim(0, top)
    style.set_ticks(
        axes.yaxis, np.unique([float(f"{tick:.1g}") // 1 for tick in np.linspace(0, np.sqrt(top) * 0.85, 6) ** 2]), 90
    )
    Scale(float(low), float(max(high, low + 1))).apply(axes, room=70, pad=step / 2)
