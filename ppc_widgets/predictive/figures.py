"""The views of a check."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes

from ..plots import ecdf, histogram, series, style
from ..plots.canvas import Canvas
from ..results.chain_figure import draw_chain
from ..results.report import pvalue_text
from ..uniformity.ks import LEVEL
from .battery import Residuals
from .meanings import period_text
from .reading import verdict
from .result import PICTURED_REPLICATES, CheckResult
from .statistics import Column

_MOST_HISTOGRAMS = 22
_MOST_GROUPS = 8
_REAL_KEY = ("real data", style.REAL, "line")
_BAND_KEY = ("95% band", style.BAND, "fill")


def _synthetic_key(result: CheckResult) -> tuple[str, str, str]:
    return f"synthetic data ({result.n_replicates:,} replicates)", style.SYNTHETIC_FILL, "fill"


def _histogram(axes: Axes, result: CheckResult, column: Column, room: int = 26) -> None:
    item, word = result[column.key], verdict(result, column.key)
    histogram.paired_histogram(axes, item.real, item.synthetic, room)
    alert = column.key in result.tensions
    style.heading(axes, column.key, pvalue_text(item.pvalue) if item.informative else word, alert)
    style.label(axes, column.label)
    axes.set_facecolor("#FDF1E7" if alert else "white" if item.informative else "#EFEFEF")


def _pit(axes: Axes, result: CheckResult) -> None:
    uniformity = result.uniformity
    ecdf.ecdf_difference(axes, uniformity.values, uniformity.band)
    style.heading(
        axes, "KS plot", f"D = {uniformity.distance:.2g}, {pvalue_text(uniformity.pvalue)}", uniformity.pvalue < LEVEL
    )


def _groups(axes: Axes, result: CheckResult) -> None:
    """The residuals of each group or, of many, those furthest from a standard normal's scale."""
    members = {name: result.profile.mean[points] for name, points in result.observed.members().items()}
    excess = {name: abs(z @ z - len(z)) / np.sqrt(len(z)) for name, z in members.items()}
    names = sorted(sorted(members, key=excess.__getitem__)[-_MOST_GROUPS:])
    centres, spreads = np.transpose([(members[name].mean(), members[name].std()) for name in names])
    series.labelled_intervals(axes, names, centres, spreads)
    style.heading(axes, "groups", f"{len(names)} of {len(members)}" if len(names) < len(members) else "")
    style.label(axes, "residuals: mean ± sd")


def overview(canvas: Canvas, result: CheckResult, _: str | None) -> None:
    """A histogram per statistic of the whole data, and per group where one is in tension; then the KS plot."""
    columns = [column for column in result.columns if column.group is None][:_MOST_HISTOGRAMS]
    tense = [
        column for key in result.tensions for column in result.columns if column.key == key and column not in columns
    ]
    columns += tense[:4]
    has_groups = bool(result.observed.group_names)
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


def statistic(canvas: Canvas, result: CheckResult, key: str | None) -> None:
    key = key or (*result.tensions, *result.choices)[0]
    item, column = result[key], next(column for column in result.columns if column.key == key)
    left, right = canvas.grid(2, 2, 3.4, "statistic", 0.5, (1.0, 0))
    _histogram(left, result, column, 50)
    left.set_ylabel("relative frequency")
    histogram.paired_scatter(right, item.real, item.synthetic)
    style.heading(right, "pairs", f"synthetic below {item.below:.1%}, equal {item.equal:.1%}, above {item.above:.1%}")
    style.label(right, f"real: {column.label}", "synthetic")
    canvas.key(
        [_REAL_KEY, _synthetic_key(result), ("one draw", style.SYNTHETIC, "."), ("equality", style.MUTED, "dashes")]
    )


def _data_name(result: CheckResult) -> str:
    return f"data [{result.observed.unit_name}]" if result.observed.unit_name else "data"


def data(canvas: Canvas, result: CheckResult, _: str | None) -> None:
    mean, observed = result.mean_residuals(), result.observed
    points, z = mean.part.points, mean.z[0]
    x, y = points if mean.part.x is None else mean.part.x, observed.values[points]
    upper, lower = canvas.grid(2, 1, 2.1, "data", 0.9, (0, 0.6))
    series.predictive_bands(upper, x, mean.part.of(result.replicates[:PICTURED_REPLICATES]))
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
    style.label(lower, observed.x_name or "point", "quantile residual (σ)")
    canvas.key(
        [
            ("real data", style.REAL, "o"),
            ("68% band", style.SYNTHETIC_FILL, "fill"),
            _BAND_KEY,
            ("worst points, by index", style.INK, "ring"),
        ]
    )


def distribution(canvas: Canvas, result: CheckResult, _: str | None) -> None:
    (axes,) = canvas.grid(1, 1, 3.4, "distribution")
    replicates = result.replicates[:PICTURED_REPLICATES]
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


def uniformity(canvas: Canvas, result: CheckResult, _: str | None) -> None:
    left, right = canvas.grid(2, 2, 3.0, "uniformity", gaps=(0.9, 0))
    histogram.uniform_histogram(left, result.uniformity.values)
    style.heading(left, "PIT values")
    style.label(left, "PIT value", "number of points")
    _pit(right, result)
    style.label(right, "PIT value", "ECDF − uniform")
    canvas.key([_REAL_KEY, ("95% band: per bin (left), whole curve (right)", style.BAND, "fill")])


def periodogram(canvas: Canvas, result: CheckResult, _: str | None) -> None:
    mean: Residuals = result.mean_residuals()
    (axes,) = canvas.grid(1, 1, 3.2, "periodogram")
    periods, power = 1 / mean.part.periodogram.frequencies, mean.part.periodogram.power(mean.w)[0]
    # Of very many frequencies, each stretch shows its highest.
    starts = np.unique(np.geomspace(1, len(power), 4000).astype(int)) - 1
    axes.plot(periods[starts], np.maximum.reduceat(power, starts), color=style.REAL, linewidth=0.9)
    entries, top = [("real residuals", style.REAL, "line")], float(power.max())
    for column in result.columns:
        if column.builtin == "periodogram" and column.group is None:
            level = float(np.quantile(result[column.key].synthetic, 1 - LEVEL))
            axes.axhline(level, color=style.SYNTHETIC, linestyle="--", linewidth=1)
            entries.append(("5% of synthetic data sets peak above this", style.SYNTHETIC, "dashes"))
            top = max(top, float(level))
    axes.set(xscale="log", ylim=(0, 1.1 * top + 1e-9))
    axes.plot(periods[power.argmax()], 1.04 * power.max(), "v", color=style.INK, markersize=5)
    style.heading(
        axes,
        "periodogram of the residuals",
        f"highest peak at period {period_text(mean.part.periodogram.peak_period(mean.w[0]))}",
    )
    style.label(axes, f"period, in units of {result.observed.x_name}", "power / mean power")
    canvas.key(entries)


def chain(canvas: Canvas, result: CheckResult, _: str | None) -> None:
    draws, fit = result.draws, result.fit_log_likelihood
    compared = draws.log_prob is not None and len(fit) > 0
    last = draw_chain(canvas, draws, spare=compared)
    if draws.log_prob is not None and compared:
        stored = draws.log_prob[result.draw_index[: len(fit)]]
        gap = stored - fit
        spread = float(np.std(gap)) if np.isfinite(gap).all() else np.inf
        constant = spread < 1e-3 * max(1.0, float(np.std(stored)))
        last.plot(stored, gap, ".", color=style.SYNTHETIC, markersize=3)
        if constant:
            last.set_ylim(gap.mean() - 1, gap.mean() + 1)
        words = "constant: as under a flat prior" if constant else f"sd {spread:.2g}: a prior, or another model"
        style.heading(last, "fit against cell", words)
        style.label(last, "stored log-probability", "minus log-likelihood")


VIEWS: dict[str, Callable[[Canvas, CheckResult, str | None], None]] = {
    view.__name__: view for view in (overview, statistic, data, distribution, uniformity, periodogram, chain)
}
