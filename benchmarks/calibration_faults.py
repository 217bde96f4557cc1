"""Twenty faults of known kind and size, and what the first finding of a calibration says about each."""

import re
from dataclasses import dataclass

import numpy as np

import ppc_widgets
from ppc_widgets import Normal, Poisson

DRAWS = 150
TOLERANCE = 0.2


class Regression:
    """A linear model with unit noise and a standard normal prior, whose posterior is normal."""

    def __init__(self, design):
        self.design, self.ndim = design, design.shape[1]
        self.sd = np.sqrt(np.diag(np.linalg.inv(design.T @ design + np.eye(self.ndim))))

    def prior(self, rng):
        return rng.normal(size=self.ndim)

    def model(self, theta):
        return Normal(theta @ self.design.T, 1.0)

    def posterior(self, data, rng, step=1):
        """Draws, mean and sd, from every `step`-th point, or from none."""
        design, data = (self.design[::step], data[::step]) if step else (self.design[:0], data[:0])
        cov = np.linalg.inv(design.T @ design + np.eye(self.ndim))
        mean = cov @ design.T @ data
        return mean + rng.normal(size=(DRAWS, self.ndim)) @ np.linalg.cholesky(cov).T, mean, np.sqrt(np.diag(cov))

    def log_prob(self, theta, data):
        return -0.5 * (np.square(data - theta @ self.design.T).sum(axis=1) + np.square(theta).sum(axis=1))


class Rates:
    """Two Poisson rates, each counted four times. The posteriors are skewed gammas, whose widths vary by mock."""

    ndim = 2

    def prior(self, rng):
        return rng.gamma(2.0, size=2)

    def model(self, theta):
        return Poisson(np.tile(theta, 4))

    def log_likelihood(self, theta, data):
        rates = np.tile(theta, 4)
        return np.where((rates > 0).all(axis=1), (data * np.log(abs(rates)) - rates).sum(axis=1), -np.inf)

    def posterior(self, data, rng, step=1):
        counts = data.reshape(4, 2)[::step] if step else np.empty((0, 2))
        shape, rate = 2 + counts.sum(axis=0), 1 + len(counts)
        return rng.gamma(shape, 1 / rate, (DRAWS, 2)), shape / rate, np.sqrt(shape) / rate


_TIMES = np.linspace(0, 1, 30)
MODELS = {
    "parabola": Regression(np.vander(2 * _TIMES, 3)),
    "8 harmonics": Regression(np.cos(np.pi * np.outer(_TIMES, np.arange(8)))),
    "skewed rates": Rates(),
}


@dataclass(frozen=True)
class Fault:
    model: str
    kind: str  # How the first finding should open.
    size: float  # A bias in σ or a width ratio, of the last parameter; or the share of the data that is used.
    by_log_prob: bool = False

    def options(self):
        model = MODELS[self.model]
        last = np.arange(model.ndim) == model.ndim - 1
        bias = last * self.size * (self.kind == "Biased")
        width = np.where(last & self.kind.startswith("Too"), self.size, 1)
        step = 1 if self.kind != "Not using the data" else round(1 / self.size) if self.size else 0

        def fit(data, rng):
            draws, mean, sd = model.posterior(data, rng, step)
            return mean + bias * sd + width * (draws - mean)

        def log_prob(theta, data):
            """With every parameter misscaled alike."""
            return model.log_prob(theta - bias * model.sd, data) / width[-1] ** 2

        inference = {"log_prob": log_prob, "steps": 300} if self.by_log_prob else {"fit": fit}
        likelihood = getattr(model, "log_likelihood", None)
        return {"truths": model.prior, "model": model.model, "log_likelihood": likelihood, **inference}


FAULTS = (
    Fault("parabola", "Biased", 0.5),
    Fault("parabola", "Biased", -2),
    Fault("parabola", "Biased", 10),
    Fault("parabola", "Biased", 4, by_log_prob=True),
    Fault("8 harmonics", "Biased", -1),
    Fault("8 harmonics", "Biased", 6),
    Fault("skewed rates", "Biased", 0.7),
    Fault("skewed rates", "Biased", 3),
    Fault("skewed rates", "Biased", 8),
    Fault("parabola", "Too narrow", 0.7),
    Fault("parabola", "Too narrow", 0.5, by_log_prob=True),
    Fault("8 harmonics", "Too narrow", 0.1),
    Fault("skewed rates", "Too narrow", 0.4),
    Fault("parabola", "Too wide", 5),
    Fault("parabola", "Too wide", 2, by_log_prob=True),
    Fault("8 harmonics", "Too wide", 1.5),
    Fault("skewed rates", "Too wide", 2.5),
    Fault("parabola", "Not using the data", 0),
    Fault("8 harmonics", "Not using the data", 0.5),
    Fault("skewed rates", "Not using the data", 0.25),
)


def quoted_size(sentence):
    """The signed bias or the width ratio in a finding; NaN if it has neither."""
    if match := re.search(r"([\d.]+)σ too (high|low)", sentence):
        return float(match[1]) * (1 if match[2] == "high" else -1)
    match = re.search(r"([\d.]+) times as wide", sentence)
    return float(match[1]) if match else np.nan


def first_finding(fault, seed, n_mocks=400):
    """Whether it names the kind, the size that it quotes, and whether both are right."""
    options = {"n_mocks": n_mocks, "vectorize": True, "rng": seed, "workers": 1, "progress": False}
    sentence = (*ppc_widgets.calibrate(**fault.options(), **options).report().findings, "")[0]
    is_named, size = sentence.startswith(fault.kind), quoted_size(sentence)
    is_sized = fault.kind == "Not using the data" or abs(size / fault.size - 1) <= TOLERANCE
    return is_named, size, is_named and is_sized
