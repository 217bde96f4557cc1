"""How often a correct model gets "Look harder"."""

from functools import partial

import numpy as np

from . import correct_cases, wide_cases
from .common import on_all_cores, table
from .misfit_cases import checked

CASES = correct_cases.CASES | wide_cases.CORRECT
SETS, COSTLY_SETS = 1000, 400
COSTLY = ("emcee", "10,000", "1,200", *wide_cases.CORRECT)


def alarms(case, index):
    result = checked(CASES[case](np.random.default_rng([len(case), index])), index)
    return result.report().alert, result.report().headline.startswith("No verdict"), result.uniformity.pvalue < 0.05


def main():
    row = table("correct model", "sets", '"Look harder"', '"No verdict"', "KS plot")
    for case in CASES:
        sets = COSTLY_SETS if any(word in case for word in COSTLY) else SETS
        row(case, sets, *on_all_cores(partial(alarms, case), sets).mean(axis=0))
