"""A check in plain words: whether something is wrong, what kind of thing, and where."""

from typing import Any

import numpy as np

from .check import LEAST_REPLICATES, Check
from .columns import Column
from .ks import LEVEL
from .meanings import MEANINGS, Meaning, impossible_points
from .text import number_text, pvalue_text, report_tree

REPEATS = (
    "The simulator repeats itself: two calls at one theta gave identical data sets. "
    "It must add noise, drawn from `rng`, and must not set a seed of its own."
)
_MOST_FINDINGS = 4
_LOCATING = ("outlier", "bump", "periodogram")
_PIT_LEVEL = LEVEL / 25  # The KS plot is a second look at the same data, so it speaks only when it is sure.


def _centres(result: Check, key: str) -> tuple[str, str]:
    """The median real and synthetic values, with the digits that tell them apart."""
    item = result.comparisons[key]
    real, synthetic = (values[~np.isnan(values)] for values in (item.real, item.synthetic))
    low, middle, high = np.quantile(synthetic, [0.16, 0.5, 0.84], method="nearest") if len(synthetic) else [np.nan] * 3
    spread = float(high - low) / 2 if np.isfinite([low, high]).all() else 0.0
    centre = np.quantile(real, 0.5, method="nearest") if len(real) else np.nan
    return number_text(centre, spread), number_text(middle, spread) + (
        f" ± {number_text(float(f'{spread:.2g}'))}" if spread else ""
    )


def _finding(result: Check, column: Column) -> str:
    item = result.comparisons[column.key]
    high = item.below > item.above
    if column.builtin in MEANINGS:
        meaning = Meaning(result, column.key, result.mean_residuals(column.group), high)
        words = MEANINGS[column.builtin](meaning)
    else:
        real, synthetic = _centres(result, column.key)
        words = f"the real value, {real}, is {'higher' if high else 'lower'} than the model's {synthetic}"
    count = np.count_nonzero(~np.isnan(item.real) & ~np.isnan(item.synthetic))
    as_far = round(count * (item.equal + (item.above if high else item.below)))
    return f"{column.key}: {words} ({as_far:,} of {count:,} replicates as {'high' if high else 'low'})."


def _findings(result: Check) -> list[str]:
    """The strongest tensions, without those that repeat another, and with all that point to a place."""
    if impossible := impossible_points(result):
        return [impossible]
    columns = {column.key: column for column in result.columns}
    tense = [columns[key] for key in result.tensions]
    kinds = {(column.builtin, column.group) for column in tense}
    tense = [item for item in tense if item.builtin != "log_likelihood" or ("chi2", item.group) not in kinds]
    # Which group is off in scale or level is news; that it shares the whole data's pattern is not.
    tense = [
        item
        for item in tense
        if item.group is None or item.builtin in (None, "chi2") or (item.builtin, None) not in kinds
    ]
    return [
        _finding(result, column)
        for rank, column in enumerate(tense)
        if rank < _MOST_FINDINGS or (column.builtin in _LOCATING and column.group is None)
    ]


def verdict(result: Check, key: str) -> str:
    """A word or two on one statistic; empty where there is nothing to say."""
    item = result.comparisons[key]
    if key in result.tensions:
        return f"tension: {'high' if item.below > item.above else 'low'}"
    if item.informative:
        return ""
    return "undefined" if np.isnan(item.equal) else "constant" if item.equal == 1 else "blind"


def derived_notes(result: Check) -> list[str]:
    notes = []
    explanations = {
        "blind": "Blind, because the fit can tune the model to match, as a fitted scale does",
        "constant": "Constant, the same for every data set, and so uninformative",
    }
    for word, explanation in explanations.items():
        if keys := [key for key in result.comparisons if verdict(result, key) == word]:
            notes.append(
                f"{explanation}: {', '.join(keys[:8])}{', …' if len(keys) > 8 else ''}. That is no reassurance."
            )
    if result.is_discrete and any(column.of_residuals for column in result.columns):
        notes.append("Residuals of counts are randomised, so at low counts their p-values vary with the seed.")
    if "mean" in result.comparisons and result.profile.rank_counts is not None and not result.is_discrete:
        means = result.comparisons["mean"].synthetic
        repeats = len(means) - len(np.unique(means))
        # Data that repeat a value may come from few, and then replicates agree by chance.
        if repeats > len(means) / 10 and len(np.unique(result.observed.values)) == len(result.observed.values) > 1:
            notes.append(f"{repeats:,} replicates repeat earlier ones: does the simulator draw its noise from `rng`?")
    undefined = (np.isnan(result.real) | np.isnan(result.synthetic)).sum(axis=0)
    notes += [
        f"{column.key} is NaN in {count:,} of {result.n_replicates:,} pairs, which are left out of its shares."
        for column, count in zip(result.columns, undefined)
        if count
    ]
    return notes


def report(result: Check) -> dict[str, Any]:
    findings = _findings(result)
    informative = sum(item.informative for item in result.comparisons.values())
    uniformity = result.uniformity
    pit_alert = uniformity.pvalue < _PIT_LEVEL
    if pit_alert and not findings:
        findings.append(
            f"KS plot: PIT values stray {uniformity.distance:.2g} from uniform; the band is {uniformity.band:.2g}."
        )
    counted = f"{informative} statistic{'' if informative == 1 else 's'}"
    size = f"{pvalue_text(result.pvalue)} over {counted}, {result.n_replicates:,} replicates"
    if REPEATS in result.run_notes:
        headline, findings = "No verdict: the synthetic data have no noise.", [REPEATS]
    elif result.tensions:
        headline = f"Look harder: the data differ from what this model produces ({size})."
    elif findings:
        headline = "Look harder: the data are not spread as this model predicts."
    elif not informative:
        headline = "No verdict: none of these statistics can tell any data from the model's. Try others."
    elif result.n_replicates < LEAST_REPLICATES:
        headline = f"No verdict: {result.n_replicates} replicates are too few."
    else:
        headline = f"These statistics show no tension ({size})."
    rows = [
        (
            key,
            *_centres(result, key),
            *(f"{share:.3f}" for share in (item.below, item.equal, item.above, item.error)),
            pvalue_text(item.pvalue, named=False) if item.informative else "–",
            verdict(result, key),
        )
        for key, item in result.comparisons.items()
    ]
    pit_verdict = "outside the band" if uniformity.pvalue < LEVEL else ""
    pit_pvalue = pvalue_text(uniformity.pvalue, named=False)
    rows.append(
        ("KS plot", f"{uniformity.distance:.3g}", f"< {uniformity.band:.2g}", "", "", "", "", pit_pvalue, pit_verdict)
    )
    header = ("statistic", "real", "synthetic", "below", "equal", "above", "error", "p", "")
    return report_tree(headline, findings, bool(findings), header, rows, [*result.run_notes, *derived_notes(result)])
