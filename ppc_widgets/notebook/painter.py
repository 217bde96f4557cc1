"""The one process that draws for every panel."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from ..jobs.workers import BACKGROUND_NICENESS, Worker
from . import frames
from .kernel import FrontEnd

T = TypeVar("T")
_lock = threading.Lock()
_worker: list[Worker] = []


def paint(function: Callable[..., T], *args: Any) -> Future[T]:
    """Run one of `frames`' functions, in a fresh process if the last one has died."""
    with _lock:
        if not (_worker and _worker[0].is_alive()):
            _worker[:] = [Worker(BACKGROUND_NICENESS)]
        return _worker[0].submit(function, *args)


def when_drawn(drawing: Future[T], show: Callable[[Future[T]], None], front_end: FrontEnd) -> None:
    """Call `show` later from another thread or, where nothing would be seen of that, wait and call it here."""
    if front_end is FrontEnd.CELL_BOUND:
        wait([drawing])
    drawing.add_done_callback(show)


def warm_up() -> None:
    paint(frames.rehearse)


def shut_down() -> None:
    with _lock:
        while _worker:
            _worker.pop().kill()
