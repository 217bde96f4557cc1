"""A real Jupyter server, driven in the system's Chromium."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress

import nbformat
import psutil
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
JUPYTER = ["--no-browser", "--allow-root", "--IdentityProvider.token=", "--ServerApp.ip=127.0.0.1"]
OFFLINE = [
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    "--LabApp.expose_app_in_browser=True",
]
COMMANDS = {
    "lab": ["jupyterlab", *JUPYTER, *OFFLINE],
    "notebook": ["notebook", *JUPYTER, "--JupyterNotebookApp.expose_app_in_browser=True"],
    "voila": ["voila", "--no-browser", "--Voila.ip=127.0.0.1"],
}
# Records when each new picture reaches the page.
WATCH_FRAMES = """() => {
    window.frameTimes = [];
    new MutationObserver(changes => changes.forEach(change => {
        if (change.target.matches('img.ppc-picture')) window.frameTimes.push(performance.now());
    })).observe(document.body, {subtree: true, attributeFilter: ['src']});
}"""


def write_notebook(path, *cells):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(notebook, path)


@contextmanager
def server(kind, folder, **variables):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    private = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR")
    environment = os.environ | {name: str(folder / ".jupyter" / name) for name in private} | variables
    settings = folder / ".jupyter/JUPYTERLAB_SETTINGS_DIR/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True, exist_ok=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    with (folder / "server.log").open("w") as log:
        command = [sys.executable, "-m", *COMMANDS[kind], f"--port={port}"]
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=log, stderr=subprocess.STDOUT)
    try:
        address, direct = (f"http://127.0.0.1:{port}", urllib.request.build_opener(urllib.request.ProxyHandler({})))
        for _ in range(300):
            with suppress(OSError), direct.open(address):
                break
            time.sleep(0.2)
        yield address
    finally:
        for member in [*process.children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()


@contextmanager
def browser_page(width=1300, height=1500, scale=1):
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        # Without a browser on the PATH, Playwright's own is used.
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        yield browser.new_page(viewport={"width": width, "height": height}, device_scale_factor=scale)
        browser.close()


def command(page, name, **arguments):
    page.evaluate("([name, args]) => { window.jupyterapp.commands.execute(name, args) }", [name, arguments])


def open_notebook(page, url):
    page.goto(url)
    page.wait_for_function(
        "() => window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'",
        timeout=90_000,
    )


def run_cell(page, index):
    """Run a cell, and wait until it has returned."""
    page.evaluate(
        """async index => {
            window.jupyterapp.shell.currentWidget.content.activeCellIndex = index;
            await window.jupyterapp.commands.execute('notebook:run-cell');
        }""",
        index,
    )


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def open_tab(page, name):
    """Choose a view, and wait for its picture."""
    picture = page.locator("img.ppc-picture").last
    before = picture.get_attribute("src")
    page.locator(".ppc-panel .lm-TabBar-tab", has_text=name).last.click()
    expect(picture).not_to_have_attribute("src", before)
