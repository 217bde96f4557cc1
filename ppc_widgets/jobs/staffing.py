"""Whether a job has workers, and when they are worth starting."""

import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar

from . import workers
from .crews import Crew, Pending, hire, is_pool
from .dispatch import CrewLostError
from .frozen import COPY_BUDGET
from .plan import positive_count
from .snapshot import CannotTravelError, take_snapshot
from .task import Program

# Seconds of remaining work that repay comparing warm workers, and starting cold ones.
_WORTH_WARM, _WORTH_COLD = 0.15, 1.0
_BYTES_PER_SECOND = 5e8  # At which variables reach the workers.
_LOADING_SECONDS = 120.0


class Staffing:
    """Reads the `workers=` argument, and holds the crew until there is a reason to do without it."""

    _forgone: ClassVar[float] = 0.0  # Seconds of earlier calls that warm workers would have helped with.

    def __init__(self, program: Program, choice: Any, background: bool, working_bytes: int) -> None:
        if choice is not None and not is_pool(choice):
            choice = positive_count(choice, "workers (a count, an Executor or a pool)", most=1024)
        self._program, self._choice, self._working_bytes = program, choice, working_bytes
        self._niceness = workers.BACKGROUND_NICENESS if background else 0
        self._is_possible = choice != 1 and not isinstance(choice, ThreadPoolExecutor)
        self._is_possible &= background or choice is not None or workers.core_count() > 1
        self.crew: Crew | None = None
        self.notes: list[str] = []
        self._loading: list[Pending] = []
        self._loading_since = self._helpable = 0.0
        if background or choice is not None:
            self._hire(COPY_BUDGET if background else 0)
        # In the background even a short job goes to workers: it cannot slow or crash the notebook from there.
        self.is_eager = self.crew is not None and (choice is not None or self.crew.program.nbytes < 2 * COPY_BUDGET)

    def _hire(self, copy_budget: int) -> None:
        if not self._is_possible:
            return
        try:
            if workers.is_child_process() and not is_pool(self._choice):
                raise CannotTravelError("it is already another process's worker")
            self.crew = hire(
                take_snapshot(self._program, copy_budget), self._choice, self._niceness, self._working_bytes
            )
        except CannotTravelError as error:
            self.dismiss(str(error))

    def wants_workers(self, seconds_left: float) -> bool:
        if self.is_eager or self._loading or not self._is_possible or seconds_left < _WORTH_WARM:
            return self.is_eager or (bool(self._loading) and seconds_left > _WORTH_WARM)
        if workers.ready_count(self._niceness) < 2 and seconds_left + self._forgone < _WORTH_COLD:
            self._helpable = max(self._helpable, seconds_left)
            return False
        if self.crew is None:
            self._hire(0)
        return self.crew is not None and seconds_left > 2 * self.crew.program.nbytes / _BYTES_PER_SECOND

    def grow(self, seconds_left: float) -> bool:
        """Add the workers that the remaining work repays. True if there are new ones."""
        if grown := self.crew is not None and self.crew.grow(int(2 * seconds_left / _WORTH_COLD)):
            self._loading = []
        return grown

    def loading(self) -> list[Pending]:
        """Have the workers load the program. Gives what must still be waited for."""
        assert self.crew
        try:
            if not self._loading:
                self._loading = [self.crew.submit(None, None, resend=True) for _ in range(self.crew.size)]
                self._loading_since = time.monotonic()
            self.crew.poll()
            done = [future.result() for future in self._loading if future.done() and not future.cancelled()]
        except Exception as error:
            raise CrewLostError(error) from None
        for outcome in done:
            if outcome and outcome.error:
                raise outcome.error
        unfinished = [future for future in self._loading if not future.done()]
        # A cluster may take any time to start its workers, and one of them is enough to begin.
        if not self.crew.is_ours:
            return [] if done else unfinished
        if unfinished and time.monotonic() > self._loading_since + _LOADING_SECONDS:
            raise CannotTravelError("the workers did not start")
        return unfinished

    def is_starting(self) -> bool:
        """Whether the first call is waiting for workers of ours to start."""
        crew, loading = self.crew, self._loading
        is_loaded = bool(loading) and all(future.done() for future in loading)
        return self.is_eager and crew is not None and crew.is_ours and not is_loaded

    def replace_crew(self, error: CrewLostError) -> None:
        assert self.crew
        if self.crew.is_ours:
            self.dismiss(f"the workers could not start ({error})")
            return
        self.rest()
        self.notes.append(f"The workers that you gave were lost ({error.args[0]!r}); this machine's took over.")
        self._choice = None
        try:
            self.crew = hire(self.crew.program, None, self._niceness, self._working_bytes)
        except CannotTravelError as refusal:
            self.dismiss(str(refusal))

    def dismiss(self, reason: str) -> None:
        """Do without workers from now on."""
        self.rest()
        self.crew, self._is_possible, self.is_eager = None, False, False
        self.notes.append(f"This ran in your own process, on one core, because {reason}.")

    def rest(self) -> None:
        Staffing._forgone += self._helpable
        self._loading, self._helpable = [], 0.0
        if self.crew:
            self.crew.rest()
