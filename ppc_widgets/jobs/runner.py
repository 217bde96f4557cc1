"""Where each batch runs: in the user's process, or on workers that have been shown to agree with it."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import cycle, islice
from typing import Any

from . import agreement
from .crews import Crew
from .dispatch import POLL_SECONDS, CrewLostError, Dispatcher, Switches
from .in_process import InBackground, InProcess
from .pacing import Pace, whole_blocks
from .plan import Plan, Stage
from .snapshot import CannotTravelError
from .staffing import Staffing
from .task import Outcome, Task
from .threads import MOST_THREADS
from .workers import core_count, is_child_process

Outcomes = list[tuple[range, Outcome]]

# Each of the two compared batches takes about this long, so that they overlap, but has few rows.
_COMPARED_SECONDS, _MOST_COMPARED_ROWS = 0.008, 6
# How long workers may be silent at first, before this process is asked whether the function is just slow.
_IDLE_PATIENCE, _BUSY_PATIENCE = 5.0, 60.0


class _StaleTrialError(Exception):
    """This process has changed how it calls, so what the trial showed no longer stands."""


class Runner:
    """Gives the outcomes of a plan's stages, as a plain loop in the user's process would.

    Workers only make that sooner. Before they get a stage, they compute two of its batches side by side, and then
    this process computes the same two. So up to that point its calls are exactly those of the plain loop, and if the
    workers differ, it simply carries on. They go first so that a crash or a hang meets them, and not the notebook.
    """

    def __init__(self, plan: Plan[Any], workers: Any, background: bool) -> None:
        threads = workers if isinstance(workers, ThreadPoolExecutor) else None
        cores = min(core_count(), MOST_THREADS) if workers is None and not is_child_process() else 1
        self.in_process = InBackground(plan.work, threads) if background else InProcess(plan.work, threads, cores)
        self.staffing = Staffing(self.in_process.program, workers, background, plan.working_bytes)
        self.switches = Switches()
        self._plan = plan
        self._paces: dict[Callable[..., Any], Pace] = defaultdict(Pace)
        self._trusted: set[Callable[..., Any]] = set()
        self._trial: Stage | None = None
        self._trial_seconds = 0.0
        self._stage: Stage | None = None
        self._cursor = 0

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(filter(None, (*self.staffing.notes, self.in_process.note)))

    def seconds_left(self) -> float:
        """Of wall time; zero until it can be told."""
        crew, stage = self.staffing.crew, self._stage
        return self._work_left() / (crew.size if crew and stage and stage.compute in self._trusted else 1)

    def _work_left(self) -> float:
        if (stage := self._stage) is None:
            return 0.0
        return self._paces[stage.compute].seconds_for(stage.stop - self._cursor + self._plan.rows_after(stage))

    def outcomes(self, stage: Stage) -> Iterator[tuple[Stage, range, Outcome]]:
        """Consecutive batches that cover the stage; or some, and then the trial again."""
        self._stage, self._cursor = stage, stage.start
        while self._cursor < stage.stop:
            self.switches.obey()
            if self.switches.paused:
                time.sleep(POLL_SECONDS)
                continue
            try:
                for rows, outcome in self._next_outcomes(stage):
                    if not outcome.crashed:
                        self._paces[stage.compute].record(len(rows), outcome.seconds, outcome.busy_cores)
                    if stage.is_trial:
                        self._trial, self._trial_seconds = stage, outcome.seconds
                    yield stage, rows, outcome
                    self._cursor = rows.stop
            except _StaleTrialError:
                assert self._trial
                self._trusted.clear()
                yield from self.outcomes(self._trial)
                return
            except CannotTravelError as error:
                self.staffing.dismiss(str(error))
            except CrewLostError as error:
                self._trusted.clear()
                self.staffing.replace_crew(error)

    def rest(self) -> None:
        self.in_process.rest()
        self.staffing.rest()

    def _next_outcomes(self, stage: Stage) -> Iterator[tuple[range, Outcome]]:
        if stage.is_local:
            return iter(self._here(stage, [range(self._cursor, stage.stop)]))
        if self.staffing.grow(self._work_left()):
            self._trusted.clear()
        is_trusted = stage.compute in self._trusted
        if self.staffing.crew and (is_trusted or self.staffing.is_eager):
            return self._on_workers(stage) if is_trusted else iter(self._audition(stage))
        is_wanted = self.staffing.wants_workers(self._work_left() * self._paces[stage.compute].share_for_workers)
        if is_wanted and not self.staffing.loading():
            return iter(self._audition(stage))
        batches = [self._paces[stage.compute].next_rows(stage, self._cursor, is_brief=is_wanted)]
        return iter(self._as_plain_loop(stage, self._here(stage, batches)))

    @property
    def _crew(self) -> Crew:
        assert self.staffing.crew
        return self.staffing.crew

    def _here(self, stage: Stage, batches: list[range]) -> Outcomes:
        """Up to the first that fails."""
        outcomes: Outcomes = []
        for rows in batches:
            outcomes.append((rows, self.in_process.run(Task.of(stage, rows), stage.context, self.switches.wait_for)))
            if outcomes[-1][1].error:
                break
        return outcomes

    def _as_plain_loop(self, stage: Stage, ours: Outcomes) -> Outcomes:
        """With no worker to confirm them, outcomes stand only once this process sees no cause to doubt them."""
        while self.in_process.comes_closer([outcome for _, outcome in ours]):
            if self._trial and not stage.is_trial:
                raise _StaleTrialError
            ours = self._here(stage, [rows for rows, _ in ours])
        if not stage.is_trial:
            self.in_process.settle()
        return ours

    def _on_workers(self, stage: Stage) -> Iterator[tuple[range, Outcome]]:
        def batches(start: int) -> Iterator[range]:
            while start < stage.stop:
                yield (rows := self._paces[stage.compute].next_rows(stage, start, self._crew.size))
                start = rows.stop

        for rows, theirs in Dispatcher(self._crew, stage, self.switches).outcomes(batches(self._cursor)):
            if theirs.error and not theirs.crashed:
                yield from self._judge(stage, self._here(stage, [rows]), [(rows, theirs)])
                return
            yield rows, theirs
            if self.staffing.grow(self._work_left()):
                self._trusted.clear()
                self.staffing.rest()
                return

    def _audition(self, stage: Stage) -> Outcomes:
        """The next two batches. The workers are trusted with the stage if they give them too."""
        seconds_per_row = self._paces[stage.compute].seconds_for(1) or self._trial_seconds
        size = min(_MOST_COMPARED_ROWS, _COMPARED_SECONDS / max(seconds_per_row, 1e-9))
        batches = [whole_blocks(stage, self._cursor, size)]
        if batches[0].stop < stage.stop:
            batches.append(whole_blocks(stage, batches[0].stop, size))
        try:
            theirs = self._side_by_side(stage, batches, _IDLE_PATIENCE)
        except TimeoutError:
            return self._audition_after_silence(stage, batches)
        pieces = sorted(_covering(theirs, batches), key=lambda piece: piece[0].start)
        crashed = [piece for piece in pieces if piece[1].crashed]
        if crashed and self._trial and self._side_by_side(self._trial, [range(1)], _BUSY_PATIENCE)[0][1].crashed:
            raise CannotTravelError("your functions crash on a worker, even at a draw that works here")
        self.in_process.expect_globals(any(outcome.used_globals for _, outcome in theirs))
        ours = self._here(stage, [rows for rows, outcome in pieces if not outcome.crashed])
        return sorted(self._judge(stage, ours, theirs) + crashed, key=lambda piece: piece[0].start)

    def _audition_after_silence(self, stage: Stage, batches: list[range]) -> Outcomes:
        ours = self._here(stage, batches)
        with suppress(TimeoutError, CannotTravelError, CrewLostError):
            patience = _IDLE_PATIENCE + 4 * sum(outcome.seconds for _, outcome in ours)
            return self._judge(stage, ours, self._side_by_side(stage, batches, patience))
        self.staffing.dismiss("your functions hang on a worker")
        return self._as_plain_loop(stage, ours)

    def _side_by_side(self, stage: Stage, batches: list[range], patience: float) -> Outcomes:
        """Give every worker one of the batches. Raises `TimeoutError`, having ended them, if they take too long."""
        crew = self._crew
        while unloaded := self.staffing.loading():
            self.switches.obey()
            wait(unloaded, POLL_SECONDS)
        began, used = time.monotonic(), crew.cpu_seconds()

        def check_time() -> None:
            nonlocal began
            began = time.monotonic() if self.switches.paused else began
            if (waited := time.monotonic() - began) > patience:
                is_busy = crew.cpu_seconds() - used > waited / 10
                if not is_busy or waited > patience * _BUSY_PATIENCE / _IDLE_PATIENCE:
                    self.staffing.rest()
                    raise TimeoutError

        # The later batch goes first: even a lone worker then shows whether a call depends on those before it.
        shares = islice(cycle(batches[::-1]), max(crew.size, len(batches)))
        return list(Dispatcher(crew, stage, self.switches).outcomes(shares, check_time))

    def _judge(self, stage: Stage, ours: Outcomes, theirs: Outcomes) -> Outcomes:
        """Trust or dismiss the workers. Gives our own outcomes either way."""

        def objection() -> str:
            reference = dict(ours)
            found = (
                agreement.objection(reference[rows], outcome)
                for rows, outcome in theirs
                if rows in reference and not outcome.crashed
            )
            return agreement.shared_file([outcome for _, outcome in theirs]) or next(filter(None, found), "")

        if objection():
            ours = self._as_plain_loop(stage, ours)
        if reason := objection():
            self.staffing.dismiss(reason)
        elif ours:
            self._trusted.add(stage.compute)
            for rows, outcome in ours:  # A warning is given once in a process, and this one may have had it.
                outcome.messages = dict(theirs)[rows].messages if rows in dict(theirs) else outcome.messages
        return ours


def _covering(outcomes: Outcomes, batches: list[range]) -> Iterator[tuple[range, Outcome]]:
    """The first outcomes, which have each row of `batches` once."""
    left = sum(map(len, batches))
    for rows, outcome in outcomes:
        if left > 0:
            yield rows, outcome
        left -= len(rows)
