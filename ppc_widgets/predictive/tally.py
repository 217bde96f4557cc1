"""What has been collected for one data set, and the result that it gives."""

import math
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np

from ..arrays import Array
from ..inputs.draws import Draws
from ..jobs.plan import State
from ..uniformity.ks import Uniformity
from . import collectors, pit
from .collectors import COLLECTORS, Collector
from .posterior import moves_too_far
from .reading import Reading
from .record import Comparison
from .request import Request
from .result import CheckResult
from .setup import AVERAGED_DRAWS, Setup
from .verdict import Test, Verdict, run_tests

CollectorT = TypeVar("CollectorT", bound=Collector)


@dataclass(frozen=True)
class Run:
    """What the data sets of one check share."""

    draws: Draws
    draw_index: Array  # (replicates,)
    seed: int
    settings: dict[str, Any]
    state: State
    run_notes: tuple[str, ...]


class Tally:
    def __init__(self, setup: Setup) -> None:
        self._collectors = {kind: kind(setup) for kind in COLLECTORS}

    def of(self, kind: type[CollectorT]) -> CollectorT:
        return cast(CollectorT, self._collectors[kind])

    def _uniformity(self, setup: Setup, count: int) -> Uniformity:
        scores = self.of(collectors.RandomisedResiduals if setup.predictive.has_steps else collectors.RealResiduals)
        assert isinstance(scores, collectors.Moments)
        moments = pit.ResidualMoments(
            scores.mean, scores.variance, self.of(collectors.LocationAndScale).finish(), scores.first
        )
        return pit.uniformity(moments, self.of(collectors.ReferenceDistances).finish(count).ravel())

    def result(
        self, setup: Setup, request: Request, run: Run, notes: tuple[str, ...], objection: str = ""
    ) -> CheckResult:
        """`objection` is why the model is not the one that was fitted, if it is not."""
        per_draw, draws, count = setup.predictive.per_draw, run.draws, len(run.draw_index)
        used = math.ceil(count / per_draw)
        real, synthetic = self.of(collectors.RealValues).finish(used), self.of(collectors.SyntheticValues).finish(count)
        fitted = self.of(collectors.FittedValues).mean
        walkers, variances = draws.strands[run.draw_index], self.of(collectors.RealResiduals).variance
        verdict = Verdict(run_tests(setup, request, real, synthetic, walkers, fitted, variances))
        residuals, fit = (
            self.of(collectors.RealResiduals).mean,
            self.of(collectors.FitLogLikelihood).finish(used).ravel(),
        )
        points, ndim = len(setup.dataset.values), draws.values.shape[1]
        reading = Reading(
            setup,
            verdict,
            residuals,
            draws.values[run.draw_index[0]],
            is_impossible=setup.is_fitted and len(fit) > 0 and bool(np.isneginf(fit).all()),
            is_no_posterior=setup.is_fitted
            and moves_too_far(self.of(collectors.ResidualRows).finish(), points, fit, ndim, setup.predictive.noise),
            uniformity=self._uniformity(setup, count),
            state=run.state,
            done=count,
            target=run.settings["n_replicates"],
            objection=objection,
        )
        each = setup.kept.each
        return CheckResult(
            observed=setup.dataset,
            draws=draws,
            seed=run.seed,
            settings=run.settings,
            run_notes=run.run_notes,
            family=setup.family,
            is_discrete=bool(setup.predictive.is_discrete),
            is_normal=setup.is_normal,
            fits_means=setup.fits_means,
            comparisons=tuple(_comparison(test, reading.remark(test)) for test in verdict.tests),
            pvalue=verdict.pvalue,
            tensions=tuple(test.column.key for test in reading.tense),
            faults=reading.faults,
            uniformity=reading.uniformity,
            mean_residuals=residuals,
            fitted_values=fitted,
            limits=setup.limits,
            signal=self.of(collectors.Signal).mean,
            draw_index=run.draw_index,
            per_draw=per_draw,
            replicates=self.of(collectors.KeptReplicates).finish(
                count // per_draw * each + min(each, count % per_draw)
            ),
            kept_per_draw=each,
            pointwise=self.of(collectors.Pointwise).finish(used),
            fit_log_likelihood=fit[:AVERAGED_DRAWS],
            reading=reading.report((*run.run_notes, *notes, *setup.notes, *draws.notes)),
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
