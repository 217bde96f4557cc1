"""The points that a statistic is computed on, and their order."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal, TypeVar

import numpy as np

from ..arrays import Array
from ..inputs.coordinates import Coordinate
from ..inputs.dataset import Dataset
from ..inputs.groups import Grouping
from ..results.report import number_text
from .periodogram import Depth, Periodogram

Kind = Literal["whole", "group", "covariate", "axis", "fitted", "within groups", "factor"]
DEGREE = 4
T = TypeVar("T")


class Scope:
    """Some or all of a data set's points, in order of a coordinate where they have one."""

    def __init__(
        self,
        dataset: Dataset,
        kind: Kind = "whole",
        label: str | None = None,
        points: Array | None = None,
        coordinate: Coordinate | None = None,
        grouping: Grouping | None = None,
    ) -> None:
        self.dataset, self.kind, self.grouping = dataset, kind, grouping
        self.label = label  # As it stands in brackets in a statistic's key; `None` for the whole.
        self._cache: dict[Any, Any] = {}
        self.weight = 1.0  # Of its statistics in the overall p-value.
        points = np.arange(len(dataset.values)) if points is None else points
        self.coordinate = coordinate if coordinate and np.ptp(coordinate.values[points]) else None
        if self.coordinate and not (np.diff(self.coordinate.values[points]) > 0).all():
            # Points at one x are shuffled, since a file may list them by value.
            points = np.random.default_rng(0).permutation(points)
            points = points[np.argsort(self.coordinate.values[points], kind="stable")]
        self.points, self.size = points, len(points)

    @classmethod
    def whole(cls, dataset: Dataset) -> "Scope":
        grouping = next((item for item in dataset.groupings if not item.name), None)
        return cls(dataset, coordinate=dataset.order, grouping=grouping)

    def cached(self, compute: Callable[["Scope"], T]) -> T:
        """`compute(self)`, worked out once: for whatever a statistic needs that does not depend on the values."""
        if compute not in self._cache:
            self._cache[compute] = compute(self)
        return self._cache[compute]

    @cached_property
    def x(self) -> Array:
        """The coordinate at each point."""
        assert self.coordinate is not None
        return self.coordinate.values[self.points]

    @cached_property
    def _is_prefix(self) -> bool:
        return np.array_equal(self.points, np.arange(self.size))

    def of(self, rows: Array) -> Array:
        """This scope's values, in its order, from rows of the whole data set."""
        return rows[..., : self.size] if self._is_prefix else rows.take(self.points, axis=-1)

    def put(self, row: Array, values: Array) -> Array:
        """A row of the whole data set, changed so that this scope's part of it is `values`."""
        changed = row.copy()
        changed[self.points] = values
        return changed

    @cached_property
    def is_binary(self) -> bool:
        values = self.dataset.values
        return bool(((values == 0) | (values == 1)).all() and values.any())

    @cached_property
    def polynomials(self) -> Array:
        """`(degrees, points)`, of x or, if that spans decades, of ln x."""
        assert self.coordinate is not None
        basis = orthonormal_polynomials(np.log(self.x) if self.coordinate.is_logarithmic else self.x)
        return basis[basis.any(axis=1)]

    @cached_property
    def periodogram(self) -> Periodogram:
        assert self.coordinate is not None
        is_deep = self.kind == "whole" or (self.kind != "group" and self.coordinate.is_time)
        return Periodogram(self.x, Depth.DEEP if is_deep else Depth.SOME if self.kind == "group" else Depth.NYQUIST)

    @cached_property
    def runs(self) -> tuple[Array, Array]:
        """The positions of the points that have a group, group by group, and where each group starts among them."""
        assert self.grouping is not None
        codes = self.grouping.codes[self.points]
        order = np.argsort(codes, kind="stable")[np.count_nonzero(codes < 0) :]
        return order, np.flatnonzero(np.diff(codes[order], prepend=-1))

    def index(self, position: int) -> str:
        """How the user picks out the value at `position`."""
        return f"data{self.dataset.grid.label(self.points[position])}"

    def place(self, position: int, x_is_frequency: bool = False) -> str:
        """Where a point is, with the digits that tell it from its neighbours."""
        if self.dataset.is_map and self.kind != "axis":
            return map_place(self.dataset, self.dataset.grid.index(self.points[position]))
        if self.coordinate is None or self.coordinate.is_row_order:
            return self.index(position)
        x = self.x[position]
        period = f"period {period_text(1 / x)}, " if x_is_frequency and x > 0 else ""
        return f"{_value_text(self.coordinate, self.x, position)} ({period}{self.index(position)})"


def _value_text(coordinate: Coordinate, x: Array, position: int) -> str:
    gaps = np.diff(np.unique(x[max(0, position - 2) : position + 3]))
    resolution = np.median(gaps) if len(gaps) else np.ptp(x) / 100
    return f"{coordinate.name} = {number_text(x[position], 2 * resolution)} {coordinate.unit_name}".rstrip()


def map_place(dataset: Dataset, index: tuple[int, ...]) -> str:
    """A pixel's index, after its coordinates if the user named any."""
    named = [item for item in dataset.coordinates if item.name != f"axis {item.axis}"]
    places = ", ".join(_value_text(item, item.values, index[item.axis or 0]) for item in named)
    pixel = f"data[{', '.join(map(str, index))}]"
    return f"{places} ({pixel})" if places else pixel


def orthonormal_polynomials(x: Array) -> Array:
    """`(..., DEGREE + 1, points)` for x of `(..., points)`, each rising at the largest x.

    They follow from the three-term recurrence (Forsythe 1957). Degrees that x has too few values for are zero.
    """
    low, high = x.min(axis=-1, keepdims=True), x.max(axis=-1, keepdims=True)
    scaled = (x - (low + high) / 2) / np.where(high > low, high - low, 1)
    basis = np.zeros((*x.shape[:-1], DEGREE + 1, x.shape[-1]))
    basis[..., 0, :] = x.shape[-1] ** -0.5
    for degree in range(1, DEGREE + 1):
        raised = scaled * basis[..., degree - 1, :]
        for lower in range(max(0, degree - 2), degree):
            raised -= np.vecdot(raised, basis[..., lower, :])[..., None] * basis[..., lower, :]
        size = np.sqrt(np.vecdot(raised, raised))[..., None]
        basis[..., degree, :] = raised * np.divide(1, size, out=np.zeros(size.shape), where=size > 1e-7)
    return basis


def period_text(period: float, resolution: float = 0.0, unit: str = "") -> str:
    """At least three digits, with trailing zeros."""
    text = number_text(period, resolution)
    is_short = period < 99.95 and len(text.replace(".", "").lstrip("0")) < 3
    return f"{f'{period:#.3g}' if is_short else text} {unit}".rstrip()
