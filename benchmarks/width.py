"""Every kind of input, each against the plain loop that computes the log-likelihood and four statistics."""

import tempfile
import time
from functools import partial
from pathlib import Path

import emcee
import numpy as np
from scipy import linalg, special, stats

import ppc_widgets as ppc

from .calibration_cases import T_PRIOR, student_t, tail_summary
from .common import Line, race, seconds, table

PLAIN = ["log_likelihood", "mean", "std", "min", "max"]


def families(x):
    """For a mean curve: the model, and a hand-written simulator and log-likelihood."""
    cases = {
        "Normal": (lambda m: ppc.Normal(m, 2.0), lambda g, m: g.normal(m, 2.0), lambda y, m: -np.sum((y - m) ** 2) / 8),
        "StudentT": (
            lambda m: ppc.StudentT(4, m, 1),
            lambda g, m: m + g.standard_t(4, len(m)),
            lambda y, m: -2.5 * np.log1p((y - m) ** 2 / 4).sum(),
        ),
        "Poisson": (
            ppc.Poisson,
            lambda g, m: g.poisson(m),
            lambda y, m: np.sum(y * np.log(m) - m - special.gammaln(y + 1)),
        ),
        "NegativeBinomial": (
            lambda m: ppc.NegativeBinomial(m, 3),
            lambda g, m: g.negative_binomial(3, 3 / (3 + m)),
            lambda y, m: stats.nbinom.logpmf(y, 3, 3 / (3 + m)).sum(),
        ),
        "Binomial": (
            lambda m: ppc.Binomial(20, m / 20),
            lambda g, m: g.binomial(20, m / 20),
            lambda y, m: stats.binom.logpmf(y, 20, m / 20).sum(),
        ),
        "Multinomial": (
            lambda m: ppc.Multinomial(5 * len(m), m / m.sum()),
            lambda g, m: g.multinomial(5 * len(m), m / m.sum()),
            lambda y, m: np.sum(y * np.log(m / m.sum()) - special.gammaln(y + 1)),
        ),
        "PowerSpectrum": (ppc.PowerSpectrum, lambda g, m: g.exponential(m), lambda y, m: -np.sum(np.log(m) + y / m)),
        "scipy, frozen": (
            lambda m: stats.gamma(3, scale=m),
            lambda g, m: stats.gamma(3, scale=m).rvs(random_state=g),
            lambda y, m: stats.gamma.logpdf(y, 3, scale=m).sum(),
        ),
        "scipy, new style": (
            lambda m: stats.Uniform(a=-m, b=m),
            lambda g, m: stats.Uniform(a=-m, b=m).sample(rng=g),
            lambda y, m: stats.Uniform(a=-m, b=m).logpdf(y).sum(),
        ),
    }
    if len(x) <= 1000:
        cov = np.eye(len(x)) + np.exp(-abs(x[:, None] - x))
        root = linalg.cholesky(cov, lower=True)
        cases["MultivariateNormal"] = (
            lambda m: ppc.MultivariateNormal(m, cov),
            lambda g, m: m + root @ g.normal(size=len(m)),
            lambda y, m: -0.5 * np.sum(linalg.solve_triangular(root, y - m, lower=True, check_finite=False) ** 2),
        )
    return cases


def time_families(points, row):
    x, rng = np.linspace(0, 1, points), np.random.default_rng(0)
    draws = rng.normal([3, 4], 0.1 / np.sqrt(points), (4000, 2))

    def loop(y, simulate, log_likelihood):
        for slope, intercept in draws:
            mean = slope * x + intercept
            fake = simulate(rng, mean)
            _ = (log_likelihood(y, mean), log_likelihood(fake, mean), fake.mean(), fake.std(), fake.min(), fake.max())

    def run(y, **options):
        return ppc.check(draws, y, **({"x": x} | options), progress=False).pvalue

    for name, (family, simulate, log_likelihood) in families(x).items():
        y = simulate(rng, 3 * x + 4)
        ours = partial(run, y, model=lambda theta, family=family: family(theta[0] * x + theta[1]))
        theirs, plain, battery = race(
            partial(loop, y, simulate, log_likelihood), partial(ours, statistics=PLAIN), ours, rounds=3
        )
        row(name, points, theirs, plain, theirs / plain, battery)

    family, simulate, log_likelihood = families(x[:2])["Normal"]
    y, model = simulate(rng, 3 * x + 4), {"model": lambda theta: family(theta[0] * x + theta[1])}
    own = [lambda data, theta: log_likelihood(data, theta[0] * x + theta[1]), np.mean, np.std, np.min, np.max]
    variants = {
        "simulate": ({"simulate": lambda theta, g: simulate(g, theta[0] * x + theta[1])}, PLAIN[1:], lambda y, m: 0),
        "own statistics": (model, own, log_likelihood),
        "uneven x": (model | {"x": rng.random(points)}, PLAIN, log_likelihood),
        "three groups": (model | {"groups": np.arange(points) % 3}, PLAIN, log_likelihood),
    }
    for name, (options, statistics, looped) in variants.items():
        ours = partial(run, y, **options)
        theirs, plain, battery = race(
            partial(loop, y, simulate, looped), partial(ours, statistics=statistics), ours, rounds=3
        )
        row(name, points, theirs, plain, theirs / plain, battery)


def time_compounds(points, row):
    """The default battery of wrappers, joint fits and stored replicates, against that of a plain `Normal`."""
    line, rng = Line(points), np.random.default_rng(0)
    x, y, normal = line.x, line.y, line.model
    is_limit, counts = y < np.quantile(y, 0.25), rng.poisson(2 * x + 1)
    thirds = {name: slice(start, None, 3) for start, name in enumerate("abc")}
    cases = {
        "Normal": (y, normal),
        "Censored, 25% limits": (np.where(is_limit, y + 1, y), lambda t: ppc.Censored(normal(t), is_limit)),
        "Truncated": (y, lambda t: ppc.Truncated(normal(t), low=y.min() - 0.1)),
        "Mixture of two normals": (y, lambda t: ppc.Mixture([normal(t), ppc.Normal(10, 20)], [0.99, 0.01])),
        "zero-inflated Poisson": (
            counts,
            lambda t: ppc.Mixture([ppc.Poisson(abs(t[0] * x + t[1])), ppc.Poisson(0)], [0.99, 0.01]),
        ),
        "Poisson, 1,000 counts a bin": (rng.poisson(1000 + 2 * x), lambda t: ppc.Poisson(1000 + t[0] * x)),
        "Poisson, 30 counts a bin": (rng.poisson(20 + 2 * x), lambda t: ppc.Poisson(20 + t[0] * x)),
        "NegativeBinomial, 1,000 counts a bin": (
            rng.negative_binomial(10, 10 / (1010 + 2 * x)),
            lambda t: ppc.NegativeBinomial(1000 + t[0] * x, 10),
        ),
        "Binomial, 1,000 trials": (
            rng.binomial(1000, 0.2 + x / 50),
            lambda t: ppc.Binomial(1000, 0.2 + t[0] * x / 100),
        ),
        "PowerSpectrum, 8 segments": (rng.gamma(8, (9 + 2 * x) / 8), lambda t: ppc.PowerSpectrum(9 + t[0] * x, 8)),
        "three data sets": (
            {name: y[rows] for name, rows in thirds.items()},
            lambda t: {name: ppc.Normal(t[0] * x[rows] + t[1], line.yerr[rows]) for name, rows in thirds.items()},
        ),
    }
    runs = {
        name: partial(
            ppc.check, line.draws, data, model, x={key: x[thirds[key]] for key in data} if "sets" in name else x
        )
        for name, (data, model) in cases.items()
    }
    replicates = rng.normal(line.draws[:, :1] * x + line.draws[:, 1:], line.yerr)
    runs["ready replicates"] = partial(ppc.check, line.draws, y, replicates=replicates, x=x)
    times = race(*(partial(run, progress=False) for run in runs.values()), rounds=1)
    for name, taken in zip(runs, times):
        row(name, points, taken, taken / times[0])


def slow_model(theta):
    end = time.thread_time() + 0.01
    while time.thread_time() < end:
        pass
    return ppc.Normal(theta[0], 1)


def time_chains(folder, row):
    walk = np.random.default_rng(0).normal(size=(200_000, 50, 3))
    for backend in (emcee.backends.Backend(), emcee.backends.HDFBackend(folder / "chain.h5")):
        backend.reset(50, 3)
        backend.grow(len(walk), None)
        if isinstance(backend, emcee.backends.HDFBackend):
            with backend.open("a") as file:
                file["mcmc/chain"][:], file["mcmc/log_prob"][:] = walk, walk[..., 0]
                file["mcmc"].attrs["iteration"] = len(walk)
        else:
            backend.chain, backend.log_prob, backend.iteration = walk, walk[..., 0], len(walk)
        row(f"reading ten million draws: {type(backend).__name__}", race(partial(ppc.Draws, backend), rounds=1)[0])


def time_results(folder, row):
    for points in (137, 50_000):
        line = Line(points)
        result = ppc.check(line.draws, line.y, line.model, x=line.x, progress=False)
        for view in result.views:
            row(f"view {view!r} as PNG, n = {points:,}", race(lambda r=result, v=view: r.plot(v).png(100), rounds=1)[0])
        row(f"save, n = {points:,}", seconds(partial(result.save, folder / "result.npz")))
        row(f"load, n = {points:,}", seconds(partial(ppc.load, folder / "result.npz")))


def main():
    row = table("case", "n", "loop (s)", "ours, same statistics (s)", "ratio", "ours, default battery (s)")
    for points in (137, 1000, 7000):
        time_families(points, row)
    row = table("case", "n", "default battery (s)", "over a Normal's")
    for points in (137, 7000):
        time_compounds(points, row)
    row = table("job", "seconds")
    for workers in (1, None):
        run = partial(ppc.check, np.zeros(10), np.zeros(5), slow_model, workers=workers, progress=False)
        row(f"a 10 ms model, workers={workers}", seconds(run))
    with tempfile.TemporaryDirectory() as folder:
        time_chains(Path(folder), row)
        time_results(Path(folder), row)
    data, rng = np.random.default_rng(0).standard_t(1, 50), np.random.default_rng(1)
    ours, theirs = race(
        partial(ppc.refine, T_PRIOR, data, student_t, summary=tail_summary, progress=False),
        lambda: [tail_summary(rng.standard_t(df, 50)) for df in T_PRIOR["df"].rvs(20_000)],
        rounds=3,
    )
    row("refine, 20,000 simulations", ours)
    row("a plain loop of as many simulations and summaries", theirs)
