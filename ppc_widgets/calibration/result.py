"""The result of a calibration."""

from dataclasses import dataclass

from ..results.base import Result
from ..results.views import Views
from .record import CalibrationRecord


@dataclass(frozen=True, eq=False, repr=False)
class CalibrationResult(Result, CalibrationRecord):
    """What `calibrate` found: `result["mass"]`, `["log_likelihood"]`, `["tarp"]`, and a rank per parameter.

    >>> from scipy import stats
    >>> from ppc_widgets import Normal, calibrate
    >>> result = calibrate(
    ...     {"mu": stats.norm()}, lambda theta: Normal(theta[0], 1), n_mocks=50, rng=0,
    ...     fit=lambda data, rng: stats.norm(data[0] / 2, 0.5**0.5),
    ... )
    >>> list(result), result["mu"].values.shape
    (['mass', 'log_likelihood', 'tarp', 'mu'], (50,))
    """

    def _views(self) -> Views:
        from .figures import VIEWS

        return VIEWS

    @property
    def choices(self) -> tuple[str, ...]:
        return tuple(self)
