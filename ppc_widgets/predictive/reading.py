"""A check in plain words: whether something is wrong, what kind of thing, and where."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..families.residuals import IMPOSSIBLE
from ..jobs.plan import State
from ..results.endings import ending_words
from ..results.report import Report, pvalue_text
from ..statistics.base import centres
from ..uniformity.ks import LEVEL, Uniformity
from .findings import Finding, Reader
from .record import KS_PLOT, OBJECTION, Fault
from .setup import Setup
from .verdict import LEAST_REPLICATES, NEEDS_FIT, ROW_ORDER, Test, Verdict

SURE = LEVEL / 25  # The p-value at which the KS plot alone raises an alarm.
_NOISELESS = (
    "The simulator repeats itself: two calls at one theta gave identical data sets. "
    "It must add noise, drawn from `rng`, and must not set a seed of its own."
)
_NO_POSTERIOR = (
    "The draws move the predictions much further than a fit to these data allows. For a prior, or for data that "
    "were held out, pass fitted=False (--not-fitted in a cell). Otherwise the chain has not converged, or belongs "
    "to another model."
)


def progress_words(state: State, done: int, target: int) -> str:
    count = f"{done:,} of {target:,} replicates" if done < target else f"{done:,} replicates"
    return f"{count}: {ending}" if (ending := ending_words(state, done, target)) else count


@dataclass(frozen=True)
class Reading:
    setup: Setup
    verdict: Verdict
    residuals: Array  # The posterior mean.
    theta: Array  # Any one draw.
    is_impossible: bool  # The real data's likelihood is zero at every draw.
    is_no_posterior: bool
    uniformity: Uniformity
    state: State
    done: int
    target: int
    objection: str = ""  # Why the model is not the one that the sampler fitted.

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self.setup, self.residuals, self.theta)

    @cached_property
    def _obstacle(self) -> tuple[str, str] | None:
        """A reason, and its explanation, why no tension could be believed."""
        if self.setup.is_noiseless:
            return "the synthetic data have no noise", _NOISELESS
        return ("these draws are not a posterior of these data", _NO_POSTERIOR) if self.is_no_posterior else None

    @cached_property
    def _findings(self) -> list[Finding]:
        return (
            []
            if self._obstacle or self.is_impossible
            else self._reader.findings(self.verdict.tense, self.verdict.doubtful)
        )

    @cached_property
    def tense(self) -> list[Test]:
        """In the order of the findings, and then of strength."""
        tests = [finding.test for finding in self._findings] + self.verdict.tense
        return [] if self._obstacle else list(dict.fromkeys(tests))

    def remark(self, test: Test) -> str:
        """A word or two on one statistic; empty where there is nothing to say."""
        if test in self.tense:
            return f"tension: {'high' if test.evidence.high else 'low'}"
        if not test.shares.count or test.shares.equal == 1:
            return "constant" if test.shares.count else "undefined"
        return test.excluded if test.is_informative or test.excluded == NEEDS_FIT else "blind"

    def report(self, run_notes: tuple[str, ...]) -> Report:
        uniformity = self.uniformity
        rows = [self._row(test) for test in self.verdict.tests]
        pit = f"{uniformity.distance:.3g}", f"< {uniformity.band:.2g}", "", "", "", ""
        remark = "outside the band" if uniformity.pvalue < LEVEL else ""
        rows.append((KS_PLOT, *pit, pvalue_text(uniformity.pvalue, named=False), remark))
        header = ("statistic", "real", "synthetic", "below", "equal", "above", "error", "p", "")
        headline, findings, coverage = self._words
        notes = (*([_NOISELESS] if self.setup.is_noiseless else []), *run_notes, *self._notes())
        return Report(headline, findings, headline.startswith("Look harder"), header, tuple(rows), notes, coverage)

    def _row(self, test: Test) -> tuple[str, ...]:
        shares = test.shares
        return (
            test.column.key,
            *centres(test.real, test.synthetic),
            *(f"{share:.3f}" for share in (shares.below, shares.equal, shares.above, shares.error)),
            pvalue_text(test.pvalue, named=False) if test.is_informative else "–",
            self.remark(test),
        )

    @property
    def faults(self) -> tuple[Fault, ...]:
        """What lies behind each of the report's findings."""
        known = {item.sentence: Fault(item.test.column.key, item.residuals) for item in self._findings}
        known[self.objection] = Fault(OBJECTION, self.residuals)
        other = Fault(KS_PLOT if self._pit_speaks and not self.is_impossible else "", self.residuals)
        return tuple(known.get(sentence, other) for sentence in self._words[1])

    @cached_property
    def _words(self) -> tuple[str, tuple[str, ...], str]:
        """The headline, the findings and the line on coverage."""
        if not self.objection:
            return self._words_on_data()
        progress = progress_words(self.state, self.done, self.target)
        headline = f"Look harder: this model is not the one that the sampler fitted ({progress})."
        return headline, (self.objection, *(finding.sentence for finding in self._findings)), ""

    def _words_on_data(self) -> tuple[str, tuple[str, ...], str]:
        counted, is_partial = len(self.verdict.weights), self.done < self.target
        progress = progress_words(self.state, self.done, self.target)
        size = f"{pvalue_text(self.verdict.pvalue)} over {counted} statistic{'s' * (counted != 1)}, {progress}"
        if self._obstacle:
            return f"No verdict: {self._obstacle[0]}.", self._obstacle[1:], ""
        if self.is_impossible:
            points = np.flatnonzero(abs(self.residuals) == IMPOSSIBLE)
            where = f", first at data{self.setup.dataset.grid.label(points[0])}" if len(points) else ""
            finding = f"The real data are impossible under this model: the log-likelihood is −∞{where}."
            return f"Look harder: this model cannot produce these data ({progress}).", (finding,), ""
        if self._findings:
            sentences = tuple(finding.sentence for finding in self._findings)
            return f"Look harder: the data differ from what this model produces ({size}).", sentences, ""
        if self._pit_speaks:
            distance, band = self.uniformity.distance, self.uniformity.band
            finding = f"KS plot: PIT values stray {distance:.2g} from uniform; the band is {band:.2g}."
            return f"Look harder: the data are not spread as this model predicts ({progress}).", (finding,), ""
        if self.state == "failed":
            return f"No verdict: the run failed after {progress.partition(':')[0]}.", (), ""
        if self.done < LEAST_REPLICATES:
            return f"No verdict: {progress.partition(':')[0]} are too few.", (), ""
        if not counted:
            return "No verdict: none of these statistics can tell any data from the model's. Try others.", (), ""
        return f"These statistics show no tension{' so far' * is_partial} ({size}).", (), self._coverage()

    @property
    def _pit_speaks(self) -> bool:
        """Where the chosen statistics leave out `ks`, the KS plot stands in for it, but only when it is sure."""
        is_covered = any(test.column.name == "ks" for test in self.verdict.tests)
        is_exact = self.setup.predictive.has_density and self.done >= LEAST_REPLICATES
        return is_exact and not is_covered and self.uniformity.pvalue < SURE

    def _coverage(self) -> str:
        tests, counted, dataset = self.verdict.tests, self.verdict.weights, self.setup.dataset
        broad = [test for test in tests if test.scope.kind != "group"]
        specific = [test for test in broad if not (test.statistic.is_summary and test.is_built_in)] or broad

        def words(test: Test) -> str:
            is_along_several = test.scope.kind in ("covariate", "axis") and test.column.name == "periodogram"
            return "periods" if is_along_several else test.statistic.searches_for(test.scope)

        searched = list(dict.fromkeys(words(test) for test in specific if test in counted))
        along = dict.fromkeys(
            test.scope.coordinate.name for test in counted if test.scope.coordinate and test.scope.kind != "group"
        )
        line = f"Searched: {', '.join(searched or [test.column.key for test in counted])}"
        line += f"; along {', '.join(along)}" if along and list(along) != ["x"] else ""
        line += "; and each group alone" * any(test.scope.kind == "group" for test in counted)
        blind = dict.fromkeys(words(test) for test in specific if self.remark(test) == "blind")
        absorbed = [item for item in blind if item not in searched]
        missed = [f"{', '.join(absorbed)} (absorbed by the fit)"] if absorbed else []
        if all(coordinate.is_row_order for coordinate in dataset.coordinates):
            missed.append("patterns along a coordinate (no x)")
        return f"{line}." + (f" Not searched: {'; '.join(missed)}." if missed else "")

    def _notes(self) -> list[str]:
        tests, notes = self.verdict.tests, []
        explanations = {
            "blind": "Blind, because the fit can tune the model to match, as a fitted scale does: {}. "
            "That is no reassurance.",
            "constant": "Constant, the same for every data set, and so uninformative: {}. That is no reassurance.",
            NEEDS_FIT: "Outside the verdict, since pairs at one theta mean nothing without a fit: {}.",
        }
        for remark, explanation in explanations.items():
            if keys := [test.column.key for test in tests if self.remark(test) == remark]:
                notes.append(explanation.format(", ".join(keys[:8]) + ", …" * (len(keys) > 8)))
        notes += self._row_order_hint() + self._repeats_hint()
        return notes + [
            f"{test.column.key} is NaN in {self.done - test.shares.count:,} of {self.done:,} pairs, "
            "which are left out of its shares."
            for test in tests
            if test.shares.count < self.done
        ]

    def _row_order_hint(self) -> list[str]:
        ordered = [test for test in self.verdict.tests if test.excluded == ROW_ORDER and test.is_informative]
        shown = [test for test in ordered if test.evidence.pvalue < LEVEL / len(ordered) and self._reader.shows(test)]
        if not shown or self._obstacle or self.done < LEAST_REPLICATES:
            return []
        sentence = self._reader.findings(sorted(shown, key=lambda test: test.evidence.pvalue))[0].sentence
        return [
            "Row order is not taken for a coordinate, since a sorted table shows patterns too. If it is one, pass "
            f"x=np.arange(len(data)). In that order, {sentence}"
        ]

    def _repeats_hint(self) -> list[str]:
        values = self.setup.dataset.values
        means = next((test.synthetic for test in self.verdict.tests if test.column.key == "mean"), None)
        if means is None or self.setup.predictive.has_steps or self.setup.predictive.has_likelihood:
            return []
        repeats = len(means) - len(np.unique(means))
        # Data that repeat a value may come from few, and then replicates agree by chance.
        if repeats > len(means) / 10 and len(np.unique(values)) == len(values) > 1:
            return [f"{repeats:,} replicates repeat earlier ones: does the simulator draw its noise from `rng`?"]
        return []
