"""The result of a calibration."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..results.base import Result
from ..results.views import Views
from ..uniformity.combine import sigmas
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

    @property
    def table(self) -> dict[str, Array]:
        """A row for each score, as a dict of columns. Only parameters have a bias, a width and a coverage."""
        numbers = [
            (item.distance, item.band, item.pvalue, *self.sizes.get(key, [np.nan] * 3)) for key, item in self.items()
        ]
        columns = dict(zip(("distance", "band", "pvalue", "bias", "width", "coverage"), np.transpose(numbers)))
        return {"score": np.array(self.keys(), str), **columns, "tension": np.isin(self.keys(), self.tensions)}

    @property
    def severity(self) -> float:
        """`pvalue` in σ."""
        return sigmas(np.log(self.pvalue))
