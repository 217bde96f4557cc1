"""The rows of buttons: one steers a job, the other saves its result."""

import itertools
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from ..jobs.job import Job, Progress
from ..results.base import Result
from ..results.report import preformatted_html
from . import frames, painter
from .kernel import CELL_CLOCK, FrontEnd, error_text
from .widgets import button, row, show

_BUSY_SECONDS = 0.7
_BUSY = "A cell is running, and the kernel takes no clicks until it ends: interrupt the kernel to stop it."


def is_kernel_busy() -> bool:
    return CELL_CLOCK.seconds() > _BUSY_SECONDS


def _status(now: Progress) -> str:
    count = f"{now.completed:,} of {now.target:,} {now.noun}"
    if now.state == "running" and now.seconds_left:
        left = f"{now.seconds_left:.0f} s" if now.seconds_left < 120 else f"{now.seconds_left / 60:.0f} min"
        return f"Running: {count}, about {left} left" if now.seconds_left >= 1 else f"Running: {count}"
    return (
        f"Finished: {now.completed:,} {now.noun}" if now.state == "finished" else f"{now.state.capitalize()}: {count}"
    )


class JobControls(widgets.VBox):
    """Progress, Pause, Stop and More, over whatever the user's functions printed or raised."""

    def __init__(self, job: Job[Any]) -> None:
        self.job: Job[Any] | None = job
        first = job.progress()
        self._step = first.target
        self._pause = button("Pause", "Hand out no more work until Resume", self._toggle)
        self._stop = button("Stop", "End the run, and keep what is done", lambda: self.job and self.job.cancel())
        self._more = button(f"More {first.noun}", f"Run {first.target:,} more", self._extend)
        self._bar = widgets.FloatProgress(max=1, layout={"width": "140px"})
        self._status = widgets.Label()
        self._hint, self._log = widgets.HTML(), widgets.HTML()
        self.shows_busy = False
        self._refusal = ""
        super().__init__([row(self._pause, self._stop, self._more, self._bar, self._status), self._hint, self._log])

    def _toggle(self) -> None:
        assert self.job
        (self.job.resume if self.job.progress().state == "paused" else self.job.pause)()

    def _extend(self) -> None:
        assert self.job
        try:
            self.job.extend(self._step)
        except ValueError as error:
            self._refusal = str(error)
            self.update(self.job.progress())

    def update(self, now: Progress) -> None:
        self._pause.description = "Resume" if now.state == "paused" else "Pause"
        is_active = now.state in ("running", "paused")
        self.shows_busy = is_active and is_kernel_busy()
        self._pause.disabled = self._stop.disabled = self.shows_busy or not is_active
        self._more.disabled = self.shows_busy or now.state == "failed"
        self._bar.value = round(now.completed / now.target, 2)
        self._bar.bar_style = {"failed": "danger", "stopped": "warning", "paused": "warning"}.get(now.state, "")
        self._log.value = preformatted_html(log_text(now) + self._refusal)
        self._hint.value = _BUSY * self.shows_busy
        show(self._hint, self.shows_busy)
        self._status.value = _status(now)


def log_text(now: Progress) -> str:
    return "\n".join([*now.messages, *([error_text(now.error)] if now.error else [])])


class SaveControls(widgets.HBox):
    """Writes the result or the visible figure beside the notebook, never over an earlier file."""

    def __init__(
        self, current: Callable[[], tuple[Result | None, Result | None, frames.Selection]], front_end: FrontEnd
    ) -> None:
        """`current` gives the whole result, the part of it that is on show, and the view."""
        self._current, self._front_end = current, front_end
        self._name = widgets.Text("ppc-result", description="File name", layout={"width": "250px"})
        self._message = widgets.HTML()
        buttons = [
            button("Save result", "Write an .npz file that load() reopens", lambda: self._save("npz")),
            button("Save PNG", "Write the visible figure", lambda: self._save("png")),
            button("Save PDF", "Write the visible figure", lambda: self._save("pdf")),
        ]
        super().__init__([self._name, *buttons, self._message])
        self.add_class("ppc-row")

    def _free_path(self, suffix: str) -> Path:
        stem = self._name.value.strip().removesuffix(f".{suffix}") or "ppc-result"
        paths = (Path(f"{stem}{f'-{copy}' if copy > 1 else ''}.{suffix}").expanduser() for copy in itertools.count(1))
        return next(path for path in paths if not path.exists())

    def _save(self, suffix: str) -> None:
        result, subject, selection = self._current()
        if result is None or subject is None:
            self._message.value = preformatted_html("Nothing to save yet.")
        elif suffix == "npz":
            self._write(suffix, result.save)
        else:

            def drawn(future: Future[bytes]) -> None:
                self._write(suffix, lambda path: path.write_bytes(future.result()))

            drawing = painter.paint(frames.figure_file, subject.lightened(selection.view), selection, suffix)
            painter.when_drawn(drawing, drawn, self._front_end)

    def _write(self, suffix: str, write: Callable[[Path], Any]) -> None:
        try:
            path = self._free_path(suffix)
            write(path)
            self._message.value = preformatted_html(f"Saved {path.absolute()}")
        except Exception as error:
            self._message.value = preformatted_html(f"Not saved. {error_text(error)}")
