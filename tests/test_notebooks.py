"""Every notebook runs, and what its prose concludes is what its cells find."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[1] / "notebooks"
CONCLUSIONS = {
    "quickstart": """
assert "period 75.8" in str(result) and not result["log_likelihood"].informative
""",
    "planet": """
assert "period 75.8" in str(first.result()) and not first.result()["chi2[j]"].informative
assert abs(first.result()["log_likelihood"].above - 0.50) < 0.05
assert "period 12.4" in str(second.result())
""",
    "blind": """
assert not first_die.result().tensions and second_die.result()["log_likelihood"].below == 0
assert flat.result().tensions == ("std",) and flat.result()["log_likelihood"].equal == 1
assert wide.result()["log_likelihood"].below == 1
""",
    "counts": """
assert any(f"x = {place}" in str(spectrum.result()) for place in (6.3, 6.4))
assert "period 11.0" in str(cycle.result()) and not cycle.result()["log_likelihood"].informative
""",
    "line": """
assert search.result().tensions == ("line_gain",) and search.result()["line_gain"].above < 0.01
assert 0.3 < false_claims < 0.7
""",
    "images": """
import re
place = re.match(r"source: an excess.* data.(\\d+), (\\d+)", source.result().findings[0]).groups()
assert np.hypot(int(place[0]) - 45, int(place[1]) - 50) <= 2
assert re.match(r"trend.altitude.: .*curvature", missed.result().findings[0])
assert not repaired.result().tensions
""",
    "calibration": """
assert "Too narrow" in str(narrow.result())
assert hidden.result().pvalue > 0.05 > exposed.result().pvalue
assert np.median(refining.result().draws.values[:, 1]) < 3
""",
    "form": """
assert "a missed curvature" in str(job.result())
""",
}


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem)
def test_notebook(path):
    notebook = nbformat.read(path, 4)
    notebook.cells.append(nbformat.v4.new_code_cell(CONCLUSIONS[path.stem]))
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": FOLDER}}).execute()
    for cell in notebook.cells:
        if cell.source.startswith(("%%pp", "%ppcheck ")):
            assert any("image/png" in output.get("data", {}) for output in cell.outputs)
        assert not any(output.output_type == "stream" for output in cell.get("outputs", ()))
