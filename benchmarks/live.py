"""The magics in a real kernel, timed from the front end's side of the connection."""

import statistics
import tempfile
import time
from functools import partial

import numpy as np

from tests.notebook.live_kernel import LINE, LINE_FIT, LiveKernel

from .common import seconds, table

SLOW = f"%%ppcheck sampler --data y --x x -n 1000000 --out job\nburn()\n{LINE}"
SETUP = """
import ppc_widgets
from ppc_widgets import Normal
def burn(cost=0.002):
    end = time.thread_time() + cost
    while time.thread_time() < end: pass
def spin():
    began = time.perf_counter()
    for _ in range(60_000_000): pass
    return time.perf_counter() - began
"""
RESIZE = """
x = np.linspace(0, 1, {0}); yerr = np.ones({0}); y = 2 * x + 1 + np.random.randn({0})
best, cov = np.polyfit(x, y, 1, cov="unscaled"); chain = np.random.multivariate_normal(best, cov, 4000)
"""


def first_picture(kernel, code):
    """Seconds until the cell returns, and until a picture arrives."""
    kernel.frame_times.clear()
    began = time.perf_counter()
    kernel.run(code, cell="timed")
    returned = time.perf_counter() - began
    kernel.wait_for(lambda: kernel.frame_times)
    return returned, kernel.frame_times[0] - began


def responsiveness(kernel, row):
    alone = statistics.median(kernel.value("spin()") for _ in range(5))
    trials = []
    for _ in range(5):
        trials.append(first_picture(kernel, SLOW))
        kernel.listen(4)
        trials[-1] += (1 / np.diff(kernel.frame_times).mean(), kernel.value("spin()") / alone)
        kernel.run("job.cancel()")
        kernel.listen(1)
    names = ("the cell returns (s)", "first picture (s)", "frames a second", "a foreground loop, during a job / alone")
    for name, value in zip(names, np.median(trials, axis=0)):
        row(name, value)
    row("first picture of a 1 s model (s)", first_picture(kernel, SLOW.replace("burn()", "burn(1)"))[1])
    kernel.run("job.cancel()")
    kernel.listen(3)


def leaks(kernel, row):
    def census(runs):
        for _ in range(runs):
            kernel.wait_for_text(kernel.run(f"%%ppcheck sampler --data y\n{LINE}", cell="timed"), "Finished")
        kernel.listen(1)
        megabytes = sum(process.memory_info().rss for process in [kernel.process, *kernel.helpers()]) / 1e6
        return np.array([len(kernel.widgets), kernel.process.num_threads(), len(kernel.helpers()), megabytes])

    before = census(2)
    for name, change in zip(("widgets", "threads", "processes", "MB, over all processes"), census(50) - before):
        row(f"50 re-runs add: {name}", change)


def tabs(kernel, row):
    kernel.run(RESIZE.format(20_000) + "y += 0.2 * np.sin(300 * x) + 9 * (x == 0)")
    cell = kernel.run(f"%%ppcheck chain --data y --x x --wait\n{LINE}", cell="timed")

    def draw(act):
        kernel.frame_times.clear()
        act()
        kernel.wait_for(lambda: kernel.frame_times)

    titles = kernel.state(cell, _model_name="TabModel")["titles"]
    for index in [*range(1, len(titles)), 0]:
        choose = partial(kernel.change, cell, {"selected_index": index}, _model_name="TabModel")
        row(f"the tab {titles[index]}, n = 20,000 (s)", seconds(partial(draw, choose)))
    row("a finding, n = 20,000 (s)", seconds(partial(draw, partial(kernel.click, cell, "Show"))))


def against_the_function(kernel):
    row = table("job", "function (s)", "magic, to its last picture (s)", "first picture (s)")
    jobs = [(points, 4000 if points < 1e6 else 500) for points in (50, 1000, 20_000, 100_000, 1_000_000)]
    for points, replicates in jobs:
        kernel.run(RESIZE.format(points))
        call = (
            f"ppc_widgets.check(chain, y, lambda theta: {LINE}, x=x, n_replicates={replicates}, progress=False).pvalue"
        )
        magic = f"%%ppcheck chain --data y --x x -n {replicates} --wait\n{LINE}"
        trials = [
            (seconds(lambda c=call: kernel.run(c)), *first_picture(kernel, magic))
            for _ in range(3 if points < 1e5 else 1)
        ]
        row(f"check, n = {points:,}, {replicates:,} replicates", *np.median(trials, axis=0))
    kernel.run(RESIZE.format(50) + "prior = lambda rng: rng.normal(size=2)")
    kernel.run("rows = lambda t, data: -0.5 * (((data - t[:, :1] * x - t[:, 1:]) ** 2).sum(1) + (t**2).sum(1))")
    body = "Normal(theta[:, :1] * x + theta[:, 1:], 1)"
    call = f"ppc_widgets.calibrate(prior, lambda theta: {body}, log_prob=rows, vectorize=True, progress=False).pvalue"
    magic = f"%%ppcalibrate prior --log-prob rows --vectorize --wait\n{body}"
    row(
        "calibrate, 500 mocks",
        *np.median([(seconds(lambda: kernel.run(call)), *first_picture(kernel, magic)) for _ in range(3)], axis=0),
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        kernel = LiveKernel(folder)
        row = table("measure", "value")
        kernel.run("pass")
        row("%load_ext, as a kernel's first cell (s)", seconds(lambda: kernel.run("%load_ext ppc_widgets")))
        kernel.run(LINE_FIT + SETUP)
        kernel.listen(3)
        responsiveness(kernel, row)
        leaks(kernel, row)
        tabs(kernel, row)
        against_the_function(kernel)
        first_picture(kernel, SLOW.replace("sampler", "chain"))
        helpers, began = kernel.helpers(), time.perf_counter()
        kernel.process.kill()
        while any(process.is_running() and process.status() != "zombie" for process in helpers):
            time.sleep(0.05)
        print(f"\nThe last process ends {time.perf_counter() - began:.1f} s after its kernel is killed.")
        kernel.close()
