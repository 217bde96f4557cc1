"""The views of a calibration."""

from functools import wraps

import numpy as np
from matplotlib.axes import Axes

from ..plots import ecdf, histogram, style
from ..plots.surface import Surface, message
from ..results.report import pvalue_text
from ..results.views import Focus, View, Views
from .record import CalibrationRecord
from .scores import LOG_LIKELIHOOD, MASS, TARP

VIEWS = Views()
_MOST_PANELS = 9
_LABELS = {MASS: "mass at higher density", LOG_LIKELIHOOD: "draws that fit better", TARP: "draws nearer a reference"}
_BAND_KEY = ("95% band of an honest fit", style.BAND, "fill")


def _needs_scores(view: View) -> View:
    @wraps(view)
    def guarded(surface: Surface, result: CalibrationRecord, focus: Focus) -> None:
        if result.scored.any():
            view(surface, result, focus)
        else:
            message(surface, "No mock has been scored.")

    return guarded


def _label(key: str) -> str:
    return _LABELS.get(key, "draws below the truth")


def _mocks_key(result: CalibrationRecord) -> tuple[str, str, str]:
    return f"{result.scored.sum():,} mocks", style.REAL, "line"


def _worst_ranks(result: CalibrationRecord, most: int) -> list[str]:
    worst = sorted(result.rank_keys, key=lambda key: result[key].pvalue)[:most]
    return [key for key in result.rank_keys if key in worst]


def _score(counts: Axes, curve: Axes, result: CalibrationRecord, key: str) -> None:
    item = result[key]
    histogram.uniform_histogram(counts, item.values)
    ecdf.ecdf_difference(curve, item.values, item.band)
    style.heading(counts, key)
    style.heading(curve, "", f"D = {item.distance:.2g}, {pvalue_text(item.pvalue)}", key in result.tensions)


@VIEWS.add()
@_needs_scores
def overview(surface: Surface, result: CalibrationRecord, _: Focus) -> None:
    """The three joint scores and the ranks of the most discrepant parameters."""
    keys = [key for key in result if key in _LABELS]
    keys += _worst_ranks(result, 5 - len(keys))
    grid = surface.grid(2 * len(keys), len(keys), 1.3, "overview", 0.75, (0.5, 0.6))
    for counts, curve, key in zip(grid, grid[len(keys) :], keys):
        _score(counts, curve, result, key)
        style.label(curve, _label(key), "ECDF − uniform" if key == MASS else "")
    style.label(grid[0], "", "mocks")
    surface.key([_mocks_key(result), _BAND_KEY])


@VIEWS.add(when=lambda result: result.subjects)
def finding(surface: Surface, result: CalibrationRecord, focus: Focus) -> None:
    """The score in which that fault shows."""
    statistic(surface, result, Focus(result.subjects[focus.finding]))


@VIEWS.add()
@_needs_scores
def statistic(surface: Surface, result: CalibrationRecord, focus: Focus) -> None:
    key = focus.statistic or result.most_telling
    counts, curve = surface.grid(2, 2, 3.0, "statistic", gaps=(0.9, 0))
    _score(counts, curve, result, key)
    style.label(counts, _label(key), "mocks")
    style.label(curve, _label(key), "ECDF − uniform")
    surface.key([_mocks_key(result), _BAND_KEY])


@VIEWS.add()
@_needs_scores
def coverage(surface: Surface, result: CalibrationRecord, _: Focus) -> None:
    curves = {"highest-density regions": result[MASS].values, "TARP regions": result[TARP].values}
    curves |= {f"{key}: central intervals": abs(2 * result[key].values - 1) for key in _worst_ranks(result, 4)}
    for axes, (name, values) in zip(
        surface.grid(len(curves), 2 if len(curves) == 4 else 3, 2.0, "coverage"), curves.items()
    ):
        ecdf.coverage(axes, values, result[MASS].band)
        style.heading(axes, name)
        style.label(axes, "credible level", "share that hold the truth")
    surface.key([_mocks_key(result), _BAND_KEY])


@VIEWS.add()
@_needs_scores
def recovery(surface: Surface, result: CalibrationRecord, _: Focus) -> None:
    shown = np.flatnonzero(result.scored)[:500]
    keys = _worst_ranks(result, _MOST_PANELS)
    for axes, key in zip(surface.grid(len(keys), min(3, len(keys)), 2.6, "recovery", gaps=(0.8, 0.8)), keys):
        column = result.rank_keys.index(key)
        truth, (low, middle, high) = (
            result.truths[shown, result.fitted[column]],
            result.quantiles[shown, :, column].T,
        )
        # Against the truth itself, a precise fit's intervals would be too small to see.
        low, middle, high = low - truth, middle - truth, high - truth
        axes.vlines(truth, low, high, color=style.SYNTHETIC_FILL, linewidth=0.8)
        axes.plot(truth, middle, ".", color=style.REAL, markersize=3)
        histogram.Scale.fitting(truth).apply(axes, "x", 80 // min(3, len(keys)))
        histogram.Scale.fitting(middle, low, high, np.zeros(1)).apply(axes, "y", 40)
        axes.axhline(0, color=style.INK, linewidth=0.7, linestyle="--")
        style.heading(axes, result.names[result.fitted[column]])
        style.label(axes, "true", "recovered − true")
    surface.key(
        [
            ("posterior median", style.REAL, "o"),
            ("68% interval", style.SYNTHETIC_FILL, "line"),
            ("no error", style.INK, "dashes"),
        ]
    )


@VIEWS.add(when=lambda result: result.ignored)
@_needs_scores
def ignored(surface: Surface, result: CalibrationRecord, _: Focus) -> None:
    """Scores against each parameter that the fit leaves out: a fault may live in one corner of its range."""
    keys = [MASS, *_worst_ranks(result, 2)]
    pairs = [(index, key) for index in result.ignored[:_MOST_PANELS] for key in keys]
    for axes, (index, key) in zip(surface.grid(len(pairs), len(keys), 2.0, "ignored"), pairs):
        truth, values = result.truths[result.scored, index], result[key].values
        bins = np.array_split(np.argsort(truth), int(np.clip(len(truth) // 40, 1, 10)))
        axes.plot(truth[:2000], values[:2000], ".", color=style.SYNTHETIC, alpha=0.35, markersize=3, markeredgewidth=0)
        for level in (0.25, 0.5, 0.75):
            axes.axhline(level, color=style.MUTED, linewidth=0.6, linestyle="--")
            axes.plot(
                [np.median(truth[rows]) for rows in bins],
                [np.quantile(values[rows], level) for rows in bins],
                "o-",
                color=style.REAL,
                markersize=2.5,
                linewidth=1,
            )
        histogram.Scale.fitting(truth).apply(axes, room=36)
        axes.set_ylim(0, 1)
        style.heading(axes, key)
        style.label(axes, f"true {style.shorten(result.names[index], 30)}", _label(key))
    surface.key(
        [
            ("one mock", style.SYNTHETIC, "."),
            ("running quartiles", style.REAL, "line"),
            ("those of an honest fit", style.MUTED, "dashes"),
        ]
    )
