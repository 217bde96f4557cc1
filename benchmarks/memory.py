"""How memory and time grow with the data and with the replicates."""

import json
import subprocess
import sys
import threading
import time

import numpy as np
import psutil

import ppc_widgets

from .calibration_cases import PRIOR, X, line_log_prob
from .common import Line, seconds, table


def growth(job):
    """Seconds, and the largest rise in resident memory of this process and of any worker, in MB."""
    ppc_widgets.check(None, [0.0], lambda theta: ppc_widgets.Normal(0, 1), workers=2, progress=False)
    time.sleep(1)
    processes = [psutil.Process(), *psutil.Process().children()]
    before = np.array([process.memory_info().rss for process in processes])
    peaks, done = before.copy(), threading.Event()

    def watch():
        while not done.wait(0.005):
            np.maximum(peaks, [process.memory_info().rss for process in processes], out=peaks)

    threading.Thread(target=watch).start()
    elapsed = seconds(job)
    done.set()
    rises = (peaks - before) / 1e6
    return elapsed, rises[0], rises[1:].max()


def checking(points, replicates):
    line = Line(points)
    return growth(
        lambda: (
            ppc_widgets.check(line.draws, line.y, line.model, x=line.x, n_replicates=replicates, progress=False).pvalue
        )
    )


def calibrating(mocks):
    def model(theta):
        return ppc_widgets.Normal(theta[:, :1] * X + theta[:, 1:], 1)

    return growth(
        lambda: ppc_widgets.calibrate(
            PRIOR, model, log_prob=line_log_prob, vectorize=True, n_mocks=mocks, progress=False
        )
    )


def in_fresh_process(function, *args):
    """Not in a pool, whose workers would start none of their own."""
    code = f"from benchmarks.memory import *; print(json.dumps({function.__name__}(*{args})))"
    return json.loads(subprocess.check_output([sys.executable, "-c", code]))


def main():
    row = table("job", "seconds", "caller grows (MB)", "a worker grows (MB)")
    for points, replicates in ((20_000, 4000), (20_000, 40_000), (100_000, 1000), (1_000_000, 1000)):
        row(f"n = {points:,}, {replicates:,} replicates", *in_fresh_process(checking, points, replicates))
    for mocks in (500, 5000):
        row(f"{mocks:,} mocks", *in_fresh_process(calibrating, mocks))
