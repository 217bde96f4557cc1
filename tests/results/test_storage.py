import dataclasses
import errno
import json
import os
import stat
from pathlib import Path

import numpy as np
import pytest

from ppc_widgets import load
from ppc_widgets.results.schema import LEFT_OUT, VERSION

VERSION_1 = Path(__file__).parent / "version1"


def contents(value):
    if dataclasses.is_dataclass(value):
        names = (field.name for field in dataclasses.fields(value))
        return {
            name: contents(getattr(value, name)) for name in names if f"{type(value).__name__}.{name}" not in LEFT_OUT
        }
    if isinstance(value, dict):
        return {name: contents(item) for name, item in value.items()}
    return [contents(item) for item in value] if isinstance(value, tuple) else value


def test_every_kind_reopens_whole(results, tmp_path):
    for name, result in results.items():
        result.save(tmp_path / name)
        again = load(tmp_path / name)
        assert (type(again), str(again)) == (type(result), str(result))
        np.testing.assert_equal(contents(again), contents(result))
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(results)


def test_a_failed_save_leaves_the_earlier_file(results, tmp_path, monkeypatch):
    def full_disk(file, **arrays):
        file.write(b"half")
        raise OSError("No space left on device")

    results["check"].save(tmp_path / "result.npz")
    monkeypatch.setattr(np, "savez", full_disk)
    with pytest.raises(OSError, match="No space"):
        results["counts"].save(tmp_path / "result.npz")
    assert [load(path).family for path in tmp_path.iterdir()] == ["Normal"]


def test_damaged_foreign_and_newer_files(tmp_path):
    path, whole = tmp_path / "result.npz", (VERSION_1 / "check.npz").read_bytes()
    middle = whole.index(b"result.synthetic.npy") + 500
    for damaged in (b"", b"text", whole[: len(whole) // 2], whole[:middle] + b"flipped!" + whole[middle + 8 :]):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="damaged"):
            load(path)
    np.savez(path, header=np.array([{}]))
    with pytest.raises(ValueError, match="not a result"):
        load(path)
    np.savez(path, header=json.dumps({"format": "ppc_widgets", "version": VERSION + 1}))
    with pytest.raises(ValueError, match="Upgrade"):
        load(path)


def test_results_are_frozen(results, tmp_path):
    results["check"].save(tmp_path / "result.npz")
    for result in (results["check"], load(tmp_path / "result.npz"), load(VERSION_1 / "check.npz")):
        with pytest.raises(dataclasses.FrozenInstanceError):
            result.seed = 1
        with pytest.raises(ValueError, match="read-only"):
            result["chi2"].real[0] = 0


def test_every_kind_has_findings_and_notes(results):
    for result in results.values():
        assert (result.findings, result.notes) == (result.report().findings, result.report().notes)


@pytest.fixture
def small():
    return load(VERSION_1 / "counts.npz")


@pytest.mark.skipif(os.name != "posix", reason="modes are POSIX's")
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o400, 0o666])
def test_saving_over_a_file_keeps_its_mode_throughout(small, tmp_path, monkeypatch, mode):
    path, modes, savez = tmp_path / "result.npz", [], np.savez
    path.touch()
    usual = path.stat().st_mode
    path.chmod(mode)

    def watched(file, **arrays):
        modes.append(stat.S_IMODE(os.fstat(file.fileno()).st_mode))
        savez(file, **arrays)

    small.save(tmp_path / "new.npz")
    assert (tmp_path / "new.npz").stat().st_mode == usual
    monkeypatch.setattr(np, "savez", watched)
    small.save(path)
    assert modes == [mode] == [stat.S_IMODE(path.stat().st_mode)]
    assert load(path).family == small.family


@pytest.mark.parametrize("step", ["open", "fsync", "replace"])
def test_a_failed_save_names_the_users_file(small, tmp_path, monkeypatch, step):
    def refuse(subject, *args, **options):
        raise OSError(errno.EACCES, "Permission denied", str(subject))

    with monkeypatch.context() as patch, pytest.raises(PermissionError) as caught:
        patch.setattr(os, step, refuse)
        small.save(tmp_path / "result.npz")
    assert caught.value.filename == str(tmp_path / "result.npz")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["folder", "absent/result.npz", "long" * 100])
def test_an_unusable_path_is_named(small, tmp_path, name):
    (tmp_path / "folder").mkdir()
    with pytest.raises(OSError, match=Path(name).name) as caught:
        small.save(tmp_path / name)
    assert ".part" not in str(caught.value)
