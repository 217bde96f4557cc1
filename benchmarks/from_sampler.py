"""A check from the sampler alone, against the same check with the model written out."""

import time

import emcee
import numpy as np

from ppc_widgets import Normal, check

from .common import Line, race, table


def busy(seconds):
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        pass


def compare(points, cost):
    line, calls = Line(points), []
    x, y, yerr = line.x, line.y, line.yerr

    def mean(theta):
        busy(cost)
        return theta[0] * x + theta[1]

    def log_prob(theta, x, y, yerr):
        return -0.5 * np.sum(((y - mean(theta)) / yerr) ** 2)

    sampler = emcee.EnsembleSampler(8, 2, log_prob, args=(x, y, yerr))
    sampler.run_mcmc(line.draws[:8], 60)
    read, written = race(
        lambda: check(sampler, y, x=x, progress=False),
        lambda: check(sampler.get_chain(), y, lambda theta: Normal(mean(theta), yerr), x=x, progress=False),
    )
    sampler.log_prob_fn.f = lambda *args, note=calls.append: note(1) or log_prob(*args)
    check(sampler, y, x=x, workers=1, progress=False)
    return read, written, read / written, len(calls)


def main():
    row = table("model (ms)", "n", "from the sampler (s)", "written (s)", "ratio", "calls")
    for cost, points in ((1e-3, 50), (1e-3, 1000), (1e-3, 20_000), (0, 50), (0, 1000)):
        row(round(cost * 1000), f"{points:,}", *compare(points, cost))
