"""Statistics of pairs: of covariates, and of a catalogue's columns. Below, w = z / rms z."""

from itertools import combinations

import numpy as np

from ..arrays import Array
from ..inputs.coordinates import MAX_COLUMNS, Coordinate
from ..inputs.dataset import Dataset
from .base import Repair, Statistic, Tension, by_default
from .sample import Sample
from .scope import Scope

MOST_PAIRED = 20  # Covariates, since their pairs grow as the square.


@by_default
class Interaction(Statistic):
    """The largest |w · q| over pairs of covariates, where q is their product, centred and of unit length."""

    label = "strongest product of two (σ)"
    two_sided = can_be_absorbed = False
    least_points = 12
    scopes = ("whole",)

    def applies(self, scope: Scope) -> bool:
        return super().applies(scope) and len(scope.dataset.coordinates) > 1

    def _scores(self, w: Array, scope: Scope) -> Array:
        """`(rows, pairs)`."""
        covariates, means, lengths = scope.cached(_products)
        sums = [np.vecdot((w * first)[:, None], covariates[index + 1 :]) for index, first in enumerate(covariates[:-1])]
        return (np.hstack(sums) - w.sum(axis=1, keepdims=True) * means) / lengths

    def value(self, sample: Sample) -> Array:
        return abs(self._scores(sample.w, sample.scope)).max(axis=1)

    def searches_for(self, scope: Scope) -> str:
        return "products of two coordinates"

    def strongest_product(self, tension: Tension) -> tuple[list[str], Array]:
        """The names of two covariates, and their standardised product at each point."""
        scope = tension.sample.scope
        covariates = scope.cached(_products)[0]
        pair = list(combinations(range(len(covariates)), 2))[abs(self._scores(tension.sample.w, scope)[0]).argmax()]
        return [scope.dataset.coordinates[index].name for index in pair], covariates[pair[0]] * covariates[pair[1]]

    def sentence(self, tension: Tension) -> str:
        first, second = self.strongest_product(tension)[0]
        return f"residuals follow the product of {first} and {second}: a missed interaction"

    def repair(self, tension: Tension) -> Repair:
        pairs = len(tension.sample.scope.cached(_products)[1])
        return tension.subtract(self.strongest_product(tension)[1][None], cost=2 + np.log(pairs))


def _at_each_point(coordinate: Coordinate, dataset: Dataset) -> Array:
    values = np.log(coordinate.values) if coordinate.is_logarithmic else coordinate.values
    if coordinate.axis is None:
        return values
    values = values.reshape(-1, *[1] * (len(dataset.shape) - 1 - coordinate.axis))
    return dataset.grid.flatten(np.broadcast_to(values, dataset.shape))


def _products(scope: Scope) -> tuple[Array, Array, Array]:
    """The standardised covariates, and the mean and the centred length of each pair's product."""
    covariates = np.array([_at_each_point(item, scope.dataset) for item in scope.dataset.coordinates[:MOST_PAIRED]])
    covariates -= covariates.mean(axis=1, keepdims=True)
    covariates /= np.maximum(covariates.std(axis=1, keepdims=True), 1e-300)
    pairs = np.triu_indices(len(covariates), 1)
    means = (covariates @ covariates.T)[pairs] / scope.size
    squares = (covariates**2 @ covariates.T**2)[pairs] - scope.size * means**2
    return covariates, means, np.sqrt(np.where(squares > 1e-9 * scope.size, squares, np.inf))


@by_default
class Dependence(Statistic):
    """The largest |r| √n over pairs of a catalogue's columns, where r is the correlation of their residuals."""

    label = "strongest correlation of columns (σ)"
    two_sided = can_be_absorbed = False
    scopes = ("whole",)

    def applies(self, scope: Scope) -> bool:
        return super().applies(scope) and _column_axis(scope.dataset) is not None

    def _columns(self, rows: Array, scope: Scope) -> Array:
        """`(rows, columns, values)`, centred and of unit length, with zeros in the gaps."""
        present = scope.cached(_presence)
        table = _as_columns(rows, scope)
        table = (
            table - table.sum(axis=-1, keepdims=True) / np.maximum(present.sum(axis=-1, keepdims=True), 1)
        ) * present
        return table / np.maximum(np.sqrt(np.vecdot(table, table)), 1e-150)[..., None]

    def _scores(self, sample: Sample) -> Array:
        """`(rows, pairs)`. With gaps, only the rows that have both values add to r, and to its variance."""
        table, present = self._columns(sample.z, sample.scope), sample.scope.cached(_presence)
        pairs, counts = np.triu_indices(len(present), 1), present.sum(axis=1)
        sums = [np.vecdot(table[:, [column]], table[:, column + 1 :]) for column in range(len(present) - 1)]
        return np.hstack(sums) * np.sqrt(np.outer(counts, counts)[pairs] / np.maximum((present @ present.T)[pairs], 1))

    def value(self, sample: Sample) -> Array:
        return abs(self._scores(sample)).max(axis=1)

    def searches_for(self, scope: Scope) -> str:
        return "dependence between columns"

    def _strongest(self, tension: Tension) -> tuple[int, int, float]:
        scores, present = self._scores(tension.sample)[0], tension.sample.scope.cached(_presence)
        first, second = list(combinations(range(len(present)), 2))[abs(scores).argmax()]
        r = scores[abs(scores).argmax()] / np.sqrt(max(1, present[first] @ present[second]))
        return first, second, float(np.clip(r, -0.9999, 0.9999))

    def closest_pair(self, tension: Tension) -> tuple[list[str], Array]:
        """The two columns' names, and their residuals in the rows that have both."""
        scope, pair = tension.sample.scope, list(self._strongest(tension)[:2])
        noun = "column" if _column_axis(scope.dataset) else "row"
        names = [scope.dataset.column_names[at] if scope.dataset.column_names else f"{noun} {at}" for at in pair]
        return names, _as_columns(tension.z, scope)[pair][:, scope.cached(_presence)[pair].all(axis=0)]

    def sentence(self, tension: Tension) -> str:
        first, second = self.closest_pair(tension)[0]
        return (
            f"the residuals of {first} and {second} are correlated (r = {self._strongest(tension)[2]:.2f}): "
            "a dependence between them that the model lacks"
        )

    def repair(self, tension: Tension) -> Repair:
        """Take from the second column what the first predicts. The log-likelihood ratio is −(n/2) ln(1 − r²)."""
        (first, second, r), scope = self._strongest(tension), tension.sample.scope
        table, present = _as_columns(tension.sample.z, scope)[0].copy(), scope.cached(_presence)
        slope = r * table[second].std() / (table[first].std() or 1)
        table[second] = (table[second] - slope * table[first]) / np.sqrt(1 - r * r)
        rest = scope.of(scope.dataset.grid.flatten(table.T if _column_axis(scope.dataset) else table))
        gain = -(present[first] @ present[second]) / 2 * np.log1p(-r * r)
        return Repair(rest, float(gain - 2 - np.log(len(table) * (len(table) - 1) / 2)))


def _column_axis(dataset: Dataset) -> int | None:
    """The axis that runs over a catalogue's columns, or over the few rows of a wide array."""
    if dataset.column_names:
        return 1 if dataset.shape[0] >= 8 else None
    if len(dataset.shape) != 2 or not 1 < min(dataset.shape) <= min(MAX_COLUMNS, max(dataset.shape) // 4):
        return None
    return int(np.argmin(dataset.shape))


def _as_columns(rows: Array, scope: Scope) -> Array:
    table = scope.dataset.grid.restore(rows.take(scope.cached(_positions), axis=-1), 0.0)
    return np.ascontiguousarray(table.mT) if _column_axis(scope.dataset) else table


def _positions(scope: Scope) -> Array:
    return np.argsort(scope.points)


def _presence(scope: Scope) -> Array:
    return _as_columns(np.ones(scope.size), scope)
