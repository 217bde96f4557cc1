"""The set-up form. It writes a `%%ppcheck` cell and runs that, so clicked work can be repeated."""

import inspect
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import ipywidgets as widgets
from IPython.core.error import UsageError

from ..families import BUILT_IN as FAMILIES
from ..inputs.draws import Draws
from ..jobs.job import Job
from ..results.report import preformatted_html
from ..statistics import BUILT_IN, DEFAULT
from . import frames, painter, variables
from .arguments import CHECK, start_cell
from .kernel import error_text, namespace
from .widgets import button, picture, row, show

_NONE = "(none)"
_EXAMPLES = {"mean": "theta[0] * x + theta[1]", "loc": "theta[0] * x + theta[1]", "sd": "yerr", "segments": "1"}
_ARGUMENTS = {name: list(inspect.signature(family).parameters) for name, family in FAMILIES.items()}


def _choice(description: str) -> widgets.Dropdown:
    return widgets.Dropdown(description=description, layout={"width": "235px"})


def _tick(name: str, value: bool = False) -> widgets.Checkbox:
    return widgets.Checkbox(value, description=name, indent=False, layout={"width": "auto", "margin": "0 12px 0 2px"})


def _quoted(expression: str) -> str:
    return f'"{expression}"' if " " in expression else expression


class Form(widgets.VBox):
    def __init__(self, on_run: Callable[[Job[Any]], None]) -> None:
        self._on_run = on_run
        self._chain, self._data, self._x, self._groups, self._model = map(
            _choice, ("Chain", "Data", "x", "Groups", "Model")
        )
        self._covariates = widgets.SelectMultiple(description="More x", rows=3, layout={"width": "235px"})
        self._arguments = [
            widgets.Text(layout={"width": "235px", "flex": "1 1 235px"})
            for _ in range(max(map(len, _ARGUMENTS.values())))
        ]
        self._ticks = {name: _tick(name, name in DEFAULT) for name in BUILT_IN}
        self._covariates_hint = widgets.Label("Further covariates. Hold Ctrl or ⌘ to choose several, or to clear one.")
        self._tick_row = row()
        self._automatic = _tick("find the burn-in", True)
        self._discard = widgets.IntSlider(
            description="Burn-in", continuous_update=False, disabled=True, layout={"width": "470px"}
        )
        self._burn_in, self._trace = row(self._discard, self._automatic), picture()
        self._count = widgets.BoundedIntText(
            4000, min=1, max=10**7, step=1000, description="Replicates", layout={"width": "235px"}
        )
        self._code, self._message = widgets.HTML(), widgets.HTML()
        run = button("Run", "Start the check", self._run, button_style="primary")
        rescan = button("Rescan variables", "Look again at the notebook's variables", self._scan)
        super().__init__(
            [
                row(self._chain, self._data, self._x, self._groups),
                row(self._covariates, self._covariates_hint),
                row(self._model, *self._arguments),
                self._tick_row,
                self._burn_in,
                self._trace,
                self._code,
                row(self._count, run, rescan),
                self._message,
            ]
        )
        self._tick_label = widgets.Label(
            "Statistics", layout={"width": "80px", "justify_content": "flex-end", "margin": "2px 8px 2px 2px"}
        )
        for control in (
            self._data,
            self._x,
            self._covariates,
            self._groups,
            self._model,
            self._count,
            *self._arguments,
            *self._ticks.values(),
        ):
            control.observe(self._update_cell, "value")
        self._scan()
        for control in (self._chain, self._automatic, self._discard):
            control.observe(self._update_trace, "value")

    def _scan(self) -> None:
        names = namespace()
        samplers, others = variables.chains(names)
        arrays, models = variables.arrays(names), variables.models(names)
        offers = {
            self._chain: ([*samplers, *others, _NONE], [*samplers, "chain", "samples", "flat_samples", _NONE]),
            self._data: (arrays, ["y", "data", "counts"]),
            self._x: ([_NONE, *arrays], ["x", "t", "time"]),
            self._groups: ([_NONE, *arrays], []),
            self._model: ([*FAMILIES, *models], ["model(theta)", "simulate(theta, rng)", "Normal"]),
        }
        for control, (options, likely) in offers.items():
            chosen = next((name for name in (control.value, *likely, *options) if name in options), None)
            control.options = options
            control.value = chosen
        chosen_covariates = [name for name in self._covariates.value if name in arrays]
        self._covariates.options = arrays
        self._covariates.value = chosen_covariates
        for name in variables.statistics(names):
            if name not in self._ticks:
                self._ticks[name] = _tick(name)
                self._ticks[name].observe(self._update_cell, "value")
        self._tick_row.children = [self._tick_label, *self._ticks.values()]
        self._update_trace()

    def cell(self) -> tuple[str, str]:
        """The magic's line and body for what is chosen now."""
        words = [] if self._chain.value in (_NONE, None) else [self._chain.value]
        chosen = {
            "--data": [self._data.value],
            "--x": [self._x.value, *self._covariates.value],
            "--groups": [self._groups.value],
        }
        for flag, values in chosen.items():
            if expressions := [value for value in dict.fromkeys(values) if value not in (_NONE, None)]:
                words += [flag, _quoted(",".join(expressions))]
        ticked = [name for name, tick in self._ticks.items() if tick.value]
        if set(DEFAULT) <= set(ticked):
            ticked = ["default", *(name for name in ticked if name not in DEFAULT)]
        if ticked != ["default"]:
            words += ["--stats", ",".join(ticked) or '""']
        if not self._automatic.value and self._chain.value != _NONE:
            words += ["--discard", str(self._discard.value)]
        if self._count.value != 4000:
            words += ["-n", str(self._count.value)]
        body = self._model.value or ""
        if body in FAMILIES:
            given = [
                f"{name}={text.value.strip()}"
                for name, text in zip(_ARGUMENTS[body], self._arguments)
                if text.value.strip()
            ]
            body = f"{body}({', '.join(given)})"
        return " ".join(words), body

    def _update_cell(self, _: Any = None) -> None:
        names = _ARGUMENTS.get(self._model.value, [])
        for index, text in enumerate(self._arguments):
            show(text, index < len(names))
            if index < len(names):
                text.description, text.placeholder = (
                    names[index],
                    _EXAMPLES.get(names[index], "an expression in theta"),
                )
        self._code.value = preformatted_html("%%ppcheck {}\n{}".format(*self.cell()))

    def _update_trace(self, change: Any = None) -> None:
        automatic = self._discard.disabled = self._automatic.value
        if automatic and change and change["owner"] is self._discard:
            return  # The slider only follows.
        self._message.value, draws = "", None
        if self._chain.value not in (_NONE, None):
            try:
                draws = Draws(namespace()[self._chain.value], discard=None if automatic else self._discard.value)
            except (KeyError, TypeError, ValueError) as error:
                self._message.value = preformatted_html(error_text(error))
        show(self._burn_in, self._chain.value != _NONE)
        show(self._trace, draws is not None and bool(self._trace.value))
        if draws is not None:
            self._discard.max = int(draws.trace.steps[-1]) if draws.trace else len(draws) + draws.discard - 1
            self._discard.value = draws.discard
            painter.paint(frames.trace, draws).add_done_callback(self._show_trace)
        self._update_cell()

    def _show_trace(self, drawn: Future[bytes]) -> None:
        if self.comm is not None and self._chain.value != _NONE and drawn.exception() is None:
            self._trace.value = drawn.result()
            show(self._trace, True)

    def _run(self) -> None:
        try:
            job = start_cell(CHECK, *self.cell(), namespace()).job
        except UsageError as error:
            self._message.value = preformatted_html(str(error))
        else:
            self._message.value = ""
            self._on_run(job)
