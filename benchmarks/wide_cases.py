"""Data with more than one axis, with and without a known misfit: regressions, images, a cube, a catalogue, subjects."""

import numpy as np
from scipy import special

from ppc_widgets import Binomial, Normal, Poisson

from .misfit_cases import DRAWS, Fit, autoregressive, linear_draws


def glm_draws(rng, design, y, family):
    """The normal approximation to the posterior of a Poisson or logistic regression, by Newton's method."""
    best = np.zeros(design.shape[1])
    best[0] = np.log(y.mean()) if family == "counts" else 0
    for _ in range(12):
        mean = np.exp(design @ best) if family == "counts" else special.expit(design @ best)
        cov = np.linalg.inv(design.T * (mean if family == "counts" else mean * (1 - mean)) @ design)
        best += cov @ design.T @ (y - mean)
    return rng.multivariate_normal(best, cov, DRAWS)


# The sizes are such that a test which knew the fault would see it at about 4σ.
REGRESSION_MISFITS = {
    "Normal": {"a square": 1.15, "an interaction": 1.0, "scatter that grows with the mean": 0.32},
    "counts": {"a square": 0.53, "an interaction": 0.46, "overdispersion": 0.13, "extra zeros": 0.06},
    "binary": {"a square": 1.5, "an interaction": 1.35},
}


def regression(rng, family, misfit="none", covariates=3):
    """Covariates on [−1, 1]; 150 points, or 400 binary ones."""
    x = rng.uniform(-1, 1, (400 if family == "binary" else 150, covariates))
    design = np.column_stack([np.ones(len(x)), x])
    size = {name: size * (name == misfit) for name, size in REGRESSION_MISFITS[family].items()}
    linear = x[:, :3] @ [1.0, -0.7, 0.5]
    missed = size["a square"] * (x[:, 1] ** 2 - 1 / 3) + size["an interaction"] * x[:, 0] * x[:, 2]
    options = {"x": {f"x{index}": column for index, column in enumerate(x.T)}}
    if family == "Normal":
        y = rng.normal(linear + missed, np.exp(size["scatter that grows with the mean"] * linear))
        return Fit(linear_draws(rng, design, y, True), y, lambda t: Normal(design @ t[:-1], np.exp(t[-1])), options)
    if family == "binary":
        y = rng.binomial(1, special.expit(linear + missed))
        return Fit(glm_draws(rng, design, y, family), y, lambda t: Binomial(1, special.expit(design @ t)), options)
    mean = np.exp(1.5 + linear / 2 + missed)
    if extra := size["overdispersion"]:
        mean *= rng.gamma(1 / extra, extra, len(x))
    y = rng.poisson(mean) * (rng.random(len(x)) >= size["extra zeros"])
    return Fit(glm_draws(rng, design, y, family), y, lambda t: Poisson(np.exp(design @ t)), options)


def _fitted_level(rng, y, shape, **options):
    present = ~np.isnan(y)
    chain = rng.gamma(y[present].sum() + 0.5, 1 / np.broadcast_to(shape, y.shape)[present].sum(), DRAWS)
    return Fit(chain, y, lambda theta: Poisson(theta[0] * shape), options)


def image(rng, counts=0.0, centre=(0, 0), side=64):
    """2 counts a pixel, and a source of σ = 1.5 pixels that the model lacks."""
    squares = np.add.outer((np.arange(side) - centre[0]) ** 2, (np.arange(side) - centre[1]) ** 2)
    source = counts * np.exp(-squares / (2 * 1.5**2)) / (2 * np.pi * 1.5**2)
    return _fitted_level(rng, rng.poisson(2 + source).astype(float), np.ones((side, side)))


def masked_galaxy(rng):
    """A Gaussian profile on a sloping sky, with a masked star and dead pixels."""
    row, column = np.indices((32, 40))
    design = np.stack([np.exp(-((row - 15) ** 2 + (column - 22) ** 2) / 60), np.ones(row.shape), column / 40], axis=-1)
    y = rng.normal(design @ [20, 5, 1])
    y[(np.hypot(row - 6, column - 8) < 4) | (rng.random(y.shape) < 0.03)] = np.nan
    return Fit(linear_draws(rng, design[~np.isnan(y)], y[~np.isnan(y)]), y, lambda theta: Normal(design @ theta, 1))


def cube(rng, pulse=0.0):
    """Counts by energy, pulse phase and detector. The model has no pulse."""
    energy, phase = np.geomspace(0.5, 80, 16)[:, None, None], np.linspace(0, 1, 12, endpoint=False)[:, None]
    shape = np.broadcast_to(6 * energy**-0.5, (16, 12, 6))
    y = rng.poisson(shape * (1 + pulse * np.sin(2 * np.pi * phase))).astype(float)
    return _fitted_level(rng, y, shape, x={"energy": energy, "phase": phase})


def catalogue(rng, correlation=0.0):
    """300 rows of four unlike columns, sorted by the first. The model takes the columns as independent."""
    z = rng.normal(size=(300, 4))
    z[:, 3] = correlation * z[:, 1] + np.sqrt(1 - correlation**2) * z[:, 3]
    y = (z * [1, 0.1, 30, 2] + [5, 0, 100, -3])[z[:, 0].argsort()]
    means, log_sds = np.transpose([linear_draws(rng, np.ones((300, 1)), column, True) for column in y.T])
    return Fit(np.hstack([means, log_sds]), y, lambda theta: Normal(theta[:4], np.exp(theta[4:])))


def subjects(rng, correlation=0.0):
    """20 subjects at the same 15 times, each with a fitted level; errors are AR(1) within a subject."""
    subject, time = np.repeat(np.arange(20), 15), np.tile(np.arange(15.0), 20)
    design = np.column_stack([np.eye(20)[subject], time])
    noise = np.concatenate([autoregressive(rng, correlation, 15) for _ in range(20)])
    y = rng.normal(0, 2, 20)[subject] + 0.1 * time + noise
    chain = linear_draws(rng, design, y, True)
    return Fit(chain, y, lambda t: Normal(design @ t[:-1], np.exp(t[-1])), {"x": time, "groups": subject})


CORRECT = {
    **{
        f"{family} regression, {count} covariates": lambda rng, family=family, count=count: regression(
            rng, family, covariates=count
        )
        for family in REGRESSION_MISFITS
        for count in (3, 10)
    },
    "an image of counts": image,
    "an image with a mask": masked_galaxy,
    "a cube": cube,
    "a catalogue": catalogue,
    "repeated measures": subjects,
}
