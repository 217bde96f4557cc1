"""The stages of a check, and the folding of their batches into a result."""

from functools import partial
from typing import TypeVar, cast

import numpy as np

from ..arrays import Array
from ..inputs.dataset import Dataset
from ..inputs.draws import Draws
from ..inputs.grid import Grid
from ..jobs.errors import WorkerCrashError
from ..jobs.plan import Plan, Stage, State
from ..jobs.streams import stream
from ..uniformity.ks import Uniformity
from . import collectors, pit
from .collectors import COLLECTORS, Collector
from .posterior import moves_too_far
from .predictives import Predictive
from .reading import Reading
from .record import Comparison
from .result import CheckResult
from .setup import Setup
from .spread import spread_rows
from .verdict import Test, Verdict, run_tests
from .work import ORDER, PILOT, CheckWork, Pieces

MAX_PAIRS = 100_000_000
_BYTES_PER_POINT = 500  # A worker holds about 60 arrays the size of the data.
CollectorT = TypeVar("CollectorT", bound=Collector)


class CheckPlan(Plan[CheckResult]):
    """A trial, a pilot if the residuals must be learned, and then the replicates. A stage's rows are draws."""

    noun = "replicates"
    work: CheckWork

    def __init__(
        self, work: CheckWork, data: tuple[Dataset, Grid], draws: Draws, target: int, notes: list[str]
    ) -> None:
        self.work, self.target = work, target
        self._data, self._draws, self._notes = data, draws, notes
        self.working_bytes = _BYTES_PER_POINT * len(data[0].values)
        self._setup: Setup | None = None
        self._pilot: list[Array] = []
        self._orders: dict[int, list[Array]] = {ORDER: [], PILOT: []}
        self._collectors: dict[type[Collector], Collector] = {}

    def retarget(self, target: int) -> None:
        count = len(self._setup.columns) if self._setup else 1
        if count * target > MAX_PAIRS:
            raise ValueError(
                f"{target:,} replicates of {count:,} statistics would be more than the limit of "
                f"{MAX_PAIRS:,} pairs. Ask for fewer of either."
            )
        self.target = target

    def _draw_rows(self, rows: range, lane: int = ORDER) -> Array:
        """Where the draws with these numbers stand in the chain."""
        rounds = self._orders[lane]
        while sum(map(len, rounds)) < rows.stop:
            rounds.append(spread_rows(self._draws, stream(self.work.seed, ORDER, lane, len(rounds))))
        size = len(rounds[0])
        return np.concatenate(rounds[rows.start // size : -(-rows.stop // size)])[rows.start % size :][: len(rows)]

    def _theta(self, rows: range, lane: int = ORDER) -> Array:
        return self._draws.values[self._draw_rows(rows, lane)]

    def _crash(self, row: int, lane: int = ORDER) -> None:
        raise WorkerCrashError.at(self.work.source.convention.thetas(self._theta(range(row, row + 1), lane))[0])

    def next_stage(self) -> Stage | None:
        setup = self._setup
        if setup is None:
            theta = self._theta(range(5))
            return Stage(
                CheckWork.trial,
                0,
                1,
                self._fold_trial,
                lambda rows: theta,
                self._data,
                is_trial=True,
                on_crash=self._crash,
            )
        if size := setup.predictive.pilot_draws:
            inputs, crash = partial(self._theta, lane=PILOT), partial(self._crash, lane=PILOT)
            return Stage(
                CheckWork.pilot, sum(map(len, self._pilot)), size, self._fold_pilot, inputs, setup, on_crash=crash
            )
        if self.computed >= self.target:
            return None
        rows, block = self._draws_to_do(), setup.chunk if self.work.source.convention.vectorize else 1
        return Stage(
            CheckWork.replicate, rows.start, rows.stop, self._fold, self._theta, setup, block, on_crash=self._crash
        )

    def _draws_to_do(self) -> range:
        per_draw = self._predictive.per_draw
        return range(self.computed // per_draw, -(-self.target // per_draw))

    def rows_after(self, stage: Stage) -> int:
        return len(self._draws_to_do()) if stage.compute is CheckWork.pilot else 0

    @property
    def _predictive(self) -> Predictive:
        assert self._setup is not None
        return self._setup.predictive

    def _fold_trial(self, rows: range, trial: tuple[Setup, Pieces]) -> None:
        self._setup, pieces = trial
        self.computed, self._pilot = 0, []
        self._collectors = {kind: kind(self._setup) for kind in COLLECTORS}
        self.retarget(self.target)
        if pieces:
            self._fold(rows, pieces)

    def _fold_pilot(self, rows: range, replicates: Array) -> None:
        assert self._setup is not None
        self._pilot.append(replicates)
        if rows.stop == self._predictive.pilot_draws:
            pilot, self._pilot = np.concatenate(self._pilot), []
            self._setup = self._setup.having_learned(self.work.learn(self._setup, pilot))

    def _fold(self, rows: range, pieces: Pieces) -> None:
        for kind, piece in pieces:
            self._collectors[kind].merge(piece)
        self.computed = rows.stop * self._predictive.per_draw

    def _of(self, kind: type[CollectorT]) -> CollectorT:
        return cast(CollectorT, self._collectors[kind])

    def _uniformity(self, setup: Setup, count: int) -> Uniformity:
        scores = (
            self._of(collectors.RandomisedResiduals)
            if setup.predictive.has_steps
            else self._of(collectors.RealResiduals)
        )
        profile = pit.Profile(
            scores.mean, scores.variance, self._of(collectors.LocationAndScale).finish(), scores.first
        )
        return pit.uniformity(profile, self._of(collectors.ReferenceDistances).finish(count).ravel())

    def result(self, state: State, notes: tuple[str, ...]) -> CheckResult | None:
        setup, count = self._setup, self.completed
        if setup is None or not count:
            return None
        per_draw, draws, request = setup.predictive.per_draw, self._draws, self.work.request
        used = -(-count // per_draw)
        draw_index = self._draw_rows(range(used)).repeat(per_draw)[:count]
        real, synthetic = (
            self._of(collectors.RealValues).finish(used),
            self._of(collectors.SyntheticValues).finish(count),
        )
        fitted = self._of(collectors.FittedValues).mean
        verdict = Verdict(run_tests(setup, request, real, synthetic, draws.strands[draw_index], fitted))
        residuals, fit = self._of(collectors.RealResiduals), self._of(collectors.FitLogLikelihood).finish(used).ravel()
        points, ndim = len(setup.dataset.values), draws.values.shape[1]
        reading = Reading(
            setup,
            verdict,
            residuals.mean,
            draws.values[draw_index[0]],
            is_impossible=setup.is_fitted and len(fit) > 0 and bool(np.isneginf(fit).all()),
            is_no_posterior=setup.is_fitted
            and moves_too_far(self._of(collectors.ResidualRows).finish(), points, fit, ndim, setup.predictive.noise),
            uniformity=self._uniformity(setup, count),
            state=state,
            done=count,
            target=self.target,
        )
        each = collectors.kept_sizes(setup)[1]
        return CheckResult(
            observed=setup.dataset,
            draws=draws,
            seed=self.work.seed,
            settings={
                "n_replicates": self.target,
                "vectorize": self.work.source.convention.vectorize,
                "fitted": setup.is_fitted,
            },
            run_notes=notes,
            family=setup.family,
            is_discrete=bool(setup.predictive.is_discrete),
            comparisons=tuple(_comparison(test, reading.remark(test)) for test in verdict.tests),
            pvalue=verdict.pvalue,
            tensions=tuple(test.column.key for test in reading.tense),
            uniformity=reading.uniformity,
            mean_residuals=residuals.mean,
            fitted_values=fitted,
            draw_index=draw_index,
            per_draw=per_draw,
            replicates=self._of(collectors.KeptReplicates).finish(
                count // per_draw * each + min(each, count % per_draw)
            ),
            kept_per_draw=each,
            pointwise=self._of(collectors.Pointwise).finish(used),
            fit_log_likelihood=fit[: collectors.PROFILED],
            reading=reading.report((*notes, *setup.notes, *self._notes, *draws.notes)),
        )


def _comparison(test: Test, remark: str) -> Comparison:
    shares = test.shares
    return Comparison(
        test.column.key,
        test.statistic.label,
        test.column.scope if test.scope.kind == "group" else None,
        test.real,
        test.synthetic,
        shares.below,
        shares.equal,
        shares.above,
        shares.error,
        float(test.pvalue),
        bool(test.is_informative),
        remark,
        along=None if test.scope.kind == "group" else test.column.scope,
    )
