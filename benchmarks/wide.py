"""Power on data with more than one axis, and how the time grows with pixels and covariates."""

import re
from functools import partial

import numpy as np

from ppc_widgets import Normal, check

from . import wide_cases as cases
from .common import on_all_cores, race, table
from .misfit_cases import checked

SETS = 200


def flags_regression(family, misfit, covariates, index):
    rng = np.random.default_rng([len(family), len(misfit), index])
    return checked(cases.regression(rng, family, misfit, covariates), index).report().alert


def places_the_source(index):
    rng = np.random.default_rng([1, index])
    centre = rng.uniform(4, 59, 2)
    first = "".join(checked(cases.image(rng, 60, centre), index).findings[:1])
    named = re.match(r"source: an excess.* data\[(\d+), (\d+)\]", first)
    return bool(named) and np.hypot(*(np.array(named.groups(), int) - centre)) <= 2


def names_the_columns(index):
    findings = checked(cases.catalogue(np.random.default_rng([2, index]), 0.35), index).findings
    return "column 1 and column 3 are correlated" in "".join(findings[:1])


def names_the_subjects_noise(index):
    findings = checked(cases.subjects(np.random.default_rng([3, index]), 0.5), index).findings
    return "".join(findings[:1]).startswith("autocorrelation[within groups]")


NAMED = {
    "a 60-count source, within two pixels": places_the_source,
    "a correlation of 0.35 between two of four columns": names_the_columns,
    "AR(1) of 0.5 within 20 subjects": names_the_subjects_noise,
}


def noise(shape, x=None):
    rng = np.random.default_rng(0)
    data = rng.normal(size=shape)
    chain = rng.normal(data.mean(), data.size**-0.5, 1000)
    return lambda: check(chain, data, lambda t: Normal(t[0], 1), x=x, n_replicates=320, workers=1, progress=False)


def main():
    row, powers = table("regression", "misfit", "3 covariates", "10 covariates"), []
    for family, misfits in cases.REGRESSION_MISFITS.items():
        for misfit in misfits:
            powers.append([on_all_cores(partial(flags_regression, family, misfit, k), SETS).mean() for k in (3, 10)])
            row(family, misfit, *powers[-1])
    row("all", "**mean power**", *np.mean(powers, axis=0))
    row = table("misfit", "named first")
    for name, function in NAMED.items():
        row(name, on_all_cores(function, SETS).mean())
    row = table("side", "image (s)", "series (s)", "ratio")
    for side in (128, 256, 512):
        image, series = race(noise((side, side)), noise(side**2, np.arange(side**2)), rounds=2)
        row(side, image, series, image / series)
    row = table("covariates of 5,000 points", "seconds")
    for count in (3, 10, 30):
        row(count, *race(noise(5000, np.random.default_rng(1).random((5000, count))), rounds=2))
