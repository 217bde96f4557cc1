"""The views of a check."""

import numpy as np
from matplotlib.axes import Axes

from ..plots import bands, ecdf, histogram, series, style
from ..plots.surface import KeyEntry, Surface
from ..results.chain_figure import draw_chain
from ..results.report import pvalue_text
from ..results.views import Focus, Views
from ..statistics import BUILT_IN, Scope
from ..statistics.ordered import period_words
from ..statistics.sample import real_sample
from ..uniformity.ks import LEVEL
from .figure_of_finding import REAL_KEY, draw_finding, draw_histogram, draw_pairs, draw_rootogram
from .figure_of_series import draw_series
from .figures_in_space import draw_columns, draw_covariates, draw_maps, scopes_along
from .record import KS_PLOT, CheckRecord, Comparison, Fault

VIEWS = Views()
BAND_KEY: KeyEntry = ("95% band", style.BAND, "fill")
_MOST_HISTOGRAMS = 22
_MOST_GROUPS = 8


def synthetic_key(replicates: int) -> KeyEntry:
    return f"synthetic data ({replicates:,} replicates)", style.SYNTHETIC_FILL, "fill"


def draw_pit(axes: Axes, result: CheckRecord) -> None:
    uniformity = result.uniformity
    ecdf.ecdf_difference(axes, uniformity.values, uniformity.band)
    style.heading(
        axes, KS_PLOT, f"D = {uniformity.distance:.2g}, {pvalue_text(uniformity.pvalue)}", uniformity.pvalue < LEVEL
    )


def _groups(axes: Axes, result: CheckRecord) -> None:
    """The residuals of each group or, of many, those furthest from a standard normal's scale."""
    members = {name: result.mean_residuals[points] for name, points in result.observed.groupings[0].members().items()}
    excess = {name: abs(z @ z - len(z)) / np.sqrt(len(z)) for name, z in members.items()}
    names = sorted(sorted(members, key=excess.__getitem__)[-_MOST_GROUPS:])
    centres, spreads = np.transpose([(members[name].mean(), members[name].std()) for name in names])
    series.labelled_intervals(axes, names, centres, spreads)
    style.heading(axes, "groups", f"{len(names)} of {len(members)}" if len(names) < len(members) else "")
    style.label(axes, "residuals: mean ± sd")


def _headline_statistics(result: CheckRecord) -> list[Comparison]:
    """One of each: that of the whole data or, where it only runs along several covariates, the strongest."""
    chosen = {item.key: item for item in result.comparisons if item.group is None and item.along is None}
    along = [item for item in result.comparisons if item.along is not None and item.statistic not in chosen]
    for name in dict.fromkeys(item.statistic for item in along):
        chosen[name] = min((item for item in along if item.statistic == name), key=lambda item: item.pvalue)
    return list(chosen.values())


@VIEWS.add()
def overview(surface: Surface, result: CheckRecord, _: Focus) -> None:
    """A histogram per statistic, and per group or covariate where one is in tension; then the KS plot."""
    columns = _headline_statistics(result)[:_MOST_HISTOGRAMS]
    columns += [result[key] for key in result.tensions if result[key] not in columns][:4]
    has_groups = any(item.labels for item in result.observed.groupings[:1])
    count = len(columns) + has_groups + 1
    across = {1: 1, 2: 2, 3: 3, 5: 3, 6: 3, 9: 3}.get(count, 4)
    grid = surface.grid(
        count, across, 1.2 if across == 4 else 1.7 if across == 3 else 2.4, ("overview", len(columns)), 0.3, (0.3, 0.78)
    )
    for index, (axes, column) in enumerate(zip(grid, columns)):
        draw_histogram(axes, column, column.key in result.tensions, 104 // across)
        axes.set_ylabel("relative frequency" if index % across == 0 else "")
    if has_groups:
        _groups(grid[-2], result)
    surface.widen_last(indent=0.55)
    draw_pit(grid[-1], result)
    style.label(grid[-1], "PIT value", "ECDF − uniform")
    surface.key([REAL_KEY, synthetic_key(result.n_replicates), BAND_KEY])


def draw_one_finding(surface: Surface, result: CheckRecord, fault: Fault, prefix: str = "") -> None:
    """A finding that rests on no statistic is shown by the view that bears on it."""
    if fault.key in result:
        draw_finding(surface, result, result[fault.key], fault, prefix)
    else:
        (uniformity if fault.key == KS_PLOT else data)(surface, result, Focus())


@VIEWS.add(when=lambda result: result.faults)
def finding(surface: Surface, result: CheckRecord, focus: Focus) -> None:
    draw_one_finding(surface, result, result.faults[focus.finding])


def draw_statistic(surface: Surface, item: Comparison, is_tense: bool, replicates: int, title: str = "") -> None:
    left, right = surface.grid(2, 2, 3.4, "statistic", 0.5, (1.0, 0))
    draw_histogram(left, item, is_tense, 50, title)
    left.set_ylabel("relative frequency")
    surface.key([REAL_KEY, synthetic_key(replicates), *draw_pairs(right, item)])


@VIEWS.add(when=lambda result: result.comparisons)
def statistic(surface: Surface, result: CheckRecord, focus: Focus) -> None:
    key = focus.statistic or result.most_telling
    draw_statistic(surface, result[key], key in result.tensions, result.n_replicates)


@VIEWS.add()
def data(surface: Surface, result: CheckRecord, focus: Focus) -> None:
    """The data over the model's predictions, and the residuals: as maps, by column, or along a coordinate."""
    if result.observed.is_map:
        draw_maps(surface, result, focus.xlim)
    elif result.observed.column_names and focus.xlim is None:
        draw_columns(surface, result)
    else:
        upper, lower = surface.grid(2, 1, 2.1, None, 1.0, (0, 0.6))
        surface.key(draw_series(upper, lower, result, focus.xlim))


@VIEWS.add(when=scopes_along)
def covariates(surface: Surface, result: CheckRecord, _: Focus) -> None:
    draw_covariates(surface, result)


@VIEWS.add()
def distribution(surface: Surface, result: CheckRecord, _: Focus) -> None:
    (axes,) = surface.grid(1, 1, 3.4)
    if result.is_discrete:
        surface.key(draw_rootogram(axes, result.observed.values, result.pictured))
        return
    ecdf.ecdf_overlay(axes, result.observed.values, result.pictured)
    style.heading(axes, "cumulative distributions", "limits stand at their own values" * bool(len(result.limits)))
    style.label(axes, result.observed.label, "share of points below")
    surface.key([REAL_KEY, ("synthetic data sets", style.SYNTHETIC, "line")])


@VIEWS.add()
def uniformity(surface: Surface, result: CheckRecord, _: Focus) -> None:
    left, right = surface.grid(2, 2, 3.0, "uniformity", gaps=(0.9, 0))
    histogram.uniform_histogram(left, result.uniformity.values)
    style.heading(left, "PIT values")
    style.label(left, "PIT value", "number of points")
    draw_pit(right, result)
    style.label(right, "PIT value", "ECDF − uniform")
    surface.key([REAL_KEY, ("95% band: per bin (left), whole curve (right)", style.BAND, "fill")])


@VIEWS.add(when=lambda result: BUILT_IN["periodogram"].applies(Scope.whole(result.observed)))
def periodogram(surface: Surface, result: CheckRecord, _: Focus) -> None:
    scope = Scope.whole(result.observed)
    w = real_sample(scope, result.mean_residuals, np.empty(0)).w
    assert scope.coordinate is not None
    (axes,) = surface.grid(1, 1, 3.2)
    periods, power = 1 / scope.periodogram.frequencies, scope.periodogram.power(w)[0]
    # Of very many frequencies, each stretch shows its highest.
    starts = np.unique(np.geomspace(1, len(power), 4000).astype(int)) - 1
    axes.plot(periods[starts], np.maximum.reduceat(power, starts), color=style.REAL, linewidth=0.9)
    entries, top = [("real residuals", style.REAL, "line")], float(power.max())
    for item in result.comparisons:
        if item.label == BUILT_IN["periodogram"].label and item.group is None:
            levels = np.quantile(item.synthetic, 1 - LEVEL) + scope.periodogram.handicap[starts]
            axes.plot(periods[starts], levels, color=style.SYNTHETIC, linestyle="--", linewidth=1)
            entries.append(("5% of synthetic data sets peak above this", style.SYNTHETIC, "dashes"))
            top = max(top, float(levels.max()))
    axes.set_ylim(0, 1.1 * top + 1e-9)
    bands.fit_axis(axes, "x", periods[[0, -1]], True, 0.02)
    best = 1 / scope.periodogram.best_frequency(w[0])
    axes.plot(best, 1.04 * power.max(), "v", color=style.INK, markersize=5)
    style.heading(axes, "periodogram of the residuals", f"likeliest period: {period_words(scope, best)}")
    unit = scope.coordinate.interval_unit
    style.label(
        axes, f"period [{unit}]" if unit else f"period, in units of {scope.coordinate.label}", "power / mean power"
    )
    surface.key(entries)


@VIEWS.add(when=lambda result: result.draws.values.shape[1])
def chain(surface: Surface, result: CheckRecord, _: Focus) -> None:
    draws, fit = result.draws, result.fit_log_likelihood
    compared = draws.log_prob is not None and len(fit) > 0
    last = draw_chain(surface, draws, spare=compared)
    if draws.log_prob is not None and compared:
        stored = draws.log_prob[result.draw_index[:: result.per_draw][: len(fit)]]
        gap = stored - fit
        spread = float(np.std(gap)) if np.isfinite(gap).all() else np.inf
        constant = spread < 1e-3 * max(1.0, float(np.std(stored)))
        last.plot(stored, gap, ".", color=style.SYNTHETIC, markersize=3)
        if constant:
            last.set_ylim(gap.mean() - 1, gap.mean() + 1)
        words = (
            "constant: as under a flat prior" if constant else f"sd {spread:.2g}: a prior, more data or another model"
        )
        style.heading(last, "fit against cell", words)
        style.label(last, "stored log-probability", "minus log-likelihood")
