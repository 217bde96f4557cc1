"""Which faults explain a calibration's tension, the largest first."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from scipy import special

from ..arrays import Array
from ..uniformity.ks import LEVEL, ks_distance
from .evidence import CalibrationEvidence, shift_of
from .losses import selecting_parameter, selection_shift
from .scores import LOG_LIKELIHOOD, MASS, TARP
from .sizes import CENTRAL, FAR, Size

# Some five kinds are tried at once. At this level a true finding seldom gets a false companion.
_STRICT_LEVEL = LEVEL / 10


class Kind(StrEnum):
    BIASED = "biased"
    NARROW = "too narrow"
    WIDE = "too wide"
    STRAY = "sometimes far off"
    UNUSED_DATA = "not using the data"
    PRIOR = "another prior"
    SHAPE = "wrong shape"


@dataclass(frozen=True)
class Finding:
    kind: Kind
    key: str  # The score that shows it: a parameter's rank, or a joint score.
    size: float  # A bias in σ, a width ratio (NaN if only the joint region shows it), a share or a KS distance.


def _threshold(level: float, tests: int = 1) -> float:
    """In standard errors, two-sided, with Bonferroni's correction."""
    return float(-special.ndtri(level / 2 / tests))


def _divergence(finding: Finding) -> float:
    """The fault's term in the Kullback–Leibler divergence of two normals, (b² + 1/w² − 1)/2 + ln w."""
    if finding.kind is Kind.BIASED:
        return finding.size**2 / 2
    if finding.kind is Kind.STRAY:
        return finding.size * FAR**2 / 2
    return (finding.size**-2 - 1) / 2 + np.log(finding.size)


def _in_parameters(sizes: dict[str, Size], level: float, selection: float) -> list[Finding]:
    """`selection` is how many standard errors of any effect the lost mocks could account for."""
    clear, findings = _threshold(level, len(sizes)) + selection, []
    for key, size in sizes.items():
        is_biased = size.bias_z > clear
        if size.width_z > clear and is_biased:
            is_biased = size.bias_z * (1 - size.bias_from_width) > clear
        if is_biased:
            findings.append(Finding(Kind.BIASED, key, size.bias))
        if size.bias_z > clear:
            is_misscaled = size.width_z > clear
        else:
            is_misscaled = size.width_z_by_ranks > clear and size.width_z > _threshold(LEVEL)
        if is_misscaled:
            findings.append(Finding(Kind.NARROW if size.width < 1 else Kind.WIDE, key, size.width))
        if size.stray_z > clear - selection:
            findings.append(Finding(Kind.STRAY, key, size.stray_share))
    return sorted(findings, key=_divergence, reverse=True)


def _widening(sizes: list[Size]) -> float:
    """Stouffer's sum of the widths' significances: positive if the posteriors are too wide on the whole."""
    return sum(np.sign(size.width - 1) * size.width_z_by_ranks for size in sizes) / np.sqrt(len(sizes))


def _with_shared_width(findings: list[Finding], sizes: dict[str, Size], mass: float, clear: float) -> list[Finding]:
    """A slight fault of every parameter is clear in only the unluckiest few, whose sizes overstate it."""
    rest = [size for key, size in sizes.items() if all(item.key != key for item in findings)]
    if len(rest) <= max(1, len(sizes) / 2) or any(item.kind in (Kind.BIASED, Kind.STRAY) for item in findings):
        return findings
    widening = _widening(rest)
    if min(abs(widening), -np.sign(widening) * mass) < clear:
        return findings
    width = float(np.median([size.width for size in sizes.values()]))
    distinct = [
        item
        for item in findings
        if sizes[item.key].width_z * abs(1 - np.log(width) / np.log(item.size)) > _threshold(_STRICT_LEVEL, len(sizes))
    ]
    return [*distinct, Finding(Kind.WIDE if widening > 0 else Kind.NARROW, MASS, width)]


def _at_level(scores: dict[str, Array], sizes: dict[str, Size], level: float, selection: float) -> list[Finding]:
    clear, findings = _threshold(level) + selection, _in_parameters(sizes, level, selection)
    mass = shift_of(scores[MASS])
    findings = _with_shared_width(findings, sizes, mass, clear)
    if LOG_LIKELIHOOD in scores and (likelihood := shift_of(scores[LOG_LIKELIHOOD])) < -clear:
        unused = Finding(Kind.UNUSED_DATA, LOG_LIKELIHOOD, float(1 - scores[LOG_LIKELIHOOD].mean()))
        if all(size.is_static for size in sizes.values()):
            return [unused]
        # Draws that are biased or too widely spread also fit worse than the truth. Then the mass score shows it too.
        is_wide = _widening(list(sizes.values())) > _threshold(LEVEL) and likelihood > mass - clear
        if not is_wide and mass < -likelihood / 2 and all(item.kind is Kind.NARROW for item in findings):
            findings.append(unused)
    if findings:
        return findings
    shortfall = (CENTRAL - np.mean(scores[MASS] < CENTRAL)) / np.sqrt(CENTRAL * (1 - CENTRAL) / len(scores[MASS]))
    if abs(mass) > clear and np.sign(mass) * shortfall > _threshold(LEVEL):
        return [Finding(Kind.NARROW if mass > 0 else Kind.WIDE, MASS, np.nan)]
    if abs(shift_of(scores[TARP])) > clear:
        return [Finding(Kind.PRIOR, TARP, float(scores[TARP].mean()))]
    return []


def diagnose(evidence: CalibrationEvidence, mocks: Array, sizes: dict[str, Size]) -> list[Finding]:
    """At least one finding, for a mask of mocks whose scores are in tension."""
    scores, selection = evidence.scores_of(mocks), 0.0
    if selecting_parameter(evidence, ~mocks) is not None:
        selection = selection_shift(1 - mocks.mean()) * np.sqrt(mocks.sum())
    for level, allowance in ((_STRICT_LEVEL, selection), (LEVEL, 0.0)):
        if findings := _at_level(scores, sizes, level, allowance):
            return findings if level == _STRICT_LEVEL else findings[:1]
    worst = max(scores, key=lambda key: ks_distance(scores[key]))
    return [Finding(Kind.SHAPE, worst, ks_distance(scores[worst]))]
