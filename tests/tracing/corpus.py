"""Likelihoods as people write them for emcee, each beside the model that it implies.

The proportions follow a model-labelled survey of 66 public programs: about 60% independent Gaussians, 14% with a
covariance, and the rest counts, SciPy's distributions and Gaussian processes. In a third, the data sit in a container.
"""

import math
from collections import namedtuple
from dataclasses import dataclass, field
from functools import partial
from types import SimpleNamespace

import celerite2
import george
import numpy as np
import pandas as pd
import scipy.linalg
import scipy.stats
from astropy import units
from astropy.table import Table
from scipy import special, stats
from scipy.linalg import cho_factor, cho_solve
from scipy.stats import norm

from ppc_widgets import Binomial, Censored, MultivariateNormal, Normal, Poisson, StudentT

rng = np.random.default_rng(0)
N = 40
x = np.sort(rng.uniform(0, 4, N))
err = rng.uniform(0.3, 0.6, N)
y = 2 * x + 1 + err * rng.normal(size=N)
cov = np.diag(err**2) + 0.05 * np.exp(-abs(x - x[:, None]))
icov, lower = np.linalg.inv(cov), np.linalg.cholesky(cov)
counts = rng.poisson(2 * x + 1)
hits = (rng.random(N) < special.expit(2 * (x - 2) + 1)).astype(int)
good = np.arange(N) % 5 != 2
x2 = np.linspace(5, 6, 12)
y2 = 2 * x2 + 1 + 0.4 * rng.normal(size=12)
rows, columns = np.indices((6, 8)) / 4
image = 2 * rows + columns**2 + 0.3 * rng.normal(size=(6, 8))
with_gaps = np.where(good, y, np.nan)


@dataclass
class Case:
    log_prob: object
    model: object = None
    data: object = field(default_factory=lambda: y)
    options: dict = field(default_factory=dict)  # For the sampler.
    used: object = None  # A mask, if the fit leaves points out.
    start: tuple = (2, 1)
    why: str = ""  # For a trap: words that its refusal holds.


def line(theta, at=x):
    return theta[0] * at + theta[1]


def normal(theta):
    return Normal(line(theta), err)


def scaled(factor):
    return lambda theta: Normal(line(theta), factor * err)


def log_prior(theta):
    return 0.0 if -10 < theta[0] < 10 and -10 < theta[1] < 10 else -np.inf


def plain(theta, x, y, yerr):
    m, b = theta
    return -0.5 * np.sum(((y - (m * x + b)) / yerr) ** 2)


def tutorial_likelihood(theta, x, y, yerr):
    m, b, log_f = theta
    model = m * x + b
    sigma2 = yerr**2 + model**2 * np.exp(2 * log_f)
    return -0.5 * np.sum((y - model) ** 2 / sigma2 + np.log(sigma2))


def tutorial(theta, x, y, yerr):
    lp = log_prior(theta)
    if not np.isfinite(lp) or abs(theta[2] + 3) > 2:
        return -np.inf
    return lp + tutorial_likelihood(theta, x, y, yerr)


def inverse_variance(theta, x, y, ivar):
    residual = line(theta, x) - y
    return -0.5 * np.dot(residual**2, ivar) - 0.5 * (theta[0] / 5) ** 2


def looped(theta, x, y, err):
    chi2 = 0
    for i in range(len(y)):
        chi2 += (y[i] - line(theta, x[i])) ** 2 / err[i] ** 2
    return -chi2 / 2


def zipped(theta, points):
    return -0.5 * sum(math.pow((yi - line(theta, xi)) / ei, 2) for xi, yi, ei in points)


def in_place(theta, x, y, err):
    model = line(theta, x)
    model -= y
    model /= err
    return -0.5 * model.dot(model)


def guarded(theta, x, y, err):
    value = -0.5 * np.nansum(
        np.square((np.asarray(y, float) - line(theta, np.array(x, dtype=float))) / err.astype(float))
    )
    return -np.inf if np.isnan(value) else float(value)


def masked(theta, x, y, err, mask):
    return -0.5 * np.sum(((y[mask] - line(theta, x[mask])) / err[mask]) ** 2)


def finite_only(theta, y):
    ok = ~np.isnan(y)
    return -0.5 * (((y - line(theta)) / err)[ok] ** 2).sum()


def from_a_dict(theta, data):
    return -0.5 * np.sum(((data["y"] - line(theta, data["x"])) / data["err"]) ** 2)


def from_attributes(theta, data):
    return -0.5 * np.sum(((data.y - line(theta, data.x)) / data.err) ** 2)


def from_selected_rows(theta, frame):
    some = frame[frame["good"]]
    return -0.5 * np.sum((some["y"].values - line(theta, some["x"].to_numpy())) ** 2 / some.err**2)


def from_rows(theta, frame):
    return sum(-0.5 * ((row["y"] - line(theta, row["x"])) / row["err"]) ** 2 for _, row in frame.iterrows())


def from_columns(theta, data):
    return plain(theta, data[:, 0], data[:, 1], data[:, 2])


class Fitter:
    def __init__(self):
        self.x, self.y, self.err = x, y, err

    def chi2(self, theta):
        self.last_model = line(theta, self.x)
        return np.sum(((self.y - self.last_model) / self.err) ** 2)

    def __call__(self, theta):
        return log_prior(theta) - self.chi2(theta) / 2


class Static:
    @staticmethod
    def likelihood(theta):
        return plain(theta, x, y, err)

    def __call__(self, theta):
        return self.likelihood(theta)


def closure(observed):
    def log_prob(theta):
        return -0.5 * np.linalg.norm((observed - line(theta)) / err) ** 2

    return log_prob


def with_blobs(theta):
    chi2 = np.sum(((y - line(theta)) / err) ** 2)
    return -0.5 * chi2, chi2, line(theta)[0]


def vectorised(theta):
    out = np.full(len(theta), -np.inf)
    ok = abs(theta[:, 0]) < 10
    out[ok] = -0.5 * np.sum(((y - theta[ok, :1] * x - theta[ok, 1:]) / err) ** 2, axis=1)
    return out


def two_sets(theta, sets):
    total = log_prior(theta)
    for at, values, sigma in sets:
        total += np.sum(-0.5 * ((values - line(theta, at)) / sigma) ** 2 - np.log(sigma * np.sqrt(2 * np.pi)))
    return total


def mixed_sets(theta):
    rate = line(theta)
    if rate.min() <= 0:
        return -np.inf
    return np.sum(counts * np.log(rate)) - rate.sum() - 0.5 * np.sum((y2 - line(theta, x2)) ** 2) / 0.4**2


def imported_inside(theta):
    from scipy.stats import norm as gaussian

    return gaussian(line(theta), err).logpdf(y).sum()


def density_first(theta):
    return np.sum(np.log(np.exp(-((y - line(theta)) ** 2) / (2 * err**2)) / np.sqrt(2 * np.pi * err**2)))


def with_units(theta, velocity, sigma):
    model = line(theta) * 1000 * units.m / units.s
    return -0.5 * np.sum(((velocity - model) / sigma).decompose().value ** 2)


def fitted_covariance(theta):
    matrix, residual = cov + np.exp(theta[2]) * np.eye(N), y - line(theta)
    factor = cho_factor(matrix)
    return -0.5 * residual @ cho_solve(factor, residual) - np.log(np.diag(factor[0])).sum() - 0.5 * (theta[2] + 3) ** 2


def column_vectors(theta, y, icov):
    delta = (y - line(theta)).reshape(-1, 1)
    return -0.5 * np.dot(delta.T, np.dot(icov, delta))[0, 0]


def correlated(theta):
    return MultivariateNormal(line(theta), cov)


def positive(function):
    return lambda theta: function(line(theta)) if line(theta).min() > 0 else -np.inf


def cash(rate):
    terms = rate - counts
    some = counts > 0
    terms[some] += counts[some] * np.log(counts[some] / rate[some])
    return -terms.sum()


def poisson(theta):
    return Poisson(line(theta))


def bernoulli(theta):
    return Binomial(1, special.expit(line(theta, x - 2)))


def cross_entropy(theta):
    p = special.expit(line(theta, x - 2))
    return np.sum(hits * np.log(p) + (1 - hits) * np.log(1 - p)) - 0.5 * theta @ theta / 9


def with_limits(theta):
    z = (y - line(theta)) / err
    return -0.5 * np.sum(z[good] ** 2) + norm.logcdf(z[~good]).sum()


def celerite(theta, process=None):
    process = process or celerite2.GaussianProcess(None)
    process.kernel = celerite2.terms.RealTerm(a=np.exp(theta[2]), c=1.0)
    process.mean = partial(line, theta)
    process.compute(x, yerr=err)
    return process


def georges(theta):
    process = george.GP(np.exp(theta[2]) * george.kernels.ExpKernel(1.0))
    process.compute(x, err)
    return process


def shared_george(theta, process):
    process.set_parameter_vector([theta[2], 0])
    return process.log_likelihood(y - line(theta), quiet=True) - 0.5 * (theta[2] + 3) ** 2


def process_model(theta):
    return MultivariateNormal(line(theta), np.diag(err**2) + np.exp(theta[2] - abs(x - x[:, None])))


table = {"x": x, "y": y, "err": err, "good": good}
ARGS, THREE = {"args": (x, y, err)}, (2, 1, -3)
BOTH = {"first": y, "second": y2}
READABLE = {
    "args": Case(plain, normal, options=ARGS),
    "kwargs": Case(plain, normal, options={"kwargs": {"x": x, "y": y, "yerr": err}}),
    "emcee's tutorial": Case(
        tutorial, lambda t: Normal(line(t), np.hypot(err, line(t) * np.exp(t[2]))), options=ARGS, start=THREE
    ),
    "fitted scatter": Case(
        lambda t, y: -N * t[2] - 0.5 * np.sum((y - line(t)) ** 2) / np.exp(2 * t[2]),
        lambda t: Normal(line(t), np.exp(t[2])),
        options={"args": [y]},
        start=(2, 1, -1),
    ),
    "inverse variance and a prior": Case(inverse_variance, normal, options={"args": (x, y, err**-2)}),
    "a loop": Case(looped, normal, options=ARGS),
    "the built-in sum": Case(lambda t, x, y, e: -0.5 * sum((y - line(t, x)) ** 2 / e**2), normal, options=ARGS),
    "a list of points": Case(zipped, normal, options={"args": [list(zip(x, y, err))]}),
    "a comprehension": Case(
        lambda t, y: np.sum([-0.5 * ((y[i] - line(t)[i]) / err[i]) ** 2 for i in range(N)]),
        normal,
        options={"args": [list(y)]},
    ),
    "in place": Case(in_place, normal, options=ARGS),
    "nansum and float": Case(guarded, normal, with_gaps, {"args": (x, with_gaps, err)}),
    "a float too early": Case(lambda t, *a: -0.5 * np.float64(-2 * plain(t, *a)), normal, options=ARGS),
    "a mask": Case(masked, normal, options={"args": (x, y, err, good)}, used=good),
    "a slice": Case(lambda t, x, y, e: plain(t, x[5:], y[5:], e[5:]), normal, options=ARGS, used=np.arange(N) >= 5),
    "selected beforehand": Case(plain, normal, options={"args": (x[good], y[good], err[good])}, used=good),
    "zero weights": Case(inverse_variance, normal, options={"args": (x, y, good / err**2)}, used=good),
    "gaps": Case(finite_only, normal, with_gaps, {"args": [with_gaps]}),
    "no half": Case(lambda t, *a: 2 * plain(t, *a), scaled(0.5**0.5), options=ARGS),
    "a mean for a sum": Case(
        lambda t, y: -0.5 * np.mean(((y - line(t)) / err) ** 2), scaled(N**0.5), options={"args": [y]}
    ),
    "abs and power": Case(
        lambda t, y: -np.power(np.abs(y - line(t)) / err, 2.0).sum() / 2, normal, options={"args": [y]}
    ),
    "expanded": Case(
        lambda t: -0.5 * np.sum(y * y / err**2) + (y / err**2) @ line(t) - 0.5 * np.sum((line(t) / err) ** 2), normal
    ),
    "the density first": Case(density_first, normal),
    "a dict": Case(from_a_dict, normal, options={"args": [table]}),
    "a DataFrame": Case(from_a_dict, normal, options={"args": [pd.DataFrame(table)]}),
    "a DataFrame's rows selected": Case(from_selected_rows, normal, options={"args": [pd.DataFrame(table)]}, used=good),
    "a DataFrame row by row": Case(from_rows, normal, options={"args": [pd.DataFrame(table).drop(columns="good")]}),
    "Series": Case(plain, normal, pd.Series(y), {"args": tuple(map(pd.Series, (x, y, err)))}),
    "an astropy table": Case(from_a_dict, normal, options={"args": [Table(table)]}),
    "a record array": Case(
        from_attributes, normal, options={"args": [np.rec.fromarrays([x, y, err], names="x,y,err")]}
    ),
    "a namespace": Case(from_attributes, normal, options={"args": [SimpleNamespace(**table)]}),
    "a named tuple": Case(from_attributes, normal, options={"args": [namedtuple("Data", table)(**table)]}),
    "columns of one array": Case(from_columns, normal, options={"args": [np.column_stack([x, y, err])]}),
    "rows of one array": Case(lambda t, data: plain(t, *data), normal, options={"args": [np.array([x, y, err])]}),
    "quantities": Case(
        with_units, normal, y * units.km / units.s, {"args": (y * units.km / units.s, err * units.km / units.s)}
    ),
    "self": Case(Fitter(), normal),
    "a method": Case(Fitter().__call__, normal),
    "a static method": Case(Static(), normal),
    "a masked array": Case(
        lambda t, y: -0.5 * np.ma.sum(((y - line(t)) / err) ** 2),
        normal,
        options={"args": [np.ma.array(y, mask=~good)]},
        used=good,
    ),
    "a closure": Case(closure(y), normal),
    "a partial": Case(partial(plain, x=x, y=y, yerr=err), normal),
    "blobs": Case(with_blobs, normal),
    "parameter_names": Case(
        lambda t: plain((t["m"], t["b"]), x, y, err),
        lambda t: normal((t["m"], t["b"])),
        options={"parameter_names": ["m", "b"]},
    ),
    "vectorize": Case(vectorised, normal, options={"vectorize": True}),
    "an image": Case(
        lambda t: -0.5 * ((image - t[0] * rows - t[1] * columns**2).ravel() ** 2).sum() / 0.09,
        lambda t: Normal(t[0] * rows + t[1] * columns**2, 0.3),
        image,
    ),
    "tiny values": Case(
        lambda t, y: plain(t, x, y * 1e17, err),
        lambda t: Normal(line(t) / 1e17, err / 1e17),
        y / 1e17,
        {"args": [y / 1e17]},
    ),
    "Gaussian errors on counts": Case(
        plain, lambda t: Normal(line(t), np.sqrt(counts + 1)), counts, {"args": (x, counts, np.sqrt(counts + 1))}
    ),
    "two data sets": Case(
        two_sets,
        lambda t: {"first": normal(t), "second": Normal(line(t, x2), 0.4)},
        BOTH,
        {"args": [[(x, y, err), (x2, y2, 0.4)]]},
    ),
    "two, concatenated": Case(
        lambda t: plain(t, np.r_[x, x2], np.concatenate([y, y2]), 0.4),
        lambda t: {"first": Normal(line(t), 0.4), "second": Normal(line(t, x2), 0.4)},
        BOTH,
    ),
    "one of two": Case(two_sets, normal, options={"args": [[(x, y, err), (x2, y2, 0.4)]]}),
    "counts and a Gaussian": Case(
        mixed_sets, lambda t: {"counts": poisson(t), "y2": Normal(line(t, x2), 0.4)}, {"counts": counts, "y2": y2}
    ),
    "an inverse covariance": Case(
        lambda t, y: -0.5 * (y - line(t)) @ icov @ (y - line(t)), correlated, options={"args": [y]}
    ),
    "column vectors": Case(column_vectors, correlated, options={"args": (y, icov)}),
    "solve": Case(lambda t: -0.5 * np.dot(r := y - line(t), np.linalg.solve(cov, r)), correlated),
    "einsum": Case(lambda t: -np.einsum("i,ij,j", r := line(t) - y, icov, r) / 2, correlated),
    "whitened": Case(
        lambda t: -0.5 * np.sum(scipy.linalg.solve_triangular(lower, y - line(t), lower=True) ** 2), correlated
    ),
    "a covariance with no half": Case(
        lambda t: -np.sum((r := y - line(t)) * icov.dot(r)), lambda t: MultivariateNormal(line(t), cov / 2)
    ),
    "a covariance and a mask": Case(
        lambda t: -0.5 * (r := (y - line(t))[good]) @ np.linalg.solve(cov[np.ix_(good, good)], r), correlated, used=good
    ),
    "a fitted covariance": Case(
        fitted_covariance, lambda t: MultivariateNormal(line(t), cov + np.exp(t[2]) * np.eye(N)), start=THREE
    ),
    "multivariate_normal": Case(lambda t: stats.multivariate_normal.logpdf(y, mean=line(t), cov=cov), correlated),
    "Poisson": Case(
        positive(lambda rate: np.sum(counts * np.log(rate) - rate - special.gammaln(counts + 1))), poisson, counts
    ),
    "Poisson with no factorial": Case(positive(lambda rate: counts @ np.log(rate) - rate.sum()), poisson, counts),
    "Cash": Case(positive(cash), poisson, counts),
    "poisson.logpmf": Case(positive(lambda rate: scipy.stats.poisson.logpmf(counts, rate).sum()), poisson, counts),
    "cross-entropy": Case(cross_entropy, bernoulli, hits),
    "log odds": Case(lambda t: hits @ (z := line(t, x - 2)) - np.logaddexp(0, z).sum(), bernoulli, hits),
    "norm.logpdf": Case(lambda t: norm.logpdf(y, loc=line(t), scale=err).sum() + norm.logpdf(t[0], 0, 5), normal),
    "the model as its argument": Case(lambda t: np.sum(np.log(norm.pdf(line(t), y, err))), normal),
    "a new-style normal": Case(lambda t: stats.Normal(mu=line(t), sigma=err).logpdf(y).sum(), normal),
    "an import inside": Case(imported_inside, normal),
    "Student t": Case(
        lambda t: np.sum(stats.t.logpdf((y - line(t)) / err, 4) - np.log(err)), lambda t: StudentT(4, line(t), err)
    ),
    "gamma": Case(
        positive(lambda mean: stats.gamma(9, scale=mean / 9).logpdf(y).sum()),
        lambda t: stats.gamma(9, scale=line(t) / 9),
    ),
    "binom": Case(
        lambda t: stats.binom.logpmf(counts, 30, special.expit(line(t) / 10 - 2)).sum(),
        lambda t: Binomial(30, special.expit(line(t) / 10 - 2)),
        counts,
    ),
    "limits": Case(with_limits, lambda t: Censored(normal(t), ~good)),
    "celerite2": Case(lambda t: celerite(t).log_likelihood(y) - 0.5 * (t[2] + 3) ** 2, celerite, start=THREE),
    "one celerite2 object": Case(
        lambda t, gp: celerite(t, gp).log_likelihood(y) - 0.5 * (t[2] + 3) ** 2,
        celerite,
        options={"args": [celerite(THREE)]},
        start=THREE,
    ),
    "george": Case(shared_george, process_model, options={"args": [georges(THREE)]}, start=THREE),
}


def z(theta):
    return (y - line(theta)) / err


def clipped(theta):
    residuals = z(theta)
    return -0.5 * np.sum(residuals[np.abs(residuals) < 5] ** 2)


def solved_amplitude(theta):
    shape = x + theta[1] / theta[0]
    amplitude = np.sum(y * shape / err**2) / np.sum(shape**2 / err**2)
    return -0.5 * np.sum(((y - amplitude * shape) / err) ** 2) - 0.5 * (theta[0] - 2) ** 2


def outlier_mixture(theta):
    return np.logaddexp(np.log(0.99) + norm.logpdf(y, line(theta), err), np.log(0.01) + norm.logpdf(y, 5, 20)).sum()


def changes_its_data(theta, y):
    y[0] = y[0]
    return plain(theta, x, y, err)


weighted, twin, doubled = y / err**2, y.copy(), 2 * y
TRAPS = {
    "clipped residuals": Case(clipped, why="differs from that for data 5 to 10σ away"),
    "a cap on each term": Case(lambda t: -0.5 * np.minimum(z(t) ** 2, 400).sum(), why="`minimum`"),
    "a cap far out": Case(lambda t: -0.5 * np.sum(np.clip(z(t), -300, 300) ** 2), why="1,000σ away"),
    "Huber": Case(lambda t: -special.huber(6, z(t)).sum(), why="`huber`"),
    "absolute residuals": Case(lambda t: -np.abs(z(t)).sum(), why="`absolute`"),
    "a Lorentzian": Case(lambda t: -np.log1p(z(t) ** 2 / 200).sum() * 100, why="`log1p`"),
    "an outlier mixture": Case(outlier_mixture),
    "unequal errors above and below": Case(lambda t: -0.5 * np.sum((z(t) / np.where(z(t) > 0, 1, 1.3)) ** 2)),
    "a wall at 4σ": Case(lambda t: -np.inf if abs(z(t)).max() > 4.5 else -0.5 * z(t) @ z(t)),
    "a model normalised by the data": Case(
        lambda t: -0.5 * np.sum(((y - line(t) * y.sum() / line(t).sum()) / err) ** 2) - (t[0] - 2) ** 2,
        why="no plain sum",
    ),
    "normalised by a float": Case(lambda t: -0.5 * np.sum(((y - line(t) * float(np.median(y)) / 5) / err) ** 2)),
    "an amplitude solved from the data": Case(solved_amplitude, why="no plain sum"),
    "a marginalised offset": Case(
        lambda t: -0.5 * (np.sum(z(t) ** 2) - np.sum(z(t) / err) ** 2 / np.sum(err**-2)) - t[1] ** 2,
        why="a sum over points goes into",
    ),
    "a marginalised scale": Case(lambda t: -N / 2 * np.log(np.sum(z(t) ** 2)), why="`log`"),
    "errors from the data": Case(lambda t: -0.5 * np.sum(((y - line(t)) / (0.1 * y)) ** 2), why="divides by"),
    "logs of the data": Case(positive(lambda mean: -50 * np.sum((np.log(y) - np.log(mean)) ** 2)), why="`log`"),
    "an autoregression": Case(lambda t: -0.5 * np.sum((z(t)[1:] - 0.3 * z(t)[:-1]) ** 2), why="a sum over points"),
    "only a derived copy": Case(lambda t: plain(t, x, doubled / 2, err), why="none of the arrays"),
    "a stale copy in half of it": Case(
        lambda t: -0.5 * np.sum(y**2 / err**2) + weighted @ line(t) - 0.5 * np.sum((line(t) / err) ** 2),
        why="a copy made earlier",
    ),
    "a prior on the data's mean": Case(lambda t: plain(t, x, y, err) - 0.5 * (t[1] - y.mean()) ** 2 / 100),
    "a prior on the first point": Case(lambda t: plain(t, x, y, err) - 0.5 * (t[1] - y[0]) ** 2, why="through a prior"),
    "a prior on a plain float": Case(
        lambda t: plain(t, x, y, err) - 0.5 * (t[0] - np.polyfit(x, np.array(y.tolist()), 1)[0]) ** 2
    ),
    "random numbers": Case(lambda t: plain(t, x, y, err) + 0.01 * np.random.normal(), why="random numbers"),
    "a template equal to the data": Case(lambda t: -0.5 * np.sum(((y - 0.1 * t[0] * twin - line(t)) / err) ** 2)),
    "two equal arrays": Case(
        lambda t: plain(t, x, y, err) + plain(t, x, twin, 3 * err), why="two arrays that both equal"
    ),
    "the wrong sign": Case(lambda t: log_prior(t) - 1e-3 * plain(t, x, y, err), why="sign were wrong"),
    "Cash with no half": Case(positive(lambda rate: 2 * cash(rate)), data=counts),
    "a binomial by hand": Case(
        lambda t: np.sum(counts * (odds := line(t) / 10 - 2) - 30 * np.logaddexp(0, odds)), data=counts
    ),
    "only the bins with counts": Case(
        positive(lambda rate: np.sum((counts * np.log(rate) - rate)[counts > 1])), data=counts
    ),
    "data changed in place": Case(changes_its_data, options={"args": [y.copy()]}, why="changes the data in place"),
}
