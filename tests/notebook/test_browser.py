"""The panel in JupyterLab, Notebook 7 and Voila, in Chromium."""

import shutil
import sys
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from ppc_widgets import load
from tests.helpers import wait_until
from tests.notebook.browser import (
    WATCH_FRAMES,
    click,
    command,
    open_notebook,
    open_tab,
    run_cell,
    server,
    write_notebook,
)
from tests.notebook.live_kernel import LINE, LINE_FIT

AWKWARD = "<b>$x_{</b>"
ENDLESS = f"%%ppcheck sampler --data y --x x -n 1000000 --stats default,own\ntime.sleep(0.002)\n{LINE}"
SETUP = LINE_FIT + f"own = {{{AWKWARD!r}: np.ptp, '$a$': np.sum}}"


def watch_then_stop(page):
    panel = page.locator(".ppc-panel")
    page.evaluate(WATCH_FRAMES)
    page.wait_for_function("() => window.frameTimes.length >= 4", timeout=60_000)
    expect(panel).to_contain_text("Running")
    click(page, "Stop")
    expect(panel).to_contain_text("Stopped after")
    expect(panel).to_contain_text("Stopped: ")
    frames = page.evaluate("window.frameTimes.length")
    page.wait_for_timeout(1000)
    assert page.evaluate("window.frameTimes.length") == frames
    return panel


def test_a_check_from_first_picture_to_reopened_notebook(lab, page):
    folder, tree = lab
    write_notebook(folder / "check.ipynb", SETUP, ENDLESS, "print('meanwhile', 6 * 7)")
    open_notebook(page, f"{tree}/check.ipynb?reset")
    for index in range(3):
        run_cell(page, index)
    expect(page.get_by_text("meanwhile 42")).to_be_visible()
    panel = watch_then_stop(page)
    expect(panel.get_by_role("cell", name=AWKWARD, exact=True)).to_be_visible()
    expect(panel.get_by_role("cell", name="$a$", exact=True)).to_be_visible()
    record = page.locator(".jp-RenderedImage img")
    expect(record).to_be_attached()
    expect(record).to_be_hidden()

    page.set_viewport_size({"width": 520, "height": 1500})
    wait_until(lambda: panel.evaluate("node => node.scrollWidth <= node.clientWidth + 1"))
    assert panel.locator("img.ppc-picture").evaluate("image => image.naturalWidth") >= 1900
    page.set_viewport_size({"width": 1300, "height": 1500})

    command(page, "docmanager:save")
    wait_until(lambda: page.wait_for_timeout(100) or "image/png" in (folder / "check.ipynb").read_text())
    nbformat.write(nbformat.read(folder / "check.ipynb", 4), folder / "reopened.ipynb")
    command(page, "application:close-all")
    open_notebook(page, f"{tree}/reopened.ipynb?reset")
    expect(record).to_be_visible()
    expect(page.get_by_role("cell", name=AWKWARD, exact=True)).to_be_visible()
    expect(page.get_by_role("cell", name="$a$", exact=True)).to_be_visible()


def test_a_calibration_fills_in_and_stops(lab, page):
    folder, tree = lab
    cell = f"%%ppcalibrate sampler --log-prob log_prob -n 100000 --steps 100\n{LINE}"
    write_notebook(folder / "calibrate.ipynb", SETUP, cell)
    open_notebook(page, f"{tree}/calibrate.ipynb?reset")
    for index in range(2):
        run_cell(page, index)
    expect(watch_then_stop(page).get_by_role("cell", name="tarp")).to_be_visible()


def test_from_the_form_to_saved_files_by_clicks(lab, page):
    folder, tree = lab
    write_notebook(
        folder / "form.ipynb", f"{LINE_FIT}\nfrom ppc_widgets import Normal\ndef line(theta): return {LINE}", "%ppcheck"
    )
    open_notebook(page, f"{tree}/form.ipynb?reset")
    for index in range(2):
        run_cell(page, index)
    panel = page.locator(".ppc-panel")
    expect(panel.locator("img.ppc-picture").first).to_be_visible()
    panel.get_by_label("Model").select_option("line(theta)")
    panel.get_by_label("median", exact=True).check()
    panel.get_by_label("find the burn-in").uncheck()
    expect(panel).to_contain_text("%%ppcheck sampler --data y --x x --stats default,median --discard")
    panel.get_by_label("More x").select_option(["yerr", "y"])
    expect(panel).to_contain_text("--x x,y,yerr")
    panel.get_by_label("More x").select_option([])
    expect(panel).to_contain_text("--x x --stats")
    click(page, "Run")
    expect(panel).to_contain_text("Finished: 4,000")
    for view in ("Statistic", "Data", "Covariates", "Distribution", "Uniformity", "Periodogram", "Chain"):
        open_tab(page, view)
    for name, file in (
        ("result", "ppc-result.npz"),
        ("result", "ppc-result-2.npz"),
        ("PNG", "ppc-result.png"),
        ("PDF", "ppc-result.pdf"),
    ):
        click(page, f"Save {name}")
        expect(panel).to_contain_text(f"Saved {folder / file}")
    assert "median" in load(folder / "ppc-result.npz")
    assert (folder / "ppc-result.png").read_bytes().startswith(b"\x89PNG")
    assert (folder / "ppc-result.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("kind", ["notebook", "voila"])
def test_other_front_ends(kind, tmp_path, page):
    write_notebook(tmp_path / "check.ipynb", SETUP, ENDLESS)
    with server(kind, tmp_path) as address:
        if kind == "voila":
            page.goto(f"{address}/voila/render/check.ipynb")
        else:
            open_notebook(page, f"{address}/notebooks/check.ipynb")
            for index in range(2):
                run_cell(page, index)
        watch_then_stop(page)
        open_tab(page, "Data")
        expect(page.get_by_text("had not ended")).to_be_hidden()


def test_the_quickstart_runs_live_under_homebrews_layout(tmp_path, page):
    """Homebrew's `sitecustomize` moves the prefixes to a link, so `sysconfig` and the modules disagree."""
    (tmp_path / "opt").symlink_to(sys.base_prefix)
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(f"import sys; sys.base_prefix = {str(tmp_path / 'opt')!r}")
    shutil.copytree(Path(__file__).parents[2] / "notebooks", tmp_path, dirs_exist_ok=True)
    with server("lab", tmp_path, PYTHONPATH=str(tmp_path / "site")) as address:
        open_notebook(page, f"{address}/lab/tree/quickstart.ipynb?reset")
        command(page, "notebook:run-all-cells")
        panel = page.locator(".ppc-panel")
        expect(panel).to_contain_text("Finished: 4,000")
        expect(panel).to_contain_text("period 75.8")
        expect(panel).not_to_contain_text("own process")
