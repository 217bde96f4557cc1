"""The views of a refinement."""

import numpy as np
from matplotlib.axes import Axes

from ..arrays import Array
from ..jobs.streams import stream
from ..plots import style
from ..plots.histogram import Scale, bars, paired_histogram
from ..plots.surface import Surface
from ..results.views import Focus, Views
from .evidence import RefinementEvidence
from .reading import quantile_texts

VIEWS = Views()
_MOST_PANELS = 24
_BINS = 16
_ZOOM = 4  # A prior this many times as wide would squeeze the refined draws into a few bins.


def _grid(surface: Surface, count: int, view: str) -> list[Axes]:
    count = min(count, _MOST_PANELS)
    grid = surface.grid(count, 2 if count == 4 else min(3, count), 2.2 if count < 4 else 1.5, view, 0.3, (0.4, 0.8))
    grid[0].set_ylabel("relative frequency")
    return grid


def _resampled(evidence: RefinementEvidence) -> Array:
    return evidence.draws.order(20 * len(evidence.draws), stream(0))


def _zoomed(axes: Axes, refined: Array, prior: Array) -> None:
    """The refined draws, over the prior's density on the same vertical scale."""
    scale = Scale.fitting(refined)
    scale.apply(axes, room=36, pad=0.5 * (scale.kind == "linear" and not (refined % 1).any()))
    edges = scale.spaced(*axes.get_xlim(), _BINS + 1)
    shares = np.histogram(refined, edges)[0] / len(refined)
    # Few of the prior's draws fall in so small a range, so its CDF is interpolated between quantiles.
    levels = np.linspace(0, 1, 41)
    bars(axes, edges, np.diff(np.interp(edges, np.quantile(prior, levels), levels)))
    bars(axes, edges, shares, real=True)
    _, low, high = quantile_texts(prior)
    remark = f"zoomed in{'' if scale.kind == 'linear' else f', {scale.kind} axis'}\nprior (90%): {low} to {high}"
    style.write(axes, 1, 0.99, remark, ha="right", va="top", size=7, color=style.MUTED)
    axes.set(ylim=(0, 1.35 * shares.max()), yticks=[])
    axes.spines["left"].set_visible(False)


@VIEWS.add()
def overview(surface: Surface, evidence: RefinementEvidence, _: Focus) -> None:
    draws, rows = evidence.draws, _resampled(evidence)
    grid = _grid(surface, len(draws.names), "overview")
    for axes, name, prior, values in zip(grid, draws.names, evidence.prior_draws.T, draws.values.T):
        if np.ptp(np.append(prior, values)) > _ZOOM * np.ptp(values):
            _zoomed(axes, values[rows], prior)
        else:
            paired_histogram(axes, values[rows], prior, 36, bins=_BINS)
        style.heading(axes, name)
        style.label(axes, f"refined median {quantile_texts(values, draws.weights)[0]}", axes.get_ylabel())
    surface.key(
        [
            ("prior", style.SYNTHETIC_FILL, "fill"),
            (f"refined (effective sample size {evidence.effective_size:.0f})", style.REAL, "line"),
        ]
    )


@VIEWS.add(when=lambda result: result.findings)
def finding(surface: Surface, evidence: RefinementEvidence, focus: Focus) -> None:
    """Every doubt about a search shows in its summaries."""
    summaries(surface, evidence, focus)


@VIEWS.add()
def summaries(surface: Surface, evidence: RefinementEvidence, _: Focus) -> None:
    kept = evidence.summaries[_resampled(evidence)]
    for index, axes in enumerate(_grid(surface, len(evidence.observed), "summaries")):
        paired_histogram(axes, evidence.observed[[index]], kept[:, index], 36, bins=14)
        style.heading(axes, f"summary {index}")
        axes.set_xlabel("value")
    surface.key([("real data", style.REAL, "line"), ("kept simulations", style.SYNTHETIC_FILL, "fill")])
