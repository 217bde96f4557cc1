"""What a calibration's evidence supports: a tension and its causes, none, or no verdict."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from ..arrays import Array
from ..uniformity.ks import LEVEL
from .evidence import CalibrationEvidence
from .findings import Finding, Kind, diagnose
from .losses import Outside, could_explain, could_hide, find_outside
from .sizes import Size, measure_sizes

LEAST_MOCKS = 20


class Outcome(Enum):
    TENSION = auto()
    NO_TENSION = auto()
    TOO_FEW = auto()
    LOSSES_COULD_EXPLAIN = auto()
    LOSSES_COULD_HIDE = auto()
    DOUBTFUL_TRUTHS = auto()


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    findings: tuple[Finding, ...]
    sizes: dict[str, Size]  # Empty if there are too few mocks.
    outside: Outside
    tense: frozenset[str]  # The scores to mark.


def _is_plain_bias(evidence: CalibrationEvidence, inside: Array) -> bool:
    """A shifted posterior takes its bounds along. Truths beyond them are then an effect, and not the cause."""
    findings = diagnose(evidence, evidence.scored, measure_sizes(evidence, evidence.scored))
    # A bound cannot put the typical truth a whole σ off, and yet leave the errors' scatter as it should be.
    is_beyond_bounds = abs(findings[0].size) > 1 or (bool(inside.any()) and not could_explain(evidence, inside))
    return is_beyond_bounds and all(item.kind is Kind.BIASED for item in findings)


def judge(evidence: CalibrationEvidence) -> Verdict:
    outside, is_tense = find_outside(evidence), evidence.pvalue < LEVEL
    kept = evidence.scored & ~outside.mocks
    if is_tense and outside.mocks.any() and _is_plain_bias(evidence, kept):
        outside, kept = Outside(np.zeros_like(kept), ()), evidence.scored
    if kept.sum() < LEAST_MOCKS:
        return Verdict(Outcome.TOO_FEW, (), {}, outside, frozenset())
    sizes = measure_sizes(evidence, kept)
    if is_tense and not could_explain(evidence, kept):
        findings = tuple(diagnose(evidence, kept, sizes))
        joint = {key for key, item in evidence.items() if key not in sizes and item.pvalue < LEVEL / 4}
        return Verdict(Outcome.TENSION, findings, sizes, outside, frozenset(joint | {item.key for item in findings}))
    if is_tense:
        outcome = Outcome.LOSSES_COULD_EXPLAIN
    elif could_hide(evidence):
        outcome = Outcome.LOSSES_COULD_HIDE
    else:
        outcome = Outcome.DOUBTFUL_TRUTHS if evidence.truths_doubt else Outcome.NO_TENSION
    return Verdict(outcome, (), sizes, outside, frozenset())
