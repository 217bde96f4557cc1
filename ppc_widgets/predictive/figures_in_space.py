"""Pictures of data that have more than one axis: covariates, images, cubes and catalogues."""

import numpy as np
from matplotlib.colors import Normalize
from scipy import ndimage, special

from ..arrays import Array
from ..plots import histogram, maps, series, style
from ..plots.canvas import Canvas
from ..results.report import pvalue_text
from ..statistics import Scope
from ..statistics.maps import Source, strongest_feature
from ..statistics.scopes import FITTED, fitted_scope, scopes_of
from .record import CheckRecord

_MOST_PANELS = 9
_MOST_COLUMNS = 6


def scopes_along(result: CheckRecord) -> list[Scope]:
    """Each coordinate that the user gave or an image has, and the fitted values."""
    dataset = result.observed
    scopes = [
        scope
        for scope in scopes_of(dataset, has_fitted=False).values()
        if scope.kind in ("whole", "covariate", "axis") and scope.coordinate and not scope.coordinate.is_row_order
    ]
    fitted = [fitted_scope(dataset, result.fitted_values)] if len(result.fitted_values) else []
    return scopes + [scope for scope in fitted if scope.coordinate]


def draw_covariates(canvas: Canvas, result: CheckRecord) -> None:
    """Binned residuals along each or, of many, along those with the smallest p-values."""

    def trend(scope: Scope) -> tuple[bool, float, str]:
        """Whether anything along it is in tension, and the p-value and name of the strongest that counts."""
        along = [item for item in result.comparisons if item.along == scope.label and item.group is None]
        counted = [
            item for item in along if item.informative and item.key.partition("[")[0] in ("trend", "spread", "bump")
        ]
        best = min(counted, key=lambda item: item.pvalue, default=None)
        return (
            (False, 1.0, "") if best is None else (best.key in result.tensions, best.pvalue, best.key.partition("[")[0])
        )

    scopes = scopes_along(result)
    shown = sorted(scopes, key=lambda scope: trend(scope)[1])[:_MOST_PANELS]
    shown = [scope for scope in scopes if scope in shown]
    across = 2 if len(shown) == 4 else min(3, len(shown))
    grid = canvas.grid(len(shown), across, 2.6 if len(shown) <= 3 else 1.6, None, 0.75, (0.6, 0.85), reuse=False)
    for index, (axes, scope) in enumerate(zip(grid, shown)):
        assert scope.coordinate is not None
        sd = None if result.is_discrete and scope.kind != "axis" else 1.0
        z = scope.of(result.mean_residuals)
        # A slice of an image is a bin already.
        bins = min(len(z), 40) if scope.kind == "axis" else int(np.clip(len(z) ** 0.4, 2, 30))
        centres = series.binned_residuals(axes, scope.x, z, bins, sd, scope.coordinate.is_logarithmic)
        # Beyond the outer bins, a few points let the curve run wild.
        first, last = np.searchsorted(scope.x, centres[[0, -1]])
        some = slice(first, last + 1, 1 + len(z) // 1000)
        axes.plot(scope.x[some], scope.polynomials @ z @ scope.polynomials[:, some], color=style.INK, linewidth=0.9)
        is_tense, pvalue, name = trend(scope)
        title = "fitted values" if scope.label == FITTED else scope.coordinate.name
        style.heading(axes, title, f"{name}: {pvalue_text(pvalue)}" if name else "", is_tense)
        style.label(
            axes, title if scope.label == FITTED else scope.coordinate.label, "residual (σ)" * (index % across == 0)
        )
        axes.set_facecolor("#FDF1E7" if is_tense else "white")
    rest = f" ({len(shown)} of {len(scopes)} shown)" if len(shown) < len(scopes) else ""
    canvas.key(
        [
            (f"mean residual in a bin{rest}", style.REAL, "o"),
            ("95% band of that mean", style.BAND, "fill"),
            ("fitted quartic", style.INK, "line"),
        ]
    )


def draw_maps(canvas: Canvas, result: CheckRecord) -> None:
    """The data, the model and the smoothed residuals; of a cube, in the plane of its strongest feature."""
    dataset, scope = result.observed, Scope.whole(result.observed)
    feature = strongest_feature(result.mean_residuals, scope) if Source().applies(scope) else None
    is_marked = feature is not None and any(key.partition("[")[0] == "source" for key in result.tensions)
    rows, columns = sorted(
        sorted(dataset.coordinates, key=lambda item: len(item.values))[-2:], key=lambda item: item.axis or 0
    )
    centre = feature.centre if feature else (0,) * len(dataset.shape)
    plane = tuple(slice(None) if axis in (rows.axis, columns.axis) else at for axis, at in enumerate(centre))
    sd = feature.sd if feature and is_marked else max(1.0, max(len(rows.values), len(columns.values)) / 100)
    data = dataset.grid.restore(dataset.values)[plane]
    has_means = len(result.fitted_values) and result.family in (
        "Normal",
        "Poisson",
        "NegativeBinomial",
        "StudentT",
        "MultivariateNormal",
    )
    model = dataset.grid.restore(result.fitted_values if has_means else result.replicates.mean(axis=0))[plane]
    residuals = _smoothed_scores(dataset.grid.restore(result.mean_residuals), sd)[plane]
    low, high = np.nanquantile([data, model], [0.001, 0.999]) if np.isfinite(data).any() else (0, 1)
    values, reach = (
        Normalize(low, high if high > low else low + 1),
        max(4.0, float(np.nanmax(abs(residuals), initial=0))),
    )
    where = f"data[{', '.join(':' if isinstance(at, slice) else str(at) for at in plane)}]" * (
        len(dataset.coordinates) > 2
    )
    panels = [
        ("data", where, data, values, "cividis", dataset.unit_name),
        ("model", "", model, values, "cividis", dataset.unit_name),
        ("smoothed residuals", "", residuals, Normalize(-reach, reach), "RdBu_r", "σ"),
    ]
    grid = canvas.grid(3, 3, 2.15, None, 0.75, (1.0, 0), right=0.6, reuse=False)
    for axes, (title, remark, image, norm, colours, unit) in zip(grid, panels):
        style.heading(axes, title, remark)
        maps.show_image(axes, image, norm, colours, unit)
        maps.name_ticks(axes.xaxis, columns.values)
        maps.name_ticks(axes.yaxis, rows.values)
        style.label(axes, columns.label, rows.label if axes is grid[0] else "")
        if is_marked:
            maps.ring(axes, (centre[rows.axis or 0], centre[columns.axis or 0]), max(3 * sd, max(image.shape) / 25))
    marks = [(f"strongest feature, at data[{', '.join(map(str, centre))}]", style.INK, "ring")] * is_marked
    marks += [("masked", maps.GAP, "fill")] * bool(np.isnan(data).any())
    canvas.key([*marks, (f"smoothing: a Gaussian of σ = {sd:.2g} px", "white", "fill")])


def _smoothed_scores(z: Array, sd: float) -> Array:
    """Filtered by a Gaussian, and scaled to be standard normal again where `z` is."""
    is_present, widths = ~np.isnan(z), sd * (np.array(z.shape) >= 4)
    variance = ndimage.gaussian_filter(is_present.astype(float), widths / 2**0.5, mode="constant")
    variance /= (2 * np.sqrt(np.pi) * sd) ** np.count_nonzero(widths)
    return ndimage.gaussian_filter(np.nan_to_num(z), widths, mode="constant") / np.sqrt(
        np.where(is_present, variance, np.nan)
    )


def draw_columns(canvas: Canvas, result: CheckRecord) -> None:
    """Each column's values over the model's, and the residuals of the two that depend most on each other."""
    dataset = result.observed
    data, z, replicates = (
        dataset.grid.restore(rows) for rows in (dataset.values, result.mean_residuals, result.replicates[:100])
    )
    names = dataset.column_names
    standard = np.nan_to_num(z - np.nansum(z, axis=0) / np.maximum(1, np.isfinite(z).sum(axis=0)))
    lengths = np.maximum(np.sqrt(np.square(standard).sum(axis=0)), 1e-150)
    r = np.triu(standard.T @ standard / np.outer(lengths, lengths), 1)
    first, second = np.unravel_index(abs(r).argmax() or 1, r.shape)
    is_tense = [any(result[key].group == name for key in result.tensions) for name in names]
    present = [column for column in range(len(names)) if np.isfinite(data[:, column]).any()]
    shown = sorted(sorted(present, key=lambda column: not is_tense[column])[: _MOST_COLUMNS - 1])
    grid = canvas.grid(len(shown) + 1, 2 if len(shown) == 3 else 3, 2.0, None, 0.6, (0.75, 0.85), reuse=False)
    for axes, column in zip(grid, shown):
        real, synthetic = (values[np.isfinite(values)] for values in (data[:, column], replicates[..., column]))
        histogram.paired_histogram(axes, real, synthetic, 36, int(np.clip(np.sqrt(len(real)), 6, 40)))
        style.heading(axes, names[column], "in tension" * is_tense[column], is_tense[column])
        style.label(
            axes,
            f"value [{dataset.unit_name}]" if dataset.unit_name else "value",
            "relative frequency" * (axes is grid[0]),
        )
    pair, turn = grid[-1], np.linspace(0, 2 * np.pi, 100)
    radius = np.sqrt(special.chdtri(2, 0.05))
    pair.fill(radius * np.cos(turn), radius * np.sin(turn), color=style.BAND, linewidth=0)
    both = np.flatnonzero(np.isfinite(z[:, [first, second]]).all(axis=1))
    series.points(pair, z[both, first], z[both, second])
    reach = 1.05 * max(3.0, abs(z[both][:, [first, second]]).max(initial=0))
    pair.set(xlim=(-reach, reach), ylim=(-reach, reach))
    style.heading(pair, "closest pair", f"r = {r[first, second]:.2f}", "dependence" in result.tensions)
    style.label(pair, *(f"{style.shorten(names[column], 18)}: residual (σ)" for column in (first, second)))
    canvas.key(
        [
            ("real data", style.REAL, "line"),
            ("synthetic data", style.SYNTHETIC_FILL, "fill"),
            ("95% of independent pairs", style.BAND, "fill"),
        ]
    )
