"""Calling the user's functions in the user's own process, which is the reference for every worker."""

import asyncio
import contextvars
import ctypes
import queue
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, wait
from contextlib import suppress
from functools import partial
from typing import Any

from . import turns
from .frozen import FrozenCopy
from .plan import Work
from .task import Outcome, Program, Task
from .threads import allowing

Wait = Callable[[Future[Any]], Any]  # Gives a future's result, or raises when the job is stopped.
_GRACE_SECONDS = 0.3


class InProcess:
    """For a blocking call: the user's functions as they are, on the calling thread or the user's thread pool."""

    note = ""

    def __init__(self, work: Work, threads: Executor | None = None, cores: int = 1) -> None:
        """`cores` may be used for the package's own arithmetic."""
        self.program, self._threads, self._cores = Program.of(work), threads, cores

    def run(self, task: Task, context: Any, wait_for: Wait) -> Outcome:
        call = partial(self.program.run, task, context, capture=False)
        if self._cores == 1:
            return wait_for(self._threads.submit(call)) if self._threads else call()
        began = time.process_time()
        with allowing(self._cores):
            outcome = call()
        outcome.busy_cores = (time.process_time() - began) / max(outcome.seconds, 1e-9)
        return outcome

    def expect_globals(self, used: bool) -> None:
        """Learn from a worker whether the functions draw from `np.random` or `random`."""

    def comes_closer(self, outcomes: Sequence[Outcome]) -> bool:
        """Call more as a plain loop would, if these outcomes give cause. If so, they must be computed again."""
        return False

    def settle(self) -> None:
        """Keep to the present way of calling from now on."""

    def lend_thread(self, seconds: float) -> bool:
        """Let the user's thread compute a batch. False if the job has no use for it."""
        return False

    def rest(self) -> None:
        """Abandon a running batch."""


class _Errands:
    """Calls that wait for one thread to make them."""

    def __init__(self) -> None:
        self._calls: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = queue.SimpleQueue()

    def submit(self, call: Callable[[], Any]) -> Future[Any]:
        future: Future[Any] = Future()
        self._calls.put((future, call))
        return future

    def run_one(self, timeout: float | None) -> bool:
        """False once closed."""
        with suppress(queue.Empty):
            if (errand := self._calls.get(timeout=timeout)) is None:
                return False
            future, call = errand
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(call())
                except BaseException as error:
                    future.set_exception(error)
                    if isinstance(error, KeyboardInterrupt):
                        raise
        return True

    def run_all(self) -> None:
        with suppress(SystemExit, KeyboardInterrupt):
            while self.run_one(None):
                pass

    def close(self) -> None:
        self._calls.put(None)


class InBackground(InProcess):
    """For a background job. It stays out of the user's way as far as the functions allow, in three steps:

    1. A thread of its own calls a frozen copy, which later cells cannot change.
    2. If the functions change their variables, or fail, that thread calls the originals.
    3. If they still fail, as with SQLite, the user's own thread calls them whenever it is free.
    """

    def __init__(self, work: Work, threads: Executor | None = None) -> None:
        super().__init__(work, threads)
        self._settings = contextvars.copy_context()  # NumPy's error state is among them.
        self._frozen: FrozenCopy | None = None
        with suppress(Exception):  # An object may refuse to be copied in any way that it likes.
            self._frozen = FrozenCopy(work)
        self._program = Program.of(self._frozen.copy) if self._frozen else self.program
        self._users_thread, self._users_loop = threading.current_thread(), None
        with suppress(RuntimeError):
            self._users_loop = asyncio.get_running_loop()
        self._errands, self._on_users_thread = _Errands(), False
        self._thread: threading.Thread | None = None
        self._running: Future[Any] | None = None
        self._is_settled = False
        self._copy_changes = self._original_changes = 0

    def expect_globals(self, used: bool) -> None:
        self._program.uses_globals = self._program.uses_globals or used

    def run(self, task: Task, context: Any, wait_for: Wait) -> Outcome:
        before = self._fingerprints()
        call = partial(self._program.run, task, context, capture=True, is_alone=self._on_users_thread)
        self._running = self._submit(partial(self._settings.copy().run, call))
        outcome = wait_for(self._running)
        if before:
            after = self._fingerprints()
            self._copy_changes += after[0] != before[0]
            self._original_changes += after[1] != before[1]
        return outcome

    def _fingerprints(self) -> list[Any]:
        frozen = None if self._is_settled else self._frozen
        return [frozen.fingerprint(frozen.copy), frozen.fingerprint(frozen.original)] if frozen else []

    def _submit(self, call: Callable[[], Outcome]) -> Future[Any]:
        if self._threads and not self._on_users_thread:
            return self._threads.submit(call)
        future = self._errands.submit(call)
        if self._on_users_thread:
            if self._users_loop and not self._users_loop.is_closed():
                self._users_loop.call_soon_threadsafe(self.lend_thread, 0)
        elif self._thread is None:
            self._thread = threading.Thread(target=self._errands.run_all, name="ppc_widgets model", daemon=True)
            self._thread.start()
        return future

    def comes_closer(self, outcomes: Sequence[Outcome]) -> bool:
        if self._is_settled:
            return False
        failed = any(outcome.error for outcome in outcomes)
        # One change of the originals may be a later cell's. A change in every batch is the function's.
        if self._frozen and (failed or self._copy_changes or self._original_changes > 1):
            self.program.uses_globals = self._program.uses_globals
            self._frozen, self._program = None, self.program
            self.note = "Your functions change variables of their own, so leave those alone until the run ends."
            return True
        if failed and not self._on_users_thread:
            self.rest()
            self._on_users_thread = True
            self.note = "Your functions work only on your own thread, so the run advances while it is idle or waits."
            return True
        return False

    def settle(self) -> None:
        self._is_settled = True

    def lend_thread(self, seconds: float) -> bool:
        is_wanted = self._on_users_thread and threading.current_thread() is self._users_thread
        return is_wanted and self._errands.run_one(seconds)

    def rest(self) -> None:
        thread, running, self._thread, self._running = self._thread, self._running, None, None
        is_stuck = running is not None and not running.cancel() and wait([running], _GRACE_SECONDS).not_done
        if thread is not None:
            self._errands.close()
            self._errands = _Errands()
            if is_stuck:
                # This ends a loop in Python. Compiled code runs on, unheeded, until it returns.
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit)
                )
                turns.give_up_on(thread)
