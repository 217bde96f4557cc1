"""The picture of data along one coordinate: over the model's predictions, and as residuals."""

import numpy as np
from matplotlib.axes import Axes
from scipy import special

from ..arrays import Array
from ..plots import bands, series, style
from ..plots.surface import KeyEntry
from ..statistics import Scope
from .figures_in_space import scopes_along
from .record import CheckRecord

BAND_KEY: list[KeyEntry] = [("68% of replicates", style.SYNTHETIC_FILL, "fill"), ("95%", style.BAND, "fill")]
_REAL: KeyEntry = ("real data", style.REAL, "o")
_MARKERS = "osD^P"
_MOST_POINTS, _BINS = 5000, 300
_LEAST_BINNED = 30  # Points of binary or sparse data. Fewer can be read one by one.


def _scope_shown(result: CheckRecord) -> Scope:
    """Of several coordinates, the fitted values or else the first."""
    if len(result.observed.coordinates) > 1 and not result.observed.is_map:
        return scopes_along(result)[-1 if len(result.fitted_values) else 0]
    return Scope.whole(result.observed)


def draw_series(
    upper: Axes, lower: Axes, result: CheckRecord, xlim: tuple[float, float] | None, name: str = ""
) -> list[KeyEntry]:
    """Returns the legend. `name` is the data set's, in a joint check."""
    observed, scope = result.observed, _scope_shown(result)
    x = scope.x if scope.coordinate else scope.points.astype(float)
    shown = slice(None) if xlim is None else slice(np.searchsorted(x, xlim[0]), np.searchsorted(x, xlim[1], "right"))
    x_label = scope.coordinate.label.removeprefix("the ") if scope.coordinate else "point"
    if not len(x[shown]):
        raise ValueError(
            f"xlim is {xlim}, but {x_label} runs from {x[0]:.10g} to {x[-1]:.10g}; expected some points in it."
        )
    x, points = x[shown], scope.points[shown]
    y, z = observed.values[points], result.mean_residuals[points]
    is_log = bool(scope.coordinate and scope.coordinate.is_logarithmic)
    for axes in (upper, lower):
        bands.fit_axis(axes, "x", x, is_log, 0.03)
    is_sparse = result.is_discrete and len(x) >= _LEAST_BINNED and np.mean((y == 0) | (y == 1)) > 0.8
    y_label = observed.label if observed.name or not name else observed.label.replace("data", name, 1)
    if (is_sparse or len(x) > _MOST_POINTS) and x[-1] > x[0]:
        bins = bands.Bins.of_equal_count(x, _rate_bins(y) if is_sparse else _BINS)
        key = _means(upper, result, points, bins, bins.centres(x, is_log), is_log)
        # The residuals of counts have less than unit variance.
        errors = np.sqrt((bins.means(z * z) if is_sparse else 1) / bins.counts)
        series.points(lower, bins.centres(x, is_log), heights := bins.means(z) / np.maximum(errors, 1e-9))
        y_label, z_label = "share of ones" if scope.is_binary else y_label, "mean residual / its error"
    else:
        key, heights, z_label = _values(upper, result, points, x, is_log), z, "residual (σ)"
        _residuals(lower, result, points, x)
    series.residual_band(lower)
    worst = _worst(z[: 0 if is_sparse else None], len(result.mean_residuals))
    bands.fit_axis(lower, "y", np.concatenate([heights, z[worst], [-2.5, 2.5]]), False, 0.08)
    series.mark(lower, x[worst], z[worst], [observed.grid.label(point) for point in points[worst]])
    style.heading(upper, name or "data over the model's predictions")
    style.heading(lower, "residuals")
    style.label(upper, "", style.shorten(y_label, 36))
    style.label(lower, style.shorten(x_label, 60), z_label)
    return key + BAND_KEY + [("worst points, by index", style.INK, "ring")] * bool(len(worst))


def _rate_bins(y: Array) -> int:
    return int(np.clip(min(len(y) ** 0.45, int(np.count_nonzero(y)) / 3), 3, 60))


def _worst(z: Array, points: int) -> Array:
    """Up to three, of those that so many normal residuals would seldom reach."""
    far = np.flatnonzero(abs(z) > -special.ndtri(0.025 / points))
    return far[np.argsort(-abs(z[far]))[:3]]


def _means(axes: Axes, result: CheckRecord, points: Array, bins: bands.Bins, x: Array, is_log: bool) -> list[KeyEntry]:
    """Of very many points, or of zeros and ones, only the means in bins can be read."""
    y, replicates = bins.means(result.observed.values[points]), bins.means(result.pictured[:, points])
    has_means = result.fits_means and len(result.fitted_values)
    centres = bins.means(result.fitted_values[points]) if has_means else None
    levels = bands.levels_of(replicates, len(points) > _MOST_POINTS, centres)
    series.points(axes, x, y)
    key = [(f"real data: mean of about {round(bins.counts.mean()):,}", style.REAL, "o")]
    return key + _predictions(
        axes, x, y, levels, bins.means(result.signal[points]) if len(result.signal) else None, is_log
    )


def _values(axes: Axes, result: CheckRecord, points: Array, x: Array, is_log: bool) -> list[KeyEntry]:
    y, sides = result.observed.values[points], _sides(result, points)
    centres = result.fitted_values[points] if result.fits_means and len(result.fitted_values) else None
    levels = bands.levels_of(result.pictured[:, points], result.is_normal, centres)
    key = _points(axes, result, points, x, y, sides == 0)
    bands.draw_limits(axes, x, y, sides)
    key += [(words, style.REAL, words) for side, words in ((-1, "upper limit"), (1, "lower limit")) if side in sides]
    signal = result.signal[points] if len(result.signal) else None
    return key + _predictions(axes, x, y, levels, signal, is_log, 0.13 if sides.any() else 0.06)


def _predictions(
    axes: Axes, x: Array, y: Array, levels: Array, signal: Array | None, is_log: bool, pad: float = 0.06
) -> list[KeyEntry]:
    """Draw them, and choose the vertical scale."""
    key: list[KeyEntry] = []
    bands.draw_bands(axes, x, levels, is_log)
    if signal is not None:
        gaps = np.flatnonzero(np.diff(x) > np.ptp(x) / 30) + 1
        axes.plot(np.insert(x, gaps, np.nan), np.insert(signal, gaps, np.nan), color=style.INK, linewidth=0.8)
        key.append(("the process's prediction", style.INK, "line"))
    is_log_y = bands.suits_log(levels[4], y)
    # On a log scale, a band that reaches zero runs off the bottom.
    reach = levels[[1, 3]] if is_log_y else np.quantile(levels[:2], [0.01, 0.99], method="nearest")
    bands.fit_axis(axes, "y", np.append(y, reach), is_log_y, pad)
    if is_log_y and len(lost := x[y <= 0]):
        axes.plot(
            lost, np.full(len(lost), 0.02), "x", color=style.REAL, markersize=4, transform=axes.get_xaxis_transform()
        )
        key.append(("zero or less", style.REAL, "x"))
    return key


def _sides(result: CheckRecord, points: Array) -> Array:
    return result.limits[points] if len(result.limits) else np.zeros(len(points))


def _points(axes: Axes, result: CheckRecord, points: Array, x: Array, y: Array, is_shown: Array) -> list[KeyEntry]:
    """A few groups each get a marker of their own."""
    grouping = next(iter(result.observed.groupings), None)
    if grouping is None or not 1 < len(grouping.labels) <= len(_MARKERS) or len(x) > 600 or grouping.codes.min() < 0:
        series.points(axes, x[is_shown], y[is_shown])
        return [_REAL]
    for code, marker in enumerate(_MARKERS):
        mine = is_shown & (grouping.codes[points] == code)
        series.points(axes, x[mine], y[mine], marker, len(x))
    return [(style.shorten(label, 12), style.REAL, marker) for label, marker in zip(grouping.labels, _MARKERS)]


def _residuals(axes: Axes, result: CheckRecord, points: Array, x: Array) -> None:
    z, sides = result.mean_residuals[points], _sides(result, points)
    _points(axes, result, points, x, z, sides == 0)
    for side, marker in ((-1, "v"), (1, "^")):  # At the residual that a limit has on average.
        axes.plot(x[sides == side], z[sides == side], marker, color=style.REAL, markersize=4, fillstyle="none")
