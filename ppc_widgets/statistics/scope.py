"""The points that a statistic is computed on."""

from functools import cached_property

import numpy as np

from ..arrays import Array
from ..inputs.coordinates import Coordinate
from ..inputs.dataset import Dataset
from ..results.report import number_text
from .periodogram import Periodogram


class Scope:
    """A whole data set or one group of it, with its points in order of a coordinate where it has one."""

    def __init__(self, dataset: Dataset, group: str | None = None, points: Array | None = None) -> None:
        self.dataset, self.group = dataset, group
        points = np.arange(len(dataset.values)) if points is None else points
        self.coordinate: Coordinate | None = None
        if dataset.coordinates and np.ptp(x := dataset.coordinates[0].values[points]):
            self.coordinate = dataset.coordinates[0]
            if not (np.diff(x) > 0).all():
                # Points at one x are shuffled, since a file may list them by value.
                points = np.random.default_rng(0).permutation(points)
                points = points[np.argsort(self.coordinate.values[points], kind="stable")]
        self.points, self.size = points, len(points)
        self._is_prefix = np.array_equal(points, np.arange(len(points)))

    @classmethod
    def all_of(cls, dataset: Dataset) -> dict[str | None, "Scope"]:
        """The whole data set, under `None`, and each group."""
        return {None: cls(dataset)} | {name: cls(dataset, name, points) for name, points in dataset.members().items()}

    @cached_property
    def x(self) -> Array:
        """The coordinate's values, in rising order."""
        assert self.coordinate is not None
        return self.coordinate.values[self.points]

    @cached_property
    def is_binary(self) -> bool:
        values = self.dataset.values
        return bool(((values == 0) | (values == 1)).all() and values.any())

    def of(self, rows: Array) -> Array:
        """This scope's points, in its order, from rows of the whole data set."""
        return rows[..., : self.size] if self._is_prefix else rows.take(self.points, axis=-1)

    @cached_property
    def polynomials(self) -> Array:
        """`(degrees, points)`: orthonormal over the points, from degree 0 to 4, and rising at the largest x."""
        degree = min(4, int(np.count_nonzero(np.diff(self.x))))
        scaled = 2 * (self.x - self.x[0]) / (self.x[-1] - self.x[0]) - 1
        basis, triangle = np.linalg.qr(np.polynomial.legendre.legvander(scaled, degree))
        return np.ascontiguousarray((basis * np.sign(np.diag(triangle))).T)

    @cached_property
    def periodogram(self) -> Periodogram:
        return Periodogram(self.x, is_deep=self.group is None)

    @cached_property
    def grouping(self) -> tuple[Array, Array]:
        """The positions of the points that have a group, group by group, and where each group starts among them."""
        assert self.dataset.group_codes is not None
        codes = self.dataset.group_codes[self.points]
        order = np.argsort(codes, kind="stable")[np.count_nonzero(codes < 0) :]
        return order, np.flatnonzero(np.diff(codes[order], prepend=-1))

    def place(self, position: int, x_is_frequency: bool = False) -> str:
        """Where a point is, with the digits that tell it from its neighbours."""
        index = f"data{self.dataset.grid.label(self.points[position])}"
        if self.coordinate is None or self.coordinate.is_row_order:
            return index
        x, gaps = self.x[position], np.diff(np.unique(self.x[max(0, position - 2) : position + 3]))
        resolution = np.median(gaps) if len(gaps) else np.ptp(self.x) / 100
        place = f"{self.coordinate.name} = {number_text(x, 2 * resolution)} {self.coordinate.unit_name}".rstrip()
        period = f"period {period_text(1 / x)}, " if x_is_frequency and x > 0 else ""
        return f"{place} ({period}{index})"


def period_text(period: float, resolution: float = 0.0, unit: str = "") -> str:
    """At least three digits, with trailing zeros."""
    text = number_text(period, resolution)
    is_short = period < 99.95 and len(text.replace(".", "").lstrip("0")) < 3
    return f"{f'{period:#.3g}' if is_short else text} {unit}".rstrip()
