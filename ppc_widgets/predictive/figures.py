"""The views of a check."""

import numpy as np
from matplotlib.axes import Axes

from ..arrays import Array
from ..plots import ecdf, histogram, series, style
from ..plots.canvas import Canvas
from ..results.chain_figure import draw_chain
from ..results.report import pvalue_text
from ..results.views import Views
from ..statistics import BUILT_IN, Scope
from ..statistics.ordered import period_words
from ..statistics.sample import real_sample
from ..uniformity.ks import LEVEL
from .figures_in_space import draw_columns, draw_covariates, draw_maps, scopes_along
from .record import CheckRecord, Comparison

VIEWS = Views()
_MOST_HISTOGRAMS = 22
_MOST_GROUPS = 8
_PICTURED_REPLICATES = 400
_REAL_KEY = ("real data", style.REAL, "line")
_BAND_KEY = ("95% band", style.BAND, "fill")


def _synthetic_key(result: CheckRecord) -> tuple[str, str, str]:
    return f"synthetic data ({result.n_replicates:,} replicates)", style.SYNTHETIC_FILL, "fill"


def _pictured(result: CheckRecord) -> Array:
    return result.replicates[:: -(-len(result.replicates) // _PICTURED_REPLICATES)]


def _histogram(axes: Axes, result: CheckRecord, item: Comparison, room: int = 26) -> None:
    histogram.paired_histogram(axes, item.real, item.synthetic, room)
    alert = item.key in result.tensions
    # Grey means that a statistic takes no part in the verdict.
    is_grey = bool(item.remark) and not alert
    style.heading(axes, item.key, item.remark if is_grey else pvalue_text(item.pvalue), alert)
    style.label(axes, item.label)
    axes.set_facecolor("#FDF1E7" if alert else "#EFEFEF" if is_grey else "white")


def _pit(axes: Axes, result: CheckRecord) -> None:
    uniformity = result.uniformity
    ecdf.ecdf_difference(axes, uniformity.values, uniformity.band)
    style.heading(
        axes, "KS plot", f"D = {uniformity.distance:.2g}, {pvalue_text(uniformity.pvalue)}", uniformity.pvalue < LEVEL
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
    along = [item for item in result.comparisons if item.along is not None and item.key.partition("[")[0] not in chosen]
    for name in dict.fromkeys(item.key.partition("[")[0] for item in along):
        chosen[name] = min((item for item in along if item.key.partition("[")[0] == name), key=lambda item: item.pvalue)
    return list(chosen.values())


@VIEWS.add()
def overview(canvas: Canvas, result: CheckRecord, _: str | None) -> None:
    """A histogram per statistic, and per group or covariate where one is in tension; then the KS plot."""
    columns = _headline_statistics(result)[:_MOST_HISTOGRAMS]
    columns += [result[key] for key in result.tensions if result[key] not in columns][:4]
    has_groups = any(item.labels for item in result.observed.groupings[:1])
    count = len(columns) + has_groups + 1
    across = {1: 1, 2: 2, 3: 3, 5: 3, 6: 3, 9: 3}.get(count, 4)
    grid = canvas.grid(
        count, across, 1.2 if across == 4 else 1.7 if across == 3 else 2.4, ("overview", len(columns)), 0.3, (0.3, 0.78)
    )
    for index, (axes, column) in enumerate(zip(grid, columns)):
        _histogram(axes, result, column, 104 // across)
        axes.set_ylabel("relative frequency" if index % across == 0 else "")
    if has_groups:
        _groups(grid[-2], result)
    canvas.widen_last(indent=0.55)
    _pit(grid[-1], result)
    style.label(grid[-1], "PIT value", "ECDF − uniform")
    canvas.key([_REAL_KEY, _synthetic_key(result), _BAND_KEY])


@VIEWS.add(when=lambda result: result.comparisons)
def statistic(canvas: Canvas, result: CheckRecord, key: str | None) -> None:
    item = result[key or next(iter((*result.tensions, *result)))]
    left, right = canvas.grid(2, 2, 3.4, "statistic", 0.5, (1.0, 0))
    _histogram(left, result, item, 50)
    left.set_ylabel("relative frequency")
    histogram.paired_scatter(right, item.real, item.synthetic)
    style.heading(right, "pairs", f"synthetic below {item.below:.1%}, equal {item.equal:.1%}, above {item.above:.1%}")
    style.label(right, f"real: {item.label}", "synthetic")
    canvas.key(
        [
            _REAL_KEY,
            _synthetic_key(result),
            ("one replicate", style.SYNTHETIC, "."),
            ("equality", style.MUTED, "dashes"),
        ]
    )


def _data_name(result: CheckRecord) -> str:
    return f"data [{result.observed.unit_name}]" if result.observed.unit_name else "data"


@VIEWS.add()
def data(canvas: Canvas, result: CheckRecord, _: str | None) -> None:
    """The data over the model's predictions, and the residuals: as maps, by column, or along a coordinate."""
    observed, scope = result.observed, Scope.whole(result.observed)
    if observed.is_map or observed.column_names:
        (draw_maps if observed.is_map else draw_columns)(canvas, result)
        return
    if len(observed.coordinates) > 1:
        scope = scopes_along(result)[-1 if len(result.fitted_values) else 0]
    points, z = scope.points, scope.of(result.mean_residuals)
    x, y = points if scope.coordinate is None else scope.x, observed.values[points]
    upper, lower = canvas.grid(2, 1, 2.1, "data", 0.9, (0, 0.6))
    series.predictive_bands(upper, x, scope.of(_pictured(result)))
    series.points(upper, x, y)
    for reach, colour in ((1.96, style.BAND), (1, style.SYNTHETIC_FILL)):
        lower.axhspan(-reach, reach, color=colour, linewidth=0)
    series.points(lower, x, z)
    if result.family == "PowerSpectrum" and y.min() > 0:
        upper.set_yscale("log")
    lower.margins(y=0.1)
    worst = np.argsort(-abs(z))[:3]
    series.mark(upper, x[worst], y[worst], [""] * len(worst))
    series.mark(lower, x[worst], z[worst], [observed.grid.label(point) for point in points[worst]])
    lower.set_xlim(upper.get_xlim())
    for axes in (upper, lower):
        style.set_ticks(axes.xaxis, style.round_ticks(*upper.get_xlim(), 8), 100)
    style.heading(upper, "data over the model's predictions")
    style.heading(lower, "residuals")
    style.label(upper, "", _data_name(result))
    style.label(
        lower, scope.coordinate.label.removeprefix("the ") if scope.coordinate else "point", "quantile residual (σ)"
    )
    canvas.key(
        [
            ("real data", style.REAL, "o"),
            ("68% band", style.SYNTHETIC_FILL, "fill"),
            _BAND_KEY,
            ("worst points, by index", style.INK, "ring"),
        ]
    )


@VIEWS.add(when=scopes_along)
def covariates(canvas: Canvas, result: CheckRecord, _: str | None) -> None:
    draw_covariates(canvas, result)


@VIEWS.add()
def distribution(canvas: Canvas, result: CheckRecord, _: str | None) -> None:
    (axes,) = canvas.grid(1, 1, 3.4, "distribution")
    replicates = _pictured(result)
    if result.is_discrete:
        ecdf.rootogram(axes, result.observed.values, replicates)
        style.heading(axes, "rootogram")
        style.label(axes, "count", "number of points (square-root scale)")
        canvas.key([("real data", style.REAL, "o"), ("synthetic data: median and 95%", style.SYNTHETIC_FILL, "fill")])
    else:
        ecdf.ecdf_overlay(axes, result.observed.values, replicates)
        style.heading(axes, "cumulative distributions")
        style.label(axes, _data_name(result), "share of points below")
        canvas.key([_REAL_KEY, ("synthetic data sets", style.SYNTHETIC, "line")])


@VIEWS.add()
def uniformity(canvas: Canvas, result: CheckRecord, _: str | None) -> None:
    left, right = canvas.grid(2, 2, 3.0, "uniformity", gaps=(0.9, 0))
    histogram.uniform_histogram(left, result.uniformity.values)
    style.heading(left, "PIT values")
    style.label(left, "PIT value", "number of points")
    _pit(right, result)
    style.label(right, "PIT value", "ECDF − uniform")
    canvas.key([_REAL_KEY, ("95% band: per bin (left), whole curve (right)", style.BAND, "fill")])


@VIEWS.add(when=lambda result: BUILT_IN["periodogram"].applies(Scope.whole(result.observed)))
def periodogram(canvas: Canvas, result: CheckRecord, _: str | None) -> None:
    scope = Scope.whole(result.observed)
    w = real_sample(scope, result.mean_residuals, np.empty(0)).w
    assert scope.coordinate is not None
    (axes,) = canvas.grid(1, 1, 3.2, "periodogram")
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
    axes.set(xscale="log", ylim=(0, 1.1 * top + 1e-9))
    best = 1 / scope.periodogram.best_frequency(w[0])
    axes.plot(best, 1.04 * power.max(), "v", color=style.INK, markersize=5)
    style.heading(axes, "periodogram of the residuals", f"likeliest period: {period_words(scope, best)}")
    unit = scope.coordinate.interval_unit
    style.label(
        axes, f"period [{unit}]" if unit else f"period, in units of {scope.coordinate.name}", "power / mean power"
    )
    canvas.key(entries)


@VIEWS.add(when=lambda result: result.draws.values.shape[1])
def chain(canvas: Canvas, result: CheckRecord, _: str | None) -> None:
    draws, fit = result.draws, result.fit_log_likelihood
    compared = draws.log_prob is not None and len(fit) > 0
    last = draw_chain(canvas, draws, spare=compared)
    if draws.log_prob is not None and compared:
        stored = draws.log_prob[result.draw_index[:: result.per_draw][: len(fit)]]
        gap = stored - fit
        spread = float(np.std(gap)) if np.isfinite(gap).all() else np.inf
        constant = spread < 1e-3 * max(1.0, float(np.std(stored)))
        last.plot(stored, gap, ".", color=style.SYNTHETIC, markersize=3)
        if constant:
            last.set_ylim(gap.mean() - 1, gap.mean() + 1)
        words = "constant: as under a flat prior" if constant else f"sd {spread:.2g}: a prior, or another model"
        style.heading(last, "fit against cell", words)
        style.label(last, "stored log-probability", "minus log-likelihood")
