"""The live part of a panel: a thread that follows a job, and keeps the words and the picture current."""

import threading
import time
from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

from ..jobs.job import Job, Progress
from ..results.base import Result
from ..results.report import preformatted_html
from . import frames, painter
from .chooser import Chooser, Reading
from .controls import JobControls, SaveControls, is_kernel_busy, log_text
from .kernel import FrontEnd, error_text
from .widgets import close_parts, picture, show

OnEnd = Callable[[frames.Frame | None, str], None]

_FRAME_SECONDS = 0.3
_POLL_SECONDS = 0.02


class Viewer(widgets.VBox):
    def __init__(self, subject: Job[Any] | Result, on_end: OnEnd, front_end: FrontEnd) -> None:
        """`on_end` gets the overview and the log whenever the run comes to rest."""
        self.job = subject if isinstance(subject, Job) else None
        self.result = None if isinstance(subject, Job) else subject
        self._on_end: OnEnd | None = on_end
        self._front_end = front_end
        self._controls = JobControls(self.job) if self.job else None
        self._chooser = Chooser(self.wake)
        self._reading, self._table, self._picture = Reading(self._chooser.show_finding), widgets.HTML(), picture()
        self._save = SaveControls(self._on_show, front_end)
        parts = [self._controls, self._reading, self._chooser, self._picture, self._table, self._save]
        super().__init__([part for part in parts if part is not None])
        show(self._save, False)

        self._lock = threading.Lock()
        self._nudge, self.settled = threading.Event(), threading.Event()
        self._following = self._closed = False
        self._reading_seconds = 0.0
        self._content: Any = None
        self._shown: Any = None
        self._recorded: Any = None
        if self.job:
            self.job.on_extend.append(self.wake)

    def wake(self) -> None:
        """Bring the panel up to date. No thread lives while there is nothing to do."""
        with self._lock:
            self._nudge.set()
            if self._following or self._closed:
                return
            self._following = True
            self.settled.clear()
        if self._front_end is not FrontEnd.CELL_BOUND:
            threading.Thread(target=self._follow, name="ppc_widgets panel", daemon=True).start()
            return
        try:
            self._follow()
        finally:  # After an interrupt too.
            self._following = False

    def close(self) -> None:
        """Widgets are reference cycles, and wait long for the collector: the megabytes are let go now."""
        self._closed = True
        self._nudge.set()
        if self.comm is None:
            return
        if self.job and self._controls:
            self.job.on_extend.remove(self.wake)
            self._controls.job = None
        super().close()
        close_parts(self)
        self.job = self.result = self._on_end = None
        self._picture.value = b""

    def _on_show(self) -> tuple[Result | None, Result | None, frames.Selection]:
        result = self.result
        return result, None if result is None else self._chooser.subject(result), self._chooser.selection()[1]

    def _follow(self) -> None:
        next_frame = 0.0
        while True:
            asked, began = self._nudge.is_set(), time.monotonic()
            self._nudge.clear()
            now = job.progress() if (job := self.job) else None
            at_rest = now is None or now.state not in ("running", "paused")
            # The last frame must not queue behind one that is out of date before it shows.
            ending = now is not None and self._chooser.has_views and 0 < (now.seconds_left or 0) < _FRAME_SECONDS / 2
            due = at_rest or (
                self._front_end is not FrontEnd.STATIC and (asked or (began >= next_frame and not ending))
            )
            try:
                if due and not self._closed and (frame := self._refresh(now, at_rest)):
                    # Where a frame is costly, most of the time still goes to the job.
                    next_frame = began + max(_FRAME_SECONDS, 12 * frame.seconds - 1.5, 3 * self._reading_seconds)
            except Exception as error:
                next_frame = began + 1
                self._table.value = preformatted_html(f"The picture could not be drawn. {error_text(error)}")
                show(self._picture, False)
            # After the frame, so that "Finished" shows only once the last picture and the record are out.
            if (
                self._controls
                and now
                and (due or now.state == "paused" or self._controls.shows_busy != is_kernel_busy())
            ):
                self._controls.update(now)
            with self._lock:
                if self._closed or (at_rest and not self._nudge.is_set()):
                    self._following = False
                    self.settled.set()
                    return
            self._nudge.wait(_POLL_SECONDS)

    def _refresh(self, now: Progress | None, at_rest: bool) -> frames.Frame | None:
        """Draw what has changed. Returns the frame, if one was drawn."""
        content = (now.completed, now.state, now.target) if now else ()
        (data_set, selection), frame = self._chooser.selection(), None
        if content != self._content and (job := self.job):
            began = time.thread_time()
            self._content, self.result = content, job.partial()
            self._reading_seconds = time.thread_time() - began
        if (content, data_set, selection) != self._shown:
            self._shown = content, data_set, selection
            if (result := self.result) is not None:
                is_live = now is not None and now.state == "running"
                frame = self._frame(self._chooser.subject(result), selection, is_live)
                self._show(result, frame, selection)
        if at_rest and content != self._recorded and (on_end := self._on_end):
            self._recorded, overview = content, frame if selection.view == "overview" and not data_set else None
            if (result := self.result) is not None:
                overview = overview or self._frame(result, frames.Selection(), live=False)
            on_end(overview, log_text(now) if now else "")
        return frame

    def _frame(self, result: Result, selection: frames.Selection, live: bool) -> frames.Frame:
        return painter.paint(frames.frame, result.lightened(selection.view), selection, live).result()

    def _show(self, result: Result, frame: frames.Frame, selection: frames.Selection) -> None:
        if self._closed:
            return
        self._picture.value = frame.png
        self._reading.update(frame.report, selection.focus.finding if selection.view == "finding" else None)
        self._table.value = frame.report.table_html()
        self._chooser.offer(result, frame.views)
        show(self._picture, True)
        show(self._save, True)
