"""From the statistics in tension to a few findings: each fault once, and first the one that explains the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..arrays import Array
from ..jobs.errors import blame
from ..results.report import pvalue_text
from ..statistics import Tension
from ..statistics.sample import real_sample
from ..uniformity.combine import Pool
from ..uniformity.ks import LEVEL
from .setup import Setup
from .verdict import TENSE, Test

_MOST_FINDINGS = 4
_MOST_RIVALS = 16


@dataclass(frozen=True)
class Finding:
    test: Test
    sentence: str
    residuals: Array  # Without the faults before it.


@dataclass(frozen=True)
class _Explanation:
    tension: Tension
    residuals: Array  # Of all points, without this fault.
    unexplained: dict[Test, float]  # The tensions that it leaves, with their p-values then.
    gain: float | None


class Reader:
    """Repairs the posterior mean residuals for each suspected fault, and sees which other tensions go with it."""

    def __init__(self, setup: Setup, residuals: Array, theta: Array) -> None:
        self._setup, self._residuals, self._theta = setup, residuals, theta
        self._pool = cache(lambda test: Pool(test.synthetic[~np.isnan(test.synthetic)]))

    def findings(self, tense: list[Test], doubtful: Sequence[Test] = ()) -> list[Finding]:
        """A `doubtful` test is too weak to be reported by itself, but may be the best account of those in tension."""
        residuals, found = self._residuals, list[Finding]()
        while tense and len(found) < 2 * _MOST_FINDINGS:
            # Which group is off in scale is news; that it shares the whole data's pattern is not.
            shared = {test.column.name for test in tense if test.scope.kind == "whole" and test.statistic.needs_order}
            rivals = [
                test for test in (*tense, *doubtful) if test.scope.kind != "group" or test.column.name not in shared
            ]
            rivals = rivals[:_MOST_RIVALS]
            accounts = {test: self._explain(test, tense, residuals) for test in rivals}
            test = min(rivals, key=lambda rival: self._rank(rival, accounts[rival], tense))
            best = accounts[test]
            explained = (other for other in tense if other not in best.unexplained and test not in tense)
            found.append(Finding(test, self._sentence(test, best.tension, next(explained, None)), residuals))
            # After a few, only the user's own statistics are still worth a line.
            tense = [other for other in best.unexplained if len(found) < _MOST_FINDINGS or not other.is_built_in]
            residuals, doubtful = best.residuals, ()
        return found

    def _rank(self, test: Test, account: _Explanation, tense: list[Test]) -> tuple[bool, float]:
        """Lowest for the account with the best odds, if the tension that it leaves must be put down to chance."""
        gain = -np.log(test.pvalue) if account.gain is None else account.gain + np.log(test.weight**2)
        is_vague = len(account.unexplained) == len(tense) or (
            account.gain is None and (test.statistic.is_summary or test not in tense)
        )
        # Statistics that still fire echo each other, so only the strongest counts.
        return is_vague, -gain - np.log(min(account.unexplained.values(), default=1))

    def _tension(self, test: Test, residuals: Array) -> Tension:
        sample, setup = real_sample(test.scope, residuals, self._theta), self._setup
        about_data = setup.scatter_words, setup.x_is_frequency, setup.predictive.is_discrete
        return Tension(sample, test.evidence.high, test.real, test.synthetic, *about_data)

    def _explain(self, test: Test, suspects: list[Test], residuals: Array) -> _Explanation:
        tension, others = self._tension(test, residuals), [other for other in suspects if other is not test]
        try:
            repair = test.statistic.repair(tension)
        except Exception as error:
            raise blame(f"The repair of the statistic {test.column.name!r}", error) from error
        if repair is None:
            left = {other: other.pvalue for other in others if not other.statistic.is_summary}
            return _Explanation(tension, residuals, left, None)
        repaired = test.scope.put(residuals, repair.z)
        pvalues = {other: self._pvalue(other, repaired) for other in others if not other.statistic.is_summary}
        left = {other: pvalue for other, pvalue in pvalues.items() if pvalue < TENSE or not other.is_built_in}
        return _Explanation(tension, repaired, left, repair.gain)

    def shows(self, test: Test) -> bool:
        """Whether the tension is in the mean residuals, and not only in their scatter from draw to draw."""
        return self._pvalue(test, self._residuals) < TENSE

    def _pvalue(self, test: Test, residuals: Array) -> float:
        """Of these residuals, on the side of the tension. A statistic of the user's keeps its own."""
        if not test.is_built_in:
            return test.pvalue
        value = test.statistic.value(real_sample(test.scope, residuals, self._theta))
        return float(self._pool(test).tails(value, as_member=False)[not test.evidence.high][0])

    def _sentence(self, test: Test, tension: Tension, stronger: Test | None) -> str:
        try:
            words = test.statistic.sentence(tension)
        except Exception as error:
            raise blame(f"The sentence of the statistic {test.column.name!r}", error) from error
        shares, side = test.shares, "high" if tension.high else "low"
        as_far = shares.equal + (shares.above if tension.high else shares.below)
        # Pairs understate a tension that the fit has partly absorbed, so they are quoted only where they show it.
        pairs = f"{round(shares.count * as_far):,} of {shares.count:,} replicates as {side}; " if as_far < LEVEL else ""
        also = f"; it explains {stronger.column.key}, {pvalue_text(stronger.pvalue)}" if stronger else ""
        return f"{test.column.key}: {words} ({pairs}{pvalue_text(test.pvalue)}{also})."
