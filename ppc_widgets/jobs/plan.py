"""What a method tells the runner: which rows to compute next, and what to make of them."""

import dataclasses
import numbers
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from .errors import WorkerCrashError

ResultT = TypeVar("ResultT")
State = Literal["running", "paused", "finished", "stopped", "failed"]


@dataclass
class Work:
    """The user's functions and data. Only the fields travel to a worker; cached values are rebuilt there."""

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: vars(self)[field.name] for field in dataclasses.fields(self)}


def _fail(row: int) -> Any:
    raise WorkerCrashError.at(None)


@dataclass(frozen=True)
class Stage:
    """Rows `start` to `stop`, computed by `compute(work, context, rows, inputs(rows))`.

    The runner cuts the rows into batches, as timing suggests, and folds their outputs in order. A cut falls on a
    multiple of `block`, and the output for a row must not depend on where.
    """

    compute: Callable[[Any, Any, range, Any], Any]
    start: int
    stop: int
    fold: Callable[[range, Any], None]
    inputs: Callable[[range], Any] = lambda rows: None
    context: Any = None
    block: int = 1
    is_trial: bool = False  # One first call of each function, which shows mistakes early. It may be run again.
    is_local: bool = False  # Its context cannot travel, so it runs in the user's process.
    on_crash: Callable[[int], Any] = _fail  # The output for a row that kills its worker; or it raises.


class Plan(ABC, Generic[ResultT]):
    """The state of one run."""

    noun: str
    working_bytes = 0  # What a worker needs beside its copy of the work.
    work: Work
    seed: int
    target: int
    computed = 0

    @property
    def completed(self) -> int:
        """How many count: a last block may overshoot the target."""
        return min(self.computed, self.target)

    def retarget(self, target: int) -> None:
        """Aim for another number; a plan with a size limit refuses here."""
        self.target = target

    def rows_after(self, stage: Stage) -> int:
        """How many rows like this stage's are still to come when it ends."""
        return 0

    @abstractmethod
    def next_stage(self) -> Stage | None:
        """What remains to be run, given all that has been folded."""

    @abstractmethod
    def result(self, state: State, notes: tuple[str, ...]) -> ResultT | None:
        """The result so far, with the runner's `notes` first."""


def positive_count(value: Any, name: str, least: int = 1, most: int = 10**7) -> int:
    """Check a size given by the user. `1e4` counts as whole."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} is {value!r}; expected a whole number.")
    if not least <= float(value) <= most or float(value) % 1:
        raise ValueError(f"{name} is {value!r}; expected a whole number from {least:,} to the limit, {most:,}.")
    return int(float(value))
