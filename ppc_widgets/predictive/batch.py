"""What a worker computes: the statistics of real and synthetic data at a run of draws."""

import zlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array
from ..families.base import Family
from ..families.source import Source
from ..inputs.observed import Grid, Observed
from ..jobs.errors import UserFunctionError
from ..jobs.plan import Work
from ..jobs.streams import Streams, stream
from ..uniformity.ks import normal_ks_distance
from .battery import Part
from .own import Caller
from .pit import location_and_scale
from .ranks import RankResiduals
from .sample import Replicates, Sample
from .statistics import BUILTINS, Column, Own, Request, choose_columns

UNIT = 16  # Draws that always stay together, so that no sum depends on how batches are cut.
PROFILED = 256  # Draws over which each point's residual is averaged.
REFERENCE = 1024  # Replicates whose KS distance is kept, for a simulator.
REPLICATES, TRIAL, PILOT, JITTER, ORDER, BAND = range(6)  # Lanes of random numbers.
_CHUNK_NUMBERS = 90_000  # About a core's cache.
_KEPT_NUMBERS = 1 << 19
REPEATS = (
    "The simulator repeats itself: two calls at one theta gave identical data sets. "
    "It must add noise, drawn from `rng`, and must not set a seed of its own."
)


@dataclass(frozen=True)
class Setup:
    """What the trial calls found out."""

    columns: tuple[Column, ...]
    notes: tuple[str, ...]
    family: str
    is_discrete: bool
    has_residuals: bool
    is_fixed: bool  # The distribution is the same at every draw.
    chunk: int  # Draws worked at once.
    unit: int
    kept: int  # Replicates kept whole, for pictures and export.
    ranks: RankResiduals | None = None


@dataclass
class Batch:
    """Each list holds arrays that join, along their first axis, those of the batch before."""

    rows: dict[str, list[Array]] = field(default_factory=dict)
    moments: dict[int, Array] = field(default_factory=dict)  # Per unit: Σz and Σz² at each point.
    rank_counts: Array | None = None  # Replicates below, and tied with, each point.

    def add(self, name: str, values: Array) -> None:
        self.rows.setdefault(name, []).append(values)


@dataclass
class CheckWork(Work):
    source: Source
    log_likelihood: Any
    request: Request
    observed: Observed
    grid: Grid
    seed: int

    @cached_property
    def parts(self) -> dict[str | None, Part]:
        everything: dict[str | None, Array] = {None: np.arange(self.grid.size)}
        return {name: Part(points, self.observed.x) for name, points in (everything | self.observed.members()).items()}

    @cached_property
    def jitter(self) -> Array:
        """One uniform per point, shared by all draws, but not by other data sets checked under this seed."""
        pattern = zlib.crc32(np.packbits(np.diff(self.observed.values) > 0).tobytes())
        return stream(self.seed, JITTER, pattern).random(self.grid.size)

    @cached_property
    def _constants(self) -> dict[Any, Any]:
        """What does not change from draw to draw."""
        return {}

    @property
    def _caller(self) -> Caller:
        return Caller(self.source.convention, self.grid)

    def _family(self, theta: Array, lane: int, start: int) -> tuple[Family, Streams]:
        streams = Streams(self.seed, lane, range(start, start + len(theta)), UNIT)
        return self.source.evaluate(theta, self.grid, streams), streams

    def trial(self, _: None, rows: range, theta: Array) -> Setup:
        """Call everything once, so that mistakes show before the run, and choose the statistics."""
        data, first = self.observed.values, theta[:1]
        family, streams = self._family(first, TRIAL, 0)
        family.check_data(data)
        self.source.verify(theta, self.grid, data)
        is_fixed, notes = not theta.shape[1] and family.has_residuals, []
        if self.source.role != "model":
            again, other_streams = self._family(first, TRIAL, 1)
            if family.has_residuals:
                is_fixed &= np.array_equal(family.log_likelihood(data[None]), again.log_likelihood(data[None]))
            elif _repeats(family.sample(streams), again.sample(other_streams)):
                notes.append(REPEATS)
        is_discrete = family.support.whole
        if not family.has_residuals:
            both = np.append(data, family.sample(streams))
            is_discrete = np.array_equal(np.rint(both), both)
        has_likelihood = family.has_likelihood or self.log_likelihood is not None
        has_zeros = is_discrete and (data == 0).any() and data.max() > 1
        columns, left_out = choose_columns(self.request, family, self.parts, has_likelihood, bool(has_zeros))
        columns = self._try_own(columns, Sample(family, None, first, data, self.jitter), theta, notes)
        chunk, unit = self._sizes(family)
        kept = _kept_replicates(self.grid.size)
        return Setup(
            tuple(columns),
            (*notes, *left_out),
            family.name,
            is_discrete,
            family.has_residuals,
            is_fixed,
            chunk,
            unit,
            kept,
        )

    def _sizes(self, family: Family) -> tuple[int, int]:
        """Draws per chunk, and per unit. Chunks vary in size only where each row is computed by itself."""
        vectorize, fixed = self.source.convention.vectorize, family.rows_at_once()
        most = min(
            max(1, _CHUNK_NUMBERS // self.grid.size), 256 if vectorize else 1024, min(fixed, UNIT) if fixed else 1024
        )
        chunk = 1 << int(np.log2(most))
        while vectorize and chunk > 1 and chunk in self.grid.shape:
            chunk //= 2
        return chunk, max(UNIT, chunk) if vectorize else UNIT

    def _try_own(self, columns: list[Column], real: Sample, theta: Array, notes: list[str]) -> list[Column]:
        if self.log_likelihood is not None:
            self.source.convention.verify("log_likelihood", lambda rows: self._log_likelihood(real, theta[rows]), 3)
            self._log_likelihood(real, theta[:1])
            columns = [item for item in columns if item.group is None or item.builtin != "log_likelihood"]
        whole_only = set()
        for column in columns:
            if column.builtin is None and column.name not in whole_only:
                try:
                    self._value(column, real, theta[:1], Streams(self.seed, TRIAL, range(1), 1))
                except UserFunctionError:
                    if column.group is None:
                        raise
                    whole_only.add(column.name)
                    notes.append(f"{column.name} is not given per group: it failed on the points of {column.group}.")
        return [item for item in columns if item.group is None or item.name not in whole_only]

    def pilot(self, setup: Setup, rows: range, theta: Array) -> Array:
        """Simulations from which rank residuals are built."""
        calls = (self._family(theta[[index]], PILOT, row) for index, row in enumerate(rows))
        return np.concatenate([family.sample(streams) for family, streams in calls])

    def rank(self, setup: Setup, rows: range, pilot: tuple[Array, Array]) -> Setup:
        return replace(setup, ranks=RankResiduals.from_pilot(*pilot, stream(self.seed, PILOT)))

    def replicate(self, setup: Setup, rows: range, theta: Array) -> Batch:
        batch = Batch()
        for offset in range(0, len(rows), setup.chunk):
            self._replicate_chunk(setup, rows.start + offset, theta[offset : offset + setup.chunk], batch)
        return batch

    def _replicate_chunk(self, setup: Setup, start: int, theta: Array, batch: Batch) -> None:
        family, streams = self._family(theta, REPLICATES, start)
        count = len(theta)
        synthetic = Replicates(family, setup.ranks, theta, streams)
        if setup.is_fixed and "real" not in self._constants:
            alone = self._family(theta[:1], TRIAL, 0)[0]
            self._constants["real"] = Sample(alone, None, theta[:1], self.observed.values, self.jitter)
        real = self._constants.get("real") or Sample(family, setup.ranks, theta, self.observed.values, self.jitter)
        values = np.empty((2, count, len(setup.columns)))
        for index, column in enumerate(setup.columns):
            values[0, :, index] = self._real_value(column, real, theta, streams)
            values[1, :, index] = self._value(column, synthetic, theta, streams)
        batch.add("real", values[0])
        batch.add("synthetic", values[1])
        if start < setup.kept:
            batch.add("replicates", synthetic.data[: setup.kept - start])
            if family.has_residuals:
                batch.add("pointwise", np.broadcast_to(real.log_density, synthetic.data.shape)[: setup.kept - start])
        if start < PROFILED:
            _profile(batch, np.broadcast_to(real.residuals, (count, self.grid.size))[: PROFILED - start], start)
            if family.has_likelihood or self.log_likelihood is not None:
                batch.add("fit", np.broadcast_to(self._log_likelihood(real, theta), count)[: PROFILED - start])
        if setup.ranks is not None:
            masks = synthetic.data < real.data, synthetic.data == real.data
            counts = np.array([mask.view(np.uint8).sum(axis=0, dtype=np.uint16) for mask in masks], np.int32)
            batch.rank_counts = counts if batch.rank_counts is None else batch.rank_counts + counts
            if start < REFERENCE:
                ordered = np.sort(synthetic.residuals[: REFERENCE - start], axis=1)
                batch.add("distances", normal_ks_distance(ordered / np.sqrt(max(1 - setup.ranks.explained, 0.5))))

    def _real_value(self, column: Column, real: Sample, theta: Array, streams: Streams) -> Array:
        entry = self.request.get(column.name)
        if isinstance(entry, Own):
            varies = entry.takes_theta and theta.shape[1]
        else:
            varies = BUILTINS[column.builtin or ""].source != "data" and "real" not in self._constants
        if varies:
            return self._value(column, real, theta, streams)
        if column not in self._constants:
            self._constants[column] = self._value(column, real, theta[:1], Streams(self.seed, TRIAL, range(1), 1))
        return self._constants[column]

    def _value(self, column: Column, sample: Sample, theta: Array, streams: Streams) -> Array:
        part, own = self.parts[column.group], self.request.get(column.name)
        if isinstance(own, Own):
            points = None if column.group is None else part.points
            return self._caller.statistic(own, column.name, sample.data, points, theta, streams)
        if column.builtin == "log_likelihood" and column.group is None:
            return self._log_likelihood(sample, theta)
        assert column.builtin is not None
        with np.errstate(over="ignore", invalid="ignore"):
            if of_data := BUILTINS[column.builtin].of_data:
                return of_data(sample.data if column.group is None else part.of(sample.data))
            if column.of_residuals:
                return getattr(sample.on(part), column.builtin)
            return part.of(sample.log_density).sum(axis=1)

    def _log_likelihood(self, sample: Sample, theta: Array) -> Array:
        if self.log_likelihood is None:
            return sample.log_likelihood
        return self._caller.log_likelihood(self.log_likelihood, sample.data, theta)


def _kept_replicates(points: int) -> int:
    """Half a million values, or up to four times that where the bands would have too few rows."""
    return int(np.clip(max(_KEPT_NUMBERS // points, min(64, 4 * _KEPT_NUMBERS // points)), 2, 4096))


def _repeats(first: Array, second: Array) -> bool:
    """Equal, and too varied for that to be chance."""
    return np.array_equal(first, second) and bool((first % 1).any() or np.count_nonzero(np.diff(first)) > 15)


def _profile(batch: Batch, residuals: Array, start: int) -> None:
    """Record what the PIT values need: each point's moments over draws, and each draw's over points."""
    squares = np.square(residuals)
    batch.add("overall", location_and_scale(residuals))
    if not start:
        batch.add("first", residuals[:1].copy())
    for offset in range(0, len(residuals), UNIT):
        sums = np.array([values[offset : offset + UNIT].sum(axis=0) for values in (residuals, squares)])
        unit = (start + offset) // UNIT
        batch.moments[unit] = batch.moments[unit] + sums if unit in batch.moments else sums
