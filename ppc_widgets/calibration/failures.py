"""Failed mocks, counted by their cause."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..jobs.errors import UserFunctionError, at_theta
from .mocks import Scored


def has_gaps(data: Any) -> bool:
    """Whether a mock, which may be any object, holds NaN or infinite numbers."""
    if isinstance(data, Mapping):
        return any(map(has_gaps, data.values()))
    if isinstance(data, list | tuple) and data and not np.isscalar(data[0]):
        return any(map(has_gaps, data))
    try:
        return not np.isfinite(np.asarray(data)).all()
    except (TypeError, ValueError):
        return False


class Failures:
    """A fit that fails on NaN data is not at fault, unless it copes with such gaps in most other mocks."""

    def __init__(self, simulator: str) -> None:
        self._simulator = simulator
        self._counts: Counter[tuple[str, bool]] = Counter()
        self._first: dict[tuple[str, bool], Scored] = {}
        self._fitted_with_gaps: Counter[bool] = Counter()

    def add(self, mock: Scored) -> None:
        if mock.error is None:
            self._fitted_with_gaps[mock.has_gaps] += 1
            return
        # Every message opens with the name of the function.
        role = re.split(r" (?:failed|returned|is|gives|gave)\b", mock.error.args[0], maxsplit=1)[0]
        self._counts[role, mock.has_gaps] += 1
        self._first.setdefault((role, mock.has_gaps), mock)

    def by_cause(self) -> list[tuple[str, int, UserFunctionError]]:
        """Each cause in a few words, its count and its first error; the commonest first."""
        gaps_are_usual = self._fitted_with_gaps[True] > self._fitted_with_gaps[False]
        counts: Counter[str] = Counter()
        errors: dict[str, UserFunctionError] = {}
        for (role, with_gaps), mock in self._first.items():
            assert mock.error is not None
            cause, error = f"{role} failed", mock.error
            if with_gaps and not gaps_are_usual:
                cause = f"{self._simulator} gave NaN or infinite data"
                headline = f"{cause}{at_theta(mock.truth)}, which could not be fitted."
                # With no other mock to compare, the fit's own error may matter too.
                is_certain = self._fitted_with_gaps.total() > 0
                error = UserFunctionError(headline if is_certain else f"{headline} Then {error}")
            counts[cause] += self._counts[role, with_gaps]
            errors.setdefault(cause, error)
        return [(cause.replace("The cell", "the cell"), count, errors[cause]) for cause, count in counts.most_common()]
