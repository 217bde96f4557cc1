"""A result's file: one `.npz` of arrays and a JSON header, with no pickle."""

import json
import os
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np

from . import schema
from .atomic import save_arrays
from .entry_types import Tree
from .packing import join_arrays, split_arrays

FORMAT = "ppc_widgets"
ResultT = TypeVar("ResultT")


def write(result: object, path: str | os.PathLike[str]) -> None:
    record = next(schema.RESULTS[kind.__name__] for kind in type(result).__mro__ if kind.__name__ in schema.RESULTS)
    tree, arrays = split_arrays({"record": record.name, **record.to_node(result)})
    header = {"format": FORMAT, "version": schema.VERSION, "result": tree}
    save_arrays(path, {"header": json.dumps(header, default=lambda item: item.tolist()), **arrays})


def read(path: str | os.PathLike[str], interpret: Callable[[Tree, int], ResultT]) -> ResultT:
    """What `interpret` makes of the file's tree and its version."""
    with Path(path).expanduser().open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
                if entry := zipfile.ZipFile(file).testzip():
                    raise ValueError(f"{entry} fails its checksum")
                header = json.loads(arrays["header"].item())
                if header["format"] == FORMAT and header["version"] <= schema.VERSION:
                    return interpret(join_arrays(header["result"], dict(arrays)), header["version"])
        except Exception as error:  # Damage surfaces as almost any kind of error.
            raise ValueError(
                f"{os.fspath(path)!r} is damaged, or is not a result saved by ppc_widgets ({error}). "
                "Expected a file from result.save(path)."
            ) from None
    raise ValueError(
        f"{os.fspath(path)!r} has format {header['format']} version {header.get('version')}; this release reads "
        f"{FORMAT} up to version {schema.VERSION}. Upgrade ppc_widgets to open a newer file."
    )
