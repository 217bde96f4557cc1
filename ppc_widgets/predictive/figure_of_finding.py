"""The picture of one finding: the fault itself, beside the statistic that found it."""

import numpy as np
from matplotlib.axes import Axes

from ..plots import ecdf, histogram, style
from ..plots.surface import KeyEntry, Surface
from ..results.report import pvalue_text
from ..statistics import BUILT_IN, Scope, Tension
from ..statistics.pictures import draw_fault
from ..statistics.sample import real_sample
from ..statistics.scopes import fitted_scope, scopes_of
from .record import CheckRecord, Comparison, Fault

REAL_KEY: KeyEntry = ("real data", style.REAL, "line")
# The residuals of counts are not normal, so these are shown by the counts themselves.
_SHOWN_BY_COUNTS = ("zeros", "ks", "skew", "chi2", "log_likelihood")


def draw_histogram(axes: Axes, item: Comparison, is_tense: bool, room: int = 26, title: str = "") -> None:
    histogram.paired_histogram(axes, item.real, item.synthetic, room)
    # Grey means that a statistic takes no part in the verdict.
    is_grey = bool(item.remark) and not item.remark.startswith("tension")
    style.heading(axes, title or item.key, item.remark if is_grey else pvalue_text(item.pvalue), is_tense)
    style.label(axes, item.label)
    axes.set_facecolor(style.TINT if is_tense else "#EFEFEF" if is_grey else "white")


def draw_pairs(axes: Axes, item: Comparison) -> list[KeyEntry]:
    histogram.paired_scatter(axes, item.real, item.synthetic)
    style.heading(axes, "pairs", f"synthetic below {item.below:.1%}, equal {item.equal:.1%}, above {item.above:.1%}")
    style.label(axes, f"real: {item.label}", "synthetic")
    return [("one replicate", style.SYNTHETIC, "."), ("equality", style.MUTED, "dashes")]


def draw_rootogram(axes: Axes, real: np.ndarray, replicates: np.ndarray) -> list[KeyEntry]:
    ecdf.rootogram(axes, real, replicates)
    style.heading(axes, "how often each count occurs")
    style.label(axes, "count", "number of points (square-root scale)")
    return [("real data", style.REAL, "o"), ("synthetic data: median and 95%", style.SYNTHETIC_FILL, "fill")]


def _scope_of(result: CheckRecord, item: Comparison) -> Scope | None:
    scope = scopes_of(result.observed, bool(len(result.fitted_values))).get(
        item.along if item.group is None else item.group
    )
    return fitted_scope(result.observed, result.fitted_values) if scope and scope.kind == "fitted" else scope


def _draw_fault(axes: Axes, result: CheckRecord, item: Comparison, fault: Fault) -> list[KeyEntry] | None:
    statistic, scope = BUILT_IN.get(item.statistic), _scope_of(result, item)
    if statistic is None or statistic.label != item.label or scope is None:
        return None
    sample = real_sample(scope, fault.residuals, np.empty(0))
    tension = Tension(sample, "high" in item.remark, item.real, item.synthetic, "", False, result.is_discrete)
    values = scope.of(result.observed.values)
    if (
        result.is_discrete
        and item.statistic in _SHOWN_BY_COUNTS
        and (item.statistic == "zeros" or np.median(values) < 5)
    ):
        return draw_rootogram(axes, values, scope.of(result.pictured))
    return draw_fault(statistic, axes, tension)


def draw_finding(surface: Surface, result: CheckRecord, item: Comparison, fault: Fault, prefix: str = "") -> None:
    """`prefix` names the data set, in a joint check."""
    is_map = result.observed.is_map and item.along is None
    picture, counts = surface.grid(
        2, 2, 3.4, None, 0.9, (1.2 if is_map else 0.55, 0), widths=(1.2, 1) if is_map else (2, 1)
    )
    key = _draw_fault(picture, result, item, fault)
    key = draw_pairs(picture, item) if key is None else key
    draw_histogram(counts, item, True, 36, prefix + item.key)
    counts.set_ylabel("relative frequency")
    surface.key([*key, ("replicates", style.SYNTHETIC_FILL, "fill")][-5:])
