"""Pictures in which one kind of fault can be seen in the residuals z."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from scipy import special

from ..arrays import Array
from . import maps, series, style
from .bands import Bins, fit_axis
from .histogram import bars
from .surface import KeyEntry

_FEW_POINTS = 50
RESIDUAL = "residual (σ)"
POINTS: KeyEntry = ("real residuals", style.REAL, "o")
BINNED: KeyEntry = ("mean residual in a bin", style.REAL, "o")
BAND: KeyEntry = ("95% band under the model", style.BAND, "fill")


def bin_count(points: int) -> int:
    return int(np.clip(points**0.4, 2, 30))


def _along(
    axes: Axes, x: Array, z: Array, bins: int, sd: float | None, is_logarithmic: bool
) -> tuple[Array, list[KeyEntry]]:
    """Few residuals one by one, and more as means in bins. Returns where they stand, and their legend."""
    if len(z) > _FEW_POINTS or sd is None:
        return series.binned_residuals(axes, x, z, bins, sd, is_logarithmic), [BINNED, BAND]
    _one_by_one(axes, x, z, is_logarithmic)
    return x, [POINTS, BAND]


def _one_by_one(axes: Axes, x: Array, z: Array, is_logarithmic: bool) -> None:
    series.residual_band(axes)
    series.points(axes, x, z)
    fit_axis(axes, "x", x, is_logarithmic)
    fit_axis(axes, "y", np.append(z, [-2.5, 2.5]), False, 0.08)


def close_up(axes: Axes, x: Array, z: Array, feature: slice, is_logarithmic: bool) -> list[KeyEntry]:
    """The points of a feature, among as many again on either side and at least twenty."""
    reach = max(20, 3 * (feature.stop - feature.start))
    near = slice(max(0, feature.start - reach), feature.stop + reach)
    if len(z[near]) > 400:
        series.binned_residuals(axes, x[near], z[near], 35, 1.0, is_logarithmic)
        for end in x[feature][[0, -1]]:
            axes.axvline(end, color=style.INK, linewidth=0.7, linestyle="--")
        return [BINNED, BAND, ("the feature's ends", style.INK, "dashes")]
    _one_by_one(axes, x[near], z[near], is_logarithmic)
    axes.plot(x[feature], z[feature], "o", color=style.INK, markerfacecolor="none", markersize=8, markeredgewidth=0.7)
    return [POINTS, BAND, ("the feature", style.INK, "ring")]


def curve(
    axes: Axes,
    x: Array,
    z: Array,
    fitted: Array,
    words: str,
    sd: float | None,
    is_logarithmic: bool = False,
    bins: int = 0,
) -> list[KeyEntry]:
    """Binned residuals along sorted `x`, and the `fitted` curve through them."""
    centres, key = _along(axes, x, z, bins or bin_count(len(z)), sd, is_logarithmic)
    # Beyond the outer bins, a few points let a curve run wild.
    first, last = np.searchsorted(x, centres[[0, -1]])
    some = slice(first, last + 1, 1 + len(z) // 1000)
    axes.plot(x[some], fitted[some], color=style.INK, linewidth=0.9)
    return [*key, (words, style.INK, "line")]


def folded(axes: Axes, phase: Array, z: Array, sd: float | None) -> list[KeyEntry]:
    order = np.argsort(phase)
    key = _along(axes, phase[order], z[order], int(np.clip(len(z) ** 0.4, 6, 20)), sd, False)[1]

    def waves(at: Array) -> Array:
        return np.column_stack([np.ones(len(at)), np.cos(2 * np.pi * at), np.sin(2 * np.pi * at)])

    turn = np.linspace(0, 1, 100)
    axes.plot(turn, waves(turn) @ np.linalg.lstsq(waves(phase), z)[0], color=style.INK, linewidth=0.9)
    fit_axis(axes, "x", turn, False, 0.02)
    return [*key, ("fitted sinusoid", style.INK, "line")]


def scatter_along(axes: Axes, x: Array, w: Array, is_logarithmic: bool) -> list[KeyEntry]:
    """The rms of `w` in bins, which follows a χ distribution if it is the same everywhere."""
    bins = Bins.of_equal_count(x, max(3, bin_count(len(x)) // 2))
    centres = bins.centres(x, is_logarithmic)
    low, high = (np.sqrt(special.chdtri(bins.counts, level) / bins.counts) for level in (0.975, 0.025))
    edges = np.append(x[bins.starts], x[-1])
    axes.stairs(high, edges, baseline=low, fill=True, color=style.BAND, linewidth=0)
    axes.axhline(1, color=style.SYNTHETIC, linewidth=0.7)
    axes.plot(centres, rms := np.sqrt(bins.means(w * w)), "o-", color=style.REAL, markersize=4.5, linewidth=0.8)
    fit_axis(axes, "x", edges, is_logarithmic, 0.01)
    fit_axis(axes, "y", np.concatenate([rms, low, high]), False, 0.1)
    return [("rms in a bin", style.REAL, "o"), BAND]


def pairs(axes: Axes, first: Array, second: Array) -> list[KeyEntry]:
    """Two residuals that should be independent, over the circle that then holds 95% of them."""
    turn, radius = np.linspace(0, 2 * np.pi, 100), np.sqrt(special.chdtri(2, 0.05))
    axes.fill(radius * np.cos(turn), radius * np.sin(turn), color=style.BAND, linewidth=0)
    series.points(axes, first, second)
    reach = max(3.0, abs(first).max(initial=0), abs(second).max(initial=0)) * np.array([-1, 1])
    slope = first @ second / (first @ first or 1)
    axes.plot(reach, slope * reach, color=style.INK, linewidth=0.9)
    for direction in "xy":
        fit_axis(axes, direction, reach, False)
    return [POINTS, ("95% of independent pairs", style.BAND, "fill"), ("fitted line", style.INK, "line")]


def shape(axes: Axes, z: Array) -> list[KeyEntry]:
    """Their histogram over the standard normal's."""
    low, high = min(-3.5, float(np.quantile(z, 0.001))), max(3.5, float(np.quantile(z, 0.999)))
    width = max(min(1.0, z.std()) * 3 / min(len(z), 20_000) ** (1 / 3), (high - low) / 80)
    edges = np.arange(np.floor(low / width), np.ceil(high / width) + 1) * width
    smooth = np.linspace(-4, 4, 161)
    axes.fill_between(smooth, np.exp(-(smooth**2) / 2) / np.sqrt(2 * np.pi), color=style.SYNTHETIC_FILL, linewidth=0)
    bars(axes, edges, heights := np.histogram(z, edges)[0] / len(z) / width, real=True)
    fit_axis(axes, "x", edges, False, 0.02)
    fit_axis(axes, "y", np.array([0, max(0.4, heights.max())]), False)
    axes.set_ylim(bottom=0)
    style.label(axes, RESIDUAL, "density")
    return [("real residuals", style.REAL, "line"), ("under the model", style.SYNTHETIC_FILL, "fill")]


def group_means(axes: Axes, names: list[str], means: Array, sizes: Array) -> list[KeyEntry]:
    """Of many groups, those furthest from zero."""
    shown = np.sort(np.argsort(-abs(means) * np.sqrt(sizes))[:14])
    rows, reach = np.arange(len(shown)), 1.96 / np.sqrt(sizes[shown])
    axes.barh(rows, 2 * reach, 0.7, -reach, color=style.BAND, linewidth=0)
    axes.axvline(0, color=style.SYNTHETIC, linewidth=0.7)
    axes.plot(means[shown], rows, "o", color=style.REAL, markersize=4.5)
    fit_axis(axes, "x", np.concatenate([means[shown], reach, -reach]), False)
    axes.set_yticks(rows, [style.shorten(names[row], 11) for row in shown], parse_math=False)
    axes.set_ylim(len(shown) - 0.5, -0.5)
    style.label(axes, "mean residual (σ)")
    return [("a group's mean", style.REAL, "o"), BAND]


def group_slopes(axes: Axes, groups: dict[str, tuple[Array, Array]]) -> list[KeyEntry]:
    """A line through each group's residuals along x. The first group is shown point by point."""
    series.residual_band(axes)
    for index, (x, z) in enumerate(groups.values()):
        slope = np.cov(x, z)[0, 1] / x.var(ddof=1) if np.ptp(x) else 0.0
        ends = np.array([x.min(), x.max()])
        axes.plot(
            ends,
            z.mean() + slope * (ends - x.mean()),
            color=style.MUTED if index else style.INK,
            linewidth=0.6 if index else 1.3,
        )
    name, (x, z) = next(iter(groups.items()))
    series.points(axes, x, z)
    fit_axis(axes, "x", np.concatenate([x for x, _ in groups.values()]), False)
    return [
        (f"residuals of {style.shorten(name, 20)}", style.REAL, "o"),
        ("each group's line", style.MUTED, "line"),
        BAND,
    ]


def map_close_up(axes: Axes, z: Array, centre: tuple[int, int], reach: float, radius: float) -> list[KeyEntry]:
    """A map of scores around a pixel given as (row, column), with a ring of that `radius` if it is not zero."""
    corner = [max(0, int(at - reach)) for at in centre]
    near = z[corner[0] : int(centre[0] + reach) + 1, corner[1] : int(centre[1] + reach) + 1]
    most = max(3.0, float(np.nanmax(abs(near), initial=0)))
    maps.show_image(axes, near, Normalize(-most, most), "RdBu_r", "σ")
    for axis, start, length in zip((axes.yaxis, axes.xaxis), corner, near.shape):
        maps.name_ticks(axis, start + np.arange(length))
    if not radius:
        return []
    maps.ring(axes, (centre[0] - corner[0], centre[1] - corner[1]), radius)
    return [("the feature", style.INK, "ring")]
