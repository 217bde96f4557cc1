"""The widget that users hold: a form, a running job or a result."""

from typing import Any

import ipywidgets as widgets
from IPython.display import display

from ..jobs.job import Job
from ..results.base import Result
from .form import Form
from .kernel import current_cell, is_headless
from .record import Record
from .viewer import Viewer
from .widgets import STYLE, close_parts

_open: dict["Panel", tuple[str | None, str | None]] = {}


def close_earlier_panels(_: Any = None) -> None:
    """Close what an earlier execution of the running cell showed, and cancel the jobs that it started."""
    cell, execution = current_cell()
    for panel, (its_cell, its_execution) in list(_open.items()):
        if cell is not None and its_cell == cell and its_execution != execution:
            panel.close()


def close_all_panels() -> None:
    for panel in list(_open):
        panel.close()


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

    def __init__(self, job_or_result: Job[Any] | Result | None = None) -> None:
        if not isinstance(job_or_result, Job | Result | None):
            raise TypeError(
                f"Panel got a {type(job_or_result).__name__}; expected a Job, a result or nothing. "
                "To open a file, use Panel(load(path))."
            )
        close_earlier_panels()
        is_form = job_or_result is None
        self._record = Record(
            "The set-up form needs a running kernel."
            if is_form
            else "This run had not ended when the notebook was saved."
        )
        style = widgets.HTML(STYLE + self._record.hiding_style, layout={"display": "none"})
        self._fixed = [style, *([Form(self._take_over)] if is_form else [])]
        super().__init__(self._fixed)
        self.add_class("ppc-panel")
        _open[self] = current_cell()
        if job_or_result is not None:
            self._view(job_or_result)

    @classmethod
    def owning(cls, job: Job[Any]) -> "Panel":
        """A panel that cancels `job` when it is closed."""
        panel = cls(job)
        panel._owns_job = True
        return panel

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
                self.job.wait()
            while self._viewer and not self._viewer.settled.wait(0.1):
                pass
        except KeyboardInterrupt:
            if self.job:
                self.job.cancel()
            raise
        return self

    def _view(self, subject: Job[Any] | Result) -> None:
        self._viewer = Viewer(subject, self._record.update, animate=not is_headless())
        self.children = [*self._fixed, self._viewer]
        self._viewer.wake()

    def _take_over(self, job: Job[Any]) -> None:
        self._drop_viewer()
        self._owns_job = True
        self._view(job)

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

    def _ipython_display_(self) -> None:
        if is_headless():
            self.wait()
        display(self._repr_mimebundle_(), raw=True)
        self._record.display()
