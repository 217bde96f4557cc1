"""The numbers of a joint check."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..arrays import Array
from ..inputs.draws import Draws
from ..results.base import Entries
from .record import Comparison, Fault, most_telling
from .result import CheckResult


@dataclass(frozen=True, eq=False, repr=False)
class JointRecord(Entries[Any]):
    parts: dict[str, CheckResult]  # Each data set by itself.
    comparisons: tuple[Comparison, ...]  # The user's statistics of all the data sets together.
    pvalue: float  # One figure over all data sets, each of which has the same say.
    severity: float
    tensions: tuple[str, ...]  # Such as "rv: periodogram".
    faults: tuple[Fault, ...]  # One for each finding.

    @cached_property
    def _entries(self) -> dict[str, Any]:
        return {item.key: item for item in self.comparisons} | self.parts

    @cached_property
    def statistics(self) -> dict[str, Comparison]:
        """Those of every data set, with keys as in `tensions`."""
        named = {f"{name}: {key}": item for name, part in self.parts.items() for key, item in part.items()}
        return named | {item.key: item for item in self.comparisons}

    def __getitem__(self, name: Any) -> Any:
        return self.statistics[name] if name in self.statistics else super().__getitem__(str(name))

    @property
    def most_telling(self) -> str:
        return most_telling(self.tensions, self.statistics)

    @property
    def _first(self) -> CheckResult:
        return next(iter(self.parts.values()))

    @property
    def draws(self) -> Draws:
        return self._first.draws

    @property
    def theta(self) -> Array:
        """The draw behind each replicate."""
        return self._first.theta

    @property
    def seed(self) -> int:
        return self._first.seed

    @property
    def settings(self) -> dict[str, Any]:
        return self._first.settings

    @property
    def run_notes(self) -> tuple[str, ...]:
        return self._first.run_notes

    @property
    def n_replicates(self) -> int:
        return self._first.n_replicates
