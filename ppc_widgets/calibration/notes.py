"""What a reader should know about a calibration's mocks and truths, and what to do about it."""

import numpy as np

from ..results.report import number_text
from .evidence import CalibrationEvidence
from .losses import selecting_parameter
from .mocks import Status, option_name
from .verdict import Verdict

OUTSIDE = "the truth lies outside the fit's bounds"


def loss_causes(evidence: CalibrationEvidence, verdict: Verdict) -> list[tuple[str, int]]:
    """Each reason why a mock does not count, with its number of mocks; the commonest first."""
    causes = [(cause, count) for cause, count, _ in evidence.failures]
    causes += [("the chain did not converge", evidence.n_unconverged), (OUTSIDE, int(verdict.outside.mocks.sum()))]
    return sorted((item for item in causes if item[1]), key=lambda item: -item[1])


def _loss_notes(evidence: CalibrationEvidence, verdict: Verdict) -> list[str]:
    total = evidence.n_mocks
    notes = [
        f"{count:,} of {total:,} mocks failed, and are left out of the scores. The first: {message}"
        for _, count, message in evidence.failures
    ]
    if evidence.n_unconverged:
        steps, fit = (option_name(name, evidence.in_magic) for name in ("steps", "fit"))
        notes.append(
            f"{evidence.n_unconverged:,} of {total:,} mocks did not converge, and are left out of the scores. "
            f"Run longer chains with {steps} or, for a posterior with several modes, give your own with {fit}."
        )
    if (index := selecting_parameter(evidence, ~evidence.scored)) is not None:
        low, high = np.quantile(evidence.truths[~evidence.scored, index], [0, 1])
        span = " to ".join(number_text(value, (high - low) / 4) for value in (low, high))
        notes.append(
            f"The lost mocks are not a random sample: their true {evidence.names[index]} runs from {span}. "
            "Leaving them out can bias the scores of an honest fit."
        )
    if count := int(verdict.outside.mocks.sum()):
        spreads = dict(zip(evidence.names, evidence.truths.std(axis=0)))
        signs = [
            f"no posterior reaches {side} {name} = {number_text(edge, spreads[name])}"
            for name, side, edge in verdict.outside.walls
        ]
        notes.append(
            f"In {count:,} of {total:,} mocks {OUTSIDE}: {'; '.join(signs) or 'log_prob is -inf there'}. "
            "Draw the truths from the fit's own prior, or widen its bounds. The table's sizes leave these mocks out."
        )
    return notes


def _truth_notes(evidence: CalibrationEvidence) -> list[str]:
    notes = []
    if evidence.truths_doubt:
        notes.append(
            f"The truths come from a refinement that has not arrived. {evidence.truths_doubt} "
            "They may be far from the real data's parameters."
        )
    if evidence.ignored:
        advice = "" if evidence.truths_are_refined else ", and narrow the truths with refine()"
        notes.append(
            f"The fit ignores {', '.join(evidence.names[index] for index in evidence.ignored)}. "
            "This result is only as good as the spread of those truths: if the real data's values are rare among "
            f"them, a fault is hidden. See the 'ignored' view{advice}."
        )
    if evidence.truths_are_draws:
        notes.append(
            "The truths are draws, not the fit's prior. Correct code can fail this test unless that prior is flat."
        )
    return notes


def notes_on(evidence: CalibrationEvidence, verdict: Verdict) -> tuple[str, ...]:
    notes = [*evidence.run_notes, *_loss_notes(evidence, verdict)]
    if short := np.count_nonzero(evidence.status == Status.SHORT):
        notes.append(
            f"{short:,} of {evidence.n_mocks:,} mocks have short chains, under ten autocorrelation times, "
            "and may not have converged. They are thinned and scored; a tension may be the chains'."
        )
    notes += _truth_notes(evidence)
    if not evidence.has_likelihood:
        is_static = verdict.sizes and all(size.is_static for size in verdict.sizes.values())
        notes.append(
            "There is no log-likelihood score, so a fit that ignores the data would go unseen. "
            + ("This one may: its posterior is much the same for every mock. " if is_static else "")
            + f"Give {option_name('log_likelihood', evidence.in_magic)}."
        )
    return tuple(notes)
