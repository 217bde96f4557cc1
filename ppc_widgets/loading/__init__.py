"""Reopen a saved result of any kind and any version."""

import os

from ..results import storage
from .building import AnyResult, build_result
from .migrations import migrate


def load(path: str | os.PathLike[str]) -> AnyResult:
    """The result that `save` wrote to `path`. Nothing in the file is executed.

    >>> from ppc_widgets import Normal, check
    >>> check(None, [0.3, -1.2, 0.8], lambda theta: Normal(0, 1), rng=7).save(folder / "check.npz")
    >>> load(folder / "check.npz").seed
    7
    """
    return storage.read(path, lambda tree, version: build_result(migrate(tree, version)))
