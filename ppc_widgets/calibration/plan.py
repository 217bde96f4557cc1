"""The stages of a calibration, and the folding of its mocks into a result."""

from dataclasses import fields

import numpy as np

from ..arrays import Array, Rows
from ..inputs.draws import column_names
from ..jobs.errors import UserFunctionError, at_theta
from ..jobs.plan import Plan, Stage, State, positive_count
from ..jobs.streams import stream
from .batch import MOCKS, CalibrationWork
from .evidence import CalibrationEvidence
from .failures import Failures
from .mocks import Scored, Setup, Status
from .reading import report, subjects
from .record import MockTable
from .result import CalibrationResult
from .verdict import judge

MAX_MOCKS = 100_000
_HOPELESS = 20  # If this many first mocks all fail, the function is at fault.


def _or_nan(values: Array | None, *shape: int) -> Array:
    return np.full(shape, np.nan if values is None else values, float)


class CalibrationPlan(Plan[CalibrationResult]):
    noun = "mocks"
    work: CalibrationWork

    def __init__(self, work: CalibrationWork, target: int) -> None:
        self.seed = work.seed
        self.work = work
        self.retarget(target)
        self._setup: Setup | None = None
        self._rows: dict[str, Rows] = {}
        self._failures = Failures(work.forward.role)
        self._untallied: list[Scored] = []

    def retarget(self, target: int) -> None:
        self.target = positive_count(target, "n_mocks", most=MAX_MOCKS)

    def next_stage(self) -> Stage | None:
        if self._setup is None:
            return Stage(CalibrationWork.trial, 0, 1, lambda rows, setup: setattr(self, "_setup", setup), is_trial=True)
        if self.computed >= self.target:
            return None
        return Stage(
            CalibrationWork.refit,
            self.computed,
            self.target,
            self._fold,
            context=self._setup,
            block=self._setup.group,
            on_crash=self._crashed,
        )

    def _crashed(self, row: int) -> list[Scored]:
        truth = self.work.truths.draw(1, stream(self.work.seed, MOCKS, row))[0]
        error = UserFunctionError(f"the worker failed{at_theta(truth)}: its process crashed, and again on a retry.")
        return [Scored(truth, Status.FAILED, error=error)]

    def _fold(self, rows: range, batch: list[Scored]) -> None:
        assert self._setup is not None
        ndim = len(self._setup.fitted)
        for item in batch:
            row = {
                "truths": item.truth,
                "status": np.int8(item.status),
                "scores": _or_nan(item.scores, 3 + ndim),
                "quantiles": _or_nan(item.quantiles, 3, ndim),
                "moments": _or_nan(item.moments, 2, ndim),
                "extremes": _or_nan(item.extremes, 2, ndim),
                "n_draws": item.n_draws,
                "truth_is_impossible": item.truth_is_impossible,
            }
            for name, value in row.items():
                self._rows.setdefault(name, Rows(self.target)).append(np.asarray(value)[None])
        self._untallied += batch
        self.computed = rows.stop
        self._tally()
        enough = min(_HOPELESS, self.target)
        if self.computed >= enough and (self._rows["status"].first(enough) == Status.FAILED).all():
            raise self._failures.by_cause()[0][2]

    def _tally(self) -> None:
        """Mocks past the target, which a last group may hold, count only once the run is extended."""
        due = max(0, len(self._untallied) - (self.computed - self.completed))
        for item in self._untallied[:due]:
            self._failures.add(item)
        del self._untallied[:due]

    def result(self, state: State, notes: tuple[str, ...]) -> CalibrationResult | None:
        if self._setup is None or not self.completed:
            return None
        evidence = self._evidence(self._setup, notes)
        verdict = judge(evidence)
        reading = report(evidence, verdict, state)
        return CalibrationResult(
            **{field.name: vars(evidence)[field.name] for field in fields(MockTable)},
            uniformities=dict(evidence.items()),
            pvalue=evidence.pvalue,
            tensions=tuple(key for key in evidence if key in verdict.tense),
            sizes={key: np.array([size.bias, size.width, size.coverage]) for key, size in verdict.sizes.items()},
            subjects=subjects(verdict, reading),
            reading=reading,
        )

    def _evidence(self, setup: Setup, notes: tuple[str, ...]) -> CalibrationEvidence:
        work = self.work
        self._tally()
        failures = tuple((cause, count, str(error)) for cause, count, error in self._failures.by_cause())
        return CalibrationEvidence(
            names=column_names(work.truths.fields, setup.ndim),
            fitted=setup.fitted,
            has_likelihood=setup.has_likelihood,
            truths_are_draws=work.truths.are_draws,
            truths_are_refined=work.truths.are_refined,
            truths_doubt=work.truths.doubt,
            in_magic=work.in_magic,
            failures=failures,
            first_error=failures[0][2] if failures else "",
            seed=work.seed,
            settings={
                "n_mocks": self.target,
                "walkers": work.walkers,
                "steps": work.steps,
                "vectorize": work.forward.convention.vectorize,
            },
            run_notes=notes,
            **{name: rows.first(self.completed) for name, rows in self._rows.items()},
        )
