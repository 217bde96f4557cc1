"""How often a correct model is flagged at 5%."""

from functools import partial

import numpy as np

import ppc_widgets

from .common import on_all_cores, table
from .correct_cases import CASES

SETS, COSTLY_SETS = 1000, 400


def alarms(case, index):
    fit = CASES[case](np.random.default_rng([len(case), index]))
    result = ppc_widgets.check(
        fit.chain, fit.data, fit.model, n_replicates=1000, rng=index, workers=1, progress=False, **fit.options
    )
    singles = [item.pvalue for item in result.comparisons if item.group is None]
    return [result.report().alert, *(pvalue < 0.05 for pvalue in (result.pvalue, result.uniformity.pvalue, *singles))]


def main():
    row = table("correct model", "sets", "overall p", "KS plot", "worst single statistic", '"Look harder"')
    for case in CASES:
        sets = COSTLY_SETS if "emcee" in case or "10,000" in case else SETS
        rates = on_all_cores(partial(alarms, case), sets).mean(axis=0)
        row(case, sets, rates[1], rates[2], rates[3:].max(), rates[0])
