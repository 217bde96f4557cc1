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
from .controls import JobControls, SaveControls, log_text
from .kernel import error_text
from .widgets import close_parts, picture, show

OnEnd = Callable[[frames.Frame | None, str], None]

_FRAME_SECONDS = 0.3
_POLL_SECONDS = 0.02


class Viewer(widgets.VBox):
    def __init__(self, subject: Job[Any] | Result, on_end: OnEnd, animate: bool) -> None:
        """`on_end` gets the overview and the log whenever the run comes to rest."""
        self.job = subject if isinstance(subject, Job) else None
        self.result = None if isinstance(subject, Job) else subject
        self._on_end: OnEnd | None = on_end
        self._animate = animate
        self._controls = JobControls(self.job) if self.job else None
        self._reading, self._table, self._picture = widgets.HTML(), widgets.HTML(), picture()
        self._tabs = widgets.Tab()
        self._picker = widgets.Dropdown(description="Statistic", layout={"display": "none"})
        self._save = SaveControls(lambda: (self.result, *self._selection()))
        self._views: tuple[str, ...] = ()
        parts = [self._controls, self._reading, self._tabs, self._picker, self._picture, self._table, self._save]
        super().__init__([part for part in parts if part is not None])
        show(self._save, False)

        self._lock = threading.Lock()
        self._nudge, self.settled = threading.Event(), threading.Event()
        self._following = self._closed = False
        self._reading_seconds = 0.0
        self._shown: Any = None
        self._recorded: Any = None
        self._tabs.observe(lambda _: self.wake(), "selected_index")
        self._picker.observe(lambda _: self.wake(), "value")
        if self.job:
            self.job.on_extend.append(self.wake)

    def wake(self) -> None:
        """Bring the panel up to date. No thread lives while there is nothing to do."""
        with self._lock:
            self._nudge.set()
            if not self._following and not self._closed:
                self._following = True
                self.settled.clear()
                threading.Thread(target=self._follow, name="ppc_widgets panel", daemon=True).start()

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

    def _selection(self) -> tuple[str, str | None]:
        view = self._views[self._tabs.selected_index or 0] if self._views else "overview"
        return view, self._picker.value if view == "statistic" else None

    def _follow(self) -> None:
        next_frame = 0.0
        while True:
            asked, began = self._nudge.is_set(), time.monotonic()
            self._nudge.clear()
            now = job.progress() if (job := self.job) else None
            at_rest = now is None or now.state not in ("running", "paused")
            # The last frame must not queue behind one that is out of date before it shows.
            ending = now is not None and bool(self._views) and 0 < (now.seconds_left or 0) < _FRAME_SECONDS / 2
            due = at_rest or (self._animate and (asked or (began >= next_frame and not ending)))
            try:
                if due and not self._closed and (frame := self._refresh(now, at_rest)):
                    # Where a frame is costly, most of the time still goes to the job.
                    next_frame = began + max(_FRAME_SECONDS, 12 * frame.seconds - 1.5, 3 * self._reading_seconds)
            except Exception as error:
                next_frame = began + 1
                self._table.value = preformatted_html(f"The picture could not be drawn. {error_text(error)}")
            # After the frame, so that "Finished" shows only once the last picture and the record are out.
            if self._controls and now and (due or now.state == "paused"):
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
        selection, frame = self._selection(), None
        if (content, selection) != self._shown:
            self._shown = (content, selection)
            began = time.thread_time()
            self.result = job.partial() if (job := self.job) else self.result
            self._reading_seconds = time.thread_time() - began
            if (result := self.result) is not None:
                frame = self._frame(result, *selection, live=now is not None and now.state == "running")
                self._show(result, frame)
        if at_rest and content != self._recorded and (on_end := self._on_end):
            self._recorded, overview = content, frame if selection[0] == "overview" else None
            if (result := self.result) is not None:
                overview = overview or self._frame(result, "overview", None, live=False)
            on_end(overview, log_text(now) if now else "")
        return frame

    def _frame(self, result: Result, view: str, statistic: str | None, live: bool) -> frames.Frame:
        return painter.paint(frames.frame, result.lightened(view), view, statistic, live).result()

    def _show(self, result: Result, frame: frames.Frame) -> None:
        if self._closed:
            return
        self._picture.value = frame.png
        self._reading.value, self._table.value = frame.reading, frame.table
        if not self._views:
            self._tabs.children = [widgets.Box() for _ in frame.views]
            self._tabs.titles = [view.capitalize() for view in frame.views]
            self._picker.options, self._views = result.choices, frame.views
            self._picker.index = 0 if result.choices else None
            show(self._picture, True)
            show(self._save, True)
        show(self._picker, self._selection()[0] == "statistic")
