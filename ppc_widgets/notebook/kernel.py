"""What the running kernel can tell about its front end, and about the cell that is being executed."""

import os
import re
import sys
import time
from enum import Enum, auto
from typing import Any

from IPython.core.getipython import get_ipython


class FrontEnd(Enum):
    LIVE = auto()  # It shows what a thread sends, so a cell need not wait.
    CELL_BOUND = auto()  # It shows widgets, but only what the cell's own thread sends: Colab.
    STATIC = auto()  # It shows each output once: nbconvert, papermill, Spyder, a terminal.


def _request() -> dict[str, Any]:
    kernel = getattr(get_ipython(), "kernel", None)
    return kernel.get_parent() if kernel else {}


def is_voila() -> bool:
    return "VOILA_REQUEST_URL" in os.environ


def front_end() -> FrontEnd:
    request = _request()
    is_spyder = "spyder_kernels" in sys.modules or any(name.startswith("SPY_") for name in os.environ)
    if not request or is_spyder or (request["content"].get("allow_stdin") is False and not is_voila()):
        return FrontEnd.STATIC
    is_colab = "colab" in request.get("metadata", {}) or "google.colab" in sys.modules
    return FrontEnd.CELL_BOUND if is_colab else FrontEnd.LIVE


def current_cell() -> tuple[str | None, str | None]:
    """The cell, known by its id or else its text, and this execution of it."""
    request = _request()
    if request.get("header", {}).get("msg_type") != "execute_request":
        return None, None
    metadata = request.get("metadata", {})
    cell = metadata.get("cellId") or metadata.get("colab", {}).get("cell_id") or request["content"]["code"]
    return cell, request["header"]["msg_id"]


def current_code() -> str:
    return _request().get("content", {}).get("code", "")


class _Clock:
    """When the running cell began. A kernel takes no clicks until it ends."""

    def __init__(self) -> None:
        self.began: float | None = None

    def start(self, _: Any = None) -> None:
        self.began = time.monotonic()

    def stop(self, _: Any = None) -> None:
        self.began = None

    def watch(self) -> None:
        """Call this from within a cell."""
        shell = get_ipython()
        if shell and self.start not in shell.events.callbacks["pre_run_cell"]:
            shell.events.register("pre_run_cell", self.start)
            shell.events.register("post_run_cell", self.stop)
            self.start()

    def seconds(self) -> float:
        return 0.0 if (began := self.began) is None else time.monotonic() - began


CELL_CLOCK = _Clock()


def namespace() -> dict[str, Any]:
    shell = get_ipython()
    return shell.user_ns if shell else {}


def with_cell_names(text: str) -> str:
    """With cells named as the notebook names them, and not by their temporary files, where IPython knows them."""
    format_name = getattr(getattr(get_ipython(), "compile", None), "format_code_name", lambda path: None)
    return re.sub(r'File "([^"]+)"', lambda match: " ".join(format_name(match[1]) or [match[0]]), text)


def error_text(error: BaseException) -> str:
    text = with_cell_names(str(error))
    return text if isinstance(error, ValueError) else f"{type(error).__name__}: {text}"
