"""Limits, truncation, mixtures, correlated errors, joint fits and ready replicates."""

from dataclasses import replace

import celerite2
import numpy as np
from scipy import optimize, special, stats

from ppc_widgets import Censored, Mixture, MultivariateNormal, Normal, Poisson, Truncated

from .correct_cases import hierarchical, many_parameters, run_emcee
from .misfit_cases import DRAWS, Fit, line_fit, linear_draws, poisson_fit


def weighted_draws(rng, log_prob, start):
    """Importance resampling from a wide Student t about the best fit. `log_prob` takes rows of parameters."""
    best = optimize.minimize(lambda theta: -log_prob(theta[None])[0], start)
    centre, cov = best.x, best.hess_inv
    for _ in range(2):
        proposal = stats.multivariate_t(centre, 1.3 * cov, df=5, seed=rng)
        draws = proposal.rvs(3 * DRAWS)
        weights = special.softmax(log_prob(draws) - proposal.logpdf(draws))
        centre, cov = weights @ draws, np.cov(draws.T, aweights=weights + 1e-9)
    return draws[rng.choice(len(draws), DRAWS, p=weights)]


def limits(rng, share, curvature=0.0, sampler=weighted_draws, points=100):
    """A line with a fitted scatter. Each point has a threshold of its own, which only the limits reveal."""
    x = np.linspace(-1, 1, points)
    true, thresholds = rng.normal(x + curvature * x**2), rng.normal(0, 0.5, points)
    thresholds += np.sqrt(1 / 3 + 1 + 0.25) * special.ndtri(share) + curvature / 3
    is_limit = true < thresholds
    y = np.where(is_limit, thresholds, true)

    def log_prob(theta):
        z = (y - theta[:, :1] * x - theta[:, 1:2]) / np.exp(theta[:, 2:])
        return special.log_ndtr(z[:, is_limit]).sum(axis=1) - (z[:, ~is_limit] ** 2 / 2 + theta[:, 2:]).sum(axis=1)

    def model(theta):
        return Censored(Normal(theta[0] * x + theta[1], np.exp(theta[2])), upper_limits=is_limit)

    return Fit(sampler(rng, log_prob, np.array([1.0, 0, 0])), y, model, {"x": x})


def survival(rng):
    """Weibull lifetimes that depend on a dose. About 40% of the subjects leave the study first."""
    dose = rng.uniform(-1, 1, 150)
    life, leaves = np.exp(0.5 * dose) * rng.weibull(1.5, 150), rng.uniform(0, 2.3, 150)
    is_alive, y = life > leaves, np.minimum(life, leaves)

    def log_prob(theta):
        log_hazard = np.exp(theta[:, 2:]) * (np.log(y) - theta[:, :1] * dose - theta[:, 1:2])
        return (~is_alive * (log_hazard + theta[:, 2:]) - np.exp(log_hazard.clip(max=300))).sum(axis=1)

    def model(theta):
        lives = stats.weibull_min(np.exp(theta[2]), scale=np.exp(theta[0] * dose + theta[1]))
        return Censored(lives, lower_limits=is_alive)

    return Fit(weighted_draws(rng, log_prob, np.zeros(3)), y, model, {"x": dose})


def truncated_mixture(rng, sampler=run_emcee):
    """A line with 10% outliers, of which only the points above 0.5 were catalogued."""
    x = rng.uniform(0, 2, 200)
    y = np.where(rng.random(200) < 0.1, rng.normal(2, 4, 200), rng.normal(x + 0.5, 0.5))
    x, y = x[y > 0.5], y[y > 0.5]

    def log_prob(theta):
        mean, bad = theta[:, :1] * x + theta[:, 1:2], special.expit(theta[:, 2:])
        density = (1 - bad) * np.exp(-2 * (y - mean) ** 2) / 0.5 + bad * np.exp(-((y - 2) ** 2) / 32) / 4
        mass = (1 - bad) * special.ndtr((mean - 0.5) / 0.5) + bad * special.ndtr(1.5 / 4)
        return np.log(density / mass).sum(axis=1) + np.log(bad * (1 - bad))[:, 0]

    def model(theta):
        bad = special.expit(theta[2])
        return Truncated(Mixture([Normal(theta[0] * x + theta[1], 0.5), Normal(2, 4)], [1 - bad, bad]), low=0.5)

    return Fit(sampler(rng, log_prob, np.array([1, 0.5, -2.2])), y, model, {"x": x})


def errors_in_both(rng, count=80):
    """True x from a unit normal, y on a line with scatter, and a covariance for each measured pair."""
    sx, sy, r = rng.uniform(0.1, 0.5, count), rng.uniform(0.2, 0.6, count), rng.uniform(-0.6, 0.6, count)
    errors = np.moveaxis([[sx**2, r * sx * sy], [r * sx * sy, sy**2]], -1, 0)

    def cov(slope, log_scatter):
        return errors + np.array([[1, slope], [slope, slope**2 + np.exp(2 * log_scatter)]])

    data = [0, 1] + (np.linalg.cholesky(cov(2, -0.3)) @ rng.normal(size=(count, 2, 1)))[..., 0]

    def log_prob(theta):
        slope, dx, dy = theta[:, :1], data[:, 0], data[:, 1] - theta[:, 1:2]
        a, b, c = 1 + sx**2, slope + r * sx * sy, slope**2 + np.exp(2 * theta[:, 2:]) + sy**2
        terms = (c * dx**2 - 2 * b * dx * dy + a * dy**2) / (a * c - b**2) + np.log(a * c - b**2)
        return theta[:, 2] - terms.sum(axis=1) / 2

    chain = weighted_draws(rng, log_prob, np.array([2, 1, -0.3]))
    return Fit(chain, data, lambda theta: MultivariateNormal([0, theta[1]], cov(theta[0], theta[2])))


def light_curve(rng, points, flare=0.0):
    """Times, values and a model. `flare` is the S/N of a fast rise and slow decay, at 0.6 of the span."""
    t = np.sort(rng.uniform(0, points / 10, points))

    def model(theta):
        process = celerite2.GaussianProcess(celerite2.terms.SHOTerm(sigma=np.exp(theta[0]), rho=np.exp(theta[1]), Q=1))
        process.compute(t, yerr=0.3)
        return process

    process, since = model([0, 1.5]), t - 0.06 * points
    shape = np.exp(-abs(since) / np.where(since < 0, 0.05, 0.3))
    y = process.dot_tril(rng.normal(size=points)) + flare * shape / np.sqrt(shape @ process.apply_inverse(shape))
    return t, y, model


def fitted_kernel(rng, points=300, flare=0.0):
    """The posterior of the kernel's two parameters, on a grid."""
    t, y, model = light_curve(rng, points, flare)
    axis = np.linspace(-1, 1, 21) * 12 / np.sqrt(points)
    grid = np.stack(np.meshgrid(axis, axis + 1.5), axis=-1).reshape(-1, 2)
    weights = special.softmax([model(theta).log_likelihood(y) for theta in grid])
    chain = grid[rng.choice(len(grid), DRAWS, p=weights)] + (axis[1] - axis[0]) * rng.uniform(-0.5, 0.5, (DRAWS, 2))
    return Fit(chain, y, model, {"x": t})


def three_data_sets(rng, sampler=weighted_draws):
    """A spectrum, photon counts and a few bands, which share a normalisation and an index."""
    x = {"spectrum": np.linspace(-1, 1, 200), "counts": np.linspace(1, 2, 40), "bands": np.linspace(-3, -1, 8)}

    def means(a, b):
        return {name: np.exp(a - 0.3 * b * at) for name, at in x.items()}

    true = means(1, 1)
    data = {name: rng.poisson(mean) if name == "counts" else rng.normal(mean, 0.5) for name, mean in true.items()}

    def log_prob(theta):
        mean = means(theta[:, :1], theta[:, 1:])
        squares = sum(((data[name] - mean[name]) ** 2).sum(axis=1) for name in ("spectrum", "bands"))
        return (data["counts"] * np.log(mean["counts"]) - mean["counts"]).sum(axis=1) - 2 * squares

    def model(theta):
        return {name: Poisson(mean) if name == "counts" else Normal(mean, 0.5) for name, mean in means(*theta).items()}

    return Fit(sampler(rng, log_prob, np.ones(2)), data, model, {"x": x})


def bad_band(rng, band):
    """One band of eight lies 5σ off, beside a spectrum of 3,000 pixels."""
    x = {"spectrum": np.linspace(-1, 1, 3000), "bands": np.linspace(-2, 2, 8)}
    data = {name: rng.normal(2 * at + 1) for name, at in x.items()}
    data["bands"][band] = 2 * x["bands"][band] + 1 + 5
    chain = linear_draws(rng, np.vander(np.concatenate(list(x.values())), 2), np.concatenate(list(data.values())))
    return Fit(
        chain, data, lambda theta: {name: Normal(theta[0] * at + theta[1], 1) for name, at in x.items()}, {"x": x}
    )


def ready(rng, fit, paired=True, count=1000):
    """The same fit, as replicates that were made beforehand."""
    chain = fit.chain[:count].reshape(count, -1)
    replicates = np.array([fit.model(theta).sample(rng, fit.data.shape) for theta in chain])
    return replace(fit, chain=chain if paired else None, model=None, options=fit.options | {"replicates": replicates})


CORRECT = {
    "25% upper limits, by emcee": lambda rng: limits(rng, 0.25, sampler=run_emcee),
    "60% upper limits": lambda rng: limits(rng, 0.6),
    "censored survival times": survival,
    "a truncated outlier mixture, by emcee": truncated_mixture,
    "errors in x and y": errors_in_both,
    "a fitted celerite2 kernel": fitted_kernel,
    "three unlike data sets, by emcee": lambda rng: three_data_sets(rng, run_emcee),
    "ready replicates of a line": lambda rng: ready(rng, line_fit(rng, fitted_sd=True)),
    "the same, without their draws": lambda rng: ready(rng, line_fit(rng, fitted_sd=True), paired=False),
    "ready replicates of counts": lambda rng: ready(rng, poisson_fit(rng)),
    "ready replicates, an effect per point": lambda rng: ready(rng, hierarchical(rng, 40, 1, label=False)),
    "ready, 20 parameters on 60 points, no draws": lambda rng: ready(rng, many_parameters(rng), paired=False),
}
