"""A calibration in plain words."""

from typing import Any

import numpy as np
from scipy import special

from .calibration import LOG_LIKELIHOOD, MASS, TARP, Calibration
from .ks import LEVEL
from .text import pvalue_text, report_tree

_LEAST_MOCKS = 20
_CLEAR = 2.7  # Standard errors, beyond which a cause is named.


def is_tense(result: Calibration, key: str) -> bool:
    return result.pvalue < LEVEL and (result.tests[key].pvalue < LEVEL / 4 or abs(result.shift(key)) > _CLEAR)


def _findings(result: Calibration) -> list[str]:
    count = int(result.scored.sum())
    clear = max(_CLEAR, -special.ndtri(0.005 / len(result.fitted)))
    findings, widths = [], {}
    for key, index in zip(result.rank_keys, result.fitted):
        errors = -special.ndtri(result.tests[key].values)
        if abs(errors.mean()) * np.sqrt(count) > clear * max(1, errors.std()):
            findings.append(
                f"Biased in {result.names[index]}: the fit lies about {abs(errors.mean()):.2g}σ "
                f"too {'high' if errors.mean() > 0 else 'low'}."
            )
        if abs(np.log(errors.std())) * np.sqrt(2 * count) > clear:
            widths[result.names[index]] = errors.std()
    mass = result.shift(MASS)
    for word, sign in (("narrow", 1), ("wide", -1)):
        names = [name for name, width in widths.items() if sign * (width - 1) > 0]
        # A bias alone also pushes truths outwards.
        if names or (sign * mass > _CLEAR and not widths and not (findings and sign > 0)):
            which = f" in {', '.join(names)}" if names else ""
            inside = np.mean(result.tests[MASS].values < 0.68)
            findings.append(f"Too {word}{which}: the posterior's 68% region holds the truth in {inside:.0%} of mocks.")
    if LOG_LIKELIHOOD in result.tests and result.shift(LOG_LIKELIHOOD) < min(mass, 0) - _CLEAR:
        findings.append(
            "Not using the data, or not all of it: truths fit their own mocks better than the posterior's draws do. "
            "A dropped correlation looks the same."
        )
    if not findings and is_tense(result, TARP) and not is_tense(result, MASS):
        findings.append(
            "Truths lie nearer to, or further from, the prior's bulk than the fit expects: "
            "does it use the truths' prior?"
        )
    worst = min(result.tests, key=lambda key: result.tests[key].pvalue)
    return findings or [
        f"The posterior has the wrong shape: the {worst} score strays {result.tests[worst].distance:.2g} from uniform."
    ]


def derived_notes(result: Calibration) -> list[str]:
    total, notes = result.n_mocks, []
    if result.n_failed:
        notes.append(
            f"{result.n_failed:,} of {total:,} mocks failed, and are left out of the scores. "
            f"The first: {result.first_error}"
        )
    if result.n_unconverged:
        notes.append(
            f"{result.n_unconverged:,} of {total:,} mocks did not converge, and are left out of the scores. "
            "Give more steps or, for a posterior with several modes, a fit of your own."
        )
    if short := result.n_short:
        notes.append(
            f"{short:,} of {total:,} mocks have short chains, under ten autocorrelation times, "
            "and may not have converged. They are thinned and scored; a tension may be the chains'."
        )
    if result.ignored:
        notes.append(
            f"The fit ignores {', '.join(result.names[index] for index in result.ignored)}. "
            "This result is only as good as the spread of those truths: if the real data's values are rare among "
            "them, a fault is hidden. See the 'ignored' view, and narrow the truths with refine()."
        )
    if result.truths_are_draws:
        notes.append(
            "The truths are draws, not the fit's prior. Correct code can fail this test unless that prior is flat."
        )
    if not result.has_likelihood:
        notes.append(
            "There is no log-likelihood score, so a fit that ignores the data would go unseen. Give log_likelihood=."
        )
    return notes


def report(result: Calibration) -> dict[str, Any]:
    count = int(result.scored.sum())
    size = f"{count:,} mock{'' if count == 1 else 's'}" + (
        f"; {result.n_mocks - count:,} more failed or did not converge" if count < result.n_mocks else ""
    )
    alert = count >= _LEAST_MOCKS and result.pvalue < LEVEL
    if alert:
        headline = f"Look harder: the fit is not honest about its parameters ({pvalue_text(result.pvalue)}, {size})."
    elif count < _LEAST_MOCKS:
        headline = f"No verdict: too few mocks are scored ({size})."
    else:
        headline = f"These scores show no tension ({pvalue_text(result.pvalue)}, {size})."
    rows = tuple(
        (
            key,
            f"{item.distance:.3f}",
            f"{item.band:.3f}",
            f"{result.shift(key):+.1f}σ",
            pvalue_text(item.pvalue, named=False),
            "tension" if alert and is_tense(result, key) else "",
        )
        for key, item in (result.tests.items() if count else ())
    )
    header = ("score", "KS distance", "95% band", "shift", "KS p", "")
    notes = [*result.run_notes, *derived_notes(result)]
    return report_tree(headline, _findings(result) if alert else (), alert, header, rows, notes)
