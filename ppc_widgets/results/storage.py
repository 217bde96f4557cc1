"""The file format: one `.npz` of arrays and a JSON header, with no pickle."""

import dataclasses
import json
import os
import uuid
import zipfile
from collections.abc import Iterable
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
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot save to {str(target)!r}: its folder does not exist.")
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("xb") as file:
            np.savez(file, header=json.dumps(header, default=lambda item: item.tolist()), **arrays)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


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
