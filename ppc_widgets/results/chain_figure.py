"""The picture of a chain, for a result and for the set-up form."""

import math

import numpy as np
from matplotlib.axes import Axes

from ..inputs.draws import Draws
from ..plots import series, style
from ..plots.surface import Surface

_MOST_FLAT = 5


def draw_chain(surface: Surface, draws: Draws, spare: bool = False, most: int = 6) -> Axes:
    """Traces with the burn-in and the dropped walkers. Returns the last axes, which is empty if `spare`."""
    trace, names = draws.trace, draws.names
    if trace is None:
        steps = np.arange(0, len(draws), math.ceil(len(draws) / 2000))
        samples, dropped, discard = draws.values[steps, None, :_MOST_FLAT], np.zeros(1, bool), 0
    else:
        steps, samples, discard = trace.steps, trace.samples, draws.discard
        dropped = np.isin(trace.walkers, draws.dropped_walkers)
    taus = np.full(len(names), np.nan) if draws.tau is None else draws.tau
    panels = [
        (name, f"τ ≈ {tau:.0f} steps" if tau > 0 else "", values)
        for name, tau, values in zip(names, taus, np.moveaxis(samples, 2, 0))
    ]
    if trace is not None and trace.log_prob is not None:
        panels.insert(0, ("stored log-probability", "", trace.log_prob))
    panels = panels[:most]
    count = len(panels) + spare
    grid = surface.grid(count, min(2, count), 1.3, "chain", 0.85, (0.9, 0.8))
    for axes, (name, remark, values) in zip(grid, panels):
        series.trace(axes, steps, values, dropped, discard)
        style.heading(axes, name, remark)
        style.label(axes, "draw" if trace is None else "step")
    entries = [("draws" if trace is None else "walkers", style.SYNTHETIC, "line")]
    entries += [(f"burn-in: {discard:,} steps", "#E5E5E5", "fill")] if discard else []
    entries += [(f"dropped walkers: {len(draws.dropped_walkers)}", style.REAL, "dashes")] if dropped.any() else []
    surface.key(entries)
    return grid[-1]
