"""The widget that users hold: a form, a running job or a result."""

from typing import Any

import ipywidgets as widgets
from IPython.display import display

from ..jobs.job import Job
from ..results.base import Result
from .form import Form
from .kernel import CELL_CLOCK, FrontEnd, current_cell, current_code, front_end, namespace
from .record import Record
from .viewer import Viewer
from .widgets import STYLE, close_parts

_open: dict["Panel", tuple[str | None, str | None]] = {}
_UNFINISHED = "This run had not ended when the notebook was saved."


def close_earlier_panels(_: Any = None) -> None:
    """Close what an earlier execution of the running cell showed, and cancel the jobs that it started."""
    cell, execution = current_cell()
    for panel, (its_cell, its_execution) in list(_open.items()):
        if cell is not None and its_cell == cell and its_execution != execution:
            panel.close()


def close_all_panels() -> None:
    for panel in list(_open):
        panel.close()


def _is_this_cells_own(job: Job[Any]) -> bool:
    """Whether running this cell again would leave the job with nobody to see it."""
    is_named = any(value is job for value in namespace().values())
    return current_cell()[0] is not None and (not is_named or job.age < CELL_CLOCK.seconds())


class Panel(widgets.VBox):
    """A live view of a `Job`, a view of a result or, with no argument, the set-up form.

    >>> from ppc_widgets import Normal, check
    >>> panel = Panel(check(None, [0.3, -1.2, 0.8], lambda theta: Normal(0, 1), background=True))
    >>> panel.wait().result.n_replicates
    4000
    >>> panel.close()
    """

    _viewer: Viewer | None = None
    _owns_job = False

    def __init__(self, job_or_result: Job[Any] | Result | None = None, *, cell: str = "") -> None:
        """`cell` is the magic that started the job, which then ends with this panel."""
        if not isinstance(job_or_result, Job | Result | None):
            raise TypeError(
                f"Panel got a {type(job_or_result).__name__}; expected a Job, a result or nothing. "
                "To open a file, use Panel(load(path)), after: from ppc_widgets import load"
            )
        close_earlier_panels()
        CELL_CLOCK.watch()
        self._front_end = front_end()
        self._record = Record("The set-up form needs a running kernel.")
        form = [Form(self._take_over, self._front_end)] if job_or_result is None else []
        self._fixed = [widgets.HTML(STYLE, layout={"display": "none"}), *form, self._record.guard]
        super().__init__(self._fixed)
        self.add_class("ppc-panel").add_class(self._record.panel_class)
        _open[self] = current_cell()
        if job_or_result is not None:
            self._owns_job = isinstance(job_or_result, Job) and (bool(cell) or _is_this_cells_own(job_or_result))
            self._view(job_or_result, cell or f"{current_code().strip()}\n# rng={job_or_result.seed}".lstrip())

    @property
    def job(self) -> Job[Any] | None:
        return self._viewer.job if self._viewer else None

    @property
    def result(self) -> Any:
        """The result on show."""
        return self._viewer.result if self._viewer else None

    def wait(self) -> "Panel":
        """Block until the job has ended and its last picture is up. An interrupt stops the job."""
        try:
            if self.job:
                self.job.resume()
            if self._viewer:
                self._viewer.wake()
            if self.job:
                self.job.wait()
            while self._viewer and not self._viewer.settled.wait(0.1):
                pass
        except KeyboardInterrupt:
            if self.job and self._viewer:
                self.job.cancel()
                self._viewer.wake()
            raise
        return self

    def _view(self, subject: Job[Any] | Result, origin: str) -> None:
        self._record.origin = origin
        self._record.update(None, _UNFINISHED)
        self._viewer = Viewer(subject, self._record.update, self._front_end)
        self.children = [*self._fixed, self._viewer]
        if self._front_end is not FrontEnd.CELL_BOUND:  # There it must be on show first.
            self._viewer.wake()

    def _take_over(self, job: Job[Any] | None, cell: str) -> None:
        """The form was run. Without a `job` it failed, and the last verdict is not that of the cell on show."""
        self._drop_viewer()
        self._owns_job, self._record.origin = True, ""
        if job is None:
            self._record.update(None, "The form's last run could not start.")
            return
        self._view(job, cell)
        if self._front_end is FrontEnd.CELL_BOUND:
            self.wait()

    def _drop_viewer(self) -> None:
        if viewer := self._viewer:
            job, self._viewer, self.children = viewer.job, None, self._fixed
            viewer.close()
            if self._owns_job and job:
                job.cancel()

    def close(self) -> None:
        if _open.pop(self, None) is not None:
            self._drop_viewer()
            super().close()
            close_parts(self)

    def __repr__(self) -> str:
        return "ppc_widgets panel (live only in a running notebook)"

    def show(self, wait: bool = False) -> None:
        """Display the panel and its record. Where later updates would not be seen, it always waits."""
        view = {"model_id": self.model_id, "version_major": 2, "version_minor": 0}
        if self._front_end is FrontEnd.STATIC:
            self.wait()
        display({"application/vnd.jupyter.widget-view+json": view, "text/plain": repr(self)}, raw=True)
        try:
            if wait or self._front_end is FrontEnd.CELL_BOUND:
                self.wait()
        finally:
            self._record.display()

    def _ipython_display_(self) -> None:
        self.show()
