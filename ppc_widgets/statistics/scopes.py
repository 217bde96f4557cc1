"""All the scopes of a data set, and how much each counts in the overall p-value.

A statistic of weight w counts as if its p-value were p / w². So scopes of one kind share their part of the false
alarms, and however many there are, the statistics of the whole data keep most of their power.
"""

from functools import cached_property

import numpy as np

from ..arrays import Array
from ..inputs.coordinates import Coordinate
from ..inputs.dataset import Dataset
from ..inputs.groups import Grouping
from .scope import Scope

MOST_GROUPS_SHOWN = 1000  # Beyond this, groups have only the statistics that pool them all.
FITTED, WITHIN_GROUPS = "fitted", "within groups"


class AxisScope(Scope):
    """One axis of an image or cube. Each slice across it becomes one value, Σ z / √n, which is standard normal too."""

    def __init__(self, dataset: Dataset, coordinate: Coordinate) -> None:
        self._grid, self._axis = dataset.grid, coordinate.axis or 0
        self._counts = self._sums(np.ones(self._grid.size))
        super().__init__(dataset, "axis", coordinate.name, np.flatnonzero(self._counts), coordinate)

    def _sums(self, rows: Array) -> Array:
        others = tuple(axis - len(self._grid.shape) for axis in range(len(self._grid.shape)) if axis != self._axis)
        return self._grid.restore(rows, 0.0).sum(axis=others)

    def of(self, rows: Array) -> Array:
        return self._sums(rows).take(self.points, axis=-1) / np.sqrt(self._counts[self.points])

    def put(self, row: Array, values: Array) -> Array:
        shifts = np.zeros(len(self._counts))
        shifts[self.points] = (values - self.of(row)) / np.sqrt(self._counts[self.points])
        shifts = shifts.reshape(-1, *[1] * (len(self._grid.shape) - 1 - self._axis))
        return row + self._grid.flatten(np.broadcast_to(shifts, self._grid.shape))

    def index(self, position: int) -> str:
        return f"data[{':, ' * self._axis}{self.points[position]}]"


class WithinGroups(Scope):
    """Repeated measures: group after group, each in its own order of x."""

    def __init__(self, dataset: Dataset, grouping: Grouping, coordinate: Coordinate, label: str) -> None:
        super().__init__(dataset, "within groups", label, np.flatnonzero(grouping.codes >= 0), coordinate, grouping)
        self.points = self.points[np.argsort(grouping.codes[self.points], kind="stable")]

    @cached_property
    def are_neighbours(self) -> Array:
        """For each point but the last, whether the next is in its group."""
        assert self.grouping is not None
        return np.diff(self.grouping.codes[self.points]) == 0


def fitted_scope(dataset: Dataset, fitted: Array | None = None) -> Scope:
    """Along the model's own predictions. Those of each draw are used, unless fixed ones are given."""
    return Scope(
        dataset, "fitted", FITTED, coordinate=None if fitted is None else Coordinate("the fitted values", fitted)
    )


def scopes_of(dataset: Dataset, has_fitted: bool) -> dict[str | None, Scope]:
    """By label."""
    scopes = [Scope.whole(dataset), *_along_coordinates(dataset)]
    if has_fitted:
        scopes.append(fitted_scope(dataset))
        # Along a single x they mostly repeat what it shows.
        scopes[-1].weight = 0.5 if dataset.order and not dataset.order.is_row_order else 1.0
    factors = [grouping for grouping in dataset.groupings if grouping.name]
    for grouping in factors:
        scopes.append(Scope(dataset, "factor", grouping.name, grouping=grouping))
        scopes[-1].weight = min(1, 2 / len(factors)) ** 0.5
    if dataset.groupings:
        scopes += _within_groups(dataset, dataset.groupings[0])
    labelled: dict[str | None, Scope] = {}
    # The user's own group labels are taken first, so that a key such as chi2[a] always means their group a.
    for scope in [scopes[0], *(groups := _groups(dataset)), *scopes[1:]]:
        while scope.label in labelled:
            scope.label = f"{scope.label}'"
        labelled[scope.label] = scope
    return {scope.label: scope for scope in [*scopes, *groups]}


def _along_coordinates(dataset: Dataset) -> list[Scope]:
    if dataset.order:
        return []
    scopes = [
        AxisScope(dataset, item) if dataset.is_map else Scope(dataset, "covariate", item.name, coordinate=item)
        for item in dataset.coordinates
    ]
    for scope in scopes:
        scope.weight = min(1, 3 / len(scopes)) ** 0.5
    return scopes


def _within_groups(dataset: Dataset, grouping: Grouping) -> list[Scope]:
    """Along the one coordinate or, of several, the one that is a time."""
    coordinate = dataset.order or next((item for item in dataset.coordinates if item.is_time), None)
    if coordinate is None or dataset.is_map or len(grouping.members()) < 2:
        return []
    return [WithinGroups(dataset, grouping, coordinate, WITHIN_GROUPS)]


def _groups(dataset: Dataset) -> list[Scope]:
    members = [
        (f"{grouping.name}={label}" if grouping.name else label, points)
        for grouping in dataset.groupings
        if len(grouping.labels) <= MOST_GROUPS_SHOWN
        for label, points in grouping.members().items()
    ]
    if dataset.column_names:
        columns = dataset.grid.flatten(np.broadcast_to(np.arange(dataset.shape[1]), dataset.shape))
        members += Grouping("", columns, dataset.column_names).members().items()
    return [Scope(dataset, "group", label, points, dataset.order) for label, points in members]
