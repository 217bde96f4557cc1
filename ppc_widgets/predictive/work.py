"""What a worker computes: the statistics of real and synthetic data at a run of draws."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.random import Generator

from ..arrays import Array
from ..families.source import Source
from ..inputs.dataset import Dataset
from ..inputs.grid import Grid
from ..jobs.errors import UserFunctionError
from ..jobs.plan import Work
from ..jobs.streams import stream
from ..statistics import Sample
from .collectors import COLLECTORS, Chunk, Collector, value_of
from .predictives import Calls, Predicted, Predictive
from .request import Request
from .setup import Setup, set_up

REPLICATES, STATISTICS, TRIAL, PILOT, ORDER, PRIOR = range(6)  # Lanes of random numbers.
Pieces = list[tuple[type[Collector], Array]]


@dataclass
class CheckWork(Work):
    """Each row is one draw, and has random streams of its own."""

    source: Source
    request: Request
    is_fitted: bool
    seed: int

    def _calls(self, lane: int, rows: range, theta: Array) -> Calls:
        return Calls(self.source, theta, [stream(self.seed, lane, row) for row in rows])

    def trial(self, data: tuple[Dataset, Grid], rows: range, theta: Array) -> tuple[Setup, Pieces]:
        """Call everything once, so that mistakes show before the run. That call may serve the first draw too."""
        calls, probes = (self._calls(lane, range(1), theta[:1]) for lane in (REPLICATES, TRIAL))
        setup = set_up(calls, probes, *data, self.request, self.is_fitted)
        self.source.verify(theta, setup.predictive.grid, setup.dataset.values)
        setup = self._try_statistics(setup, probes, theta)
        is_reusable = not (setup.predictive.pilot_draws or self.source.convention.vectorize)
        return setup, self._collect(setup, range(1), calls) if is_reusable else []

    def _try_statistics(self, setup: Setup, probes: Calls, theta: Array) -> Setup:
        """Drop the user's statistics from the groups, if they work only on the whole data."""
        real = self._with_context(setup.predictive.predict(probes, setup.dataset.values)[0], lambda: probes.generators)
        if function := self.request.log_likelihood:
            convention, data = self.source.convention, setup.dataset.grid.for_user(setup.dataset.values[None])

            def values(rows: slice) -> Array:
                return convention.numbers(function, "log_likelihood", theta[rows], data.repeat(len(theta[rows]), 0))

            convention.verify("log_likelihood", values, 3)
            self.request.likelihood.value(Sample(real, setup.scopes[None]))
        whole_only: dict[str, str] = {}
        for column in setup.columns:
            if not self.request.is_built_in(column.name) and column.name not in whole_only:
                try:
                    value_of(self.request[column.name], column, Sample(real, setup.scopes[column.scope]))
                except UserFunctionError:
                    if column.scope is None:
                        raise
                    whole_only[column.name] = column.scope
        notes = [f"{name} is not given per group: it failed on the points of {at}." for name, at in whole_only.items()]
        columns = tuple(item for item in setup.columns if item.scope is None or item.name not in whole_only)
        return replace(setup, columns=columns, notes=(*setup.notes, *notes))

    def pilot(self, setup: Setup, rows: range, theta: Array) -> Array:
        """Replicates from which residuals are learned, `(draws, replicates, points)`."""
        calls = (self._calls(PILOT, rows[index : index + 1], theta[[index]]) for index in range(len(rows)))
        return np.concatenate([setup.predictive.replicates(item, setup.predictive.per_draw) for item in calls])

    def learn(self, setup: Setup, pilot: Array) -> Predictive:
        return setup.predictive.learn(pilot, setup.dataset, stream(self.seed, PILOT))

    def replicate(self, setup: Setup, rows: range, theta: Array) -> Pieces:
        pieces = []
        for start in range(0, len(rows), setup.chunk):
            some = slice(start, start + setup.chunk)
            pieces += self._collect(setup, rows[some], self._calls(REPLICATES, rows[some], theta[some]))
        return pieces

    def _collect(self, setup: Setup, rows: range, calls: Calls) -> Pieces:
        generators = cache(lambda: [stream(self.seed, STATISTICS, row) for row in rows])

        def pieces(sets: Predicted, is_real: bool, replicate: int = 0) -> Pieces:
            chunk = Chunk(setup, self.request, self._with_context(sets, generators), rows.start, replicate)
            computed = ((kind, kind.compute(chunk)) for kind in COLLECTORS if kind.of_real_data == is_real)
            return [(kind, piece) for kind, piece in computed if piece is not None]

        real, replicates = setup.predictive.predict(calls, setup.dataset.values)
        found, done = pieces(real, True), 0
        for sets in replicates:
            found += pieces(sets, False, done)
            done += sets.data.shape[1]
        return found

    def _with_context(self, sets: Predicted, generators: Callable[[], Sequence[Generator]]) -> Predicted:
        """Add what the user's own statistics are called with."""
        sets.generators, sets.convention = generators, self.source.convention
        return sets
