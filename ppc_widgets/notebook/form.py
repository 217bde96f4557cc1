"""The set-up form. It writes a `%%ppcheck` cell and runs that, so clicked work can be repeated."""

import inspect
import secrets
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import ipywidgets as widgets
from IPython.core.error import UsageError

from ..families import BUILT_IN as FAMILIES
from ..inputs.draws import Draws
from ..jobs.job import Job
from ..predictive.arguments import REPLICATES
from ..results.report import preformatted_html
from ..statistics import BUILT_IN, DEFAULT
from . import frames, painter, variables
from .arguments import CHECK, cell_text, start_cell
from .kernel import FrontEnd, error_text, namespace
from .widgets import button, picture, row, show

_NONE, _FROM_SAMPLER = "(none)", "(the sampler's)"
_EXAMPLES = {"mean": "theta[0] * x + theta[1]", "loc": "theta[0] * x + theta[1]", "sd": "yerr", "segments": "1"}
_EXAMPLES |= {"family": "Normal(mean, sd)", "families": "[Normal(…), Normal(…)]", "weights": "[1 - share, share]"}
_ARGUMENTS = {name: inspect.signature(family).parameters for name, family in FAMILIES.items()}
_SAME_AS = {"loc": "mean"}  # What was typed for one stays when the family changes.
_FIELD = {"width": "235px"}


def _choice(description: str) -> widgets.Dropdown:
    return widgets.Dropdown(description=description, layout=_FIELD)


def _tick(name: str, value: bool = False) -> widgets.Checkbox:
    return widgets.Checkbox(value, description=name, indent=False, layout={"width": "auto", "margin": "0 12px 0 2px"})


def _quoted(expression: str) -> str:
    return f'"{expression}"' if " " in expression and expression[0] != "{" else expression


class Form(widgets.VBox):
    def __init__(self, on_run: Callable[[Job[Any] | None, str], None], front_end: FrontEnd) -> None:
        self._on_run, self._front_end = on_run, front_end
        self._chain, self._data, self._x, self._groups, self._model = map(
            _choice, ("Chain", "Data", "x", "Groups", "Model")
        )
        self._preselected: dict[widgets.Dropdown, str | None] = {}  # What the form chose, and the user has not changed.
        self._covariates = widgets.SelectMultiple(description="More x", rows=3, layout=_FIELD)
        names = dict.fromkeys(_SAME_AS.get(name, name) for parameters in _ARGUMENTS.values() for name in parameters)
        self._texts = {name: widgets.Text(layout=_FIELD | {"flex": "1 1 235px"}) for name in names}
        self._model_row, self._tick_row = row(), row()
        self._ticks = {name: _tick(name, name in DEFAULT) for name in BUILT_IN}
        self._tick_label = widgets.Label("Statistics").add_class("ppc-label")
        self._automatic = _tick("find the burn-in", True)
        self._discard = widgets.IntSlider(
            description="Burn-in", continuous_update=False, disabled=True, layout={"width": "470px"}
        )
        self._burn_in, self._trace = row(self._discard, self._automatic), picture()
        self._count = widgets.BoundedIntText(
            REPLICATES, min=1, max=10**7, step=1000, description="Replicates", layout=_FIELD
        )
        self._seed = widgets.BoundedIntText(
            secrets.randbelow(10_000), min=0, max=2**53, description="Seed", layout=_FIELD
        )
        self._code, self._message = widgets.HTML(), widgets.HTML()
        run = button("Run", "Start the check", self._run, button_style="primary")
        rescan = button("Rescan variables", "Look again at the notebook's variables", self._scan)
        hint = widgets.Label("Further covariates. Hold Ctrl or ⌘ to choose several, or to clear one.")
        super().__init__(
            [
                row(self._chain, self._data, self._x, self._groups),
                row(self._covariates, hint),
                self._model_row,
                self._tick_row,
                self._burn_in,
                self._trace,
                self._code,
                row(self._count, self._seed, run, rescan),
                self._message,
            ]
        )
        choices = self._data, self._x, self._covariates, self._groups, self._model, self._count, self._seed
        self._model_row.children = [self._model, *self._texts.values()]
        for control in (*choices, *self._texts.values(), *self._ticks.values()):
            control.observe(self._update_cell, "value")
        self._is_scanning = False
        self._scan()
        self._chain.observe(lambda _: None if self._is_scanning else self._follow_chain(), "value")
        for control in (self._automatic, self._discard):
            control.observe(self._update_trace, "value")

    def _offer(self, control: widgets.Dropdown, options: list[str], likely: list[str]) -> None:
        """Keep what the user chose. Otherwise preselect the first of `likely` that is on offer."""
        is_users = (
            control in self._preselected and control.value != self._preselected[control] and control.value in options
        )
        chosen = control.value if is_users else next((name for name in likely if name in options), None)
        control.options = options
        control.value = chosen
        self._preselected[control] = self._preselected[control] if is_users else chosen

    def _scan(self) -> None:
        names = namespace()
        samplers, others = variables.chains(names)
        self._is_scanning = True
        self._offer(self._chain, [*samplers, *others, _NONE], [*samplers, "chain", "samples", "flat_samples", _NONE])
        self._is_scanning = False
        for name in variables.statistics(names):
            if name not in self._ticks:
                self._ticks[name] = _tick(name)
                self._ticks[name].observe(self._update_cell, "value")
        self._tick_row.children = [self._tick_label, *self._ticks.values()]
        self._follow_chain()

    def _follow_chain(self) -> None:
        """Preselect the data and the model that fit the chosen chain."""
        names, draws = namespace(), self._update_trace()
        arrays, models = variables.arrays(names), variables.models(names)
        data, x = variables.fitted_data(names.get(self._chain.value), draws, arrays)
        fitting = [] if data or draws is None else variables.fitting_models(names, draws)
        self._offer(self._data, list(dict.fromkeys([*filter(None, [data]), *arrays])), [data, "y", "data", "counts"])
        self._offer(
            self._x,
            list(dict.fromkeys([_NONE, *filter(None, [x]), *arrays])),
            [x or _NONE] if data else ["x", "t", "time", _NONE],
        )
        self._offer(self._groups, [_NONE, *arrays], [_NONE])
        self._offer(self._model, [_FROM_SAMPLER, *FAMILIES, *models], [_FROM_SAMPLER] if data else [*fitting, "Normal"])
        chosen = [name for name in self._covariates.value if name in arrays]
        self._covariates.options = list(arrays)
        self._covariates.value = chosen
        self._update_cell()

    def _typed(self) -> dict[str, str]:
        """For each argument of the chosen family."""
        return {
            name: self._texts[_SAME_AS.get(name, name)].value.strip() for name in _ARGUMENTS.get(self._model.value, ())
        }

    def cell(self) -> tuple[str, str | None]:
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
        if self._count.value != REPLICATES:
            words += ["-n", str(self._count.value)]
        body = None if self._model.value == _FROM_SAMPLER else self._model.value or ""
        if body in FAMILIES:
            body = f"{body}({', '.join(f'{name}={text}' for name, text in self._typed().items() if text)})"
        return " ".join([*words, "--seed", str(self._seed.value)]), body

    def _update_cell(self, _: Any = None) -> None:
        shown = {_SAME_AS.get(name, name): name for name in self._typed()}
        for key, text in self._texts.items():
            show(text, key in shown)
            if key in shown:
                text.description = shown[key]
                text.placeholder = f"such as {_EXAMPLES[key]}" if key in _EXAMPLES else "an expression"
                text.layout.order = str(list(shown).index(key) + 1)
        self._code.value = preformatted_html(cell_text(CHECK, *self.cell()))

    def _update_trace(self, change: Any = None) -> Draws | None:
        automatic = self._discard.disabled = self._automatic.value
        if automatic and change and change["owner"] is self._discard:
            return None  # The slider only follows.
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
            painter.when_drawn(painter.paint(frames.trace, draws), self._show_trace, self._front_end)
        self._update_cell()
        return draws

    def _show_trace(self, drawn: Future[bytes]) -> None:
        if self.comm is not None and self._chain.value != _NONE and drawn.exception() is None:
            self._trace.value = drawn.result()
            show(self._trace, True)

    def _start(self) -> Job[Any]:
        parameters: Any = _ARGUMENTS.get(self._model.value, {})
        if self._data.value is None:
            raise UsageError("Choose the Data: the values that were fitted.")
        if empty := [
            name
            for name, text in self._typed().items()
            if not text and parameters[name].default is inspect.Parameter.empty
        ]:
            raise UsageError(f"Type an expression for {' and '.join(empty)}. The grey text is only an example.")
        return start_cell(CHECK, *self.cell(), namespace()).job

    def _run(self) -> None:
        job, self._message.value = None, ""
        try:
            job = self._start()
        except UsageError as error:
            self._message.value = preformatted_html(str(error))
        self._on_run(job, cell_text(CHECK, *self.cell()))
