"""Posterior predictive checks and calibration tests for emcee fits, live in a notebook.

`%load_ext ppc_widgets` gives the magics `%%ppcheck`, `%ppcheck` and `%%ppcalibrate`.
"""

from typing import TYPE_CHECKING, Any

from .calibration.calibrate import calibrate
from .calibration.result import CalibrationResult
from .families import (
    Binomial,
    Censored,
    Family,
    Mixture,
    Multinomial,
    MultivariateNormal,
    NegativeBinomial,
    Normal,
    Poisson,
    PowerSpectrum,
    StudentT,
    Truncated,
)
from .inputs.draws import Draws
from .jobs.errors import UserFunctionError, WorkerCrashError
from .jobs.job import Job
from .loading import load
from .predictive.check import check
from .predictive.joint_result import JointResult
from .predictive.result import CheckResult
from .refinement.refine import refine
from .refinement.result import RefinementResult
from .statistics import Statistic

if TYPE_CHECKING:
    from .notebook.panel import Panel

__version__ = "0.1.0"
__all__ = [
    "Binomial",
    "CalibrationResult",
    "Censored",
    "CheckResult",
    "Draws",
    "Family",
    "Job",
    "JointResult",
    "Mixture",
    "Multinomial",
    "MultivariateNormal",
    "NegativeBinomial",
    "Normal",
    "Panel",
    "Poisson",
    "PowerSpectrum",
    "RefinementResult",
    "Statistic",
    "StudentT",
    "Truncated",
    "UserFunctionError",
    "WorkerCrashError",
    "calibrate",
    "check",
    "load",
    "refine",
]


def __getattr__(name: str) -> Any:
    # Scripts and workers never pay for IPython and the widgets.
    if name != "Panel":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .notebook.panel import Panel

    return Panel


def load_ipython_extension(shell: Any) -> None:
    from .notebook.magics import register

    register(shell)


def unload_ipython_extension(shell: Any) -> None:
    from .notebook.magics import unregister

    unregister(shell)
