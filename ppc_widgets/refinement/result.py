"""The result of a refinement."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..results.base import Result
from ..results.views import Views
from .evidence import RefinementEvidence, median_and_range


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

    doubts: tuple[str, ...]  # The signs that the search has not arrived, as sentences; empty if there are none.

    @property
    def notes(self) -> tuple[str, ...]:
        """What you should know about this run, as sentences. The doubts are among them."""
        notes = self.reading.notes
        return (*(doubt for doubt in self.doubts if doubt not in notes), *notes)

    @property
    def table(self) -> dict[str, Array]:
        """A row for each parameter, as a dict of columns: the median and the central 90%, before and after."""
        table = {"parameter": np.array(self.draws.names, str)}
        for prefix, values, weights in (
            ("prior_", self.prior_draws, None),
            ("", self.draws.values, self.draws.weights),
        ):
            table |= zip((f"{prefix}median", f"{prefix}low", f"{prefix}high"), median_and_range(values, weights))
        return table

    def _views(self) -> Views:
        from .figures import VIEWS

        return VIEWS
