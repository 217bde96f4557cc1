"""The stages of a calibration, and the folding of its mocks into a result."""

import numpy as np

from ..arrays import Rows
from ..inputs.draws import column_names
from ..jobs.errors import UserFunctionError, WorkerCrashError
from ..jobs.plan import Plan, Stage, positive_count
from ..jobs.streams import stream
from .batch import MOCKS, CalibrationWork
from .mocks import Scored, Setup, Status
from .result import CalibrationResult

MAX_MOCKS = 1_000_000
_HOPELESS = 20  # If this many first mocks all fail, the function is at fault.


class CalibrationPlan(Plan[CalibrationResult]):
    noun = "mocks"
    work: CalibrationWork

    def __init__(self, work: CalibrationWork, target: int) -> None:
        self.work = work
        self.retarget(target)
        self._setup: Setup | None = None
        self._rows = {name: Rows(self.target) for name in ("truths", "status", "scores", "quantiles")}
        self._first_error: UserFunctionError | None = None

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
        return [Scored(truth, Status.FAILED, error=UserFunctionError(str(WorkerCrashError.at(truth))))]

    def _fold(self, rows: range, batch: list[Scored]) -> None:
        assert self._setup is not None
        ndim = len(self._setup.fitted)
        for item in batch:
            self._first_error = self._first_error or item.error
            self._rows["truths"].append(item.truth[None])
            self._rows["status"].append(np.array([item.status], np.int8))
            self._rows["scores"].append(np.full((1, 3 + ndim), np.nan if item.scores is None else item.scores))
            self._rows["quantiles"].append(np.full((1, 3, ndim), np.nan if item.quantiles is None else item.quantiles))
        self.computed = rows.stop
        enough = min(_HOPELESS, self.target)
        if (
            self._first_error
            and self.computed >= enough
            and (self._rows["status"].first(enough) == Status.FAILED).all()
        ):
            raise self._first_error

    def result(self, notes: tuple[str, ...]) -> CalibrationResult | None:
        setup, work = self._setup, self.work
        if setup is None or not self.completed:
            return None
        return CalibrationResult(
            names=column_names(work.truths.fields, setup.ndim),
            fitted=setup.fitted,
            has_likelihood=setup.has_likelihood,
            truths_are_draws=work.truths.are_draws,
            first_error=str(self._first_error or ""),
            seed=work.seed,
            settings={
                "n_mocks": self.target,
                "walkers": work.walkers,
                "steps": work.steps,
                "vectorize": work.source.convention.vectorize,
            },
            run_notes=notes,
            **{name: rows.first(self.completed) for name, rows in self._rows.items()},
        )
