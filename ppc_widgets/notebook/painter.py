"""The one process that draws for every panel."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from ..jobs.workers import BACKGROUND_NICENESS, Worker
from . import frames

T = TypeVar("T")
_lock = threading.Lock()
_worker: list[Worker] = []


def paint(function: Callable[..., T], *args: Any) -> Future[T]:
    """Run one of `frames`' functions, in a fresh process if the last one has died."""
    with _lock:
        if not (_worker and _worker[0].is_alive()):
            _worker[:] = [Worker(BACKGROUND_NICENESS)]
        return _worker[0].submit(function, *args)


def warm_up() -> None:
    paint(frames.rehearse)


def shut_down() -> None:
    with _lock:
        while _worker:
            _worker.pop().kill()
