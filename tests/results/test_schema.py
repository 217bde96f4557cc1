"""The schema, and not the dataclasses, decides what a file holds."""

import json
import zipfile
from dataclasses import MISSING, dataclass, field, fields, replace

import numpy as np
import pytest

from ppc_widgets import Draws, Normal, load
from ppc_widgets.loading import migrations
from ppc_widgets.loading.building import CLASSES
from ppc_widgets.results import schema
from ppc_widgets.results.entry_types import Record
from ppc_widgets.results.report import Report
from tests.helpers import quick

RECORDS = {item.name: item for item in vars(schema).values() if isinstance(item, Record)}


def header_of(path):
    with np.load(path) as arrays:
        return json.loads(arrays["header"].item(), parse_constant=pytest.fail)


def test_every_record_has_a_class_and_every_older_version_a_migration():
    assert RECORDS.keys() == CLASSES.keys()
    assert list(migrations.MIGRATIONS) == list(range(1, schema.VERSION))


@pytest.mark.parametrize("name", RECORDS)
def test_every_field_is_saved_or_deliberately_left_out(name):
    declared = {item.name: item for item in fields(CLASSES[name])}
    left_out = [item.partition(".")[2] for item in schema.LEFT_OUT if item.startswith(f"{name}.")]
    assert sorted(declared) == sorted([*RECORDS[name].entries, *left_out]), "See results/schema.py."
    for item in left_out:
        assert declared[item].default is not MISSING or declared[item].default_factory is not MISSING


def test_a_new_field_with_a_default_changes_no_file(results, tmp_path, monkeypatch):
    @dataclass(frozen=True)
    class Longer(Report):
        footer: str = "none"
        pictures: list = field(default_factory=list)

    result = results["check"]
    result.save(tmp_path / "before.npz")
    replace(result, reading=Longer(**vars(result.reading), footer="new")).save(tmp_path / "after.npz")
    assert header_of(tmp_path / "after.npz") == header_of(tmp_path / "before.npz")
    monkeypatch.setitem(CLASSES, "Report", Longer)
    assert load(tmp_path / "before.npz").reading == Longer(**vars(result.reading), footer="none", pictures=[])


def test_migrations_run_in_turn_from_the_files_version(results, tmp_path, monkeypatch):
    results["check"].save(tmp_path / "result.npz")
    monkeypatch.setitem(migrations.MIGRATIONS, schema.VERSION, lambda tree: tree | {"seed": tree["seed"] + 3})
    monkeypatch.setitem(migrations.MIGRATIONS, schema.VERSION + 1, lambda tree: tree | {"seed": tree["seed"] * 2})
    monkeypatch.setattr(schema, "VERSION", schema.VERSION + 2)
    assert load(tmp_path / "result.npz").seed == 6


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda tree: tree.pop("tensions"), "CheckResult has no 'tensions'"),
        (lambda tree: tree["draws"].update(thin="2"), "Draws.thin: found str in place of int"),
        (lambda tree: tree.update(record="Draws"), "'Draws'"),
    ],
)
def test_a_file_that_breaks_the_schema_is_damaged(results, tmp_path, change, reason):
    path = tmp_path / "result.npz"
    results["check"].save(path)
    header = header_of(path)
    change(header["result"])
    with np.load(path) as arrays:
        contents = dict(arrays)
    np.savez(path, **contents | {"header": json.dumps(header)})
    with pytest.raises(ValueError, match=f"damaged.*{reason}"):
        load(path)


def test_nan_and_awkward_names_survive_in_strict_json(tmp_path):
    chain = Draws(np.linspace(-0.1, 0.1, 30), names=["array"])
    result = quick(chain, [0.3, -1.2], lambda theta: Normal(0, 1), statistics={"a/b": lambda data: np.nan}, workers=1)
    result.save(tmp_path / "result.npz")
    assert header_of(tmp_path / "result.npz")["result"]["comparisons"][0]["below"] == "nan"
    again = load(tmp_path / "result.npz")
    assert np.isnan(again["a/b"].below)
    assert again.draws.fields == {"array": 0}


def test_more_groups_do_not_bring_more_zip_members(tmp_path):
    def members(n_groups):
        data, groups = np.random.default_rng(0).normal(size=3000), np.arange(3000) % n_groups
        result = quick(None, data, lambda theta: Normal(0, 1), groups=groups, n_replicates=64, workers=1)
        result.save(tmp_path / "result.npz")
        np.testing.assert_array_equal(load(tmp_path / "result.npz").synthetic, result.synthetic)
        with zipfile.ZipFile(tmp_path / "result.npz") as archive:
            return len(archive.namelist())

    assert members(1000) == members(2)
