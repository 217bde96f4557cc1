"""The numbers of a calibration. They are plain data: the user's functions are not among them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from ..results.base import Entries
from ..uniformity.ks import Uniformity
from .mocks import Status
from .scores import LOG_LIKELIHOOD, MASS, TARP


@dataclass(frozen=True, eq=False, repr=False)
class MockTable:
    """One row per mock, NaN where it has no posterior."""

    names: tuple[str, ...]  # Of a truth's parameters.
    fitted: tuple[int, ...]
    truths: Array
    status: Array  # A `Status` per mock.
    scores: Array  # (mocks, 3 + fitted)
    quantiles: Array  # (mocks, 3, fitted): each posterior's 16%, 50% and 84%.
    has_likelihood: bool
    truths_are_draws: bool
    truths_doubt: str  # Why the refinement that gave the truths cannot be trusted; empty if it can.
    first_error: str
    seed: int
    settings: dict[str, Any]

    @property
    def n_mocks(self) -> int:
        return len(self.status)

    @property
    def n_failed(self) -> int:
        """Mocks on which one of your functions failed."""
        return int(np.count_nonzero(self.status == Status.FAILED))

    @property
    def n_unconverged(self) -> int:
        return int(np.count_nonzero(self.status == Status.UNSETTLED))

    @property
    def scored(self) -> Array:
        """A mask of the mocks that have scores."""
        return self.status <= Status.SHORT

    @property
    def rank_keys(self) -> list[str]:
        """A parameter's key is its name, unless a score has that name already."""
        names = [self.names[index] for index in self.fitted]
        return [f"rank of {name}" if name in (MASS, LOG_LIKELIHOOD, TARP) else name for name in names]

    @property
    def ignored(self) -> list[int]:
        return [index for index in range(len(self.names)) if index not in self.fitted]


@dataclass(frozen=True, eq=False, repr=False)
class CalibrationRecord(MockTable, Entries[Uniformity]):
    """The mocks, and the outcome of their tests."""

    uniformities: dict[str, Uniformity]  # By score.
    sizes: dict[str, Array]  # By parameter: its bias in σ, its relative width, and what its 68% interval holds.
    subjects: tuple[str, ...]  # The score behind each finding, or nothing.
    pvalue: float  # One figure over all scores, from the scored mocks alone.
    tensions: tuple[str, ...]  # The scores that the table marks, in its order.

    @property
    def most_telling(self) -> str:
        """The key of the score with the smallest p-value."""
        return min(self, key=lambda key: self[key].pvalue)

    @property
    def _entries(self) -> dict[str, Uniformity]:
        return self.uniformities
