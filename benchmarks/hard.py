"""Power on the hard cases, how often a period is named, and how often the seed decides."""

import re
from functools import partial

import numpy as np

from .common import on_all_cores, table
from .hard_cases import BORDERLINE, POWER, hot_jupiter
from .misfit_cases import checked

SETS = 200


def is_flagged(case, index):
    return checked(POWER[case](np.random.default_rng([len(case), index])), index).report().alert


def two_seeds(case, index):
    fit = BORDERLINE[case](np.random.default_rng([len(case), index]))
    return [checked(fit, seed, 4000).report().alert for seed in (index, 2 * SETS + index)]


def names_the_planet(index):
    rng = np.random.default_rng([3, index])
    period = rng.uniform(3, 5)
    named = re.search(r"period ([\d.]+)", "".join(checked(hot_jupiter(rng, period), index).findings[:1]))
    return bool(named) and abs(float(named[1]) / period - 1) < 0.005


def main():
    row = table("misfit", "found")
    for case in POWER:
        row(case, on_all_cores(partial(is_flagged, case), SETS).mean())
    row("a planet of 3 to 5 days in 60 velocities, named first", on_all_cores(names_the_planet, SETS).mean())
    row = table("borderline misfit", "flagged", "two seeds disagree")
    for case in BORDERLINE:
        verdicts = on_all_cores(partial(two_seeds, case), SETS)
        row(case, verdicts.mean(), np.mean(verdicts[:, 0] != verdicts[:, 1]))
