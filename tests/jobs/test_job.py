import importlib
import os
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import CancelledError

import numpy as np
import pytest

from ppc_widgets import Normal, UserFunctionError, WorkerCrashError
from tests.helpers import quick, wait_until

CHAIN, DATA = np.arange(1000.0)[::-1] / 1000, np.zeros(5)


def at_the_500th_draw(action):
    unlucky = quick(CHAIN, DATA, lambda theta: Normal(0, 1), n_replicates=1000).theta[500]

    def model(theta):
        time.sleep(0.0005)
        if theta == unlucky:
            action()
        return Normal(0, 1)

    return model


def start(model, **options):
    return quick(CHAIN, DATA, model, **({"n_replicates": 1000, "background": True} | options))


@pytest.mark.parametrize(
    ("action", "error"), [(lambda: 1 / 0, UserFunctionError), (lambda: os._exit(1), WorkerCrashError)]
)
def test_a_failure_keeps_what_was_done_and_spares_other_jobs(action, error):
    failing, bystander = start(at_the_500th_draw(action)), start(at_the_500th_draw(lambda: None))
    with pytest.raises(error):
        failing.result(60)
    assert 100 < failing.partial().n_replicates <= 500
    assert bystander.result(60).n_replicates == 1000


def test_stop_ends_a_function_that_hangs():
    hung = start(at_the_500th_draw(lambda: time.sleep(1e4)))
    wait_until(hung.partial)
    with pytest.raises(TimeoutError):
        hung.result(timeout=1)
    assert start(lambda theta: Normal(0, 1)).result(60).n_replicates == 1000
    assert hung.cancel()
    assert hung.done()
    assert hung.result().n_replicates <= 500


def test_stopping_before_anything_is_done():
    job = start(lambda theta: time.sleep(1e4))
    job.cancel()
    assert job.partial() is None
    with pytest.raises(CancelledError):
        job.result()


def test_an_interrupted_blocking_call_keeps_what_was_done():
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        start(at_the_500th_draw(interrupt), background=False, workers=1)
    assert caught.value.partial.n_replicates > 100


def test_pause_and_resume():
    job = start(at_the_500th_draw(lambda: None), n_replicates=20_000)
    job.pause()
    time.sleep(1.5)
    held = job.progress().completed
    time.sleep(0.5)
    assert job.progress().completed == held
    job.resume()
    wait_until(lambda: job.progress().completed > held)
    job.cancel()


def test_a_mistake_is_raised_before_a_background_job_is_returned():
    with pytest.raises(ValueError, match="shape"):
        start(lambda theta: Normal(np.zeros(7), 1))


def test_later_edits_do_not_reach_a_job():
    mean, data = np.zeros(5), np.zeros(5)
    job = quick(CHAIN, data, lambda theta: time.sleep(0.002) or Normal(mean, 1), background=True)
    mean += 5
    data -= 5
    assert not job.extend(100).result()["chi2"].real.any()


def test_what_cannot_be_shipped_is_named_and_still_runs_in_process():
    settings = {"guard": threading.Lock()}

    def model(theta):
        with settings["guard"]:
            return Normal(0, 1)

    assert "`settings['guard']` (a lock) cannot be sent" in start(model).result().notes[0]
    assert start(model, background=False).n_replicates == 1000


def test_prints_and_warnings_are_collected_once():
    job = start(lambda theta: print("hello") or warnings.warn("careful", stacklevel=1) or Normal(0, 1))
    job.result()
    assert job.progress().messages == ("hello", "UserWarning: careful")


@pytest.mark.parametrize("extra", ["", "import threading; LOCK = threading.Lock()"])
def test_warm_workers_see_an_edited_module_on_a_new_path(tmp_path, monkeypatch, extra):
    start(lambda theta: Normal(0, 1)).result()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "edited_model", raising=False)
    for level in (1, 20):
        (tmp_path / "edited_model.py").write_text(f"{extra}\ndef level(): return {level}")
        module = importlib.reload(importlib.import_module("edited_model"))
        assert start(lambda theta, module=module: Normal(module.level(), 1)).result()["chi2"].real[0] == level**2


def test_a_cheap_call_starts_no_process_and_a_hung_job_does_not_hold_up_exit():
    script = """
import sys, time, psutil, ppc_widgets as ppc
ppc.check(None, [0.0], lambda theta: ppc.Normal(0, 1), n_replicates=500)
print(len(psutil.Process().children()), list({"matplotlib", "IPython", "scipy.stats"} & set(sys.modules)))
ppc.check(None, [0.0], lambda theta: time.sleep(1e4), background=True)
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60).stdout == "0 []\n"
