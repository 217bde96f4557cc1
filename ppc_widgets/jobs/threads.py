"""Threads for the package's own arithmetic, during which NumPy lets go of the interpreter.

Unlike workers they start at once and copy nothing. They never call the user's functions, so they need no audition.
"""

import contextvars
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

MOST_THREADS = 4  # More would only wait for the interpreter.
T = TypeVar("T")

_allowed = contextvars.ContextVar("threads", default=1)


@contextmanager
def allowing(count: int) -> Iterator[None]:
    """Let `share_among_threads` use `count` threads, this one included, within the block."""
    token = _allowed.set(count)
    try:
        yield
    finally:
        _allowed.reset(token)


def share_among_threads(calls: Iterable[Callable[[], T]]) -> list[T]:
    """`[call() for call in calls]`, with the same first error. `calls` itself is iterated on this thread."""
    if not (helpers := _allowed.get() - 1):
        return [call() for call in calls]
    futures: list[Future[T]] = []
    with ThreadPoolExecutor(helpers, "ppc_widgets arithmetic") as pool:
        try:
            for call in calls:
                is_wanted = sum(not future.done() for future in futures) < 2 * helpers  # One in hand, and one next.
                futures.append(pool.submit(contextvars.copy_context().run, call) if is_wanted else _done(call()))
        except Exception:
            for future in futures:
                future.result()
            raise
        return [future.result() for future in futures]


def _done(value: T) -> Future[T]:
    future: Future[T] = Future()
    future.set_result(value)
    return future
