"""The parts of a panel that choose what it shows: the findings, the data set, the tabs, the statistic, the zoom."""

from collections.abc import Callable
from functools import partial

import ipywidgets as widgets

from ..results.base import Result
from ..results.report import Report, text_html
from ..results.views import Focus, ordered_range
from .frames import Selection
from .widgets import button, close_parts, row, show

_ALL = "(all)"


class Reading(widgets.VBox):
    """The headline, and each finding beside the button that shows its picture."""

    def __init__(self, on_finding: Callable[[int], None]) -> None:
        self._on_finding, self._rows = on_finding, list[widgets.HBox]()
        self._headline, self._coverage = widgets.HTML(), widgets.HTML()
        super().__init__([self._headline, self._coverage])
        self.add_class("ppc-reading")

    def update(self, report: Report, shown: int | None) -> None:
        for index in range(len(self._rows), len(report.findings)):
            look = button("Show", "Draw this finding", partial(self._on_finding, index))
            self._rows.append(widgets.HBox([look, widgets.HTML()]).add_class("ppc-finding"))
            self.children = [self._headline, *self._rows, self._coverage]
        for index, item in enumerate(self._rows):
            show(item, index < len(report.findings))
            item.children[0].button_style = "primary" if index == shown else ""
            item.children[1].value = text_html("".join(report.findings[index : index + 1]))
        (self.add_class if report.alert else self.remove_class)("ppc-alert")
        self._headline.value, self._coverage.value = text_html(report.headline, bold=True), text_html(report.coverage)
        show(self._coverage, bool(report.coverage))


class Chooser(widgets.VBox):
    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change, self._is_offering = on_change, False
        self._views: tuple[str, ...] = ()
        self._finding: int | None = None
        self._data_set = widgets.Dropdown(description="Data set", layout={"display": "none"})
        self._tabs = widgets.Tab()
        self._statistic = widgets.Dropdown(description="Statistic", layout={"display": "none"})
        self._has_picked = False
        self._ends = [
            widgets.Text(description=words, placeholder=hint, continuous_update=False, layout={"width": "235px"})
            for words, hint in (("Zoom from", "the start"), ("to", "the end"))
        ]
        self._zoom = row(*self._ends, button("Whole range", "Zoom out again", self._zoom_out))
        show(self._zoom, False)
        super().__init__([self._data_set, self._tabs, self._statistic, self._zoom])
        self._tabs.observe(self._changed, "selected_index")
        for control in (self._data_set, self._statistic, *self._ends):
            control.observe(self._changed, "value")

    @property
    def has_views(self) -> bool:
        return bool(self._views)

    def _changed(self, change: dict[str, object]) -> None:
        if self._is_offering:
            return
        self._has_picked = change["owner"] is self._statistic or (
            self._has_picked and change["owner"] is not self._data_set
        )
        if change["owner"] is self._data_set or self._tabs.selected_index is not None:
            self._finding = None
        if change["owner"] is self._data_set:
            self._zoom_out()
        self._on_change()

    def _zoom_out(self) -> None:
        for end in self._ends:
            end.value = ""

    def show_finding(self, index: int) -> None:
        self._tabs.selected_index = None
        self._finding = index
        self._on_change()

    def subject(self, result: Result) -> Result:
        """The result itself, or that of the chosen data set."""
        return result.data_sets.get(self._data_set.value, result)

    def selection(self) -> tuple[str | None, Selection]:
        """With the name of the data set."""
        if self._finding is not None:
            return self._data_set.value, Selection("finding", Focus(finding=self._finding))
        view = self._views[self._tabs.selected_index or 0] if self._views else "overview"
        statistic = self._statistic.value if view == "statistic" and self._has_picked else None
        return self._data_set.value, Selection(view, Focus(statistic, xlim=self._xlim() if view == "data" else None))

    def _xlim(self) -> tuple[float, float] | None:
        low, high = (_number(end.value) for end in self._ends)
        return None if low is None and high is None else ordered_range((low, high))

    def offer(self, result: Result, views: tuple[str, ...]) -> None:
        """Fit the controls to a result, and to the `views` of its chosen part."""
        subject, view = self.subject(result), self.selection()[1].view
        tabs = tuple(item for item in views if item != "finding")
        self._is_offering = True
        try:
            if result.data_sets and not self._data_set.options:
                self._data_set.options = [(_ALL, ""), *((name, name) for name in result.data_sets)]
                self._data_set.index = 0
                show(self._data_set, True)
            if tabs != self._views:
                self._set_tabs(tabs, tabs.index(view) if view in tabs else 0)
            if self._statistic.options != subject.choices:
                self._statistic.options = subject.choices
            if subject.choices and not self._has_picked:
                self._statistic.value = subject.most_telling
        finally:
            self._is_offering = False
        view = self.selection()[1].view
        show(self._statistic, view == "statistic")
        show(self._zoom, view == "data" and not subject.data_sets)

    def _set_tabs(self, views: tuple[str, ...], selected: int) -> None:
        pages = [*self._tabs.children, *(widgets.Box() for _ in views[len(self._tabs.children) :])]
        self._views, self._tabs.selected_index = views, None
        self._tabs.children = pages[: len(views)]
        for page in pages[len(views) :]:
            page.close()
            close_parts(page)
        for index, view in enumerate(views):
            self._tabs.set_title(index, view.capitalize())
        self._tabs.selected_index = selected


def _number(text: str) -> float | None:
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        return None
