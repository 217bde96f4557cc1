"""Pictures of data that have more than one axis: covariates, images, cubes and catalogues."""

import numpy as np
from matplotlib.colors import LogNorm, Normalize

from ..plots import bands, faults, histogram, maps, style
from ..plots.surface import Surface
from ..results.report import pvalue_text
from ..statistics import Scope
from ..statistics.maps import Source, strongest_feature, widest_plane
from ..statistics.scopes import FITTED, fitted_scope, scopes_of
from .record import CheckRecord, Comparison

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


def draw_covariates(surface: Surface, result: CheckRecord) -> None:
    """Binned residuals along each or, of many, along those with the smallest p-values."""

    def strongest(scope: Scope) -> Comparison | None:
        along = [item for item in result.comparisons if item.along == scope.label and item.group is None]
        counted = [item for item in along if item.informative and item.statistic in ("trend", "spread", "bump")]
        return min(counted, key=lambda item: item.pvalue, default=None)

    scopes = {scope: strongest(scope) for scope in scopes_along(result)}
    worst = sorted(scopes, key=lambda scope: best.pvalue if (best := scopes[scope]) else 1.0)[:_MOST_PANELS]
    shown = [scope for scope in scopes if scope in worst]
    across = 2 if len(shown) == 4 else min(3, len(shown))
    grid = surface.grid(len(shown), across, 2.6 if len(shown) <= 3 else 1.6, None, 0.75, (0.6, 0.85))
    for index, (axes, scope) in enumerate(zip(grid, shown)):
        assert scope.coordinate is not None
        sd = None if result.is_discrete and scope.kind != "axis" else 1.0
        z = scope.of(result.mean_residuals)
        # A slice of an image is a bin already.
        bins = min(len(z), 40) if scope.kind == "axis" else faults.bin_count(len(z))
        fitted = scope.polynomials @ z @ scope.polynomials
        faults.curve(axes, scope.x, z, fitted, "", sd, scope.coordinate.is_logarithmic, bins)
        best = scopes[scope]
        is_tense = best is not None and best.key in result.tensions
        title = "fitted values" if scope.label == FITTED else scope.coordinate.title or scope.coordinate.name
        style.heading(axes, title, f"{best.statistic}: {pvalue_text(best.pvalue)}" if best else "", is_tense)
        style.label(
            axes, title if scope.label == FITTED else scope.coordinate.label, "residual (σ)" * (index % across == 0)
        )
        axes.set_facecolor(style.TINT if is_tense else "white")
    rest = f" ({len(shown)} of {len(scopes)} shown)" if len(shown) < len(scopes) else ""
    surface.key(
        [
            (f"residuals, or their mean in a bin{rest}", style.REAL, "o"),
            ("their 95% band", style.BAND, "fill"),
            ("fitted quartic", style.INK, "line"),
        ]
    )


def draw_maps(surface: Surface, result: CheckRecord, xlim: tuple[float, float] | None) -> None:
    """The data, the model and the smoothed residuals; of a cube, in the plane of its strongest feature."""
    dataset, scope = result.observed, Scope.whole(result.observed)
    feature = strongest_feature(result.mean_residuals, scope) if Source().applies(scope) else None
    is_marked = feature is not None and any(result[key].statistic == "source" for key in result.tensions)
    centre = feature.centre if feature else (0,) * len(dataset.shape)
    rows, columns, plane = widest_plane(dataset, centre)
    sd = feature.sd if feature and is_marked else max(1.0, max(len(rows.values), len(columns.values)) / 100)
    data = dataset.grid.restore(dataset.values)[plane]
    has_means = len(result.fitted_values) and result.fits_means
    model = dataset.grid.restore(result.fitted_values if has_means else result.replicates.mean(axis=0))[plane]
    residuals = maps.smoothed_scores(dataset.grid.restore(result.mean_residuals), sd)[plane]
    low, high = np.nanquantile([data, model], [0.001, 0.999]) if np.isfinite(data).any() else (0, 1)
    is_wide = bands.suits_log(model[np.isfinite(model)], data[np.isfinite(data)] + result.is_discrete)
    values = Normalize(low, high if high > low else low + 1)
    if is_wide:
        values = LogNorm(max(low, high / 1e4, 0.5 * result.is_discrete), high, clip=True)
    reach = max(4.0, float(np.nanmax(abs(residuals), initial=0)))
    index = ", ".join(":" if isinstance(at, slice) else str(at) for at in plane)
    where = f"data[{index}]" if len(dataset.coordinates) > 2 else ""
    panels = [
        (dataset.name or "data", where, data, values, "cividis", dataset.unit_name),
        ("model", "", model, values, "cividis", dataset.unit_name),
        ("smoothed residuals", "", residuals, Normalize(-reach, reach), "RdBu_r", "σ"),
    ]
    grid = surface.grid(3, 3, 2.15, None, 0.75, (1.0, 0), right=0.6)
    for axes, (title, remark, image, norm, colours, unit) in zip(grid, panels):
        style.heading(axes, title, remark)
        maps.show_image(axes, image, norm, colours, unit)
        maps.name_ticks(axes.xaxis, columns.values)
        maps.name_ticks(axes.yaxis, rows.values)
        if xlim is not None:
            maps.zoom(axes, columns.values, xlim)
        style.label(axes, columns.label, rows.label if axes is grid[0] else "")
        if is_marked:
            maps.ring(axes, (centre[rows.axis or 0], centre[columns.axis or 0]), max(3 * sd, max(image.shape) / 25))
    marks = [(f"strongest feature, at data[{', '.join(map(str, centre))}]", style.INK, "ring")] * is_marked
    marks += [("masked", maps.GAP, "fill")] * bool(np.isnan(data).any())
    surface.key([*marks, (f"smoothing: a Gaussian of σ = {sd:.2g} px", "white", "fill")])


def draw_columns(surface: Surface, result: CheckRecord) -> None:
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
    grid = surface.grid(len(shown) + 1, 2 if len(shown) == 3 else 3, 2.0, None, 0.6, (0.75, 0.85))
    for axes, column in zip(grid, shown):
        real, synthetic = (values[np.isfinite(values)] for values in (data[:, column], replicates[..., column]))
        histogram.paired_histogram(axes, real, synthetic, 36, int(np.clip(np.sqrt(len(real)), 6, 40)))
        style.heading(axes, names[column], "in tension" * is_tense[column], is_tense[column])
        style.label(
            axes,
            f"value [{dataset.unit_name}]" if dataset.unit_name else "value",
            "relative frequency" * (axes is grid[0]),
        )
    pair, both = grid[-1], np.flatnonzero(np.isfinite(z[:, [first, second]]).all(axis=1))
    faults.pairs(pair, z[both, first], z[both, second])
    style.heading(pair, "closest pair", f"r = {r[first, second]:.2f}", "dependence" in result.tensions)
    style.label(pair, *(f"{style.shorten(names[column], 18)}: residual (σ)" for column in (first, second)))
    surface.key(
        [
            ("real data", style.REAL, "line"),
            ("synthetic data", style.SYNTHETIC_FILL, "fill"),
            ("95% of independent pairs", style.BAND, "fill"),
        ]
    )
