"""Install this checkout into .venv, then open the quickstart (`lab`) or run the tests (`test`).

Further arguments go to JupyterLab or to pytest.
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
SCRIPTS = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")
COMMANDS = {"lab": ["jupyterlab", "notebooks/quickstart.ipynb"], "test": ["pytest", "-n", "2", "--dist", "loadfile"]}


def python(*arguments):
    # Kernels find this environment's Python on the PATH.
    environment = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    if status := subprocess.call([SCRIPTS / "python", "-m", *arguments], cwd=ROOT, env=environment):
        sys.exit(status)


def main(task="", *arguments):
    if task not in COMMANDS:
        sys.exit(__doc__)
    if not SCRIPTS.exists():
        venv.create(SCRIPTS.parent, with_pip=True, symlinks=os.name != "nt")
    print("Installing into .venv; the first time takes a minute or two.", flush=True)
    python("pip", "install", "--quiet", "--editable", f".[{task}]")
    if task == "test" and not (colab := SCRIPTS.parent / "colab").exists():
        python("pip", "install", "--quiet", "--no-deps", "--target", colab, "-r", "tests/notebook/colab.txt")
    if task == "test" and not any(map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))):
        python("playwright", "install", "chromium")
    python(*COMMANDS[task], *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
