"""Each point's group, from labels of any type."""

from typing import Any

import numpy as np

from ..arrays import Array
from .grid import Grid

MAX_GROUPS = 1000
NO_GROUP = -1  # The group code of a point whose label is missing.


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


def read_groups(groups: Any, grid: Grid) -> tuple[Array, tuple[str, ...]]:
    """Each point's code, and the name of each code."""
    labels, missing = (grid.per_point(values, "groups") for values in _labels(groups))
    codes = np.full(grid.size, NO_GROUP)
    names, codes[~missing] = np.unique(labels[~missing], return_inverse=True)
    if len(names) > MAX_GROUPS:
        raise ValueError(
            f"groups has {len(names):,} different labels; the limit is {MAX_GROUPS:,}. "
            "Expected one label per point, such as its instrument; a continuous variable belongs in x."
        )
    return codes, tuple(names.astype(str).tolist())
