"""What a saved notebook keeps, and a panel by clicks and by keys, in Chromium."""

import re

import nbformat
from nbconvert import HTMLExporter
from playwright.sync_api import expect

from tests.helpers import wait_until
from tests.notebook.browser import click, command, open_notebook, open_tab, run_cell, server, write_notebook
from tests.notebook.live_kernel import LINE, LINE_FIT

# An outlier that the fit saw.
BENT = LINE_FIT.replace("log_prob =", "y[20] += 8\nlog_prob =")
STALE = "The page was reloaded"


def saved(page, path):
    before = path.stat().st_mtime_ns
    command(page, "docmanager:save")
    wait_until(lambda: page.wait_for_timeout(100) or path.stat().st_mtime_ns != before)
    page.wait_for_timeout(300)
    return nbformat.read(path, 4)


def words_of(cell):
    return "".join(output.get("data", {}).get("text/plain", "") for output in cell.outputs)


def changes_picture(page, act):
    picture = page.locator("img.ppc-picture").last
    before = picture.get_attribute("src")
    act()
    expect(picture).not_to_have_attribute("src", before)


def test_from_a_finished_fit_to_a_verdict_by_clicks_and_on_to_the_saved_notebook(lab, page):
    folder, tree = lab
    write_notebook(folder / "clicks.ipynb", BENT, "%ppcheck", "pass")
    open_notebook(page, f"{tree}/clicks.ipynb?reset")
    for index in range(2):
        run_cell(page, index)
    panel = page.locator(".ppc-panel").first
    click(page, "Run")
    expect(panel).to_contain_text("Finished: 4,000")
    expect(panel).to_contain_text(re.compile(r"outlier: a point lies .* \(data\[20\]\)"))
    changes_picture(page, lambda: page.get_by_role("button", name="Show").first.click())
    open_tab(page, "Data")
    panel.get_by_label("Zoom from").fill("0.3")
    changes_picture(page, lambda: page.keyboard.press("Enter"))
    expect(page.get_by_text(STALE)).to_be_hidden()

    # The form's cell, pasted, gives the same words.
    cell = panel.locator("pre").filter(has_text="%ppcheck").first.inner_text()
    page.evaluate(
        "text => window.jupyterapp.shell.currentWidget.content.model.cells.get(2).sharedModel.setSource(text)", cell
    )
    run_cell(page, 2)
    expect(page.locator(".ppc-panel").last).to_contain_text("Finished: 4,000")
    notebook = saved(page, folder / "clicks.ipynb")
    assert words_of(notebook.cells[1]) == words_of(notebook.cells[2])
    assert cell in words_of(notebook.cells[1])

    page.set_content(HTMLExporter(sanitize_html=True).from_notebook_node(notebook)[0].replace("https://", "about:"))
    expect(page.locator(".jp-RenderedImage img").first).to_be_visible()
    expect(page.get_by_role("cell", name="periodogram").first).to_be_visible()
    text = page.locator("body").inner_text()
    assert "Look harder" in text
    assert not re.search(r"base64|</?(img|t[a-z]+|style|div|b)\b", text)


def test_pause_then_wait_reload_then_save_and_restart(lab, page):
    folder, tree = lab
    cell = f"%%ppcheck sampler --data y --x x --out job\ntime.sleep(0.02)\n{LINE}"
    write_notebook(folder / "reload.ipynb", LINE_FIT, cell, "print('done', job.result().n_replicates)")
    open_notebook(page, f"{tree}/reload.ipynb?reset")
    for index in range(2):
        run_cell(page, index)
    panel = page.locator(".ppc-panel")
    click(page, "Pause")
    expect(panel).to_contain_text("Paused")
    run_cell(page, 2)
    expect(page.get_by_text("done 4000")).to_be_visible()
    expect(panel).to_contain_text("Finished")
    saved(page, folder / "reload.ipynb")

    open_notebook(page, f"{tree}/reload.ipynb")
    expect(panel).to_contain_text("Finished")
    expect(page.get_by_text(STALE)).to_be_hidden()
    click(page, "More replicates")
    expect(panel).to_contain_text("Finished: 8,000")
    expect(page.get_by_text(STALE)).to_be_visible()
    assert re.search(
        r"4,000 replicates(?s:.*)--seed \d+\ntime.sleep", words_of(saved(page, folder / "reload.ipynb").cells[1])
    )

    # Once the kernel is gone, the record stands in for the dead widgets.
    page.evaluate("() => window.jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    expect(panel).to_be_hidden()
    expect(page.locator(".jp-RenderedImage img")).to_be_visible()


def test_notebook_7_by_keyboard_in_a_narrow_dark_window(tmp_path, page):
    joint = f"%%ppcheck sampler --data {{'a': y, 'b': y[:20] + 2}} --x {{'a': x}}\n{{'a': {LINE}, 'b': Normal(1, 1)}}"
    write_notebook(tmp_path / "keys.ipynb", LINE_FIT, joint)
    page.set_viewport_size({"width": 800, "height": 1500})
    with server("notebook", tmp_path) as address:
        open_notebook(page, f"{address}/notebooks/keys.ipynb")
        command(page, "apputils:change-theme", theme="JupyterLab Dark")
        for index in range(2):
            run_cell(page, index)
        panel = page.locator(".ppc-panel")
        expect(panel).to_contain_text("Finished")
        assert panel.locator("table").evaluate("node => node.scrollWidth <= node.parentElement.clientWidth")
        chooser = panel.get_by_label("Data set")
        assert chooser.evaluate(
            "node => [getComputedStyle(node).colorScheme, getComputedStyle(node).backgroundImage]"
        ) == ["dark", "none"]

        chooser.focus()
        page.keyboard.press("x")
        changes_picture(page, lambda: page.keyboard.press("ArrowDown"))
        assert page.locator(".jp-Cell").count() == 2
        tabs = panel.locator(".lm-TabBar-tab")
        expect(tabs).to_have_count(8)
        page.keyboard.press("Tab")
        for index in range(1, 8):
            page.keyboard.press("ArrowRight")
            changes_picture(page, lambda: page.keyboard.press("Enter"))
            expect(tabs.nth(index)).to_have_class(re.compile("lm-mod-current"))
