"""What a worker computes: mocks, their fits and their scores."""

import copy
import math
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..families.either_form import is_untried
from ..families.forward import ForwardModel
from ..families.priors import Prior
from ..inputs.draws import as_draws
from ..inputs.joint import count_values
from ..jobs.errors import UserFunctionError, at_theta, blame
from ..jobs.generators import seed_globals
from ..jobs.plan import Work
from ..jobs.streams import stream
from . import ensembles, scores
from .densities import CALL_NUMBERS, Density, model_log_likelihood
from .failures import has_gaps
from .mocks import Mock, Scored, Setup, Status
from .thinning import independent_draws
from .truths import Truths

TRIAL, MOCKS, SAMPLER = range(3)  # Lanes of random numbers.
_POOL = 256
_MOST_DRAWS, _MOST_COSTLY_DRAWS = 1000, 255
_LARGEST_GROUP = 50


@dataclass
class CalibrationWork(Work):
    truths: Truths
    forward: ForwardModel
    log_prob: Density | None
    fit: Any
    log_likelihood: Density | None
    parameters: tuple[int, ...] | None
    walkers: int | None
    steps: int | None
    seed: int
    in_magic: bool = False

    def trial(self, _: None, rows: range, inputs: None) -> Setup:
        rng = stream(self.seed, TRIAL)
        pool = self.truths.draw(_POOL, rng)
        ndim = pool.shape[1]
        fitted = tuple(range(ndim)) if self.parameters is None else self.parameters
        if max(fitted) >= ndim:
            raise ValueError(f"parameters is {list(fitted)}; expected indices below {ndim}, the length of a truth.")
        walkers, least = self.walkers or max(32, 4 * len(fitted)), 2 * len(fitted) + 2
        if self.fit is None and walkers < least:
            raise ValueError(f"walkers is {walkers}; expected at least {least} for {len(fitted)} parameters.")
        mock = None
        for truths in (pool[:3], pool[3:6]):  # A few truths may be unlucky; three sets of them are a mistake.
            with suppress(UserFunctionError):
                mock = mock or self._try_functions(truths, fitted, rng)
        mock = mock or self._try_functions(pool[6:9], fitted, rng)
        group = 1 if self.fit is not None else 2
        if self.fit is None and self.forward.convention.vectorize:
            group = int(np.clip(CALL_NUMBERS // (walkers * count_values(mock.data)), 1, _LARGEST_GROUP))
        has_likelihood = self.log_likelihood is not None or (mock.grid is not None and fitted == tuple(range(ndim)))
        spread = np.ptp(np.quantile(pool[:, fitted], [0.1, 0.9], axis=0), axis=0)
        return Setup(pool[:, fitted], spread, ndim, fitted, walkers + walkers % 2, group, has_likelihood)

    def _mock(self, truth: Array, rng: np.random.Generator) -> Mock:
        return Mock(truth, *self.forward.mock(truth, rng), rng)

    def _try_functions(self, truths: Array, fitted: tuple[int, ...], rng: np.random.Generator) -> Mock:
        mocks = [self._mock(truth, rng) for truth in truths[: 3 if self.forward.convention.vectorize else 1]]
        if mocks[0].grid is not None:
            self.forward.verify(truths, mocks[0].grid, mocks[0].grid.flatten(mocks[0].data))
        for density in filter(None, (self.log_prob, self.log_likelihood)):
            density.verify(truths[:, fitted], [mock.data for mock in mocks])
        return mocks[0]

    def refit(self, setup: Setup, rows: range, inputs: None) -> list[Scored]:
        if is_untried(self.forward.function):
            with suppress(UserFunctionError):
                rng = stream(self.seed, TRIAL)
                self._try_functions(self.truths.draw(3, rng), setup.fitted, rng)
        groups = (range(start, min(start + setup.group, rows.stop)) for start in rows[:: setup.group])
        return [item for group in groups for item in self._group(setup, group)]

    def _group(self, setup: Setup, rows: range) -> list[Scored]:
        generators = [stream(self.seed, MOCKS, row) for row in rows]
        truths = [self.truths.draw(1, rng)[0] for rng in generators]
        mocks: list[Mock] = []
        try:
            mocks = list(map(self._mock, truths, generators))
            gaps = [has_gaps(mock.data) for mock in mocks]
            if self.fit is not None:
                scored = [self._fit(setup, mocks[0])]
            else:
                scored = self._sample(setup, mocks, stream(self.seed, SAMPLER, rows.start))
            return [replace(item, has_gaps=with_gaps) for item, with_gaps in zip(scored, gaps)]
        except UserFunctionError as error:
            if len(rows) == 1:
                # A copy, since the traceback would keep the whole fit alive.
                return [Scored(truths[0], Status.FAILED, error=copy.copy(error), has_gaps=bool(mocks) and gaps[0])]
        # One mock's failure must not take the others with it.
        return [item for row in rows for item in self._group(setup, range(row, row + 1))]

    def _sample(self, setup: Setup, mocks: list[Mock], rng: np.random.Generator) -> list[Scored]:
        log_prob = self.log_prob
        assert log_prob is not None
        # Walkers start all over the truths' range, so a wrong mode that beats the truth's is found. One starts
        # at the truth, so a narrow right mode is not missed.
        start = setup.pool[rng.integers(len(setup.pool), size=(len(mocks), setup.walkers))]
        size = np.where(setup.spread > 0, setup.spread, abs(setup.pool[0]) + (setup.pool[0] == 0))
        start += 0.01 * size * rng.normal(size=start.shape)
        start[:, 0] = truths = np.array([mock.truth for mock in mocks])[:, setup.fitted]

        def target(active: Array, copies: int) -> ensembles.LogProb:
            return log_prob.for_sampling([mocks[index].data for index in active], copies)

        seed_globals(rng)
        scored = []
        for mock, truth, posterior in zip(mocks, truths, ensembles.sample(target, start, self.steps, rng)):
            if not np.isfinite(posterior.log_prob).any():
                raise UserFunctionError(f"log_prob is -inf{at_theta(truth)}, and at every other start that was tried.")
            if posterior.is_settled:
                density = np.concatenate([log_prob.at(truth[None], mock.data), posterior.log_prob])
                item = self._score(setup, mock, np.vstack([truth, posterior.draws]), density, posterior.is_short)
                scored.append(replace(item, truth_is_impossible=bool(density[0] == -np.inf)))
            else:
                scored.append(Scored(mock.truth, Status.UNSETTLED))
        return scored

    def _fit(self, setup: Setup, mock: Mock) -> Scored:
        seed_globals(mock.rng, needs_globals=True)
        try:
            output = self.fit(copy.deepcopy(mock.data), mock.rng)
            if output is None:
                raise TypeError("It returned None; expected a sampler, draws or a scipy.stats distribution.")
            if distribution := Prior.recognise(output):
                fields, draws, is_short = distribution.fields, distribution.draw(_MOST_DRAWS, mock.rng), False
            else:
                fields = (chain := as_draws(output)).fields
                draws, is_short = independent_draws(chain, _MOST_DRAWS, mock.rng)
            if not np.isfinite(draws).all():
                raise ValueError("The posterior that it returned gives NaN or infinite draws.")
        except Exception as error:
            raise blame("fit", error, mock.truth) from error
        columns = self.truths.columns_in_fit(fields, draws.shape[1], setup.ndim, setup.fitted, self.in_magic)
        points = np.vstack([mock.truth[None, setup.fitted], draws[:, columns]])
        is_whole = len(columns) == draws.shape[1]
        density, is_impossible = None, False
        if distribution and is_whole:
            with suppress(ValueError):  # A Dirichlet or a Wishart refuses rows of points.
                density = distribution.log_density(points[:, np.argsort(columns)])
        if density is None and self.log_prob is not None:
            density = self.log_prob.at(points, mock.data)
            is_impossible = bool(density[0] == -np.inf)
        return replace(self._score(setup, mock, points, density, is_short), truth_is_impossible=is_impossible)

    def _score(self, setup: Setup, mock: Mock, points: Array, density: Array | None, is_short: bool) -> Scored:
        """`points` are the truth and then the draws."""
        rng, draws = mock.rng, points[1:]
        fewer = np.vstack([points[0], draws[:: math.ceil(len(draws) / _MOST_COSTLY_DRAWS)]])
        mass = scores.rank_of_first(-(scores.kernel_density(fewer) if density is None else density), rng)
        likelihood = scores.rank_of_first(-self._likelihoods(mock, fewer), rng) if setup.has_likelihood else np.nan
        if self.truths.are_draws or not setup.spread.all():
            # Such truths are not the fit's prior. Only a distant reference is then fair to a flat one.
            scale = np.where(np.ptp(points, axis=0) > 0, points.std(axis=0), 1.0)
            reference = points.mean(axis=0) + 1e4 * scale * rng.normal(size=len(scale))
        else:
            scale, reference = setup.spread, setup.pool[rng.integers(len(setup.pool))]
        tarp = scores.rank_of_first(scores.tarp_distances(points, reference, scale), rng)
        found = np.array([mass, likelihood, tarp, *scores.rank_of_first(points, rng)])
        ordered = np.sort(draws, axis=0)
        return Scored(
            mock.truth,
            Status.SHORT if is_short else Status.GOOD,
            found,
            quantiles=ordered[(np.array([0.16, 0.5, 0.84]) * len(draws)).astype(int)],
            moments=np.array([draws.mean(axis=0), draws.std(axis=0, ddof=min(1, len(draws) - 1))]),
            extremes=ordered[[0, -1]],
            n_draws=len(draws),
        )

    def _likelihoods(self, mock: Mock, points: Array) -> Array:
        if self.log_likelihood is not None:
            values = self.log_likelihood.at(points, mock.data)
            return np.where(np.isnan(values), -np.inf, values)
        assert mock.grid is not None
        return model_log_likelihood(self.forward, mock.grid, points, mock.data)
