"""Worker processes that are kept warm between jobs, and can be killed one at a time."""

import atexit
import gc
import importlib
import multiprocessing.connection
import multiprocessing.resource_tracker
import os
import pickle
import queue
import signal
import socket
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import loky
import loky.backend.resource_tracker
import psutil

from . import watchdog
from .errors import WorkerCrashError
from .remote import forget_snapshots
from .variables import user_modules

_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
# On Linux this is 0.41 of a normal share: two such workers leave a busy cell its core, and other programs do not
# starve them. A priority cannot be raised again, so blocking calls keep workers of their own.
BACKGROUND_NICENESS = 4
_OWNER = os.getpid()
_alive: set["Worker"] = set()
_idle: dict[int, list["Worker"]] = defaultdict(list)  # By niceness.
_watchdogs: list[subprocess.Popen[bytes]] = []
_lock = threading.RLock()


@cache
def core_count() -> int:
    """Usable cores, within the CPU limit of a container such as Binder's."""
    return loky.cpu_count()


def is_child_process() -> bool:
    """Inside a pool the cores are taken already, and children are forbidden or would hold up its end."""
    return multiprocessing.parent_process() is not None or os.getpid() != _OWNER


def _packed(value: Any) -> tuple[bytes, list[pickle.PickleBuffer]]:
    """Pickled before anything is sent, so that a failure can be sent instead. Arrays are not copied for it."""
    buffers: list[pickle.PickleBuffer] = []
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL, buffer_callback=buffers.append), buffers


def _serve(connection: socket.socket, niceness: int) -> None:
    """A worker's whole life: call what it is sent, and send back the value or the error."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.nice(niceness)
    gc.freeze()  # The collection after each job then skips the libraries, and does not hold up the result.
    with suppress(EOFError, OSError), connection.makefile("rwb") as stream:
        while True:
            function, arguments = pickle.load(stream)
            try:
                reply = _packed((function(*arguments), None))
            except Exception as error:
                reply = _packed((None, error))
            pickle.dump(reply, stream, pickle.HIGHEST_PROTOCOL)
            stream.flush()
            del arguments, reply


def _adopt(path: list[str], folder: str, environment: dict[str, str]) -> None:
    """Look like the caller does now, and import its own modules afresh."""
    sys.path[:] = path
    os.chdir(folder)
    os.environ.update(environment | _ONE_THREAD)
    for name in user_modules():
        del sys.modules[name]
    importlib.invalidate_caches()


@contextmanager
def _interrupts_blocked() -> Iterator[None]:
    """A notebook's interrupt signals the whole process group, a worker that is still starting included."""
    if sys.platform == "win32":
        yield
        return
    # Starting a tracker unblocks the signal, so they go first.
    loky.backend.resource_tracker.ensure_running()
    multiprocessing.resource_tracker.ensure_running()
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)


def _tell_watchdog(process_id: int) -> None:
    if not _watchdogs or _watchdogs[0].poll() is not None:
        command = [sys.executable, "-P", watchdog.__file__, str(os.getpid())]
        # In a session of its own, it is not killed along with a kernel's process group.
        _watchdogs[:] = [
            subprocess.Popen(command, 0, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True)
        ]
    assert _watchdogs[0].stdin
    _watchdogs[0].stdin.write(b"%d\n" % process_id)


class Worker:
    """One process, which makes the calls that it is sent in turn."""

    def __init__(self, niceness: int = 0) -> None:
        self.niceness = niceness
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(None)
        with _lock, _interrupts_blocked(), theirs:
            # Unlike multiprocessing's, loky's processes do not run the user's script again.
            self._process = loky.backend.get_context("loky").Process(
                target=_serve, args=(theirs, niceness), env=_ONE_THREAD
            )
            self._process.start()
            self.usage = psutil.Process(self._process.pid)
            _tell_watchdog(self._process.pid)
            _alive.add(self)
        self._calls: queue.SimpleQueue[tuple[Future[Any], Any] | None] = queue.SimpleQueue()
        self.ready = self.submit(int)
        threading.Thread(target=self._relay, name="ppc_widgets worker", daemon=True).start()

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        """If the process dies, the running call fails with `WorkerCrashError` and later ones are cancelled."""
        future: Future[Any] = Future()
        with _lock:
            if self in _alive:
                self._calls.put((future, (function, arguments)))
            else:
                future.cancel()
        return future

    def is_alive(self) -> bool:
        return self in _alive and self._process.is_alive()

    def reap(self) -> bool:
        """If its process has died, clean up after it and say so."""
        if is_dead := not self.is_alive():
            self.kill()
        return is_dead

    def kill(self) -> None:
        with _lock:
            _alive.discard(self)
            self._calls.put(None)
        watchdog.kill_with_children(self.usage)

    def _relay(self) -> None:
        with suppress(OSError), self._socket, self._socket.makefile("rwb") as stream:
            while call := self._calls.get():
                self._call(stream, *call)
                del call
        self._process.join()

    def _call(self, stream: Any, future: Future[Any], message: Any) -> None:
        if self not in _alive:
            future.cancel()
        if not future.set_running_or_notify_cancel():
            return
        try:
            # Written straight to the socket, large arrays are not copied on the way.
            pickle.dump(message, stream, pickle.HIGHEST_PROTOCOL)
            stream.flush()
            while not multiprocessing.connection.wait([self._socket], 0.5):
                if not self._process.is_alive():  # Its own children may keep the socket open.
                    raise EOFError
            reply, buffers = pickle.load(stream)
            value, error = pickle.loads(reply, buffers=buffers)
        except Exception as failure:
            self.kill()
            value, error = None, WorkerCrashError(f"A worker process was lost ({failure!r}).")
        if error is None:
            future.set_result(value)
        else:
            future.set_exception(error)


def warm_up(count: int, niceness: int) -> None:
    """Have `count` workers waiting."""
    with _lock:
        _idle[niceness].extend(Worker(niceness) for _ in range(count - len(_idle[niceness])))


def ready_count(niceness: int) -> int:
    with _lock:
        return sum(worker.ready.done() for worker in _idle[niceness])


def acquire(niceness: int) -> Worker:
    """Take a worker for one job's sole use: at worst one of normal priority, which is quicker than a new one."""
    with _lock:
        for waiting in _idle.values():
            waiting[:] = [worker for worker in waiting if not worker.reap()]
        idle = _idle[niceness] or _idle[0]
        worker = idle.pop(0) if idle else Worker(niceness)
    worker.submit(_adopt, sys.path.copy(), os.getcwd(), dict(os.environ))
    return worker


def release(worker: Worker) -> None:
    with _lock:
        if len(_idle[worker.niceness]) < core_count():
            worker.submit(forget_snapshots)
            _idle[worker.niceness].append(worker)
        else:
            worker.kill()


def shut_down() -> None:
    """End the workers that no job is using."""
    with _lock:
        for idle in _idle.values():
            while idle:
                idle.pop().kill()
        while _watchdogs and not _alive:
            with _watchdogs.pop() as process:
                process.kill()


@atexit.register
def _kill_all() -> None:
    """This runs before multiprocessing's own handler, which would wait for the workers."""
    if os.getpid() == _OWNER:
        _lock.acquire()  # For good, so that no job starts another.
        for worker in list(_alive):
            worker.kill()
        shut_down()
