"""Reopen a saved result of any kind."""

import os
from typing import Any

from .calibration.result import CalibrationResult
from .inputs.draws import Draws
from .inputs.selection import Trace
from .predictive.result import CheckResult
from .refinement.result import RefinementResult
from .results import storage

_SAVED = (CheckResult, CalibrationResult, RefinementResult, Draws, Trace)


def load(path: str | os.PathLike[str]) -> Any:
    """The result that `save` wrote to `path`. Nothing in the file is executed.

    >>> from ppc_widgets import Normal, check
    >>> check(None, [0.3, -1.2, 0.8], lambda theta: Normal(0, 1), rng=7).save(folder / "check.npz")
    >>> load(folder / "check.npz").seed
    7
    """
    return storage.read(path, _SAVED)
