"""Small seeded versions of the misfit and false-alarm benchmarks, on other data sets than theirs.

Bounds lie about three binomial errors beyond the benchmarks' rates.
"""

import numpy as np
import pytest

from benchmarks import likelihood_cases
from benchmarks.correct_cases import MANY_COUNTS
from benchmarks.false_alarms import CASES, COSTLY
from benchmarks.misfit_cases import KINDS, SETTINGS, as_simulator, checked


def results(make, count, lane=7):
    return [checked(make(np.random.default_rng([lane, index])), index, 400) for index in range(count)]


def test_false_alarms():
    found = [item for fit, _ in SETTINGS.values() for item in results(lambda rng, fit=fit: fit(rng, "none"), 250)]
    assert 0.025 <= np.mean([item.report().alert for item in found]) <= 0.075
    assert 0.02 <= np.mean([item.uniformity.pvalue < 0.05 for item in found]) <= 0.075


@pytest.mark.parametrize(
    ("form", "count", "least"), [(lambda fit: fit, 30, 0.67), (as_simulator, 12, 0.6)], ids=["family", "simulator"]
)
def test_power_and_findings(form, count, least):
    cases = [(fit, misfit) for fit, misfits in SETTINGS.values() for misfit in misfits[1:]]
    # Each misfit gets noise of its own, or one unlucky set would count ten times.
    flagged = [
        (misfit, item.findings)
        for lane, (fit, misfit) in enumerate(cases)
        for item in results(lambda rng, fit=fit, misfit=misfit: form(fit(rng, misfit)), count, lane)
        if item.report().alert
    ]
    assert len(flagged) / (count * len(cases)) >= least
    assert (
        np.mean([findings[0].partition(":")[0].partition("[")[0] in KINDS[misfit] for misfit, findings in flagged])
        >= 0.77
    )
    assert np.mean([len(findings) for _, findings in flagged]) < 1.2


def test_correct_models_of_other_kinds():
    """No case is far off by itself, and together they hold the level."""
    cheap = [case for case in CASES if not any(word in case for word in COSTLY)]
    alarms = {
        case: sum(item.report().alert for item in results(CASES[case], 30, lane)) for lane, case in enumerate(cheap)
    }
    assert {case: count for case, count in alarms.items() if count > 6} == {}
    assert 0.028 <= sum(alarms.values()) / (30 * len(cheap)) <= 0.07


def test_the_short_cuts_for_many_counts_hold_the_level():
    found = [item for lane, case in enumerate(MANY_COUNTS.values()) for item in results(case, 70, lane)]
    assert 0.015 <= np.mean([item.report().alert for item in found]) <= 0.09


def test_limits_mixtures_processes_joint_fits_and_ready_replicates_hold_the_level():
    cases = likelihood_cases.CORRECT | {
        "25% upper limits, by emcee": lambda rng: likelihood_cases.limits(rng, 0.25),
        "three unlike data sets, by emcee": likelihood_cases.three_data_sets,
    }
    alarms = {
        case: sum(item.report().alert for item in results(cases[case], 25, lane)) for lane, case in enumerate(cases)
    }
    assert {case: count for case, count in alarms.items() if count > 5} == {}
    assert 0.015 <= sum(alarms.values()) / (25 * len(cases)) <= 0.085


def test_limits_keep_most_of_the_power():
    def power(share):
        return sum(item.report().alert for item in results(lambda rng: likelihood_cases.limits(rng, share, 1.5), 60))

    assert power(0.25) >= 0.8 * power(1e-9) > 30
