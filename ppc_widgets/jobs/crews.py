"""The workers of one job, whether they are ours or the user's, behind one small interface."""

import threading
import time
import warnings
from abc import ABC, abstractmethod
from concurrent.futures import Executor, Future, wait
from typing import Any

import psutil

from . import workers
from .remote import Request, answer, process_name
from .snapshot import CannotTravelError, Snapshot, take_snapshot
from .task import Outcome, Task

Pending = Future[Outcome | None]
_GRACE_SECONDS = 0.3


class Crew(ABC):
    """A future that fails means a lost worker. One that gives `None` or is cancelled must be sent again."""

    is_ours = False
    survives_losses = False

    def __init__(self, program: Snapshot) -> None:
        self.program = program
        self._context: Any = None
        self._snapshots = [program, take_snapshot(None)]

    @property
    @abstractmethod
    def size(self) -> int:
        """How many tasks run at once."""

    def submit(self, task: Task | None, context: Any, resend: bool = False) -> Pending:
        """Start `task` or, for `None`, only load the program. `resend` includes the snapshots."""
        if context is not self._context:
            self._context, self._snapshots[1] = context, take_snapshot(context)
        return self._send(Request(task, tuple(item.token for item in self._snapshots), process_name()), resend)

    @abstractmethod
    def _send(self, request: Request, resend: bool) -> Pending: ...

    def grow(self, count: int) -> bool:
        """Have up to `count` workers. True if there are new ones."""
        return False

    def poll(self) -> None:  # noqa: B027
        """Called often while tasks are out."""

    def cpu_seconds(self) -> float:
        """What the workers have used so far, where that can be seen."""
        return 0.0

    @abstractmethod
    def rest(self) -> None:
        """Abandon the tasks that are out, and give up what was held. The crew can be used again."""


class LocalCrew(Crew):
    """Processes on this machine. Two jobs never share one."""

    is_ours = survives_losses = True

    def __init__(self, program: Snapshot, count: int | None, niceness: int, working_bytes: int) -> None:
        super().__init__(program)
        # Each worker holds a copy of the program. All together may take half of the free memory.
        room = psutil.virtual_memory().available // (2 * (each := program.nbytes + working_bytes))
        if not room:
            raise CannotTravelError(f"there is no memory for a worker, which would need {each / 1e9:.1f} GB")
        self.most = min(count or workers.core_count(), room)
        self._size, self._niceness = min(count or 2, self.most), niceness
        self._queues: dict[workers.Worker, list[Pending]] = {}
        self._loaded: dict[workers.Worker, tuple[str, ...]] = {}

    @property
    def size(self) -> int:
        return self._size

    def grow(self, count: int) -> bool:
        # New workers must be compared again, which only a good many of them repay.
        wanted = min(count, self.most)
        if grows := wanted > self._size and wanted >= min(2 * self._size, self.most):
            self._size = wanted
        return grows

    def _send(self, request: Request, resend: bool) -> Pending:
        self._queues = {
            worker: [future for future in queue if not future.done()]
            for worker, queue in self._queues.items()
            if not worker.reap()
        }
        while len(self._queues) < self._size:
            self._queues[workers.acquire(self._niceness)] = []
        worker = min(self._queues, key=lambda worker: len(self._queues[worker]))
        self._queues[worker] = self._queues.pop(worker)  # Idle workers take turns.
        known = () if resend else self._loaded.get(worker, ())
        self._loaded[worker] = request.tokens
        future = worker.submit(answer, request, *(None if item.token in known else item for item in self._snapshots))
        self._queues[worker].append(future)
        return future

    def cpu_seconds(self) -> float:
        return sum(sum(worker.usage.cpu_times()[:2]) for worker in self._queues if worker.is_alive())

    def rest(self) -> None:
        wait([future for queue in self._queues.values() for future in queue if not future.cancel()], _GRACE_SECONDS)
        for worker, queue in self._queues.items():
            if all(future.done() for future in queue) and worker.is_alive():
                workers.release(worker)
            else:
                worker.kill()
        self._queues, self._loaded = {}, {}


class ExecutorCrew(Crew):
    """The user's executor. A worker that lacks the snapshots asks for them, so they rarely travel twice."""

    def __init__(self, program: Snapshot, executor: Any) -> None:
        super().__init__(program)
        self._executor = executor
        self._out: list[Pending] = []

    @property
    def size(self) -> int:
        return getattr(self._executor, "_max_workers", None) or workers.core_count()

    def _attachments(self, resend: bool) -> list[Any]:
        return [item if resend else None for item in self._snapshots]

    def _send(self, request: Request, resend: bool) -> Pending:
        self._out = [future for future in self._out if not future.done()]
        self._out.append(self._executor.submit(answer, request, *self._attachments(resend)))
        return self._out[-1]

    def rest(self) -> None:
        while self._out:
            self._out.pop().cancel()


def _as_is(snapshot: Snapshot) -> Snapshot:
    return snapshot


class DaskCrew(ExecutorCrew):
    """A Dask cluster. Its scheduler holds the snapshots, so they outlive a worker and can wait for the first."""

    survives_losses = True

    def __init__(self, program: Snapshot, executor: Any) -> None:
        super().__init__(program, executor)
        self._client = executor._client
        self._held: dict[str, Any] = {}
        self._size, self._counted = 1, -1.0

    @property
    def size(self) -> int:
        if time.monotonic() > self._counted + 1:
            self._size, self._counted = max(1, len(self._client.nthreads())), time.monotonic()
        return self._size

    def _attachments(self, resend: bool) -> list[Any]:
        self._held = {item.token: self._held.get(item.token) or self._hold(item) for item in self._snapshots}
        return list(self._held.values())

    def _hold(self, snapshot: Snapshot) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # Its advice, to scatter, loses the data.
            return self._client.submit(
                _as_is, snapshot, key=f"{'bytes' if snapshot is self.program else 'context'}-{snapshot.token}"
            )

    def rest(self) -> None:
        super().rest()
        self._held = {}


def _apply(call: tuple[Any, ...]) -> Any:
    return call[0](*call[1:])


class _PoolAsExecutor:
    """Runs the calls that have gathered as one round of `pool.map`, which is all that emcee asks of a pool."""

    def __init__(self, pool: Any) -> None:
        self._pool = pool
        self._max_workers = getattr(pool, "_processes", None) or getattr(pool, "size", None)
        self._waiting: dict[Pending, tuple[Any, ...]] = {}
        self._round: dict[Pending, tuple[Any, ...]] = {}
        self._processes: list[Any] = []

    def submit(self, *call: Any) -> Pending:
        future: Pending = Future()
        self._waiting[future] = call
        return future

    def poll(self) -> None:
        if all(future.done() for future in self._round):
            self._round = {item: call for item, call in self._waiting.items() if item.set_running_or_notify_cancel()}
            self._waiting, self._processes = {}, list(getattr(self._pool, "_pool", ()))
            if self._round:
                threading.Thread(target=self._map, args=[self._round], name="ppc_widgets pool", daemon=True).start()
        elif any(process.exitcode for process in self._processes):
            # multiprocessing would wait for ever for a dead process's task.
            self._fail(self._round, RuntimeError("one of its processes died"))

    def _map(self, calls: dict[Pending, tuple[Any, ...]]) -> None:
        try:
            for future, value in zip(calls, self._pool.map(_apply, list(calls.values()))):
                future.set_result(value)
        except Exception as error:
            self._fail(calls, error)

    def _fail(self, calls: dict[Pending, Any], error: Exception) -> None:
        for future in calls:
            if not future.done():
                future.set_exception(error)


class PoolCrew(ExecutorCrew):
    """A pool as emcee takes it: multiprocessing's, or one of schwimmbad's."""

    def __init__(self, program: Snapshot, pool: Any) -> None:
        super().__init__(program, _PoolAsExecutor(pool))

    def poll(self) -> None:
        self._executor.poll()


def is_pool(choice: Any) -> bool:
    """Whether `workers=` gives the workers themselves, and not their number."""
    return callable(getattr(choice, "map", None))


def hire(program: Snapshot, choice: Any, niceness: int, working_bytes: int) -> Crew:
    """The crew for the `workers=` argument."""
    if not is_pool(choice):
        return LocalCrew(program, choice, niceness, working_bytes)
    if hasattr(choice, "get_executor"):
        choice = choice.get_executor(pure=False)
    if hasattr(getattr(choice, "_client", None), "scatter"):
        return DaskCrew(program, choice)
    return ExecutorCrew(program, choice) if isinstance(choice, Executor) else PoolCrew(program, choice)
