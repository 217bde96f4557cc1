"""Whether workers gave what the user's own process gives."""

import dataclasses
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from .task import Outcome

# Other processors round otherwise. Single precision, a setting that workers are apt to lose, is off by 1e-7.
_TOLERANCE = 1e-10


def objection(ours: Outcome, theirs: Outcome) -> str:
    """Why a worker's outcome is no substitute for ours, as words that follow "because"; empty if it is."""
    if theirs.error and _last_line(theirs.error) != _last_line(ours.error):
        return f"your functions fail on a worker ({_last_line(theirs.error)})"
    if bool(ours.error) != bool(theirs.error) or not _is_same(ours.value, theirs.value):
        return (
            "workers gave other numbers than it does. The usual causes are a setting made after an import, a scratch "
            "file, and a counter or seed that your function keeps"
        )
    return ""


def shared_file(outcomes: Sequence[Outcome]) -> str:
    """An objection if two workers wrote to one file: however well a few rows agree, they would mix some others."""
    for first, second in combinations(outcomes, 2):
        if first.worker != second.worker and (shared := first.files_written & second.files_written):
            return f"workers would overwrite each other's scratch file, {min(shared)}"
    return ""


def _last_line(error: BaseException | None) -> str:
    return str(error).strip().rpartition("\n")[2]


def _is_same(ours: Any, theirs: Any) -> bool:
    if type(ours) is not type(theirs):
        return False
    if dataclasses.is_dataclass(ours):
        return all(_is_same(vars(ours)[item.name], vars(theirs)[item.name]) for item in dataclasses.fields(ours))
    if isinstance(ours, dict):
        return list(ours) == list(theirs) and all(map(_is_same, ours.values(), theirs.values()))
    if isinstance(ours, list | tuple):
        return len(ours) == len(theirs) and all(map(_is_same, ours, theirs))
    if isinstance(ours, np.ndarray | float):
        return np.shape(ours) == np.shape(theirs) and _is_close(np.asarray(ours, float), np.asarray(theirs, float))
    return isinstance(ours, BaseException) or bool(ours == theirs)


def _is_close(ours: Any, theirs: Any) -> bool:
    """A value that is small by cancellation is judged by the typical size of the others."""
    if np.array_equal(ours, theirs):
        return True
    finite = abs(ours[np.isfinite(ours)][:10_000])
    typical = np.median(finite) if finite.size else 0.0
    return bool(np.allclose(ours, theirs, _TOLERANCE, _TOLERANCE * typical, equal_nan=True))
