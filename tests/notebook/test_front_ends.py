"""Colab's pinned versions in a real kernel, and a console that ignores updates."""

import subprocess
import sys
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.notebook.live_kernel import LINE, LINE_FIT, LiveKernel

PINS = Path(__file__).with_name("colab.txt")
COLAB = Path(sys.prefix) / "colab"  # `python run.py test` installs the pins there.
# Colab drops whatever another thread sends. Here that is an error instead.
ONLY_THE_CELLS_THREAD = """
import threading, ipywidgets
strays = []
def send_state(self, key=None, send=ipywidgets.Widget.send_state):
    if threading.current_thread() is not threading.main_thread():
        strays.append(type(self).__name__)
    send(self, key)
ipywidgets.Widget.send_state = send_state
"""


def test_colabs_pins_meet_the_requirements():
    from importlib.metadata import requires

    pins = {
        item.name: next(iter(item.specifier)).version
        for item in map(Requirement, PINS.read_text().split("\n", 1)[1].split())
        if item.specifier
    }
    needed = [item for item in map(Requirement, requires("ppc-widgets")) if item.name in pins and not item.marker]
    assert {item.name for item in needed} >= {"ipython", "ipywidgets", "psutil"}
    assert [str(item) for item in needed if pins[item.name] not in item.specifier] == []


@pytest.mark.parametrize("is_colab", [True, False], ids=["in Colab", "elsewhere"])
def test_the_magic_the_panel_and_the_form_on_colabs_versions(tmp_path, is_colab):
    kernel = LiveKernel(tmp_path, is_colab, PYTHONPATH=str(COLAB))
    try:
        assert kernel.run(LINE_FIT + ONLY_THE_CELLS_THREAD).text == ""
        versions = "[__import__(name).__version__ for name in ('IPython', 'ipywidgets', 'ipykernel')]"
        assert kernel.value(versions) == ["7.34.0", "7.7.1", "6.17.1"]

        code = f"%%ppcheck sampler --data y+9*(x==0) --x x\ntime.sleep(0.04)\n{LINE}"  # Outlasts a cold start.
        cell = kernel.run(code, cell="one")
        assert ("Finished" in kernel.panel_text(cell)) == is_colab
        kernel.wait_for_text(cell, "Finished")
        assert len(kernel.frame_times) > 2
        assert "outlier: a point" in kernel.record(cell)["text/plain"]
        for act in (
            lambda: kernel.click(cell, "Show"),
            lambda: kernel.change(cell, {"selected_index": 2}, _model_name="TabModel"),
        ):
            frames = len(kernel.frame_times)
            act()
            kernel.wait_for(lambda frames=frames: len(kernel.frame_times) > frames)
        kernel.click(cell, "Save PNG")
        kernel.wait_for_text(cell, "Saved")
        failed = kernel.run("%%ppcheck sampler --data y\n1 / 0", cell="one")
        assert "1 / 0" in kernel.wait_for_text(failed, "ZeroDivisionError")
        assert not kernel.panel_text(cell)

        form = kernel.run("%ppcheck", cell="two")
        kernel.click(form, "Run")
        assert "Read from" in kernel.wait_for_text(form, "Finished")
        assert (kernel.value("strays") == []) == is_colab
    finally:
        kernel.close()


@pytest.mark.parametrize(
    ("variables", "flag"), [({"SPY_RUN_CYTHON": "False"}, ""), ({}, "--wait")], ids=["Spyder", "any"]
)
def test_a_console_that_ignores_updates_gets_the_result(tmp_path, variables, flag):
    kernel = LiveKernel(tmp_path, **variables)
    kernel.run(LINE_FIT)
    cell = kernel.run(f"%%ppcheck sampler --data y -n 320 {flag}\ntime.sleep(0.01)\n{LINE}")
    kernel.close()
    shown = [content["data"] for kind, content in cell.outputs if kind == "display_data"]
    assert "320 replicates" in shown[1]["text/plain"]
    assert "image/png" in shown[2]


def test_a_terminal_waits_and_prints(tmp_path):
    (tmp_path / "run.ipy").write_text(f"{LINE_FIT}%ppcheck sampler --data y -n 320")
    command = [sys.executable, "-m", "IPython", "--ipython-dir", tmp_path, tmp_path / "run.ipy"]
    assert "320 replicates" in subprocess.run(command, capture_output=True, text=True, check=True).stdout
