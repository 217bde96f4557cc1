"""A file from any release says what it said then."""

import json

import numpy as np
import pytest

from ppc_widgets import CheckResult, load
from tests.results.saved_files import FOLDER, SAVED_FILES, add_saved_file, expected_summary, summary

every_file = pytest.mark.parametrize("path", SAVED_FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")


def version_1(name):
    return load(FOLDER / "version1" / f"{name}.npz")


@every_file
def test_it_keeps_its_words_and_numbers_even_when_saved_again(path, tmp_path):
    result, expected = load(path), expected_summary(path)
    # Version 1's numbers are computed on loading, so their last digits depend on the platform.
    expected["numbers"] = pytest.approx(expected["numbers"], rel=1e-9, abs=0, nan_ok=True)
    assert summary(result) == expected
    result.save(tmp_path / "again.npz")
    np.testing.assert_equal(summary(load(tmp_path / "again.npz")), summary(result))


@every_file
def test_every_view_draws_and_a_check_exports(path):
    result = load(path)
    for view in result.views:
        assert result.lightened(view).plot(view).axes
    assert all(result.plot(finding=index).axes for index in range(len(result.findings)) if "finding" in result.views)
    if isinstance(result, CheckResult):
        exported = result.to_arviz().posterior_predictive["y"].values
        np.testing.assert_array_equal(
            np.sort(exported, None), np.sort(result.replicates[:: result.kept_per_draw], None)
        )


@pytest.mark.parametrize(
    ("name", "expected"), [("bump", ("index", "", True)), ("period", ("x", "", False)), ("units", ("x", "d", False))]
)
def test_version_1_gains_a_coordinate(name, expected):
    result = version_1(name)
    (coordinate,) = result.observed.coordinates
    assert (coordinate.name, coordinate.unit_name, coordinate.is_row_order) == expected
    assert (result.per_draw, result.kept_per_draw) == (1, 1)


def test_version_1_keeps_its_arrays_and_doubts():
    expected = json.loads((FOLDER / "version1" / "expected.json").read_text())
    assert version_1("check")["chi2[1]"].real.mean() == pytest.approx(expected["chi2[1]"], rel=1e-12)
    assert version_1("counts")["mean"].below == expected["mean"]
    assert version_1("calibration")["mass"].distance == pytest.approx(expected["mass"], rel=1e-12)
    assert version_1("refinement").effective_size == pytest.approx(expected["effective_size"], rel=1e-12)
    assert version_1("refinement").doubts == ()
    assert version_1("doubtful_refinement").doubts[-1].startswith("No kept simulation reaches")


def test_an_example_is_added_once(results, tmp_path):
    path = add_saved_file("example", results["check"], tmp_path)
    np.testing.assert_equal(summary(load(path)), expected_summary(path))
    with pytest.raises(FileExistsError):
        add_saved_file("example", results["counts"], tmp_path)
