"""Errors that cross a process boundary and still show the user's own lines."""

import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

_PACKAGE = str(Path(__file__).parents[1])


class UserFunctionError(ValueError):
    """A function that the user gave raised an error, or returned something unusable."""

    def __init__(self, headline: str, frames: Sequence[tuple[str, int, str]] = (), cause: str = "") -> None:
        super().__init__(headline, frames, cause)

    def __str__(self) -> str:
        headline, frames, cause = self.args
        # Source lines are looked up only now: a worker has never seen the notebook's cells.
        stack = traceback.format_list([traceback.FrameSummary(*frame) for frame in frames])
        return "".join([headline, "\n", *stack, cause]).rstrip()

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of the runner's own frames."""
        return [f"{type(self).__name__}: {self}", *getattr(self, "__notes__", ())]


class WorkerCrashError(RuntimeError):
    """A worker process died while it ran the user's function."""

    @classmethod
    def at(cls, theta: Any) -> "WorkerCrashError":
        return cls(
            f"A worker process crashed twice{at_theta(theta)}. The usual causes are a fault in compiled code and "
            "running out of memory. If your function is sound in your own process, workers=1 runs it there."
        )


def at_theta(theta: Any) -> str:
    """Name a draw with enough digits to call the function again by hand."""
    if isinstance(theta, dict):
        return f" at theta = { {name: np.asarray(value).tolist() for name, value in theta.items()} }"
    if theta is None or not np.size(theta):
        return ""
    return f" at theta = {np.array2string(np.asarray(theta), separator=', ', floatmode='unique', threshold=60)}"


def blame(role: str, error: BaseException, theta: Any = None, hint: str = "") -> UserFunctionError:
    """Wrap what a user's function raised, without this package's own frames."""
    frames = [
        (frame.f_code.co_filename, line, frame.f_code.co_name)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not frame.f_code.co_filename.startswith(_PACKAGE)
    ]
    cause = "".join(traceback.format_exception_only(error))
    return UserFunctionError(f"{role} failed{at_theta(theta)}.{hint}", frames[:20], cause)
