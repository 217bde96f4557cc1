"""From the statistics in tension to a few findings: each fault once, and first the one that explains the others."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..jobs.errors import blame
from ..results.report import pvalue_text
from ..statistics import Tension
from ..statistics.sample import real_sample
from ..uniformity.ks import LEVEL
from .setup import Setup
from .verdict import TENSE, Test

_MOST_FINDINGS = 4
_MOST_RIVALS = 12


@dataclass(frozen=True)
class Finding:
    test: Test
    sentence: str


@dataclass(frozen=True)
class _Explanation:
    tension: Tension
    residuals: Array  # Of all points, without this fault.
    unexplained: list[Test]
    gain: float


class Reader:
    """Repairs the posterior mean residuals for each suspected fault, and sees which other tensions go with it."""

    def __init__(self, setup: Setup, residuals: Array, theta: Array) -> None:
        self._setup, self._residuals, self._theta = setup, residuals, theta

    def findings(self, tense: list[Test]) -> list[Finding]:
        suspects = [test for test in tense if not test.statistic.is_summary] or tense
        residuals, found = self._residuals, list[Finding]()
        while suspects and (
            len(found) < _MOST_FINDINGS or (suspects := [s for s in suspects if not s.is_built_in][:1])
        ):
            rivals = {test: self._explain(test, suspects, residuals) for test in suspects[:_MOST_RIVALS]}
            test, best = min(rivals.items(), key=lambda item: (len(item[1].unexplained), -item[1].gain))
            found.append(Finding(test, self._sentence(test, best.tension)))
            residuals, suspects = best.residuals, best.unexplained
        return found

    def _tension(self, test: Test, residuals: Array) -> Tension:
        sample, setup = real_sample(test.scope, residuals, self._theta), self._setup
        return Tension(sample, test.evidence.high, test.real, test.synthetic, setup.scatter_words, setup.x_is_frequency)

    def _explain(self, test: Test, suspects: list[Test], residuals: Array) -> _Explanation:
        tension, others = self._tension(test, residuals), [other for other in suspects if other is not test]
        surprise = -np.log(test.pvalue)
        try:
            repair = test.statistic.repair(tension)
        except Exception as error:
            raise blame(f"The repair of the statistic {test.column.name!r}", error) from error
        if repair is None:
            return _Explanation(tension, residuals, others, surprise)
        repaired = residuals.copy()
        repaired[test.scope.points] = repair.z
        unexplained = [other for other in others if self._persists(other, repaired)]
        return _Explanation(tension, repaired, unexplained, surprise if repair.gain is None else repair.gain)

    def _persists(self, test: Test, residuals: Array) -> bool:
        """The user's own statistics are always reported."""
        if not test.is_built_in or test.statistic.is_summary:
            return True
        value = test.statistic.value(real_sample(test.scope, residuals, self._theta))[0]
        return bool(np.mean(test.synthetic >= value if test.evidence.high else test.synthetic <= value) < TENSE)

    def _sentence(self, test: Test, tension: Tension) -> str:
        try:
            words = test.statistic.sentence(tension)
        except Exception as error:
            raise blame(f"The sentence of the statistic {test.column.name!r}", error) from error
        shares, side = test.shares, "high" if tension.high else "low"
        as_far = shares.equal + (shares.above if tension.high else shares.below)
        # Pairs understate a tension that the fit has partly absorbed, so they are quoted only where they show it.
        pairs = f"; {round(shares.count * as_far):,} of {shares.count:,} replicates as {side}" if as_far < LEVEL else ""
        return f"{test.column.key}: {words} ({pvalue_text(test.pvalue)}{pairs})."
