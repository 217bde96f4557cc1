"""Data sets with and without a known misfit, each with exact posterior draws."""

from dataclasses import dataclass, field

import numpy as np
from scipy import signal

from ppc_widgets import Normal, Poisson, check

POINTS = 100
DRAWS = 2000


@dataclass
class Fit:
    chain: object
    data: np.ndarray
    model: object = None
    options: dict = field(default_factory=dict)


def autoregressive(rng, rho, count):
    """With unit variance from the first point on."""
    shocks = rng.normal(size=count) * np.sqrt(1 - rho**2)
    shocks[0] = rng.normal()
    return signal.lfilter([1], [1, -rho], shocks)


def _spike(rng, count):
    return np.arange(count) == rng.integers(count)


def _line(rng, count):
    return np.exp(-0.5 * ((np.arange(count) - rng.uniform(0.1, 0.9) * count) / 1.5) ** 2)


NOISES = {
    "none": lambda rng, x: rng.normal(size=len(x)),
    "one point at 4.5σ": lambda rng, x: np.where(_spike(rng, len(x)), 4.5, rng.normal(size=len(x))),
    "t₃ noise": lambda rng, x: rng.standard_t(3, len(x)) / np.sqrt(3),
    "scatter × 1.25": lambda rng, x: rng.normal(0, 1.25, len(x)),
    "scatter × 0.8": lambda rng, x: rng.normal(0, 0.8, len(x)),
    "curvature 1.2x²": lambda rng, x: rng.normal(1.2 * x**2),
    "AR(1) of 0.35": lambda rng, x: autoregressive(rng, 0.35, len(x)),
    "line of height 3": lambda rng, x: rng.normal(3 * _line(rng, len(x))),
    "skewness 1": lambda rng, x: (rng.gamma(4, size=len(x)) - 4) / 2,
    "scatter ∝ exp(0.45x)": lambda rng, x: rng.normal(0, np.exp(0.45 * x)),
    "sinusoid of 0.65": lambda rng, x: rng.normal(0.65 * np.sin(np.pi * rng.uniform(4, 25) * x + rng.uniform(0, 7))),
}


def _underdispersed(rng, mean):
    trials = np.rint(mean / 0.4).astype(int)
    return rng.binomial(trials, mean / trials)


COUNTS = {
    "none": lambda rng, x, mean: rng.poisson(mean),
    "one point at 6σ": lambda rng, x, mean: np.where(
        _spike(rng, len(x)), np.rint(mean + 6 * np.sqrt(mean)), rng.poisson(mean)
    ),
    "variance × 1.5": lambda rng, x, mean: rng.negative_binomial(2 * mean, 2 / 3),
    "variance × 0.6": lambda rng, x, mean: _underdispersed(rng, mean),
    "factor exp(0.27x)": lambda rng, x, mean: rng.poisson(mean * np.exp(0.27 * x)),
    "wandering mean": lambda rng, x, mean: rng.poisson(mean * np.exp(0.25 * autoregressive(rng, 0.8, len(x)))),
    "line of 3.5σ": lambda rng, x, mean: rng.poisson(mean + 3.5 * np.sqrt(mean) * _line(rng, len(x))),
    "7% extra zeros": lambda rng, x, mean: rng.poisson(mean) * (rng.random(len(x)) > 0.07),
}


def linear_draws(rng, design, y, fitted_sd=False):
    """The posterior under flat priors: the coefficients, then log sd if it is fitted."""
    best = np.linalg.lstsq(design, y)[0]
    root = np.linalg.cholesky(np.linalg.inv(design.T @ design))
    steps = rng.normal(size=(DRAWS, len(best))) @ root.T
    if not fitted_sd:
        return best + steps
    sd = np.sqrt(np.square(y - design @ best).sum() / rng.chisquare(len(y) - len(best), DRAWS))
    return np.column_stack([best + steps * sd[:, None], np.log(sd)])


def line_fit(rng, misfit="none", fitted_sd=False, x=None):
    x = np.linspace(-1, 1, POINTS) if x is None else x
    y = 2 * x + 1 + NOISES[misfit](rng, x)
    chain = linear_draws(rng, np.vander(x, 2), y, fitted_sd)
    return Fit(
        chain, y, lambda theta: Normal(theta[0] * x + theta[1], np.exp(theta[2]) if fitted_sd else 1.0), {"x": x}
    )


def poisson_fit(rng, misfit="none", level=5.0, points=POINTS):
    x = np.linspace(-1, 1, points)
    shape = np.exp(-0.5 * x) / np.exp(-0.5 * x).mean()
    y = COUNTS[misfit](rng, x, level * shape)
    return Fit(rng.gamma(y.sum() + 0.5, 1 / shape.sum(), DRAWS), y, lambda theta: Poisson(theta[0] * shape), {"x": x})


SETTINGS = {
    "known errors": (line_fit, list(NOISES)),
    "fitted sd": (lambda rng, misfit: line_fit(rng, misfit, True), [name for name in NOISES if "×" not in name]),
    "Poisson": (poisson_fit, list(COUNTS)),
}

# The statistics whose sentence names each kind of misfit.
KINDS = {
    "one point at 4.5σ": {"outlier"},
    "t₃ noise": {"outlier", "ks"},
    "scatter × 1.25": {"chi2", "log_likelihood"},
    "scatter × 0.8": {"chi2", "log_likelihood"},
    "curvature 1.2x²": {"trend"},
    "AR(1) of 0.35": {"autocorrelation"},
    "line of height 3": {"bump"},
    "skewness 1": {"skew"},
    "scatter ∝ exp(0.45x)": {"spread"},
    "sinusoid of 0.65": {"periodogram"},
    "one point at 6σ": {"outlier"},
    "variance × 1.5": {"chi2", "log_likelihood"},
    "variance × 0.6": {"chi2", "log_likelihood"},
    "factor exp(0.27x)": {"trend"},
    "wandering mean": {"autocorrelation"},
    "line of 3.5σ": {"bump"},
    "7% extra zeros": {"zeros", "skew"},
}


def as_simulator(fit):
    """The same fit, with only a simulator in place of the family."""

    def simulate(theta, rng):
        family = fit.model(theta)
        return rng.poisson(family.mean) if isinstance(family, Poisson) else rng.normal(family.mean, family.sd)

    return Fit(fit.chain, fit.data, None, fit.options | {"simulate": simulate})


def checked(fit, seed, replicates=1000, **options):
    options = {"n_replicates": replicates, "rng": seed, "workers": 1, "progress": False} | fit.options | options
    return check(fit.chain, fit.data, fit.model, **options)
