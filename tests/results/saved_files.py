"""Files saved by each format version, each beside a `.json` of what its result said then. They are never rewritten."""

import json
from pathlib import Path

from ppc_widgets import CheckResult, JointResult, RefinementResult
from ppc_widgets.results.schema import VERSION

FOLDER = Path(__file__).parent
SAVED_FILES = sorted(FOLDER.glob("version*/*.npz"))


def summary(result):
    """What must survive in a saved result."""
    said = {"text": str(result).split("\n"), "alert": result.report().alert, "notes": list(result.notes)}
    if isinstance(result, RefinementResult):
        return said | {"tensions": [], "numbers": {"effective_size": result.effective_size}}
    entries = result.items() + (list(result.statistics.items()) if isinstance(result, JointResult) else [])
    numbers = {"pvalue": result.pvalue} | {f"{key}: pvalue": item.pvalue for key, item in entries}
    if isinstance(result, CheckResult):
        numbers["uniformity: pvalue"] = result.uniformity.pvalue
        for key, item in result.items():
            numbers |= {f"{key}: below": item.below, f"{key}: above": item.above}
    return said | {"tensions": list(result.tensions), "numbers": numbers}


def expected_summary(path):
    return json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))


def add_saved_file(name, result, folder=FOLDER):
    """Keep `result` as an example of the current version. The tests find it by themselves."""
    path = folder / f"version{VERSION}" / f"{name}.npz"
    if path.exists():
        raise FileExistsError(f"{path} exists, and saved examples are never rewritten.")
    path.parent.mkdir(exist_ok=True)
    result.save(path)
    text = json.dumps(summary(result), indent=1, ensure_ascii=False)
    path.with_suffix(".json").write_text(text + "\n", encoding="utf-8")
    return path
