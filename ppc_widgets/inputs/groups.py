"""Each point's group, from labels of any type."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from .grid import Grid

_MANY_GROUPS = 1000
NO_GROUP = -1  # The group code of a point whose label is missing.


@dataclass(frozen=True, eq=False)
class Grouping:
    """One way of sorting the points into groups."""

    name: str  # Of a categorical covariate; empty for the `groups` argument.
    codes: Array  # (points,): each one's place in `labels`, or `NO_GROUP`.
    labels: tuple[str, ...]

    @property
    def is_nearly_unique(self) -> bool:
        """As identifiers or the values of a continuous variable are."""
        return len(self.labels) > 0.9 * len(self.codes)

    def members(self) -> dict[str, Array]:
        """The points of each group that has any."""
        order = np.argsort(self.codes, kind="stable")
        starts = np.searchsorted(self.codes[order], np.arange(len(self.labels)))
        return {label: points for label, points in zip(self.labels, np.split(order, starts)[1:]) if len(points)}


def _is_missing(label: Any) -> bool:
    try:
        return label is None or label is np.ma.masked or bool(label != label)  # NaN and NaT differ from themselves.
    except TypeError:  # pandas' NA is neither equal nor unequal to anything.
        return True


def _labels(groups: Any) -> tuple[Array, Array]:
    """The labels as an array that can be sorted, and a mask of those that are missing."""
    labels = np.asarray(getattr(groups, "unmasked", groups))
    if labels.dtype.kind in "OT" or (labels.dtype.kind in "fSU" and not isinstance(groups, np.ndarray)):
        # Look at the items themselves: NumPy turns a NaN among strings into "nan", and integers beside one into floats.
        items = np.asarray(getattr(groups, "unmasked", groups), dtype=object)
        missing = np.vectorize(_is_missing, otypes=[bool])(items)
        if missing.any() or labels.dtype.kind in "OT":
            labels = items.astype(str)
    else:
        missing = np.asarray(labels != labels)
    if isinstance(groups, np.ndarray):
        missing = missing | getattr(groups, "mask", False)
    return labels, missing


def read_grouping(
    groups: Any, grid: Grid, name: str = "", what: str = "groups", refuse_unique: bool = True
) -> Grouping:
    labels, missing = (grid.per_point(values, what) for values in _labels(groups))
    codes = np.full(grid.size, NO_GROUP)
    distinct, codes[~missing] = np.unique(labels[~missing], return_inverse=True)
    grouping = Grouping(name, codes, tuple(distinct.astype(str).tolist()))
    if refuse_unique and len(distinct) > _MANY_GROUPS and grouping.is_nearly_unique:
        raise ValueError(
            f"{what} has {len(distinct):,} different labels for {grid.size:,} points; the limit is {_MANY_GROUPS:,}, "
            "unless they repeat. Expected labels such as each point's instrument; a continuous variable belongs in x."
        )
    return grouping
