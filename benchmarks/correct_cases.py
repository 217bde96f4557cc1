"""Correct models of many kinds, on which any alarm is false."""

from dataclasses import replace

import emcee
import numpy as np
from scipy import special, stats

from ppc_widgets import Binomial, Multinomial, MultivariateNormal, NegativeBinomial, Normal, Poisson, StudentT
from ppc_widgets.families.base import stack
from ppc_widgets.inputs.grid import Grid

from .misfit_cases import DRAWS, Fit, autoregressive, line_fit, linear_draws, poisson_fit


def run_emcee(rng, log_prob, start, steps=900):
    sampler = emcee.EnsembleSampler(24, len(start), log_prob, vectorize=True)
    sampler.random_state = np.random.RandomState(rng.integers(2**32)).get_state()
    sampler.run_mcmc(start + 0.05 * rng.normal(size=(24, len(start))), steps)
    return sampler


def uneven(rng):
    seasons = rng.choice(8, 150) + rng.uniform(0, 0.35, 150)
    return line_fit(rng, fitted_sd=True, x=np.round(seasons, 2) / 4 - 1)


def binary(rng):
    x = np.linspace(-2, 2, 120)
    y = rng.random(120) < special.expit(1.2 * x - 0.4)

    def log_prob(theta):
        return special.log_expit((2 * y - 1) * (theta[:, :1] * x + theta[:, 1:])).sum(axis=1)

    return Fit(
        run_emcee(rng, log_prob, np.zeros(2)),
        y,
        lambda theta: Binomial(1, special.expit(theta[0] * x + theta[1])),
        {"x": x},
    )


def heavy_tailed(rng):
    y = 3 + 2 * rng.standard_t(3, 80)

    def log_prob(theta):
        return (-2 * np.log1p(((y - theta[:, :1]) / np.exp(theta[:, 1:])) ** 2 / 3) - theta[:, 1:]).sum(axis=1)

    return Fit(run_emcee(rng, log_prob, np.zeros(2)), y, lambda theta: StudentT(3, theta[0], np.exp(theta[1])))


def correlated(rng):
    x = np.linspace(-1, 1, 80)
    cov = 0.8 ** abs(np.arange(80)[:, None] - np.arange(80))
    y, whiten = 2 * x + 1 + autoregressive(rng, 0.8, 80), np.linalg.inv(np.linalg.cholesky(cov))
    chain = linear_draws(rng, whiten @ np.vander(x, 2), whiten @ y)
    return Fit(chain, y, lambda theta: MultivariateNormal(theta[0] * x + theta[1], cov), {"x": x})


def hierarchical(rng, groups=12, size=5, label=True):
    """Group means from N(mu, tau²), with flat priors on mu and tau; the posterior is drawn on a grid of tau."""
    member = np.repeat(np.arange(groups), size)
    y = rng.normal(0, 1.5, groups)[member] + rng.normal(size=len(member))
    means, taus = y.reshape(groups, size).mean(axis=1), np.linspace(0.01, 8, 400)
    variances = taus**2 + 1 / size
    log_weights = -0.5 * ((groups - 1) * np.log(variances) + groups * means.var() / variances)
    tau = rng.choice(taus, DRAWS, p=special.softmax(log_weights))[:, None]
    mu = rng.normal(means.mean(), np.sqrt((tau**2 + 1 / size) / groups))
    precision = size + tau**-2
    effects = rng.normal((size * means + mu / tau**2) / precision, precision**-0.5)
    return Fit(
        np.hstack([mu, tau, effects]),
        y,
        lambda theta: Normal(theta[2:][member], 1),
        {"groups": member} if label else {},
    )


def many_parameters(rng, fitted_sd=False):
    design = np.polynomial.chebyshev.chebvander(np.linspace(-1, 1, 60), 19)
    y = design @ rng.normal(size=20) + rng.normal(size=60)
    chain = linear_draws(rng, design, y, fitted_sd)
    return Fit(
        chain, y, lambda theta: Normal(design @ theta[:20], np.exp(theta[20]) if fitted_sd else 1), {"x": design[:, 1]}
    )


def simulator(fit, noise=lambda rng, count: rng.normal(size=count)):
    def simulate(theta, rng):
        family = fit.model(theta)
        return family.mean + getattr(family, "sd", 1) * noise(rng, len(fit.data))

    return replace(fit, model=None, options=fit.options | {"simulate": simulate})


def count_simulator(rng):
    fit = poisson_fit(rng, level=1.0)
    return replace(
        fit, model=None, options=fit.options | {"simulate": lambda theta, rng: rng.poisson(fit.model(theta).mean)}
    )


def heavy_simulator(rng):
    y, centres = rng.standard_t(2, 80), np.linspace(-1.5, 1.5, 600)
    chain = rng.choice(centres, DRAWS, p=special.softmax(-1.5 * np.log1p((y - centres[:, None]) ** 2 / 2).sum(axis=1)))
    return Fit(chain, y, None, {"x": np.arange(80), "simulate": lambda theta, rng: theta[0] + rng.standard_t(2, 80)})


def prior(rng):
    x, priors = np.linspace(-1, 1, 60), [stats.norm(0, 5), stats.norm(0, 5), stats.lognorm(0.5)]
    slope, intercept, sd = (item.rvs(random_state=rng) for item in priors)
    return Fit(priors, rng.normal(slope * x + intercept, sd), lambda t: Normal(t[0] * x + t[1], t[2]), {"x": x})


def prior_of_counts(rng):
    shape, level = np.linspace(0.5, 1.5, 60), stats.gamma(2, scale=2)
    return Fit([level], rng.poisson(level.rvs(random_state=rng) * shape), lambda t: Poisson(t[0] * shape), {"x": shape})


def forecast(rng, shift=3):
    """A line fitted to 30 points, and checked on 60 others."""
    chain, x = line_fit(rng, fitted_sd=True, x=np.linspace(-1, 1, 30)).chain, np.linspace(-1, 1, 60) + shift
    return Fit(chain, rng.normal(2 * x + 1), lambda t: Normal(t[0] * x + t[1], np.exp(t[2])), {"x": x, "fitted": False})


def sorted_in_groups(rng):
    member = np.repeat(np.arange(3), 20)
    y = np.sort(rng.normal([[5], [5.5], [6]], 1, (3, 20))).ravel()
    chain = linear_draws(rng, np.eye(3)[member], y, fitted_sd=True)
    return Fit(chain, y, lambda theta: Normal(theta[member], np.exp(theta[3])), {"groups": member})


def logistic_fit(rng, design, y, **options):
    """With the normal approximation to the posterior."""
    best = np.zeros(design.shape[1])
    for _ in range(10):
        p = special.expit(design @ best)
        cov = np.linalg.inv(design.T * (p * (1 - p)) @ design)
        best += cov @ design.T @ (y - p)
    return Fit(rng.multivariate_normal(best, cov, DRAWS), y, lambda t: Binomial(1, special.expit(design @ t)), options)


def dose_table(rng):
    dose = np.repeat(np.linspace(-1, 1, 5), 30)
    y = rng.binomial(1, special.expit(dose))
    return logistic_fit(rng, np.vander(dose, 2), y[np.lexsort((y, dose))])


def blocks(rng, effect=0.0):
    member = np.repeat(np.arange(30), 10)
    y = rng.binomial(1, special.expit(rng.normal(0, effect, 30))[member])
    return logistic_fit(rng, np.ones((300, 1)), y, groups=member)


def switched_off(rng):
    x = np.linspace(-1, 1, 300)
    sd = np.where(abs(x) < 0.1, 1e10, np.where(x > 0.95, np.inf, 1.0))
    y = np.where(sd > 1, 0, rng.normal(2 * x + 1))
    return Fit(
        linear_draws(rng, np.vander(x, 2)[sd == 1], y[sd == 1]), y, lambda t: Normal(t[0] * x + t[1], sd), {"x": x}
    )


def rounded(rng, step, points):
    y = step * np.rint(rng.normal(10.3, 1, points) / step)
    chain = linear_draws(rng, np.ones((points, 1)), y, fitted_sd=True)
    return Fit(chain, y, lambda theta: Normal(theta[0], np.exp(theta[1])), {"x": np.arange(points)})


def waiting_times(rng):
    y = rng.exponential(2, 150).round(1)
    return Fit(y.sum() / rng.gamma(150, size=DRAWS), y, lambda theta: stats.expon(scale=theta[0]))


def many_counts(rng, family, sample, points=1200):
    """A spectrum of low and high counts, with enough bins for the short cuts. Its slope is fitted on a fine grid."""
    x, slopes = np.linspace(-1, 1, points), np.linspace(4.8, 5.2, 401)

    def model(theta):
        return family(14 * np.exp(theta[0] * x))

    y = sample(rng, 14 * np.exp(5 * x))
    logs = stack([model([slope]) for slope in slopes], Grid(y.shape)).log_likelihood(y[None, None]).ravel()
    chain = rng.choice(slopes, DRAWS, p=special.softmax(logs))
    return Fit(chain, y, model, {"x": x})


MANY_COUNTS = {
    "1,200 bins, Poisson": lambda rng: many_counts(rng, Poisson, lambda rng, mean: rng.poisson(mean)),
    "1,200 bins, negative binomial": lambda rng: many_counts(
        rng, lambda mean: NegativeBinomial(mean, 8), lambda rng, mean: rng.negative_binomial(8, 8 / (8 + mean))
    ),
    "1,200 bins, multinomial": lambda rng: many_counts(
        rng,
        lambda mean: Multinomial(20_000, mean / mean.sum()),
        lambda rng, mean: rng.multinomial(20_000, mean / mean.sum()),
    ),
}
CASES = {
    "n = 10": lambda rng: line_fit(rng, x=np.linspace(-1, 1, 10)),
    "n = 10, fitted sd": lambda rng: line_fit(rng, fitted_sd=True, x=np.linspace(-1, 1, 10)),
    "n = 10,000": lambda rng: line_fit(rng, fitted_sd=True, x=np.linspace(-1, 1, 10_000)),
    "uneven x with gaps and repeats": uneven,
    "0.1 counts per bin": lambda rng: poisson_fit(rng, level=0.1, points=300),
    "binary data, by emcee": binary,
    "Student t, by emcee": heavy_tailed,
    "correlated noise": correlated,
    "hierarchical, 12 groups of 5": hierarchical,
    "hierarchical, one point each": lambda rng: hierarchical(rng, 40, 1, label=False),
    "20 parameters on 60 points": many_parameters,
    "the same, fitted sd": lambda rng: many_parameters(rng, True),
    "simulator": lambda rng: simulator(line_fit(rng, fitted_sd=True)),
    "simulator of counts": count_simulator,
    "simulator, correlated noise": lambda rng: simulator(
        correlated(rng), lambda rng, count: autoregressive(rng, 0.8, count)
    ),
    "simulator, 20 parameters": lambda rng: simulator(many_parameters(rng)),
    "simulator, heavy tails": heavy_simulator,
    "a prior": prior,
    "a prior, counts": prior_of_counts,
    "a forecast": forecast,
    "held-out points, simulator": lambda rng: simulator(forecast(rng, shift=0)),
    "rows sorted within groups": sorted_in_groups,
    "a dose table, sorted by outcome": dose_table,
    "binary data in blocks": blocks,
    "pixels switched off": switched_off,
    "rounded to 0.25σ": lambda rng: rounded(rng, 0.25, 500),
    "rounded to 0.5σ": lambda rng: rounded(rng, 0.5, 200),
    "waiting times rounded, some to 0": waiting_times,
    **MANY_COUNTS,
}
