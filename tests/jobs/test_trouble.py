"""Workers that die, hang, grow or cannot be had, and what a run leaves behind."""

import logging
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import loky
import numpy as np
import psutil
import pytest
import schwimmbad
from dask.distributed import Client, LocalCluster
from scipy import stats

from ppc_widgets import Normal, WorkerCrashError, calibrate
from ppc_widgets.jobs import workers
from tests.helpers import assert_same, quick, wait_until

X = np.linspace(0.1, 1, 60)
DATA, CHAIN = np.random.default_rng(0).normal(2 * X, 0.1), np.random.default_rng(1).normal(2, 0.02, 2000)
SCRIPT = f"""
import multiprocessing, time, numpy as np
from ppc_widgets import Normal, check
def model(theta):
    time.sleep(0.002)
    return Normal(theta[0], 1)
def run(**options):
    return check(np.linspace(-0.1, 0.1, 900), {DATA.tolist()}, model, rng=0, n_replicates=900, **options)
"""


def slow(theta):
    time.sleep(0.002)
    return Normal(theta[0] * X, 0.1)


def run(model=slow, **options):
    return quick(CHAIN, DATA, model, **({"n_replicates": 400} | options))


@pytest.fixture(scope="module")
def expected():
    return run(workers=1)


def python(script):
    done = subprocess.run([sys.executable, "-c", SCRIPT + script], capture_output=True, text=True, timeout=90)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def recording(path, describe=os.getpid):
    """A model that adds a line to a file at each call."""

    def model(theta):
        with path.open("a") as file:
            print(describe(), file=file)
        return slow(theta)

    return model


def dying_once(path):
    """A model that has its worker killed, some way into the run."""
    caller, unlucky = os.getpid(), run(lambda theta: Normal(0, 1)).theta[200]

    def model(theta):
        if theta == unlucky and os.getpid() != caller and not path.exists():
            path.mkdir()
            os.kill(os.getpid(), signal.SIGKILL)
        return slow(theta)

    return model


def test_a_costly_call_moves_to_workers_by_default(tmp_path):
    def costly(theta, model=recording(tmp_path / "calls")):  # noqa: B008
        time.sleep(0.02)
        return model(theta)

    workers.warm_up(2, 0)  # So short a job would not repay starting them.
    wait_until(lambda: workers.ready_count(0) >= 2)
    assert not any("own process" in note for note in run(costly, n_replicates=250).notes)
    callers = (tmp_path / "calls").read_text().split()
    assert callers.count(str(os.getpid())) < 0.8 * len(callers)


def test_a_killed_worker_is_replaced(tmp_path, expected):
    assert_same(run(dying_once(tmp_path / "died"), workers=2), expected)
    assert (tmp_path / "died").exists()


def test_a_draw_that_crashes_is_named(expected):
    unlucky = expected.theta[200]
    with pytest.raises(WorkerCrashError, match=f"theta = .{unlucky[0]}") as caught:
        run(lambda theta: os._exit(1) if theta == unlucky else slow(theta), workers=2)
    assert 150 < caught.value.partial.n_replicates <= 200


def test_a_function_that_always_crashes_spares_the_caller():
    with pytest.raises(WorkerCrashError, match="at theta"):
        run(lambda theta: os._exit(1), background=True).result()


@pytest.mark.parametrize("unlucky", [0, 17])
def test_a_mock_that_crashes_is_counted(unlucky):
    def attempt(fit):
        return calibrate([stats.norm()], simulate=lambda theta, rng: theta, fit=fit, n_mocks=40, rng=0, workers=2)

    truth = attempt(lambda data, rng: rng.normal(data, 1, 50)).truths[unlucky]
    result = attempt(lambda data, rng: os._exit(1) if data == truth else rng.normal(data, 1, 50))
    assert (result.n_mocks, result.n_failed, result.truths[~result.scored].tolist()) == (40, 1, [list(truth)])
    assert "crashed" in str(result)


def test_a_function_that_hangs_only_on_a_worker(expected, monkeypatch):
    monkeypatch.setattr("ppc_widgets.jobs.runner._IDLE_PATIENCE", 0.3)
    caller = os.getpid()
    result = run(lambda theta: slow(theta) if os.getpid() == caller else time.sleep(1e4), workers=2)
    assert_same(result, expected)
    assert "hang on a worker" in result.notes[0]


def test_a_draw_that_fails_only_on_a_worker(expected):
    caller, unlucky = os.getpid(), expected.theta[200]
    result = run(lambda theta: 1 / 0 if theta == unlucky and os.getpid() != caller else slow(theta), workers=2)
    assert_same(result, expected)
    assert "fail on a worker (ZeroDivisionError" in result.notes[0]


def test_stop_ends_a_loop_in_this_process(expected):
    entered = threading.Event()

    def endless(theta):
        while True:
            entered.set()

    job = run(lambda theta: endless(theta) if theta == expected.theta[200] else slow(theta), background=True)
    assert entered.wait(60)
    assert job.cancel()
    wait_until(lambda: all(thread.name != "ppc_widgets model" for thread in threading.enumerate()))
    assert_same(run(workers=1), expected)


def test_a_worker_may_grow(expected):
    table = np.ones(50_000_000)
    assert_same(run(lambda theta: table[7] and slow(theta), workers=2, background=True).result(60), expected)


@pytest.mark.parametrize("options", [{"workers": 1}, {}, {"workers": 1, "background": True}, {"workers": 2}], ids=str)
def test_the_caller_copies_no_large_array(options):
    table, own = np.ones(20_000_000), np.random.default_rng(0)
    tracemalloc.start()
    result = run(None, simulate=lambda theta, rng: own.normal(theta[0] * X * table[:60], 0.1), **options)
    assert (result.result() if "background" in options else result).n_replicates == 400
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < table.nbytes / 4


def test_a_memory_map_travels_by_name(tmp_path):
    table = np.memmap(tmp_path / "table", float, "w+", shape=(125_000, 1000))
    table[9, :60] = X
    rows = table[5:]
    run(recording(tmp_path / "calls", lambda: rows[4, 0] and psutil.Process().memory_info().rss), workers=2)
    assert int((tmp_path / "calls").read_text().split()[-1]) < table.nbytes / 2


@pytest.mark.parametrize(
    "pool",
    [
        "multiprocessing.get_context('fork').Pool(1)",
        "__import__('concurrent.futures').futures.ProcessPoolExecutor(1, multiprocessing.get_context('fork'))",
        "__import__('loky').ProcessPoolExecutor(1)",
    ],
    ids=["Pool", "executor", "joblib's loky"],
)
def test_inside_a_pool(pool):
    script = f"""
def one(_):
    result = run(workers=2, progress=False)
    return result.pvalue, result.notes[0]
first = run(workers=2, progress=False).pvalue
with {pool} as pool:
    (pvalue, note), = pool.map(one, [0])
print(pvalue == first, note)
"""
    assert python(script).startswith("True This ran in your own process, on one core, because it is already")


@pytest.mark.parametrize(
    "make",
    [multiprocessing.get_context("fork").Pool, schwimmbad.MultiPool, loky.ProcessPoolExecutor],
    ids=["multiprocessing", "schwimmbad", "loky"],
)
def test_the_users_pool(make, tmp_path, expected):
    with make(2) as pool:
        assert_same(run(recording(tmp_path / "calls"), workers=pool), expected)
    callers = (tmp_path / "calls").read_text().split()
    assert callers.count(str(os.getpid())) < len(callers) / 2


def test_a_serial_pool(expected):
    assert_same(run(workers=schwimmbad.SerialPool()), expected)


@pytest.mark.parametrize("make", [multiprocessing.get_context("fork").Pool, ProcessPoolExecutor])
def test_the_users_pool_loses_a_process(make, tmp_path, expected):
    with make(2) as pool:
        result = run(dying_once(tmp_path / "died"), workers=pool)
    assert_same(result, expected)
    assert "took over" in result.notes[0]


def test_dask_starts_from_no_workers_and_loses_one(tmp_path, expected):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=0, silence_logs=logging.CRITICAL, **options) as cluster, Client(cluster) as client:
        cluster.adapt(minimum=0, maximum=1, interval="100ms", wait_count=100)
        result = run(dying_once(tmp_path / "died"), workers=client, background=True).result(90)
    assert_same(result, expected)
    assert (tmp_path / "died").exists()
    assert result.notes == expected.notes


@pytest.mark.parametrize("background", [False, True])
def test_a_thread_pool_leaves_the_global_seed_alone(background):
    def simulate(theta, rng):
        return stats.norm.rvs(theta[0] * X, 0.1)

    np.random.seed(3)
    with ThreadPoolExecutor(2) as threads:
        result = run(None, simulate=simulate, workers=threads, background=background)
        assert_same(result.result() if background else result, run(None, simulate=simulate, workers=1))
    assert np.random.rand() == np.random.RandomState(3).rand()


def test_a_thread_pool_leaves_the_users_own_draws_alone():
    with ThreadPoolExecutor(2) as threads:
        job = run(workers=threads, background=True)
        np.random.seed(3)
        mine = [time.sleep(0.001) or np.random.rand() for _ in iter(job.done, True)]
    assert mine == np.random.RandomState(3).rand(len(mine)).tolist()


def test_a_background_job_is_not_starved_and_its_priority_does_not_stick():
    script = """
import os, tempfile
def niceness(**options):
    with tempfile.NamedTemporaryFile("r") as log:
        def model(theta, path=log.name):
            with open(path, "a") as file:
                print(os.nice(0), file=file)
            return Normal(theta[0], 1)
        result = check(np.linspace(-0.1, 0.1, 900), [0.0, 1.0], model, workers=2, progress=False, **options)
        result.result() if options else None
        return max(map(int, log.read().split())) - os.nice(0)
print(niceness(background=True), niceness())
"""
    assert python(script).split() == ["4", "0"]


def test_a_worker_has_one_thread_on_macos_and_takes_few_descriptors():
    script = """
import os, psutil
model = lambda theta: print(os.environ.get("VECLIB_MAXIMUM_THREADS")) or Normal(0, 1)
first = run(background=True)
first.result()
model = lambda theta: time.sleep(1e4)
hung = [run(workers=2, background=True)]
before = psutil.Process().num_fds()
hung.append(run(workers=2, background=True))
print((psutil.Process().num_fds() - before) / 2, *first.progress().messages)
"""
    assert python(script) == "2.0 1\n"


def test_waiting_never_blocks_without_a_timeout(monkeypatch):
    """Windows delivers no Ctrl-C to a thread that does."""
    job, timeouts, wait = run(background=True), [], threading.Event.wait
    monkeypatch.setattr(
        threading.Event,
        "wait",
        lambda event, timeout=None: (
            (threading.current_thread() is threading.main_thread() and timeouts.append(timeout)) or wait(event, timeout)
        ),
    )
    job.result()
    assert timeouts
    assert None not in timeouts


def test_a_worker_stuck_in_compiled_code_dies_with_its_caller(tmp_path):
    script = f"""
import collections, itertools, os
model = lambda theta: os.makedirs({str(tmp_path / "stuck")!r}, exist_ok=True) or collections.deque(itertools.count(), 0)
run(workers=2)
"""
    caller = psutil.Popen([sys.executable, "-c", SCRIPT + script])
    wait_until((tmp_path / "stuck").exists)
    family = caller.children(recursive=True)
    caller.kill()
    caller.wait()
    try:
        wait_until(lambda: not any(map(is_alive, family)), 20)
    finally:
        for member in filter(is_alive, family):
            member.kill()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
