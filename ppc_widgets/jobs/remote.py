"""What a worker does with a task, on this machine or on a cluster."""

import gc
import os
import socket
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

from .snapshot import CannotTravelError, Snapshot
from .task import Outcome, Task

_MAX_REMEMBERED = 6
_FILE_CLOCK_TICK = 0.02  # Seconds. Files are stamped by a coarse clock, which may lag `time.time` by so much.
_remembered: dict[str, Any] = {}
_opened: list[dict[str, int]] = []  # For each task that is being watched, the flags of the files that it opens.


def process_name() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


@dataclass(frozen=True)
class Request:
    task: Task | None  # `None` only has the worker load the snapshots.
    tokens: tuple[str, ...]  # Of the snapshots of the program and the stage's context.
    sender: str


def answer(request: Request, *snapshots: Snapshot | None) -> Outcome | None:
    """Run a task on remembered snapshots. `None` asks the sender to include them."""
    if request.sender == process_name():
        return Outcome(error=CannotTravelError("the workers that you gave are part of it"))
    objects = []
    for token, snapshot in zip(request.tokens, snapshots):
        if token not in _remembered and snapshot is None:
            return None
        try:
            objects.append(_remembered.pop(token) if token in _remembered or not snapshot else snapshot.load())
        except CannotTravelError as error:
            return Outcome(error=error)
        _remembered[token] = objects[-1]
    while len(_remembered) > _MAX_REMEMBERED:
        del _remembered[next(iter(_remembered))]
    if request.task is None:
        return Outcome()
    program, context = objects
    with warnings.catch_warnings(action="default"), _watching_files() as written:
        outcome = program.run(request.task, context, capture=True)
    outcome.worker, outcome.files_written = process_name(), frozenset(written)
    return outcome


def forget_snapshots() -> None:
    _remembered.clear()
    gc.collect()


def _on_audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and _opened and not isinstance(arguments[0], int):
        path = os.path.abspath(os.fsdecode(arguments[0]))
        _opened[-1][path] = _opened[-1].get(path, 0) | arguments[2]


@cache
def _audit_files() -> None:
    sys.addaudithook(_on_audit)


@contextmanager
def _watching_files() -> Iterator[list[str]]:
    """Gives the files that the block opens and that are rewritten meanwhile, by it or by a program that it runs."""
    _audit_files()
    began, written = time.time() - _FILE_CLOCK_TICK, list[str]()
    _opened.append({})
    try:
        yield written
    finally:
        opened = _opened.pop()
    for path, flags in opened.items():
        # Workers can safely share a log that they only add to, and Python's own caches. Linux's status files
        # always look new.
        if flags & os.O_APPEND or "__pycache__" in path or path.startswith(("/proc/", "/sys/")):
            continue
        try:
            if flags & (os.O_WRONLY | os.O_CREAT):
                is_written = os.path.isfile(path) or not os.path.exists(path)
            else:
                is_written = os.path.isfile(path) and os.path.getmtime(path) >= began
        except OSError:  # Removed in that very moment.
            is_written = True
        if is_written:
            written.append(path)
