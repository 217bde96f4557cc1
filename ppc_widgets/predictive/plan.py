"""The stages of a check, and the folding of their batches into a result."""

from collections import defaultdict

import numpy as np

from ..arrays import Array, Rows
from ..inputs.draws import Draws
from ..jobs.errors import WorkerCrashError
from ..jobs.plan import Plan, Stage
from ..jobs.streams import stream
from .batch import ORDER, PILOT, PROFILED, Batch, CheckWork, Setup
from .pit import Profile
from .ranks import pilot_size
from .result import CheckResult

MAX_STORED_VALUES = 200_000_000


class CheckPlan(Plan[CheckResult]):
    noun = "replicates"
    work: CheckWork

    def __init__(self, work: CheckWork, draws: Draws, target: int, notes: list[str]) -> None:
        self.work, self.target = work, target
        self._draws, self._notes = draws, notes
        self._setup: Setup | None = None
        self._pilot: list[Array] = []
        self._order: Array = np.empty(0, int)
        self._rows: dict[str, Rows] = defaultdict(lambda: Rows(0))
        self._moments: Array = np.zeros((2, 1))
        self._rank_counts: Array | None = None

    def retarget(self, target: int) -> None:
        count = len(self._setup.columns) if self._setup else 1
        if 2 * count * target > MAX_STORED_VALUES:
            raise ValueError(
                f"{target:,} replicates of {count:,} statistics would store more than the limit of "
                f"{MAX_STORED_VALUES:,} values. Ask for fewer of either."
            )
        self.target = target

    def _theta(self, rows: range) -> Array:
        if rows.stop > len(self._order):
            self._order = self._draws.order(max(4 * rows.stop, 8192), stream(self.work.seed, ORDER))
        return self._draws.values[self._order[rows.start : rows.stop]]

    def next_stage(self) -> Stage | None:
        setup = self._setup
        if setup is None:
            return Stage(
                CheckWork.trial,
                0,
                1,
                self._fold_setup,
                lambda rows: self._theta(range(5)),
                is_trial=True,
                on_crash=self._crash,
            )
        if not setup.has_residuals and setup.ranks is None:
            return self._pilot_stage(setup)
        if self.computed >= self.target:
            return None
        return Stage(
            CheckWork.replicate,
            self.computed,
            self.target,
            self._fold,
            self._theta,
            setup,
            setup.unit,
            on_crash=self._crash,
        )

    def _crash(self, row: int) -> None:
        raise WorkerCrashError.at(self.work.source.convention.thetas(self._theta(range(row, row + 1)))[0])

    def _pilot_stage(self, setup: Setup) -> Stage:
        size = pilot_size(self.work.grid.size, self._draws.values.shape[1])
        theta = self._draws.values[self._draws.order(size, stream(self.work.seed, PILOT, 0, 0))]
        done = sum(map(len, self._pilot))
        if done < size:
            return Stage(
                CheckWork.pilot,
                done,
                size,
                lambda rows, data: self._pilot.append(data),
                lambda rows: theta[rows],
                setup,
            )
        return Stage(CheckWork.rank, 0, 1, self._fold_setup, lambda rows: (np.concatenate(self._pilot), theta), setup)

    def _fold_setup(self, rows: range, setup: Setup) -> None:
        self._setup, self._pilot = setup, []
        self.retarget(self.target)
        for name, size in (
            ("real", self.target),
            ("synthetic", self.target),
            ("replicates", setup.kept),
            ("pointwise", setup.kept),
        ):
            self._rows[name] = Rows(size + setup.unit)

    def _fold(self, rows: range, batch: Batch) -> None:
        for name, pieces in batch.rows.items():
            for piece in pieces:
                self._rows[name].append(piece)
        for sums in batch.moments.values():
            self._moments = self._moments + sums
        if batch.rank_counts is not None:
            self._rank_counts = batch.rank_counts + (0 if self._rank_counts is None else self._rank_counts)
        self.computed = rows.stop

    def result(self, notes: tuple[str, ...]) -> CheckResult | None:
        setup, count = self._setup, self.completed
        if setup is None or not count:
            return None
        rows = self._rows
        profile = Profile(
            moments=self._moments,
            overall=rows["overall"].first(PROFILED),
            first=rows["first"].first(1)[0],
            rank_counts=self._rank_counts,
            ranked=self.computed,
            distances=rows["distances"].first(self.computed).ravel(),
            explained=setup.ranks.explained if setup.ranks else 0.0,
        )
        return CheckResult(
            observed=self.work.observed,
            draws=self._draws,
            seed=self.work.seed,
            settings={"n_replicates": self.target, "vectorize": self.work.source.convention.vectorize},
            family=setup.family,
            is_discrete=bool(setup.is_discrete),
            columns=setup.columns,
            draw_index=self._order[:count],
            real=rows["real"].first(count),
            synthetic=rows["synthetic"].first(count),
            replicates=rows["replicates"].first(count),
            pointwise=rows["pointwise"].first(count),
            fit_log_likelihood=rows["fit"].first(count).ravel(),
            profile=profile,
            run_notes=(*notes, *setup.notes, *self._notes, *self._draws.notes),
        )
