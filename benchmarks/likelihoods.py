"""False alarms and power with limits, mixtures, Gaussian processes, joint fits and ready replicates."""

import re
from functools import partial

import numpy as np

from ppc_widgets import Normal, check

from .common import on_all_cores, race, table
from .likelihood_cases import CORRECT, bad_band, fitted_kernel, limits, ready
from .misfit_cases import checked, line_fit

SETS, POWER_SETS = 500, 200
MISFITS = {
    "a missed curvature, with no limits": lambda rng: limits(rng, 1e-9, curvature=1.3),
    "the same data, with 25% limits": lambda rng: limits(rng, 0.25, curvature=1.3),
    "a missed curvature, from the model": lambda rng: line_fit(rng, "curvature 1.2x²"),
    "the same, from ready replicates": lambda rng: ready(rng, line_fit(rng, "curvature 1.2x²")),
}


def alarms(case, index):
    result = checked(CORRECT[case](np.random.default_rng([len(case), index])), index)
    parts = result.data_sets.values() or [result]
    return result.report().alert, np.mean([part.uniformity.pvalue < 0.05 for part in parts])


def is_flagged(case, index):
    return checked(MISFITS[case](np.random.default_rng([1, index])), index).report().alert


def names_the_band(index):
    findings = checked(bad_band(np.random.default_rng([2, index]), index % 8), index).findings
    return bool(findings) and findings[0].startswith("bands: ") and f"data[{index % 8}]" in findings[0]


def places_the_flare(index, points=30_000):
    findings = checked(fitted_kernel(np.random.default_rng([3, index]), points, flare=10), index, 400).findings
    place = re.search(r"x = ([\d.]+)", "".join(findings[:1]))
    return bool(place) and abs(float(place[1]) - 0.06 * points) < 1


def main():
    row = table("correct model", "sets", '"Look harder"', "KS plot")
    for case in CORRECT:
        row(case, SETS, *on_all_cores(partial(alarms, case), SETS).mean(axis=0))
    row = table("misfit", "found")
    for case in MISFITS:
        row(case, on_all_cores(partial(is_flagged, case), 2 * POWER_SETS).mean())
    row("one 5σ band of 8 beside 3,000 pixels, named", on_all_cores(names_the_band, POWER_SETS).mean())
    row("a flare of S/N 10 in 30,000 points of a celerite2 process, placed", on_all_cores(places_the_flare, 20).mean())
    fit = fitted_kernel(np.random.default_rng(0), 30_000)
    process, normal = race(
        lambda: check(fit.chain, fit.data, fit.model, progress=False, **fit.options),
        lambda: check(fit.chain, fit.data, lambda theta: Normal(0, np.exp(theta[0])), progress=False, **fit.options),
        rounds=2,
    )
    table("30,000 points", "celerite2 (s)", "Normal (s)", "ratio")("", process, normal, process / normal)
