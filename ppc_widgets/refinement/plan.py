"""Rounds of simulations, each aimed by those before it."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array, Rows
from ..families.either_form import is_untried
from ..families.forward import ForwardModel, unambiguous_count
from ..families.priors import Prior
from ..inputs.draws import Draws, with_fields
from ..inputs.grid import Grid
from ..inputs.numbers import as_numbers
from ..jobs.errors import UserFunctionError, WorkerCrashError, blame
from ..jobs.generators import seed_globals
from ..jobs.plan import Plan, Stage, State, Work
from ..jobs.streams import stream
from .evidence import RefinementEvidence
from .proposals import Proposal, accept, importance_weights, noise_scale
from .reading import doubts, report
from .result import RefinementResult

TRIAL, SIMULATIONS, PROPOSALS, THINNING = range(4)  # Lanes of random numbers.
_ROUNDS, _SEARCH_ROUNDS = 10, 6
_FARTHEST = 8.0  # Prior scores beyond this have no weight, and their quantiles round to the support's end.


@dataclass
class RefinementWork(Work):
    forward: ForwardModel
    summary: Any
    data: Array
    grid: Grid
    seed: int

    @property
    def block(self) -> int:
        most = int(np.clip((1 << 16) // self.grid.size, 1, 100 if self.forward.convention.vectorize else 20))
        return unambiguous_count(most, self.grid)

    def _summarise(self, data_sets: Array, theta: Any, length: int | None = None) -> Array:
        rows: list[Array] = []
        try:
            for data in self.grid.for_user(data_sets):
                rows.append(as_numbers(self.summary(data), "What it returned").ravel())
                if length not in (None, len(rows[-1])):
                    raise ValueError(f"It returned {len(rows.pop())} values, and {length} for the real data.")
        except Exception as error:
            raise blame("summary", error, theta[len(rows)]) from error
        return np.array(rows)

    def trial(self, _: None, rows: range, theta: Array) -> Array:
        """The real data's summary."""
        seed_globals(stream(self.seed, TRIAL))
        observed = self._summarise(self.data[None], [None])[0]
        if not (len(observed) and np.isfinite(observed).all()):
            raise ValueError(f"summary(data) is {observed} for the real data; expected finite numbers.")
        family = self.forward.evaluate(theta[:1], self.grid, stream(self.seed, TRIAL))
        family.check_data(family.support.rounded(self.data), self.grid)
        self.forward.verify(theta, self.grid, self.data)
        return observed

    def simulate(self, observed: Array, rows: range, theta: Array) -> Array:
        if is_untried(self.forward.function):
            with suppress(UserFunctionError):
                self.trial(None, rows, theta[:1])
        summaries = []
        for offset in range(0, len(rows), self.block):
            block = theta[offset : offset + self.block]
            data_sets = self.forward.simulate(block, self.grid, stream(self.seed, SIMULATIONS, rows[offset]))
            with np.errstate(all="ignore"):  # Proposals reach far; what is not finite is counted.
                summaries.append(self._summarise(data_sets, block, len(observed)))
        return np.concatenate(summaries)


class RefinementPlan(Plan[RefinementResult]):
    noun = "simulations"
    work: RefinementWork

    def __init__(self, work: RefinementWork, prior: Prior, target: int, keep: int) -> None:
        self.work, self.seed, self.target = work, work.seed, target
        self._prior, self._keep = prior, keep
        self._round = work.block * math.ceil(max(target // _ROUNDS, 100) / work.block)
        self._observed: Array | None = None
        self._proposals: list[Proposal | None] = []
        self._scores, self._theta, self._summaries = Rows(target), Rows(target), Rows(target)
        self._propose(None)

    def _propose(self, proposal: Proposal | None) -> None:
        rng = stream(self.work.seed, PROPOSALS, len(self._proposals), 1)
        scores = proposal.draw(self._round, rng) if proposal else rng.normal(size=(self._round, self._prior.ndim))
        theta = self._prior.from_scores(scores.clip(-_FARTHEST, _FARTHEST))
        if np.isnan(theta).any():
            raise ValueError("A distribution of the prior gives NaN; expected valid parameters for each.")
        self._proposals.append(proposal)
        self._scores.append(scores)
        self._theta.append(theta)

    def _inputs(self, rows: range) -> Array:
        return self._theta.first(rows.stop)[rows.start :]

    def next_stage(self) -> Stage | None:
        if self._observed is None:
            inputs = self._inputs(range(5))
            return Stage(
                RefinementWork.trial,
                0,
                1,
                lambda rows, value: setattr(self, "_observed", value),
                lambda rows: inputs,
                is_trial=True,
            )
        if self.computed >= self.target:
            return None
        if self.computed == self._round * len(self._proposals):
            self._propose(self._next_proposal())
        stop = min(self.target, self._round * len(self._proposals))
        return Stage(
            RefinementWork.simulate,
            self.computed,
            stop,
            self._fold,
            self._inputs,
            self._observed,
            self.work.block,
            on_crash=self._crash,
        )

    def _crash(self, row: int) -> None:
        raise WorkerCrashError.at(self._inputs(range(row, row + 1))[0])

    def rows_after(self, stage: Stage) -> int:
        return 0 if stage.is_trial else self.target - stage.stop

    def _next_proposal(self) -> Proposal:
        # The search softens its weights to leave the prior's bulk. Later rounds imitate the posterior itself.
        searching = len(self._proposals) < _SEARCH_ROUNDS
        count = max(self._round // 10, min(self._keep, self._round // 4)) * (1 if searching else 3)
        best = self._nearest(self.computed)[0][:count]
        if len(best) < 5:
            raise ValueError("summary(data) is not finite for nearly every simulation; expected finite numbers.")
        if not np.ptp(self._summaries.first(self.computed), axis=0).any():
            raise ValueError("summary gives the same values for every simulation; expected it to use its argument.")
        weights = self._weights(best, self.computed) ** (0.5 if searching else 1)
        rng = stream(self.work.seed, PROPOSALS, len(self._proposals), 0)
        return Proposal.around(self._scores.first(self.computed)[best], weights, rng)

    def _fold(self, rows: range, summaries: Array) -> None:
        self._summaries.append(summaries)
        self.computed = rows.stop

    def _nearest(self, count: int) -> tuple[Array, Array]:
        """The usable simulations from nearest to furthest, and all distances, in units of the summaries' noise."""
        gaps = self._summaries.first(count) - self._observed
        usable = np.flatnonzero(np.isfinite(gaps).all(axis=1))
        if not len(usable):
            return usable, np.empty(0)
        recent = usable[-self._round :]
        scale = noise_scale(gaps[recent], self._scores.first(count)[recent])
        with np.errstate(all="ignore"):
            distances = np.sqrt(np.square(gaps / scale).sum(axis=1))
        return usable[np.argsort(distances[usable], kind="stable")], distances

    def _weights(self, rows: Array, count: int) -> Array:
        counts = np.clip(count - self._round * np.arange(len(self._proposals)), 0, self._round)
        return importance_weights(self._scores.first(count)[rows], self._proposals, counts)

    def result(self, state: State, notes: tuple[str, ...]) -> RefinementResult | None:
        count = self.completed
        if not count or self._observed is None:
            return None
        order, distances = self._nearest(count)
        if len(order) < 10:
            return None
        keep = min(self._keep, max(10, count // 2))
        near = order[: max(keep, min(12 * keep, count // 6))]
        chosen, weights = accept(self._weights(near, count), keep, stream(self.work.seed, THINNING))
        rows, theta = near[chosen], self._theta.first(count)
        if unusable := count - len(order):
            notes += (f"{unusable:,} of {count:,} simulations gave a NaN or infinite summary, and are never kept.",)
        # `names=` cannot keep a vector's entries under one name.
        draws = with_fields(Draws(theta[rows], weights=weights), fields=self._prior.fields)
        evidence = RefinementEvidence(
            draws=draws,
            prior_draws=self._theta.first(min(self._round, 4000)),
            observed=self._observed,
            summaries=self._summaries.first(count)[rows],
            tolerance=float(distances[rows].max()),
            n_simulations=count,
            seed=self.work.seed,
            settings={
                "n_simulations": self.target,
                "keep": self._keep,
                "vectorize": self.work.forward.convention.vectorize,
            },
        )
        found = doubts(evidence)
        return RefinementResult(**vars(evidence), doubts=found, reading=report(evidence, found, state, notes))
