"""The result of a check."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..arrays import Array
from ..results.base import Result
from ..results.views import Views
from .export import to_arviz
from .record import CheckRecord


@dataclass(frozen=True, eq=False, repr=False)
class CheckResult(Result, CheckRecord):
    """What `check` found. `result[name]` is one statistic, and `result["chi2[a]"]` the same for group a.

    >>> from ppc_widgets import Multinomial, check
    >>> result = check(None, [9, 0, 0, 0, 1, 0], lambda theta: Multinomial(10, [1 / 6] * 6), rng=0)
    >>> result["log_likelihood"].below, result.pvalue < 0.05
    (0.0, True)
    """

    def _views(self) -> Views:
        from .figures import VIEWS

        return VIEWS

    @property
    def choices(self) -> tuple[str, ...]:
        return tuple(self)

    @property
    def table(self) -> dict[str, Array]:
        """A row for each statistic, as a dict of columns. `real` and `synthetic` are medians over the draws."""
        items = self.comparisons
        numbers = [
            (_median(item.real), _median(item.synthetic), item.below, item.equal, item.above, item.error, item.pvalue)
            for item in items
        ]
        columns = ("real", "synthetic", "below", "equal", "above", "error", "pvalue")
        return {
            "statistic": np.array([item.key for item in items], str),
            **dict(zip(columns, np.reshape(numbers, (-1, len(columns))).T)),
            "informative": np.array([item.informative for item in items], bool),
            "remark": np.array([item.remark for item in items], str),
        }

    def lightened(self, view: str) -> Self:
        pictured = self.pictured if view in ("data", "distribution", "finding") else self.replicates[:0]
        light = replace(self, replicates=pictured, pointwise=self.pointwise[:0])
        if view == "chain":
            return light
        draws = self.draws.subset(self.draw_index[:: self.per_draw])
        return replace(light, draws=draws, draw_index=np.arange(self.n_replicates) // self.per_draw)

    def to_arviz(self) -> Any:
        """ArviZ's tree of the kept draws in the chain's order, each with a replicate and pointwise likelihoods.

        >>> from ppc_widgets import Normal, check
        >>> result = check(np.linspace(-1, 1, 500), [0.3, -1.2], lambda theta: Normal(theta[0], 1))
        >>> result.to_arviz().log_likelihood["y"].shape
        (1, 250, 2)
        """
        return to_arviz({"y": self})


def _median(values: Array) -> float:
    known = values[~np.isnan(values)]
    return float(np.quantile(known, 0.5, method="higher")) if len(known) else np.nan
