"""The views of a joint check. Each data set's own result has more."""

import math
from dataclasses import replace

from ..plots import style
from ..plots.surface import Surface
from ..results.views import Focus, Views
from . import figures
from .figure_of_finding import REAL_KEY, draw_histogram
from .figure_of_series import draw_series
from .joint_record import JointRecord
from .record import CheckRecord

VIEWS = Views()
_MOST_DATA_SETS = 6
_STATISTICS_EACH = 3


def _shown(result: JointRecord) -> dict[str, CheckRecord]:
    """All of them or, of many, the most severe."""
    worst = sorted(result.parts, key=lambda name: -result.parts[name].severity)[:_MOST_DATA_SETS]
    return {name: part for name, part in result.parts.items() if name in worst}


@VIEWS.add()
def overview(surface: Surface, result: JointRecord, _: Focus) -> None:
    """For each data set, the statistics with the smallest p-values, and the KS plot."""
    parts, across = _shown(result), _STATISTICS_EACH + 1
    together = sorted(result.comparisons, key=lambda item: item.pvalue)[:across]
    grid = surface.grid(across * len(parts) + len(together), across, 1.2, None, 0.3, (0.6, 0.78))
    for row, (name, part) in enumerate(parts.items()):
        *cells, last = grid[row * across : (row + 1) * across]
        ranked = sorted(
            part.comparisons, key=lambda item: (item.key not in part.tensions[:1], not item.informative, item.pvalue)
        )
        first_of_each = {item.statistic: item for item in reversed(ranked)}
        ranked = [item for item in ranked if first_of_each[item.statistic] is item]
        for axes, item in zip(cells, ranked):
            draw_histogram(axes, item, f"{name}: {item.key}" in result.tensions)
        for axes in cells[len(ranked) :]:
            axes.set_visible(False)
        cells[0].set_ylabel(style.shorten(name, 16), parse_math=False, weight="bold", size=9.5)
        figures.draw_pit(last, part)
        style.label(last, "PIT value")
    for axes, item in zip(grid[across * len(parts) :], together):
        draw_histogram(axes, item, item.key in result.tensions)
    surface.key([REAL_KEY, figures.synthetic_key(result.n_replicates), figures.BAND_KEY])


@VIEWS.add(when=lambda result: result.faults)
def finding(surface: Surface, result: JointRecord, focus: Focus) -> None:
    fault = result.faults[focus.finding]
    if fault.data_set:
        figures.draw_one_finding(surface, result.parts[fault.data_set], fault, f"{fault.data_set}: ")
    else:
        statistic(surface, result, replace(focus, statistic=fault.key))


@VIEWS.add(when=lambda result: result.statistics)
def statistic(surface: Surface, result: JointRecord, focus: Focus) -> None:
    key = focus.statistic or result.most_telling
    figures.draw_statistic(surface, result[key], key in result.tensions, result.n_replicates, key)


@VIEWS.add()
def data(surface: Surface, result: JointRecord, focus: Focus) -> None:
    """Side by side, each on its own axes. Zoom, and maps of an image, are for a data set's own result."""
    if focus.xlim is not None:
        raise ValueError(f"Zoom one data set, as in result[{next(iter(result.parts))!r}].plot('data', xlim=...).")
    parts = _shown(result)
    across = 2 if len(parts) == 4 else min(3, len(parts))
    blocks = math.ceil(len(parts) / across)
    grid = surface.grid(2 * across * blocks, across, 2.0 if blocks == 1 else 1.5, None, 0.9, (0.95, 0.72))
    key = []
    for index, (name, part) in enumerate(parts.items()):
        first = 2 * across * (index // across) + index % across
        key += draw_series(grid[first], grid[first + across], part, None, name)
    for axes in grid:
        axes.set_visible(axes.has_data())
    surface.key(sorted(dict.fromkeys(key), key=lambda entry: entry[2] == "fill"))


@VIEWS.add(when=lambda result: result.draws.values.shape[1])
def chain(surface: Surface, result: JointRecord, focus: Focus) -> None:
    first, fits = next(iter(result.parts.values())), [part.fit_log_likelihood for part in result.parts.values()]
    total = sum(fits[1:], fits[0]) if all(map(len, fits)) else fits[0][:0]
    figures.chain(surface, replace(first, fit_log_likelihood=total), focus)
