"""A check of a straight line against ArviZ, a NumPy loop and the cost of the random numbers alone."""

import io
import subprocess
import sys
import time
from functools import partial

import numpy as np

import ppc_widgets

from .common import REPLICATES, Line, race, seconds, table

PLAIN = ["mean", "std", "min", "max"]


def burn(cost):
    end = time.thread_time() + cost
    while time.thread_time() < end:
        pass


def numpy_loop(line, cost=0.0):
    """As a careful user writes it: the real data's plain statistics and the normalisation are computed once."""
    rng, x, y, yerr = np.random.default_rng(0), line.x, line.y, line.yerr
    constant = -np.log(yerr * np.sqrt(2 * np.pi)).sum()
    real, rows = [y.mean(), y.std(), y.min(), y.max()], []
    for slope, intercept in line.draws:
        mean = slope * x + intercept
        if cost:
            burn(cost)
        fake = mean + yerr * rng.standard_normal(len(x))
        pair = [constant - 0.5 * np.sum(((data - mean) / yerr) ** 2) for data in (y, fake)]
        rows.append([*pair, fake.mean(), fake.std(), fake.min(), fake.max()])
    rows = np.array(rows)
    return (rows[:, 1] < rows[:, 0]).mean(), (rows[:, 2:] < real).mean(axis=0)


def arviz_job(line):
    import arviz
    import matplotlib.pyplot as plt

    noise = np.random.default_rng(0).standard_normal((REPLICATES, len(line.x)))
    fakes = line.draws[:, :1] * line.x + line.draws[:, 1:] + line.yerr * noise
    tree = arviz.from_dict({"posterior_predictive": {"y": fakes[None]}, "observed_data": {"y": line.y}})
    plots = [arviz.plot_ppc_tstat(tree, t_stat=name, backend="matplotlib") for name in PLAIN]
    for plot in [*plots, arviz.plot_ppc_pit(tree, backend="matplotlib")]:
        plot.viz["figure"].item().savefig(io.BytesIO(), format="png", dpi=100)
    plt.close("all")


def ours(line, statistics, figure):
    result = ppc_widgets.check(line.draws, line.y, line.model, x=line.x, statistics=statistics, progress=False)
    if figure:
        result.plot().savefig(io.BytesIO(), format="png", dpi=100)
    return [item.below for _, item in result.items()]


def random_numbers(line):
    rng = np.random.default_rng(0)
    rows = max(1, min(REPLICATES, 80_000 // len(line.x)))
    for _ in range(REPLICATES // rows):
        rng.standard_normal((rows, len(line.x)))


JOBS = {
    "ArviZ": arviz_job,
    "NumPy loop": numpy_loop,
    "plain, figure": partial(ours, statistics=PLAIN, figure=True),
    "battery, figure": partial(ours, statistics="default", figure=True),
    "plain, no figure": partial(ours, statistics=["log_likelihood", *PLAIN], figure=False),
    "random numbers": random_numbers,
}
PAIRS = [
    ("plain, figure", "ArviZ"),
    ("battery, figure", "ArviZ"),
    ("plain, no figure", "NumPy loop"),
    ("plain, no figure", "random numbers"),
]


def cold(name, points):
    """A fresh interpreter, with its imports."""
    code = f"from benchmarks.speed import *; JOBS[{name!r}](Line({points}))"
    return seconds(lambda: subprocess.run([sys.executable, "-W", "ignore", "-c", code], check=True))


def costly(cost=0.002):
    """The whole battery against the loop's five statistics, with a model that takes `cost` seconds a call."""
    line = Line(1000)

    def battery(workers):
        def model(theta):
            burn(cost)
            return line.model(theta)

        return ppc_widgets.check(line.draws, line.y, model, x=line.x, workers=workers, progress=False)

    row = table("a 2 ms model, n = 1,000", "ours (s)", "loop (s)", "ratio")
    theirs, *mine = race(partial(numpy_loop, line, cost), partial(battery, None), partial(battery, 1), rounds=3)
    for name, time_taken in zip(("default workers", "one core"), mine):
        row(name, time_taken, theirs, theirs / time_taken)


def main():
    costly()
    row = table("n", "ours", "against", "ours (s)", "theirs (s)", "ratio", "cold: ours (s)", "cold: theirs (s)")
    for points in (50, 1000, 20_000):
        line = Line(points)
        warm = dict(zip(JOBS, race(*(partial(job, line) for job in JOBS.values()), rounds=9 if points < 5000 else 5)))
        fresh = {name: cold(name, points) for name in JOBS}
        for mine, theirs in PAIRS:
            row(points, mine, theirs, warm[mine], warm[theirs], warm[theirs] / warm[mine], fresh[mine], fresh[theirs])
