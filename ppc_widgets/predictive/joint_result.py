"""The result of a joint check."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..arrays import Array
from ..results.base import Result
from ..results.views import Views
from .export import to_arviz
from .joint_record import JointRecord


@dataclass(frozen=True, eq=False, repr=False)
class JointResult(Result, JointRecord):
    """What `check` found in a dict of data sets. `result[name]` is the `CheckResult` of one of them.

    >>> from ppc_widgets import Normal, Poisson, check
    >>> data = {"flux": [0.3, -1.2, 0.8], "counts": [30, 2, 4]}
    >>> result = check(None, data, lambda theta: {"flux": Normal(0, 1), "counts": Poisson(3)}, rng=0)
    >>> result.pvalue < 0.05, result["flux"].pvalue < 0.05
    (True, False)
    """

    def _views(self) -> Views:
        from .joint_figures import VIEWS

        return VIEWS

    @property
    def choices(self) -> tuple[str, ...]:
        return tuple(self.statistics)

    @property
    def data_sets(self) -> dict[str, Result]:
        return dict(self.parts)

    @property
    def table(self) -> dict[str, Array]:
        """A row for each statistic of each data set, as a dict of columns."""
        together = replace(self._first, comparisons=self.comparisons)
        tables = {name: part.table for name, part in (self.parts | {"": together}).items()}
        names = np.repeat(list(tables), [len(table["statistic"]) for table in tables.values()])
        return {"data_set": names} | {
            key: np.concatenate([item[key] for item in tables.values()]) for key in tables[""]
        }

    def lightened(self, view: str) -> Self:
        return replace(self, parts={name: part.lightened(view) for name, part in self.parts.items()})

    def to_arviz(self) -> Any:
        """ArviZ's tree, with a variable for each data set."""
        return to_arviz(self.parts)
