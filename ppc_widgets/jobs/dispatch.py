"""Keeping a crew busy with batches, and getting past workers that are lost."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import Any

from .crews import Crew, Pending
from .errors import WorkerCrashError
from .plan import Stage
from .snapshot import CannotTravelError
from .task import Outcome, Task

POLL_SECONDS = 0.05
_QUEUE_DEPTH = 2  # A worker has its next batch at hand when it finishes one.


class StoppedError(Exception):
    """The user has stopped the job."""


class CrewLostError(Exception):
    """The user's executor or pool can take no more tasks."""


@dataclass
class Switches:
    """What the user has asked of a running job."""

    paused: bool = False
    stopping: bool = False

    def obey(self) -> None:
        if self.stopping:
            raise StoppedError

    def wait_for(self, future: Future[Any]) -> Any:
        while wait([future], POLL_SECONDS).not_done:
            self.obey()
        return future.result()


@dataclass
class _Batch:
    rows: range
    crashes: int = 0
    future: Pending | None = None
    outcome: Outcome | None = None


class Dispatcher:
    """Runs batches of one stage on a crew."""

    def __init__(self, crew: Crew, stage: Stage, switches: Switches) -> None:
        self._crew, self._stage, self._switches = crew, stage, switches

    def outcomes(
        self, batches: Iterable[range], on_wait: Callable[[], None] = lambda: None
    ) -> Iterator[tuple[range, Outcome]]:
        """In the order of `batches`, of which one that crashes comes back in pieces."""
        unsent, out = iter(batches), deque[_Batch]()
        is_all_sent = False
        while out or not is_all_sent:
            self._switches.obey()
            out = deque(piece for batch in out for piece in self._collect(batch))
            while not (is_all_sent or self._switches.paused) and self._has_room(out):
                if rows := next(unsent, None):
                    out.append(self._send(_Batch(rows)))
                is_all_sent = rows is None
            self._crew.poll()
            if out and out[0].outcome:
                yield out[0].rows, out[0].outcome
                out.popleft()
            elif running := [batch.future for batch in out if batch.future]:
                wait(running, POLL_SECONDS, FIRST_COMPLETED)
                on_wait()
            elif not is_all_sent:
                time.sleep(POLL_SECONDS)

    def _has_room(self, out: deque[_Batch]) -> bool:
        """Outcomes wait in memory for those before them, so one slow batch lets only so many pass."""
        running = sum(batch.outcome is None for batch in out)
        return running < _QUEUE_DEPTH * self._crew.size and len(out) < 8 * _QUEUE_DEPTH * self._crew.size

    def _send(self, batch: _Batch, resend: bool = False) -> _Batch:
        try:
            batch.future = self._crew.submit(Task.of(self._stage, batch.rows), self._stage.context, resend)
        except (RuntimeError, OSError) as error:
            raise CrewLostError(error) from None
        return batch

    def _collect(self, batch: _Batch) -> list[_Batch]:
        """The batch with its outcome, if that has come; or what was sent in its place."""
        future = batch.future
        if future is None or not future.done():
            return [batch]
        if not future.cancelled() and (error := future.exception()):
            if not self._crew.survives_losses:
                raise CrewLostError(error)
            if self._crew.is_ours and not isinstance(error, WorkerCrashError):
                raise CannotTravelError(f"a worker could not send back its results ({error!r})")
            return self._after_crash(batch)
        if future.cancelled() or future.result() is None:
            return [self._send(batch, resend=not future.cancelled())]
        batch.future, batch.outcome = None, future.result()
        if batch.outcome and isinstance(batch.outcome.error, CannotTravelError):
            raise batch.outcome.error
        return [batch]

    def _after_crash(self, batch: _Batch) -> list[_Batch]:
        """Try again block by block, and then row by row, until one row has crashed twice."""
        rows = batch.rows
        if batch.crashes and len(rows) == 1:
            try:
                return [_Batch(rows, outcome=Outcome(self._stage.on_crash(rows.start), crashed=True))]
            except WorkerCrashError as error:
                return [_Batch(rows, outcome=Outcome(error=error, crashed=True))]
        step = 1 if batch.crashes else self._stage.block
        return [self._send(_Batch(rows[start : start + step], crashes=1)) for start in range(0, len(rows), step)]
