"""A batch changes settings of its whole process while it runs, so the threads of one process take turns."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_PATIENCE_SECONDS = 5.0  # A function that hangs must not hold up every other job.
_lock = threading.RLock()
_changes: list[tuple[threading.Thread, ExitStack]] = []


@contextmanager
def turn() -> Iterator[ExitStack]:
    """Wait for the other threads. What is put on the stack is undone when the turn ends."""
    while not (lock := _lock).acquire(timeout=_PATIENCE_SECONDS):
        if lock is _lock:
            _end_turn()
    mine = (threading.current_thread(), ExitStack())
    try:
        with mine[1] as undo:
            _changes.append(mine)
            yield undo
    finally:
        if mine in _changes:
            _changes.remove(mine)
        lock.release()


def give_up_on(thread: threading.Thread) -> None:
    """End the turn of a thread that may never do so itself."""
    if any(holder is thread for holder, _ in _changes):
        _end_turn()


def _end_turn() -> None:
    while _changes:
        _changes.pop()[1].close()
    _renew_lock()


def _renew_lock() -> None:
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):  # The thread that holds the lock is not in a forked child.
    os.register_at_fork(after_in_child=_renew_lock)
