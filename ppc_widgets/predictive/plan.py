"""The stages of a check, and the folding of their batches into a result."""

import math
from collections import defaultdict
from functools import partial

import numpy as np

from ..arrays import Array
from ..inputs.dataset import Observed
from ..inputs.draws import Draws
from ..inputs.joint import Key
from ..jobs.errors import WorkerCrashError
from ..jobs.plan import Plan, Stage, State
from ..jobs.streams import stream
from .calls import Inputs
from .from_sampler import Counterpart
from .joint_reading import combine
from .joint_result import JointResult
from .result import CheckResult
from .spread import spread_rows
from .tally import Run, Tally
from .together import TOGETHER
from .work import ORDER, PILOT, CheckWork, Pieces, Setups, chunk_of

MAX_PAIRS = 100_000_000
_BYTES_PER_POINT = 500  # A worker holds about 60 arrays the size of the data.


class CheckPlan(Plan[CheckResult | JointResult]):
    """A trial, a pilot if the residuals must be learned, the replicates, and the sampler's own function.

    A stage's rows are draws.
    """

    noun = "replicates"
    work: CheckWork

    def __init__(
        self,
        work: CheckWork,
        data: dict[Key, Observed],
        draws: Draws,
        target: int,
        notes: list[str],
        counterpart: Counterpart | None,
    ) -> None:
        self.work, self._data, self._draws, self._notes = work, data, draws, tuple(notes)
        self.seed = work.seed
        self.working_bytes = _BYTES_PER_POINT * sum(item.grid.size for item in data.values())
        self._setups: Setups = {}
        self._tallies: dict[Key, Tally] = {}
        self._pilot: dict[Key, list[Array]] = defaultdict(list)
        self._piloted = 0
        self._counterpart, self._objection = counterpart, dict[Key, str]()
        self._orders: dict[int, list[Array]] = {ORDER: [], PILOT: []}
        self.retarget(target)

    def retarget(self, target: int) -> None:
        count = sum(len(setup.columns) for setup in self._setups.values())
        if count * target > MAX_PAIRS:
            raise ValueError(
                f"{target:,} replicates of {count:,} statistics would be more than the limit of "
                f"{MAX_PAIRS:,} pairs. Ask for fewer of either."
            )
        if 0 < self.work.ready < target:
            raise ValueError(f"{target:,} replicates were asked for, but only {self.work.ready:,} were given.")
        self.target = target

    def _draw_rows(self, rows: range, lane: int = ORDER) -> Array:
        """Where the draws with these numbers stand in the chain."""
        if self.work.ready:
            # A pilot takes pairs of neighbours, from all over the replicates.
            stride = self.work.ready // self._pilot_draws if lane == PILOT else 1
            return np.array(rows) // 2 * 2 * stride + np.array(rows) % 2
        rounds = self._orders[lane]
        while sum(map(len, rounds)) < rows.stop:
            rounds.append(spread_rows(self._draws, stream(self.work.seed, ORDER, lane, len(rounds))))
        size = len(rounds[0])
        first, offset = divmod(rows.start, size)
        return np.concatenate(rounds[first : math.ceil(rows.stop / size)])[offset : offset + len(rows)]

    def _inputs(self, rows: range, lane: int = ORDER) -> Inputs:
        at, blobs = self._draw_rows(rows, lane), self._draws.blobs
        return Inputs(self._draws.values[at], blobs.at(at) if blobs and self.work.forward.takes_blobs else None)

    def _crash(self, row: int, lane: int = ORDER) -> None:
        theta = self._draws.values[self._draw_rows(range(row, row + 1), lane)]
        raise WorkerCrashError.at(self.work.forward.convention.thetas(theta)[0])

    def next_stage(self) -> Stage | None:
        if not self._setups:
            first = partial(self._inputs, range(5))
            return Stage(
                CheckWork.trial,
                0,
                1,
                self._fold_trial,
                lambda _: first(),
                self._data,
                is_trial=True,
                on_crash=self._crash,
            )
        if size := self._pilot_draws:
            inputs, crash = partial(self._inputs, lane=PILOT), partial(self._crash, lane=PILOT)
            return Stage(CheckWork.pilot, self._piloted, size, self._fold_pilot, inputs, self._setups, on_crash=crash)
        if self.computed >= self.target:
            return self._comparison()
        rows, block = self._draws_to_do(), chunk_of(self._setups) if self.work.forward.convention.vectorize else 1
        return Stage(
            CheckWork.replicate,
            rows.start,
            rows.stop,
            self._fold,
            self._inputs,
            self._setups,
            block,
            on_crash=self._crash,
        )

    def _comparison(self) -> Stage | None:
        """It comes last, so that it never delays the first picture."""
        predictives = {key: setup.predictive for key, setup in self._setups.items() if key != TOGETHER}
        if self._counterpart is None or not all(item.has_density for item in predictives.values()):
            return None

        def fold(rows: range, objection: dict[Key, str]) -> None:
            self._counterpart, self._objection = None, objection

        context = self._counterpart, {key: item.grid for key, item in predictives.items()}
        return Stage(CheckWork.compare, 0, 1, fold, context=context, is_local=True)

    @property
    def _pilot_draws(self) -> int:
        return max(setup.predictive.pilot_draws for setup in self._setups.values())

    @property
    def _per_draw(self) -> int:
        return next(iter(self._setups.values())).predictive.per_draw

    def _draws_to_do(self) -> range:
        return range(self.computed // self._per_draw, math.ceil(self.target / self._per_draw))

    def rows_after(self, stage: Stage) -> int:
        return len(self._draws_to_do()) if stage.compute is CheckWork.pilot else 0

    def _fold_trial(self, rows: range, trial: tuple[Setups, Pieces]) -> None:
        self._setups, pieces = trial
        self.computed = self._piloted = 0
        self._pilot.clear()
        self._tallies = {key: Tally(setup) for key, setup in self._setups.items()}
        self.retarget(self.target)
        if pieces:
            self._fold(rows, pieces)

    def _fold_pilot(self, rows: range, pieces: list[tuple[Key, Array]]) -> None:
        for key, replicates in pieces:
            self._pilot[key].append(replicates)
        self._piloted = rows.stop
        if rows.stop == self._pilot_draws:
            theta, learned = self._draws.values[self._draw_rows(range(rows.stop), PILOT)], {}
            for key in list(self._pilot):
                setup, pilot = self._setups[key], np.concatenate(self._pilot.pop(key))
                rng = stream(self.work.seed, PILOT)
                learned[key] = setup.having_learned(
                    setup.predictive.learn(pilot, theta[: len(pilot)], setup.dataset, rng)
                )
            self._setups = self._setups | learned

    def _fold(self, rows: range, pieces: Pieces) -> None:
        for key, kind, piece in pieces:
            self._tallies[key].of(kind).merge(piece)
        self.computed = rows.stop * self._per_draw

    def result(self, state: State, notes: tuple[str, ...]) -> CheckResult | JointResult | None:
        if not (self._setups and (count := self.completed)):
            return None
        draw_index = self._draw_rows(range(math.ceil(count / self._per_draw))).repeat(self._per_draw)[:count]
        settings = {
            "n_replicates": self.target,
            "vectorize": self.work.forward.convention.vectorize,
            "fitted": self.work.is_fitted,
        }
        run = Run(self._draws, draw_index, self.work.seed, settings, state, notes)
        parts = {}
        for key, setup in self._setups.items():
            own_notes = () if key == TOGETHER else self._data[key].notes
            request = self.work.request_for(key)
            parts[key] = self._tallies[key].result(
                setup, request, run, (*self._notes, *own_notes), self._objection.get(key, "")
            )
        if None in parts:
            return parts[None]
        together = parts.pop(TOGETHER, None)
        return combine({str(key): part for key, part in parts.items()}, together, state)
