"""A refinement in plain words."""

from ..arrays import Array
from ..jobs.plan import State
from ..results.endings import ending_words
from ..results.report import Report, number_text
from .evidence import (
    RefinementEvidence,
    has_few_effective_draws,
    is_still_closing_in,
    median_and_range,
    missed_summaries,
)


def quantile_texts(values: Array, weights: Array | None = None) -> list[str]:
    """One parameter's median, 5% and 95% quantiles, with the digits that tell them apart."""
    middle, low, high = median_and_range(values, weights)
    # Where most draws are equal, the whole range sets the digits.
    spread = (high - low) / 4 or (values.max() - values.min()) / 4 or 1e-9 * abs(middle)
    return [number_text(value, spread) for value in (middle, low, high)]


def doubts(evidence: RefinementEvidence) -> tuple[str, ...]:
    """Why the draws cannot stand for the real data's parameters; empty if the search has arrived."""
    found = []
    if missed := missed_summaries(evidence):
        found.append(
            f"No kept simulation reaches the real value of summary {missed}: the search needs more simulations, "
            "or the model and prior cannot produce these data."
        )
    elif is_still_closing_in(evidence):
        found.append("The kept simulations are still closing in on the real summaries: run more.")
    if has_few_effective_draws(evidence):
        found.append("A few draws hold most of the weight: run more simulations, or use fewer summaries.")
    return tuple(found)


def _headline(evidence: RefinementEvidence, is_doubtful: bool, state: State) -> str:
    done, target = evidence.n_simulations, evidence.settings["n_simulations"]
    ending = ending_words(state, done, target)
    kept = f"Kept {len(evidence.draws):,} of {done:,} simulations; effective sample size {evidence.effective_size:.0f}."
    progress = f"unfinished, at {done:,} of {target:,} simulations"
    progress += f": {ending}" if state in ("stopped", "failed") else ""
    if is_doubtful:
        return f"No verdict: the search has not arrived{f', and is {progress}' if ending else ''}. {kept}"
    return f"The search is {progress}. {kept}" if ending else kept


def report(evidence: RefinementEvidence, found: tuple[str, ...], state: State, run_notes: tuple[str, ...]) -> Report:
    """`found` are the evidence's doubts."""
    draws = evidence.draws
    rows = tuple(
        (name, *("{} ({} to {})".format(*quantile_texts(*item)) for item in ((prior,), (refined, draws.weights))), "")
        for name, prior, refined in zip(draws.names, evidence.prior_draws.T, draws.values.T)
    )
    approximate = (
        f"The effective sample size is {evidence.effective_size:.0f}. The draws are approximate: wider than the "
        "posterior, and blind to whatever the summaries leave out."
    )
    header = ("parameter", "prior: median (90%)", "refined: median (90%)", "")
    return Report(_headline(evidence, bool(found), state), found, bool(found), header, rows, (*run_notes, approximate))
