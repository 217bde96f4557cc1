"""The result of a calibration."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ..results.base import Result
from ..results.report import Report
from .evidence import CalibrationEvidence
from .notes import notes_on
from .reading import report
from .scores import LOG_LIKELIHOOD, MASS, TARP
from .verdict import Verdict, judge

if TYPE_CHECKING:
    from ..plots.canvas import Canvas


@dataclass(frozen=True, eq=False, repr=False)
class CalibrationResult(Result, CalibrationEvidence):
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

    @cached_property
    def _verdict(self) -> Verdict:
        return judge(self)

    @property
    def notes(self) -> tuple[str, ...]:
        """What you should know about this run, as sentences."""
        return notes_on(self, self._verdict)

    @property
    def views(self) -> tuple[str, ...]:
        return ("overview", "statistic", "coverage", "recovery", *(["ignored"] if self.ignored else []))

    @property
    def choices(self) -> tuple[str, ...]:
        return (MASS, *([LOG_LIKELIHOOD] if self.has_likelihood else []), TARP, *self.rank_keys)

    def report(self) -> Report:
        return report(self, self._verdict)

    def _draw(self, canvas: "Canvas", view: str, statistic: str | None) -> None:
        from .figures import VIEWS

        if self.scored.any():
            VIEWS[view](canvas, self, self._verdict, statistic)
        else:
            canvas.message("No mock has been scored.")
