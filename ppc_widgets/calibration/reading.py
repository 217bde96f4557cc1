"""A calibration's verdict in plain words."""

import numpy as np

from ..jobs.plan import State
from ..results.endings import ending_words
from ..results.report import Report, pvalue_text
from .evidence import CalibrationEvidence
from .findings import Finding, Kind
from .notes import OUTSIDE, loss_causes, notes_on
from .scores import MASS
from .sizes import CENTRAL, FAR
from .verdict import LEAST_MOCKS, Outcome, Verdict

_MOST_SENTENCES = 6
_NO_WIDTH = 1e-6
_COLUMNS = ("score", "KS distance", "95% band", "KS p", "bias", "width", "68% holds", "")


def _two_digits(value: float) -> str:
    return f"{value:,.0f}" if 10 <= value < 1e6 else f"{value:#.2g}".rstrip(".")


def _name(evidence: CalibrationEvidence, key: str) -> str:
    return evidence.names[evidence.fitted[evidence.rank_keys.index(key)]]


def _joint_coverage(evidence: CalibrationEvidence, verdict: Verdict) -> float:
    return float(np.mean(evidence.scores_of(evidence.scored & ~verdict.outside.mocks)[MASS] < CENTRAL))


def _parameter_sentence(finding: Finding, name: str, verdict: Verdict) -> str:
    opening = f"{finding.kind.capitalize()} in {name}"
    if finding.kind is Kind.STRAY:
        return f"{opening}: in {finding.size:.0%} of mocks the fit misses by over {FAR}σ. Does it find a wrong mode?"
    if finding.kind is Kind.BIASED:
        amount = f"about {_two_digits(abs(finding.size))}σ " if abs(finding.size) < 1 / _NO_WIDTH else ""
        return f"{opening}: the fit lies {amount}too {'high' if finding.size > 0 else 'low'}."
    if finding.size < _NO_WIDTH:
        return f"{opening}: the posterior has almost no width."
    width = f"the posterior is about {_two_digits(finding.size)} times as wide as it should be"
    if any(item.kind is Kind.BIASED and item.key == finding.key for item in verdict.findings):
        return f"{opening}: apart from the bias, {width}."
    return (
        f"{opening}: its 68% interval holds the truth in {verdict.sizes[finding.key].coverage:.0%} of mocks; {width}."
    )


def _sentence(finding: Finding, evidence: CalibrationEvidence, verdict: Verdict) -> str:
    if finding.kind is Kind.SHAPE:
        return f"The posterior has the wrong shape: the {finding.key} score strays {finding.size:.2g} from uniform."
    if finding.kind is Kind.PRIOR:
        return (
            "Truths lie nearer to, or further from, the prior's bulk than the fit expects: "
            "does it use the truths' prior?"
        )
    if finding.kind is Kind.UNUSED_DATA:
        static = [_name(evidence, key) for key, size in verdict.sizes.items() if size.is_static]
        return (
            f"Not using the data, or not all of it: a truth fits its own mock better than {finding.size:.0%} of the "
            "posterior's draws, where half is expected. "
            + (
                f"The posterior of {', '.join(static)} is much the same for every mock."
                if static
                else "A dropped correlation looks the same."
            )
        )
    if finding.key == MASS:
        each = f"; each is about {_two_digits(finding.size)} times as wide as it should be"
        return (
            f"{finding.kind.capitalize()} in the parameters together: the joint 68% region holds the truth in "
            f"{_joint_coverage(evidence, verdict):.0%} of mocks{'' if np.isnan(finding.size) else each}."
        )
    return _parameter_sentence(finding, _name(evidence, finding.key), verdict)


def _told_in_full(verdict: Verdict) -> list[Finding]:
    return [
        item for place, item in enumerate(verdict.findings) if place < _MOST_SENTENCES or item.key not in verdict.sizes
    ]


def subjects(verdict: Verdict, report: Report) -> tuple[str, ...]:
    """The score that each of the report's findings is about."""
    keys = [item.key for item in _told_in_full(verdict)]
    return (*keys, *[""] * (len(report.findings) - len(keys)))


def _sentences(evidence: CalibrationEvidence, verdict: Verdict) -> tuple[str, ...]:
    in_full = _told_in_full(verdict)
    sentences = [_sentence(item, evidence, verdict) for item in in_full]
    for kind in Kind:
        rest = [_name(evidence, item.key) for item in verdict.findings if item.kind is kind and item not in in_full]
        if rest:
            sentences.append(f"Also {kind} in {', '.join(rest)}: the table has the sizes.")
    if verdict.findings and (count := int(verdict.outside.mocks.sum())):
        sentences.append(f"In {count:,} mocks {OUTSIDE}. The findings above leave those out.")
    return tuple(sentences)


def _headline(evidence: CalibrationEvidence, verdict: Verdict, state: State) -> str:
    count, total, planned = int(evidence.scored.sum()), evidence.n_mocks, evidence.settings["n_mocks"]
    ending = ending_words(state, total, planned)
    size = f"{count:,} mock{'' if count == 1 else 's'}"
    size += f"; {total - count:,} more failed or did not converge" if count < total else ""
    size += f"; {planned:,} were planned" if planned > total else ""
    size += f": {ending}" if ending else ""
    measured = f"({pvalue_text(evidence.pvalue)}, {size})"
    doubt = "truths come from a refinement that has not arrived"
    also = f" The {doubt}." if evidence.truths_doubt else ""
    causes = loss_causes(evidence, verdict)
    losses = ", and ".join(f"{cause} in {number:,} of {total:,} mocks" for cause, number in causes)
    progress = f"{total:,} of {planned:,} mocks"
    unfinished = f" {ending.capitalize()} ({progress})." if ending else ""
    match verdict.outcome:
        case Outcome.TENSION:
            return f"Look harder: the fit is not honest about its parameters {measured}.{also}"
        case Outcome.NO_TENSION if state == "failed":
            return f"No verdict: the run failed after {progress}."
        case Outcome.NO_TENSION:
            return f"These scores show no tension{' so far' if ending else ''} {measured}."
        case Outcome.DOUBTFUL_TRUTHS:
            return f"No verdict: the {doubt}, and may miss a fault ({size})."
        case Outcome.LOSSES_COULD_EXPLAIN:
            return f"No verdict: {losses}. That alone could make an honest fit look wrong.{also}{unfinished}"
        case Outcome.LOSSES_COULD_HIDE:
            return f"No verdict: {losses}. Those could hide a fault.{also}{unfinished}"
    if total < LEAST_MOCKS:
        return f"No verdict: too few mocks are scored ({size}).{also}"
    return f"No verdict: {losses}, which leaves too few.{also}{unfinished}"


def _row(key: str, evidence: CalibrationEvidence, verdict: Verdict) -> tuple[str, ...]:
    item, bias, width, coverage = evidence[key], "", "", ""
    if size := verdict.sizes.get(key):
        sign = "+" if size.bias > 0 else "-"
        bias = f"{size.bias:+.2f}σ" if abs(size.bias) < 0.1 else f"{sign}{_two_digits(abs(size.bias))}σ"
        width, coverage = f"×{_two_digits(size.width)}", f"{size.coverage:.0%}"
    elif key == MASS and verdict.sizes:
        coverage = f"{_joint_coverage(evidence, verdict):.0%}"
    kinds = ", ".join(finding.kind for finding in verdict.findings if finding.key == key)
    reading = f"tension: {kinds}" if kinds else "tension" if key in verdict.tense else ""
    pvalue = pvalue_text(item.pvalue, named=False)
    return key, f"{item.distance:.3f}", f"{item.band:.3f}", pvalue, bias, width, coverage, reading


def report(evidence: CalibrationEvidence, verdict: Verdict, state: State) -> Report:
    rows = tuple(_row(key, evidence, verdict) for key in evidence) if evidence.scored.any() else ()
    alert = verdict.outcome is Outcome.TENSION
    headline, findings = _headline(evidence, verdict, state), _sentences(evidence, verdict)
    return Report(headline, findings, alert, _COLUMNS, rows, notes_on(evidence, verdict))
