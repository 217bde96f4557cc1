"""Saying what could not be followed, and at which line of the user's."""

import inspect
import linecache
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import FrameType

from ..inputs.joint import Key
from ..jobs.variables import is_users, reachable
from .function import SamplersFunction

_PACKAGE = str(Path(__file__).parents[1])
NO_FAMILY = "it does not depend on the data as a normal, Poisson or Bernoulli distribution does, or one of SciPy's"


@dataclass(frozen=True)
class Place:
    """One operation in the user's code."""

    filename: str = ""
    line: int = 0
    instruction: int = 0


@cache
def _is_library(filename: str) -> bool:
    return filename.startswith(_PACKAGE) or "-packages" in filename


def here() -> Place:
    """The innermost of the user's lines that is running."""
    frame: FrameType | None = sys._getframe(1)
    while frame and _is_library(frame.f_code.co_filename):
        if frame.f_code.co_name == "__call__" and frame.f_globals["__name__"] == SamplersFunction.__module__:
            return Place()  # The whole function is a library's.
        frame = frame.f_back
    return Place(frame.f_code.co_filename, frame.f_lineno, frame.f_lasti) if frame else Place()


class NotFollowedError(Exception):
    """`reason` completes "could not be read, because …"."""

    def __init__(self, reason: str, place: Place | None = None, has_escaped: bool = False) -> None:
        super().__init__(reason)
        self.reason, self.place, self.has_escaped = reason, place, has_escaped  # See `Trace.has_escaped`.

    def about(self, key: object) -> "NotFollowedError":
        return NotFollowedError(f"for the data set {key!r}, {self.reason}", self.place, self.has_escaped)

    @classmethod
    def after(cls, error: Exception) -> "NotFollowedError":
        if isinstance(error, NotFollowedError):
            return error
        place, trace = None, error.__traceback__
        while trace:
            if not _is_library(filename := trace.tb_frame.f_code.co_filename):
                place = Place(filename, trace.tb_lineno)
            trace = trace.tb_next
        first_line = str(error).strip().partition("\n")[0][:160]
        return cls(f"following the data through it raised {type(error).__name__}: {first_line}", place)


class UnreadableError(ValueError):
    """The data's distribution could not be read from the sampler's function."""

    def __init__(self, explanation: str, starter: str) -> None:
        super().__init__(explanation, starter)

    @classmethod
    def of(cls, function: SamplersFunction, cause: NotFollowedError, keys: list[Key]) -> "UnreadableError":
        code = getattr(getattr(function.function, "func", function.function), "__code__", None)
        place = (
            cause.place if cause.place and cause.place.line else code and Place(code.co_filename, code.co_firstlineno)
        )
        explanation = f"The data's distribution could not be read from {function.name}, because {cause.reason}."
        if place:
            source = linecache.getline(place.filename, place.line).strip()
            explanation += f'\n  File "{place.filename}", line {place.line}' + f"\n    {source}" * bool(source)
        model = "Normal(mean, sd)"
        model = model if keys == [None] else "{" + ", ".join(f"{key!r}: {model}" for key in keys) + "}"
        return cls(explanation, f"{_unpacking(function)}\n{model}  # Or Poisson(mean), Censored(family, is_limit), …")

    def with_cell(self, line: str) -> str:
        """The message, ending in a cell to start from."""
        return f"{self.args[0]}\nWrite the model yourself, starting from this cell:\n\n%%ppcheck {line}\n{self.args[1]}"

    def __str__(self) -> str:
        cell = self.with_cell("sampler --data y --x x")
        return f"{cell}\n\nor pass the same lines as a function: check(sampler, y, model, x=x)."

    def _render_traceback_(self) -> list[str]:
        return [f"ValueError: {self}"]


def _unpacking(function: SamplersFunction) -> str:
    """The user's own line that names the parameters, if there is one."""
    if keys := function.convention.keys:
        return f"{', '.join(keys)} = {', '.join(f'theta[{key!r}]' for key in keys)}"
    for value in reachable(function.function):
        if inspect.isfunction(value) and is_users(value.__module__):
            with suppress(OSError):
                for names in re.findall(
                    r"^\s*(\w+(?:\s*,\s*\w+)+)\s*=\s*\w+\s*$", inspect.getsource(value), re.MULTILINE
                ):
                    if names.count(",") + 1 == function.theta.shape[1]:
                        return f"{names} = theta"
    return f"# theta holds one draw of the {function.theta.shape[1]} parameters."
