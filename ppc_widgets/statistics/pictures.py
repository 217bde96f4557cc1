"""How each kind of built-in statistic shows its fault. Only a view imports this, since it needs matplotlib."""

from functools import singledispatch

import numpy as np
from matplotlib.axes import Axes

from ..plots import faults, maps, style
from ..plots.surface import KeyEntry
from .base import Statistic, Tension
from .grouped import Groups, Slopes
from .likelihood import LogLikelihood
from .maps import Neighbours, Source, strongest_feature, widest_plane
from .ordered import Autocorrelation, Bump, Periodogram, Spread, Trend, period_words
from .paired import Dependence, Interaction
from .scope import Scope
from .shape import KS, Chi2, Offset, Outlier, Skew

Key = list[KeyEntry] | None


@singledispatch
def draw_fault(statistic: Statistic, axes: Axes, tension: Tension) -> Key:
    """Returns the picture's legend; or `None`, having drawn nothing, if this statistic has no picture."""
    return None


def _sd(tension: Tension) -> float | None:
    """The residuals of counts have less than unit variance, unless many are summed."""
    return None if tension.are_counts and tension.sample.scope.kind != "axis" else 1.0


def _name(axes: Axes, title: str, scope: Scope, y: str = faults.RESIDUAL) -> None:
    style.heading(axes, title)
    style.label(axes, scope.coordinate.label.removeprefix("the ") if scope.coordinate else "point", y)


def _close_up(axes: Axes, tension: Tension, feature: slice, title: str) -> Key:
    scope = tension.sample.scope
    if scope.dataset.is_map and scope.kind == "whole":
        return _on_map(axes, tension, scope.dataset.grid.index(scope.points[feature.start]), 0, title)
    x = scope.x if scope.coordinate else np.arange(scope.size)
    _name(axes, title, scope)
    return faults.close_up(axes, x, tension.z, feature, bool(scope.coordinate and scope.coordinate.is_logarithmic))


def _on_map(
    axes: Axes, tension: Tension, centre: tuple[int, ...], sd: float, title: str, is_ringed: bool = True
) -> Key:
    dataset = tension.sample.scope.dataset
    rows, columns, plane = widest_plane(dataset, centre)
    z = dataset.grid.restore(tension.z)
    style.heading(axes, title, f"smoothed by {sd / 2:.2g} px" if sd else "")
    style.label(axes, f"index along {columns.name}", f"index along {rows.name}")
    pixel = centre[rows.axis or 0], centre[columns.axis or 0]
    shown = (maps.smoothed_scores(z, sd / 2) if sd else z)[plane]
    return faults.map_close_up(axes, shown, pixel, max(12 if is_ringed else 30, 7 * sd), max(1.5, 2.5 * sd) * is_ringed)


@draw_fault.register
def _(statistic: Outlier, axes: Axes, tension: Tension) -> Key:
    worst = int(abs(tension.z).argmax())
    return _close_up(axes, tension, slice(worst, worst + 1), "the worst point among its neighbours")


@draw_fault.register
def _(statistic: Chi2 | LogLikelihood | Skew | KS | Offset, axes: Axes, tension: Tension) -> Key:
    if isinstance(statistic, Chi2) and statistic.is_one_point(tension):
        return draw_fault(Outlier(), axes, tension)
    style.heading(axes, "the residuals against the model's noise")
    return faults.shape(axes, tension.z)


@draw_fault.register
def _(statistic: Bump, axes: Axes, tension: Tension) -> Key:
    _, start, width, _ = statistic.features(tension)[0]
    return _close_up(axes, tension, slice(start, start + width), "close-up of the feature")


@draw_fault.register
def _(statistic: Trend, axes: Axes, tension: Tension) -> Key:
    scope, z = tension.sample.scope, tension.z
    assert scope.coordinate is not None
    _name(axes, "the trend through the residuals", scope)
    fitted = scope.polynomials @ z @ scope.polynomials
    return faults.curve(axes, scope.x, z, fitted, "fitted quartic", _sd(tension), scope.coordinate.is_logarithmic)


@draw_fault.register
def _(statistic: Spread, axes: Axes, tension: Tension) -> Key:
    scope = tension.sample.scope
    assert scope.coordinate is not None
    if scope.kind == "axis":  # Its values are sums over slices, so the scatter is that of the slices' sizes.
        _name(axes, "the size of the residuals", scope, "excess |residual| (σ)")
        sizes = tension.sample.abs_w[0] / np.sqrt(1 - 2 / np.pi)
        fitted = scope.polynomials[:3] @ sizes @ scope.polynomials[:3]
        return faults.curve(axes, scope.x, sizes, fitted, "fitted parabola", 1.0)
    _name(axes, "the scatter of the residuals", scope, "rms / overall rms")
    return faults.scatter_along(axes, scope.x, tension.sample.w[0], scope.coordinate.is_logarithmic)


@draw_fault.register
def _(statistic: Periodogram, axes: Axes, tension: Tension) -> Key:
    scope = tension.sample.scope
    period = 1 / scope.periodogram.best_frequency(tension.z)
    if period > scope.periodogram.span / 2:
        return draw_fault(Trend(), axes, tension)
    style.heading(axes, f"the residuals folded at {period_words(scope, period)}")
    style.label(axes, "phase", faults.RESIDUAL)
    return faults.folded(axes, (scope.x - scope.x[0]) / period % 1, tension.z, _sd(tension))


@draw_fault.register
def _(statistic: Autocorrelation, axes: Axes, tension: Tension) -> Key:
    w, are_neighbours = tension.sample.w[0], getattr(tension.sample.scope, "are_neighbours", slice(None))
    style.heading(axes, "each residual against the one before")
    style.label(axes, "residual / rms", "the next residual / rms")
    return faults.pairs(axes, w[:-1][are_neighbours], w[1:][are_neighbours])


@draw_fault.register
def _(statistic: Groups, axes: Axes, tension: Tension) -> Key:
    scope = tension.sample.scope
    assert scope.grouping is not None
    (means,), sizes = statistic.means(tension.sample.z, scope)
    style.heading(axes, "each group's mean residual")
    return faults.group_means(axes, list(scope.grouping.members()), means, sizes)


@draw_fault.register
def _(statistic: Slopes, axes: Axes, tension: Tension) -> Key:
    scope = tension.sample.scope
    assert scope.grouping is not None
    names, runs = list(scope.grouping.members()), np.split(np.arange(scope.size), scope.runs[1][1:])
    steepest = np.argsort(-abs(statistic.slopes(tension.sample.z, scope)[0]))[:40]
    _name(axes, "each group's own slope", scope)
    return faults.group_slopes(axes, {names[row]: (scope.x[runs[row]], tension.z[runs[row]]) for row in steepest})


@draw_fault.register
def _(statistic: Interaction, axes: Axes, tension: Tension) -> Key:
    names, product = statistic.strongest_product(tension)
    order = np.argsort(product)
    x, z = product[order], tension.z[order]
    style.heading(axes, "the residuals along a product of two coordinates")
    style.label(axes, " × ".join(names) + ", each standardised", faults.RESIDUAL)
    return faults.curve(axes, x, z, np.polyval(np.polyfit(x, z, 1), x), "fitted line", _sd(tension))


@draw_fault.register
def _(statistic: Dependence, axes: Axes, tension: Tension) -> Key:
    names, columns = statistic.closest_pair(tension)
    style.heading(axes, "the residuals of two columns")
    style.label(axes, *(f"{style.shorten(name, 24)}: {faults.RESIDUAL}" for name in names))
    return faults.pairs(axes, *columns)


@draw_fault.register
def _(statistic: Source, axes: Axes, tension: Tension) -> Key:
    feature = strongest_feature(tension.z, tension.sample.scope)
    return _on_map(axes, tension, feature.centre, feature.sd, "close-up of the residuals")


@draw_fault.register
def _(statistic: Neighbours, axes: Axes, tension: Tension) -> Key:
    middle = tuple(length // 2 for length in tension.sample.scope.dataset.shape)
    return _on_map(axes, tension, middle, 0, "the residuals, pixel by pixel", is_ringed=False)
