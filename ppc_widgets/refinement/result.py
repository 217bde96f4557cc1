"""The result of a refinement."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..results.base import Result
from ..results.report import Report
from . import reading
from .evidence import RefinementEvidence

if TYPE_CHECKING:
    from ..plots.canvas import Canvas


@dataclass(frozen=True, eq=False, repr=False)
class RefinementResult(Result, RefinementEvidence):
    """What `refine` found. `draws` are weighted.

    >>> from scipy import stats
    >>> from ppc_widgets import Poisson, refine
    >>> result = refine({"rate": stats.expon(0, 10)}, [3, 5, 4], lambda theta: Poisson(theta[0]), summary=sum,
    ...                 n_simulations=2000, keep=100, rng=0)
    >>> result.draws.names, len(result.draws)
    (('rate',), 100)
    """

    @property
    def doubts(self) -> tuple[str, ...]:
        """The signs that the search has not arrived, as sentences; empty if there are none."""
        return reading.doubts(self)

    @property
    def notes(self) -> tuple[str, ...]:
        """What you should know about this run, as sentences."""
        return (*self.doubts, *self.report().notes)

    @property
    def views(self) -> tuple[str, ...]:
        return ("overview", "summaries")

    def report(self) -> Report:
        return reading.report(self)

    def _draw(self, canvas: "Canvas", view: str, statistic: str | None) -> None:
        from . import figures

        (figures.overview if view == "overview" else figures.summaries)(canvas, self)
