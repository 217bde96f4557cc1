"""From each statistic's values to its p-value, one figure over all, and the statistics in tension."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from ..arrays import Array
from ..statistics import Scope, Statistic
from ..statistics.scopes import fitted_scope
from ..uniformity.combine import joint_pvalue
from ..uniformity.ks import LEVEL
from .evidence import Evidence, variance_factor, weigh
from .pairs import Shares, count_pairs
from .request import Column, Request
from .setup import Setup

LEAST_REPLICATES = 50  # Fewer cannot tell a tension from chance.
TENSE = LEVEL / 4  # The p-value below which a statistic is named, once the overall one is small.
_BLIND = 0.75  # With more of its variance absorbed, a statistic sees a fault at less than half its size.
_NEVER_HIDDEN = 0.001  # A tension as strong as this counts even so.
_GROUP_SHARE = 0.2  # Of the false alarms, for all per-group statistics against the rest.
# Why a statistic may stand outside the verdict.
ROW_ORDER, NEEDS_FIT, FEW_POINTS = "row order", "needs a fit", "few points"


@dataclass(frozen=True, eq=False)
class Test:
    """One statistic on one scope, with what its values show."""

    column: Column
    statistic: Statistic
    scope: Scope
    is_built_in: bool
    real: Array  # One per replicate.
    synthetic: Array
    shares: Shares
    evidence: Evidence
    excluded: str  # Why it does not count, or nothing.
    weight: float

    @property
    def is_blind(self) -> bool:
        """Whether the fit has taken the statistic up, as a fitted scale does `chi2`."""
        if self.evidence.pvalue < _NEVER_HIDDEN or not self.evidence.absorbed:
            return False
        if self.statistic.is_about_noise and self.scope.is_binary:
            return True  # Its mean is all there is to a binary value's distribution.
        # A sum of squares also swings with the draws when the data's own part of it is small, but off the centre.
        is_pinned = self.evidence.absorbed > _BLIND and (self.statistic.two_sided or self.evidence.is_central)
        return self.statistic.can_be_absorbed and is_pinned

    @property
    def is_informative(self) -> bool:
        return self.shares.equal < 1 and not self.is_blind and self.excluded != NEEDS_FIT

    @property
    def pvalue(self) -> float:
        """No smaller than the replicates can show."""
        floor = (1 + self.statistic.two_sided) / (self.shares.count + 1)
        return min(1.0, max(self.evidence.pvalue, floor)) if self.shares.equal < 1 else 1.0


def run_tests(
    setup: Setup, request: Request, real: Array, synthetic: Array, walkers: Array, fitted: Array, variances: Array
) -> list[Test]:
    """`real` is `(draws, columns)` and `synthetic` is `(replicates, columns)`. `walkers` has one per replicate.

    `fitted` and `variances` are each point's mean fitted value, and its residual's variance over the draws.
    """
    per_draw, tests = setup.predictive.per_draw, []
    draws = np.arange(len(synthetic)) // per_draw
    # The reading works on mean residuals, and so along the mean of the fitted values.
    along_fitted = cache(lambda: fitted_scope(setup.dataset, fitted))
    unknown = min(_BLIND, float(np.mean(variances * abs(setup.limits)))) if len(setup.limits) else 0.0
    for column, at_draws, values in zip(setup.columns, real.T, synthetic.T):
        statistic, scope = request[column.name], setup.scopes[column.scope]
        weight = scope.weight * (statistic.weight_along_several if scope.kind in ("covariate", "axis") else 1)
        scope = along_fitted() if scope.kind == "fitted" else scope
        paired, values = at_draws[draws], np.ascontiguousarray(values)
        paired.flags.writeable = values.flags.writeable = False
        excluded = FEW_POINTS if scope.kind == "group" and scope.size < statistic.least_points_in_group else ""
        if statistic.needs_order and scope.coordinate and scope.coordinate.is_row_order:
            excluded = ROW_ORDER
        if statistic.needs_theta and not setup.is_fitted:
            excluded = NEEDS_FIT
        factor = variance_factor(unknown, scope.size if statistic.is_bounded else np.inf)
        evidence = weigh(at_draws, values, per_draw, statistic.two_sided, factor)
        shares = count_pairs(paired, values, draws, walkers)
        is_built_in = request.is_built_in(column.name)
        tests.append(Test(column, statistic, scope, is_built_in, paired, values, shares, evidence, excluded, weight))
    return tests


@dataclass(frozen=True)
class Verdict:
    tests: list[Test]

    @cached_property
    def weights(self) -> dict[Test, float]:
        """Of the tests that count. However many groups there are, they cannot drown the whole data's."""
        counted = [test for test in self.tests if test.is_informative and not test.excluded]
        grouped = sum(test.scope.kind == "group" for test in counted)
        rest = sum(test.weight**2 for test in counted if test.scope.kind != "group")
        each = min(1.0, _GROUP_SHARE * max(1, rest) / max(1, grouped)) ** 0.5
        return {test: each if test.scope.kind == "group" else test.weight for test in counted}

    @cached_property
    def pvalue(self) -> float:
        if not self.weights:
            return 1.0
        observed = np.array([test.evidence.pvalue for test in self.weights])
        simulated = np.column_stack([test.evidence.simulated for test in self.weights])
        return joint_pvalue(observed, simulated, np.array(list(self.weights.values())))

    @property
    def doubtful(self) -> list[Test]:
        """The built-in tests that would be in tension if they stood alone, strongest first."""
        weak = [test for test in self.weights if test.is_built_in and test.pvalue < LEVEL and test not in self.tense]
        return sorted(weak, key=lambda test: test.pvalue / self.weights[test])

    @cached_property
    def tense(self) -> list[Test]:
        """The tests behind a small `pvalue`, strongest first."""
        if self.pvalue >= LEVEL or len(self.tests[0].synthetic) < LEAST_REPLICATES:
            return []
        strength = {test: test.evidence.pvalue / weight for test, weight in self.weights.items()}
        ranked = sorted(strength, key=strength.__getitem__)
        return [test for test in ranked if strength[test] <= max(TENSE, 2 * strength[ranked[0]])]
