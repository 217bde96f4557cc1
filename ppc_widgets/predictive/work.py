"""What a worker computes: the statistics of real and synthetic data at a run of draws."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain

from numpy.random import Generator

from ..arrays import Array
from ..families.forward import ForwardModel
from ..inputs.dataset import Observed
from ..inputs.grid import Grid
from ..inputs.joint import Key, naming
from ..jobs.errors import UserFunctionError
from ..jobs.plan import Work
from ..jobs.streams import streams
from ..jobs.threads import share_among_threads
from ..statistics import Sample
from .calls import Calls, Inputs
from .collectors import COLLECTORS, Chunk, Collector, value_of
from .from_sampler import Counterpart
from .predicted import Predicted
from .request import Column, Request
from .setup import PROBES, Setup, set_up
from .together import TOGETHER, joined, set_up_together

REPLICATES, STATISTICS, TRIAL, PILOT, ORDER, PRIOR = range(6)  # Lanes of random numbers.
_LEAST_POINTS_FOR_THREADS = 200  # With fewer, most of the time goes to Python itself.
Setups = dict[Key, Setup]  # One for each data set, and perhaps one for all of them `TOGETHER`.
Pieces = list[tuple[Key, type[Collector], Array]]


@dataclass
class CheckWork(Work):
    """Each row is one draw, and has random streams of its own."""

    forward: ForwardModel
    request: Request
    is_fitted: bool
    seed: int
    ready: int = 0  # How many replicates were already made. Each is then the blob of its draw.

    def _calls(self, keys: Iterable[Key], lane: int, rows: range, inputs: Inputs) -> Calls:
        generators = streams(self.seed, lane, rows)
        return Calls(self.forward, rows, inputs, generators, [key for key in keys if key != TOGETHER])

    def request_for(self, key: Key) -> Request:
        """In a joint check, the user's own log-likelihood is one of all the data sets."""
        return self.request if key in (None, TOGETHER) else self.request.without_own_likelihood()

    def trial(self, data: dict[Key, Observed], rows: range, inputs: Inputs) -> tuple[Setups, Pieces]:
        """Call everything once, so that mistakes show before the run. That call may serve the first draw too."""
        calls, count = self._calls(data, REPLICATES, range(1), inputs.take([0])), PROBES if self.ready else 1
        probes = self._calls(data, TRIAL, range(count), inputs.take(slice(count)))
        probes.returned[:] = [] if self.ready else calls.call()
        setups, real = {}, {}
        for key, observed in data.items():
            with naming(key):
                setups[key] = setup = set_up(
                    probes.of(key), observed, self.request_for(key), self.is_fitted, self.ready
                )
                sets = setup.predictive.predict(probes.of(key), setup.dataset.values)[0]
                real[key] = self._with_context(sets, lambda: probes.generators)
        grids = {key: (setup.predictive.grid, setup.dataset.values) for key, setup in setups.items()}
        self.forward.verify_each(inputs.theta, grids, inputs.blobs)
        if None not in setups:
            real[TOGETHER] = joined(probes.theta, [[sets] for sets in real.values()])
            setups = self._with_functions_of_all(setups, self._with_context(real[TOGETHER], lambda: probes.generators))
        for key, setup in setups.items():
            with naming(None if key == TOGETHER else key):
                self._try_log_likelihood(self.request_for(key), setup, real[key], inputs.theta)
                setups[key] = self._try_statistics(setup, real[key])
        is_reusable = not (
            any(item.predictive.pilot_draws for item in setups.values()) or self.forward.convention.vectorize
        )
        return setups, self._collect(setups, calls) if is_reusable else []

    def _with_functions_of_all(self, setups: Setups, real: Predicted) -> Setups:
        """A plain function that can take the dict of all data sets gets that. Any other gets each by itself."""
        together, names = set_up_together(setups), ["log_likelihood"] * (self.request.log_likelihood is not None)
        for name in self.request.function_names:
            try:
                value_of(self.request[name], Column(name), Sample(real, together.scopes[None]))
            except UserFunctionError as error:
                if "KeyError" in error.args[2]:
                    raise
            else:
                names.append(name)
        if not names:
            return setups
        parts = {
            key: replace(setup, columns=tuple(item for item in setup.columns if item.name not in names))
            for key, setup in setups.items()
        }
        return parts | {TOGETHER: replace(together, columns=tuple(map(Column, names)))}

    def _try_log_likelihood(self, request: Request, setup: Setup, real: Predicted, theta: Array) -> None:
        if function := request.log_likelihood:
            convention, grid, data = self.forward.convention, setup.dataset.grid, setup.dataset.values[None]

            def values(rows: slice) -> Array:
                copies = grid.for_user(data.repeat(len(theta[rows]), 0))
                return convention.numbers(function, "log_likelihood", theta[rows], copies)

            convention.verify("log_likelihood", values, 3)
            request.likelihood.value(Sample(real, setup.scopes[None]))

    def _try_statistics(self, setup: Setup, real: Predicted) -> Setup:
        """Drop the user's statistics from the groups, if they work only on the whole data."""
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

    def pilot(self, setups: Setups, rows: range, inputs: Inputs) -> list[tuple[Key, Array]]:
        """Replicates from which residuals are learned, `(draws, replicates, points)` at a time."""
        found = []
        for calls in self._chunks(setups, PILOT, rows, inputs):
            for key, setup in setups.items():
                if (wanted := setup.predictive.pilot_draws - calls.rows.start) > 0:
                    with naming(key):
                        found.append(
                            (key, setup.predictive.replicates(calls.of(key), setup.predictive.per_draw)[:wanted])
                        )
        return found

    def replicate(self, setups: Setups, rows: range, inputs: Inputs) -> Pieces:
        """The user's model is called on this thread. Where the rest is all the package's own, threads share it."""
        chunks = self._chunks(setups, REPLICATES, rows, inputs)
        is_large = sum(setup.dataset.grid.size for setup in setups.values()) >= _LEAST_POINTS_FOR_THREADS
        is_ours = self.request.is_all_built_in and all(setup.suits_threads for setup in setups.values())
        if not (is_large and is_ours and len(rows) > chunk_of(setups)):
            return [piece for calls in chunks for piece in self._collect(setups, calls)]

        def prepared(calls: Calls) -> Callable[[], Pieces]:
            calls.call()
            return partial(self._collect, setups, calls)

        return list(chain.from_iterable(share_among_threads(map(prepared, chunks))))

    def compare(self, context: tuple[Counterpart, dict[Key, Grid]], rows: range, inputs: None) -> dict[Key, str]:
        counterpart, grids = context
        return counterpart.objection(self.forward, grids)

    def _chunks(self, setups: Setups, lane: int, rows: range, inputs: Inputs) -> Iterable[Calls]:
        size = 1 if lane == PILOT and self.forward.convention.vectorize else chunk_of(setups)
        for some in (slice(start, start + size) for start in range(0, len(rows), size)):
            yield self._calls(setups, lane, rows[some], inputs.take(some))

    def _collect(self, setups: Setups, calls: Calls) -> Pieces:
        generators = cache(lambda: streams(self.seed, STATISTICS, calls.rows))
        found: Pieces = []

        def collect(key: Key, real: Predicted, replicates: Iterable[Predicted]) -> None:
            def add(sets: Predicted, is_real: bool, replicate: int = 0) -> None:
                chunk = Chunk(setups[key], request, self._with_context(sets, generators), calls.rows.start, replicate)
                computed = ((kind, kind.compute(chunk)) for kind in COLLECTORS if kind.of_real_data == is_real)
                found.extend((key, kind, piece) for kind, piece in computed if piece is not None)

            request, done = self.request_for(key), 0
            add(real, True)
            for sets in replicates:
                add(sets, False, done)
                done += sets.count

        reals, synthetic = [], []
        for key in calls.keys:
            with naming(key):
                real, replicates = setups[key].predictive.predict(calls.of(key), setups[key].dataset.values)
                if TOGETHER in setups:
                    reals.append([real])
                    synthetic.append(list(replicates))
                collect(key, real, synthetic[-1] if synthetic else replicates)
        if TOGETHER in setups:
            collect(TOGETHER, joined(calls.theta, reals), [joined(calls.theta, synthetic)])
        return found

    def _with_context(self, sets: Predicted, generators: Callable[[], Sequence[Generator]]) -> Predicted:
        """Add what the user's own statistics are called with."""
        sets.generators, sets.convention = generators, self.forward.convention
        return sets


def chunk_of(setups: Setups) -> int:
    """How many draws are worked on at once."""
    return min(setup.chunk for setup in setups.values())
