"""A run at each documented size limit, with the default workers: its time, and the peak memory of all its processes."""

import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil

from ppc_widgets import Draws, MultivariateNormal, Normal, calibrate, check
from ppc_widgets.calibration.plan import MAX_MOCKS
from ppc_widgets.families.covariance import MAX_COVARIANCE_POINTS
from ppc_widgets.inputs.coordinates import MAX_COVARIATES
from ppc_widgets.inputs.dataset import MAX_POINTS
from ppc_widgets.inputs.selection import MAX_NUMBERS_PER_STEP

from .common import table

rng = np.random.default_rng(0)


def level(points, model=lambda theta: Normal(theta[0], 1), **options):
    data = rng.normal(size=points)
    return check(rng.normal(data.mean(), points**-0.5, 1000), data, model, progress=False, **options)


def covariance():
    cov = np.eye(MAX_COVARIANCE_POINTS)
    return level(len(cov), lambda theta: MultivariateNormal(theta[0], cov), n_replicates=96)


def simulator():
    return level(MAX_POINTS, None, simulate=lambda theta, rng: rng.normal(theta[0], 1, MAX_POINTS), n_replicates=32)


def mocks():
    options = {"simulate": lambda theta, rng: rng.normal(theta), "n_mocks": MAX_MOCKS, "progress": False}
    return calibrate(lambda rng: rng.normal(), fit=lambda data, rng: rng.normal(data / 2, 0.5**0.5, 20), **options)


CASES = {
    "points, 96 replicates": lambda: level(MAX_POINTS, x=np.arange(MAX_POINTS), n_replicates=96),
    "points of a simulator, 32 replicates": simulator,
    "points under one covariance, 96 replicates": covariance,
    "covariates of 10,000 points, 320 replicates": lambda: level(
        10_000, x=rng.random((10_000, MAX_COVARIATES)), n_replicates=320
    ),
    "1,000 groups, each shown": lambda: level(5000, groups=np.arange(5000) % 1000),
    "replicates and pairs: 10 million of 10 statistics": lambda: level(8, x=np.arange(8), n_replicates=10**7),
    "mocks": mocks,
    "walkers × parameters": lambda: Draws(
        rng.random((4, 2000, MAX_NUMBERS_PER_STEP // 2000), np.float32), layout="steps"
    ),
}


def main():
    row = table("at the limit of", "seconds", "peak memory (GB)")
    for name in CASES:
        began, peak = time.perf_counter(), 0
        process = psutil.Popen([sys.executable, "-c", f"from benchmarks.limits import CASES; CASES[{name!r}]()"])
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(item.memory_info().rss for item in [process, *process.children(recursive=True)]))
            time.sleep(0.05)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, name)
        row(name, time.perf_counter() - began, peak / 1e9)
