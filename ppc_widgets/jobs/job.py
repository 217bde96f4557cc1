"""A run that folds its batches in order, and can be stopped and extended."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, Generic
from weakref import WeakSet

from .dispatch import POLL_SECONDS, StoppedError
from .plan import Plan, ResultT, Stage, State, positive_count
from .runner import Runner
from .task import MAX_MESSAGES, Outcome

# A first call in the user's process shows what the function touches, and only while nothing else runs there.
_FIRST_CALL_PATIENCE = 2.0
_STARTING_PATIENCE = 10.0


@dataclass(frozen=True)
class Progress:
    state: State
    completed: int
    target: int
    noun: str
    seconds_left: float | None
    error: BaseException | None
    messages: tuple[str, ...]  # What the user's functions printed or warned, each line once.


class Job(Generic[ResultT]):
    """A run in the background, as `background=True` and the magics' `--out` give it.

    >>> from ppc_widgets import Normal, check
    >>> job = check(None, [0.3, -1.2, 0.8], lambda theta: Normal(0, 1), n_replicates=500, background=True)
    >>> job.result().n_replicates
    500
    >>> job.extend(250).result().n_replicates
    750
    """

    _started: ClassVar["WeakSet[Job[Any]]"] = WeakSet()

    def __init__(self, plan: Plan[ResultT], runner: Runner) -> None:
        self._created = time.monotonic()
        self._plan = plan
        self._runner, self._switches = runner, runner.switches
        self._lock = threading.RLock()
        self._messages: dict[str, None] = {}
        self._error: BaseException | None = None
        self._idle = threading.Event()
        self._tried = threading.Event()
        self._is_past_trial = False
        self.on_extend: list[Callable[[], None]] = []  # Lets a panel wake up again.

    @classmethod
    def running(cls) -> "list[Job[Any]]":
        """The background jobs that have not ended, oldest first, whether or not any variable or panel holds them."""
        return sorted((job for job in cls._started if not job._idle.is_set()), key=lambda job: job._created)

    @property
    def seed(self) -> int:
        """Pass it as `rng` to repeat the run."""
        return self._plan.seed

    @property
    def age(self) -> float:
        """In seconds."""
        return time.monotonic() - self._created

    def result(self, timeout: float | None = None) -> ResultT:
        """Wait for the result. A stopped job gives what it had done; a failed one raises its error."""
        if not self.wait(timeout):
            raise TimeoutError(f"The job is still running after {timeout} s; partial() gives the result so far.")
        if self._error is not None:
            raise self._error
        result = self.partial()
        if result is None:
            raise CancelledError(f"The job was stopped before any {self._plan.noun} were done.")
        return result

    def partial(self) -> ResultT | None:
        """The result so far, or `None` before the first batch is in."""
        with self._lock:
            now = self.progress()
            how = {"stopped": "Stopped", "failed": "Ended by an error"}.get(now.state)
            notes = (f"{how} after {now.completed:,} of {now.target:,} {now.noun}.",) if how else ()
            return self._plan.result(now.state, (*notes, *self._runner.notes))

    def done(self) -> bool:
        """Whether the job has finished, failed or been stopped."""
        self._runner.in_process.lend_thread(0)
        return self._idle.is_set()

    def wait(self, timeout: float | None = None) -> bool:
        """Block until the job ends. False if `timeout` seconds pass first. Without one, a paused job is resumed."""
        if timeout is None:
            self.resume()
        return self._wait_for(self._idle, timeout)

    def _wait_for(self, event: threading.Event, timeout: float | None) -> bool:
        # In short steps, since on Windows one long wait is deaf to Ctrl-C.
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        while not event.is_set() and (left := deadline - time.monotonic()) > 0:
            if not self._runner.in_process.lend_thread(min(left, POLL_SECONDS)):
                event.wait(min(left, POLL_SECONDS))
        return event.is_set()

    def cancel(self) -> bool:
        """Stop, even inside a function that hangs, and keep what is done. False if it had already ended."""
        with self._lock:
            if self._idle.is_set():
                return False
            self._switches.stopping = True
        self.wait()
        return True

    def pause(self) -> None:
        """Hand out no more batches until `resume`."""
        self._switches.paused = True

    def resume(self) -> None:
        self._switches.paused = False

    def extend(self, n: int) -> "Job[ResultT]":
        """Run `n` more than were planned or, once the job has ended, than were done."""
        n = positive_count(n, "n", least=0)
        with self._lock:
            self._plan.retarget((self._plan.completed if self._idle.is_set() else self._plan.target) + n)
            self._switches.paused = False
            if self._idle.is_set():
                self._error, self._switches.stopping = None, False
                self._idle.clear()
                self.start()
        for callback in self.on_extend:
            callback()
        return self

    def progress(self) -> Progress:
        """Where the job stands now."""
        self._runner.in_process.lend_thread(0)
        with self._lock:
            plan = self._plan
            state: State = "paused" if self._switches.paused else "running"
            if self._idle.is_set():
                state = "failed" if self._error else "stopped" if plan.completed < plan.target else "finished"
            seconds_left = self._runner.seconds_left() or None
            return Progress(
                state, plan.completed, plan.target, plan.noun, seconds_left, self._error, tuple(self._messages)
            )

    def __repr__(self) -> str:
        now = self.progress()
        return f"<Job {now.state}: {now.completed:,} of {now.target:,} {now.noun}>"

    def start(self) -> None:
        """Run on a thread that only coordinates."""
        self._started.add(self)
        threading.Thread(target=self.run, name="ppc_widgets job", daemon=True).start()
        if not self._runner.staffing.is_eager:
            self._wait_for(self._tried, _FIRST_CALL_PATIENCE)

    def raise_early_mistake(self, patience: float) -> None:
        """Raise what the trial call shows, if it does so within `patience` seconds of the workers' start."""
        deadline = time.monotonic() + _STARTING_PATIENCE
        while self._runner.staffing.is_starting() and time.monotonic() < deadline and not self._tried.wait(0.01):
            pass
        if self._wait_for(self._tried, patience) and self._error and not self._is_past_trial:
            raise self._error

    def run(self, on_batch: Callable[[], None] = lambda: None) -> None:
        """Run on this thread until the job ends."""
        while True:
            try:
                with suppress(StoppedError):
                    while stage := self._next_stage():
                        for batch in self._runner.outcomes(stage):
                            self._fold(*batch)
                            on_batch()
            except BaseException as error:
                self._error = error
            self._runner.rest()
            with self._lock:
                # Otherwise `extend` was called a moment ago.
                if self._error or self._switches.stopping or self._plan.completed >= self._plan.target:
                    self._idle.set()
                    self._tried.set()
                    return

    def _next_stage(self) -> Stage | None:
        with self._lock:
            self._switches.obey()
            stage = self._plan.next_stage()
        if stage and not stage.is_trial:
            self._is_past_trial = True
            self._tried.set()
        return stage

    def _fold(self, stage: Stage, rows: range, outcome: Outcome) -> None:
        with self._lock:
            for line in outcome.messages:
                self._messages[line if len(self._messages) < MAX_MESSAGES or line in self._messages else "…"] = None
            if outcome.error:
                raise outcome.error
            stage.fold(rows, outcome.value)
