"""However a model is written, it gives the plain loop's numbers, wherever it runs."""

import re

import numpy as np
import pytest

from ppc_widgets import load
from tests.helpers import assert_same
from tests.jobs.styles import MODELS, SETUP, SIMULATORS
from tests.notebook.live_kernel import LiveKernel

SIZE = 160
CALLS = {
    "alone": "result = check(chain, y, {source}, workers=1, {options})",
    "default": "result = check(chain, y, {source}, {options})",
    "workers": "result = check(chain, y, {source}, workers=2, {options})",
    "background": "result = check(chain, y, {source}, background=True, {options}).result()",
    "magic": "%%ppcheck chain --data y -n {size} --seed 1 --stats chi2,mean --out job\n{body}",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("styles")


@pytest.fixture(scope="module")
def kernel(folder):
    made = LiveKernel(folder)
    assert made.run(SETUP).text == ""
    yield made
    made.close()


def in_every_way(kernel, folder, note, definition, source, body):
    options, results = f"n_replicates={SIZE}, rng=1, statistics='chi2 mean', progress=False", {}
    for way, call in CALLS.items():
        assert kernel.run(definition).text == ""
        ran = kernel.run(call.format(source=source, options=options, size=SIZE, body=body), cell="same")
        saved = kernel.run(f"{'job.result()' if way == 'magic' else 'result'}.save('{way}.npz')")
        assert "Error" not in ran.text + saved.text
        results[way] = load(folder / f"{way}.npz")
        assert_same(results[way], results["alone"])
    for way in ("workers", "background", "magic") if note is not None else ():
        reasons = [line for line in results[way].run_notes if "own process" in line]
        assert [bool(re.search(note, line)) for line in reasons] == ([True] if note else []), (way, reasons)
    return results["alone"]


@pytest.mark.parametrize("style", MODELS)
def test_a_model(kernel, folder, style):
    result = in_every_way(kernel, folder, *MODELS[style], "model", "model(theta)")
    x = np.linspace(0.1, 1, 40)
    y = np.random.default_rng(0).normal(2 * x, 0.1)
    np.testing.assert_allclose(result["chi2"].real, np.square((y - result.theta * x) / 0.1).mean(axis=1), rtol=1e-12)


@pytest.mark.parametrize("style", SIMULATORS)
def test_a_simulator(kernel, folder, style):
    result = in_every_way(kernel, folder, *SIMULATORS[style], "simulate=slow_simulate", "slow_simulate(theta, rng)")
    assert len(set(result["mean"].synthetic)) == SIZE


@pytest.mark.parametrize("extra", ["", "guard.locked()"], ids=["on workers", "in this process"])
def test_the_next_cell_does_not_reach_a_slow_run(kernel, extra):
    kernel.run(
        f"""
grid, gain, guard = x.copy(), 1.0, threading.Lock()
class Line:
    def mean(self, theta):
        time.sleep(0.03); {extra}
        return gain * theta[0] * grid
line = Line()
"""
    )
    kernel.send("%%ppcheck chain --data y -n 48 --seed 1 --out job\nNormal(line.mean(theta), 0.1)")
    kernel.run("gain = 5.0; grid *= 3; np.random.seed(0); mine = [np.random.rand() for _ in iter(job.done, True)]")
    same = "check(chain, y, lambda theta: Normal(theta[0] * x, 0.1), n_replicates=48, rng=1)"
    assert kernel.value(f"np.array_equal(job.result().real, {same}.real)")
    assert kernel.value("mine == np.random.RandomState(0).rand(len(mine)).tolist()")


def test_a_function_tied_to_the_users_thread_runs_while_the_kernel_is_idle(kernel):
    kernel.run(MODELS["an open database"][1])
    cell = kernel.run("%%ppcheck chain --data y -n 100000 --out job\nprint('chatter')\nmodel(theta)")
    kernel.wait_for_text(cell, "chatter")
    assert kernel.run("print('mine')").text == "mine\n"
    kernel.click(cell, "Stop")
    assert "only on your own thread" in kernel.wait_for_text(cell, "Stopped after")
