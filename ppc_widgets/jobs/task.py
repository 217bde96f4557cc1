"""One batch, as the process that computes it sees it."""

import io
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from .generators import Borrowed, GlobalStates
from .plan import Stage, Work
from .turns import turn
from .variables import private_generators

MAX_MESSAGES = 40
# Python prints a warning as "file:line: Kind: message", over the line of source.
_WARNING = re.compile(r"^.*:\d+: (\w*Warning: .*\n)(  .*\n)?", re.MULTILINE)


@dataclass(frozen=True)
class Task:
    compute: Callable[[Any, Any, range, Any], Any]
    rows: range
    inputs: Any

    @classmethod
    def of(cls, stage: Stage, rows: range) -> "Task":
        return cls(stage.compute, rows, stage.inputs(rows))


@dataclass
class Outcome:
    value: Any = None
    error: Exception | None = None
    seconds: float = 0.0
    busy_cores: float = 1.0  # On average, where threads may have shared the batch.
    messages: list[str] = field(default_factory=list)  # What was printed or warned.
    used_globals: bool = False  # The batch drew from `np.random` or `random`.
    crashed: bool = False
    worker: str = ""
    files_written: frozenset[str] = frozenset()


@dataclass
class Program:
    """A plan's work, beside what is known of the random generators that the user's functions draw from."""

    work: Work
    generators: list[Any]  # Those that the functions bring along.
    uses_globals: bool | None = None  # Whether they draw from `np.random` or `random`.

    @classmethod
    def of(cls, work: Work) -> "Program":
        return cls(work, private_generators(work))

    def run(self, task: Task, context: Any, capture: bool, is_alone: bool = True) -> Outcome:
        """Errors come back as values. `is_alone` means that no cell of the user's is running beside it."""
        printed = io.StringIO()
        with one_blas_thread() as undo:
            if capture:
                _divert_output(printed, undo)
            before = GlobalStates()
            outcome = self._attempt(task, context, undo)
            if is_alone and not self.uses_globals and before != GlobalStates():
                before.restore()  # The function draws from them after all, though not at every call.
                self.uses_globals = True
                outcome = self._attempt(task, context, undo)
        lines = dict.fromkeys(_WARNING.sub(r"\1", printed.getvalue()).splitlines())
        outcome.messages = [line[:500] for line in lines if line.strip()][: MAX_MESSAGES + 1]
        return outcome

    def _attempt(self, task: Task, context: Any, undo: ExitStack) -> Outcome:
        outcome, began = Outcome(), time.perf_counter()
        with undo.enter_context(ExitStack()) as give_back:
            borrowed = Borrowed(self.generators, self.uses_globals is not False, give_back)
            try:
                outcome.value = task.compute(self.work, context, task.rows, task.inputs)
            except Exception as error:
                outcome.error = error
            self.uses_globals = outcome.used_globals = self.uses_globals or borrowed.used_globals
        outcome.seconds = time.perf_counter() - began
        return outcome


@contextmanager
def one_blas_thread() -> Iterator[ExitStack]:
    """A `turn` in which sums keep one order, and no idle thread of BLAS is left spinning on a core."""
    with turn() as undo:
        undo.enter_context(_thread_pools().limit(limits=1))
        yield undo


@cache
def _thread_pools() -> ThreadpoolController:
    # Freeing one large block makes glibc keep cache-sized temporaries, not map them afresh each time.
    np.empty(31 << 20, np.uint8)
    return ThreadpoolController()


class _Diverted:
    """An output stream on which one thread writes to `sink`, and all others as before."""

    def __init__(self, stream: Any, sink: io.StringIO) -> None:
        self._stream, self._sink, self._thread = stream, sink, threading.current_thread()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._sink if threading.current_thread() is self._thread else self._stream, name)


def _divert_output(sink: io.StringIO, undo: ExitStack) -> None:
    diverted = sys.stdout, sys.stderr = _Diverted(sys.stdout, sink), _Diverted(sys.stderr, sink)

    @undo.callback
    def restore() -> None:
        # A cell may have redirected the output meanwhile, and will put ours back when it ends.
        for stream in diverted:
            stream._sink = stream._stream
        sys.stdout, sys.stderr = (now._stream if now in diverted else now for now in (sys.stdout, sys.stderr))
