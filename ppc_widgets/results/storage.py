"""The file format: one `.npz` of arrays and a JSON header, with no pickle."""

import dataclasses
import json
import os
import shutil
import stat
import uuid
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array

FORMAT = "ppc_widgets"
VERSION = 1


def _encode(value: Any, key: str, arrays: dict[str, Array]) -> Any:
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
        fields = {name: _encode(getattr(value, name), f"{key}.{name}", arrays) for name in names}
        return {"class": type(value).__name__, "fields": fields}
    if isinstance(value, np.ndarray):
        arrays[key] = value
        return {"array": key}
    if isinstance(value, tuple):
        return [_encode(item, f"{key}.{index}", arrays) for index, item in enumerate(value)]
    return {"plain": value}


def _decode(node: Any, arrays: Any, classes: dict[str, type]) -> Any:
    if isinstance(node, list):
        return tuple(_decode(item, arrays, classes) for item in node)
    if "array" in node:
        array = arrays[node["array"]]
        array.flags.writeable = False
        return array
    if "plain" in node:
        return node["plain"]
    kind = classes[node["class"]]
    value: Any = object.__new__(kind)
    for field in dataclasses.fields(kind):
        if field.name in node["fields"] or field.default is dataclasses.MISSING:
            vars(value)[field.name] = _decode(node["fields"][field.name], arrays, classes)
    return value


def write(result: Any, path: str | os.PathLike[str]) -> None:
    arrays: dict[str, Any] = {}
    header = {"format": FORMAT, "version": VERSION, "result": _encode(result, "result", arrays)}
    given = Path(path).expanduser().absolute()
    try:
        _write_whole(given.resolve(), {"header": json.dumps(header, default=lambda item: item.tolist()), **arrays})
    except OSError as error:
        # The original error names the draft, which the user has never heard of.
        if error.errno is None:
            raise type(error)(f"Cannot save to {str(given)!r}: {error}") from None
        raise OSError(error.errno, error.strerror, str(given)) from None


def _write_whole(target: Path, arrays: dict[str, Any]) -> None:
    """Write a draft beside `target` and then rename it, so that a failure leaves the earlier file as it was."""
    if not target.parent.is_dir():
        raise FileNotFoundError("its folder does not exist.")
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    replaces = target.is_file()
    first_mode = 0o600 if replaces else 0o666  # The umask narrows it, as for any new file.
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, first_mode)) as file:
            if replaces:
                _copy_permissions(target, draft)
            np.savez(file, **arrays)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()


def _copy_permissions(source: Path, draft: Path) -> None:
    """Give the draft the group, mode and access lists of `source`, as far as the file system allows."""
    earlier = source.stat()
    with suppress(OSError):
        if draft.stat().st_gid != earlier.st_gid:
            os.chown(draft, -1, earlier.st_gid)
    with suppress(OSError):
        if draft.stat().st_gid == earlier.st_gid:
            shutil.copystat(source, draft)
        else:  # What one group was allowed must not pass to another.
            draft.chmod(stat.S_IMODE(earlier.st_mode) & ~stat.S_IRWXG)


def read(path: str | os.PathLike[str], classes: Iterable[type]) -> Any:
    """Only `classes` are ever built, whatever the file asks for."""
    with Path(path).expanduser().open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
                if entry := zipfile.ZipFile(file).testzip():
                    raise ValueError(f"{entry} fails its checksum")
                header = json.loads(arrays["header"].item())
                if header["format"] == FORMAT and header["version"] <= VERSION:
                    return _decode(header["result"], arrays, {kind.__name__: kind for kind in classes})
        except Exception as error:  # Damage surfaces as almost any kind of error.
            raise ValueError(
                f"{os.fspath(path)!r} is damaged, or is not a result saved by ppc_widgets ({error}). "
                "Expected a file from result.save(path)."
            ) from None
    raise ValueError(
        f"{os.fspath(path)!r} has format {header['format']} version {header.get('version')}; this release reads "
        f"{FORMAT} up to version {VERSION}. Upgrade ppc_widgets to open a newer file."
    )
