"""Whether the groups differ more than the model allows."""

import numpy as np

from ..arrays import Array
from .base import Repair, Statistic, Tension, by_default
from .sample import Sample
from .scope import Scope


@by_default
class Groups(Statistic):
    """Σ n_g (mean w in group g − mean w)², the between-groups sum of squares of an analysis of variance."""

    label = "χ² between groups"
    two_sided = False
    scopes = ("whole", "factor")

    def applies(self, scope: Scope) -> bool:
        return super().applies(scope) and scope.grouping is not None and 1 < len(scope.runs[1]) < len(scope.runs[0])

    def means(self, rows: Array, scope: Scope) -> tuple[Array, Array]:
        """Each group's mean, less the mean of all, and its size."""
        order, starts = scope.runs
        sums, sizes = np.add.reduceat(rows.take(order, axis=1), starts, axis=1), np.diff(starts, append=len(order))
        return sums / sizes - sums.sum(axis=1, keepdims=True) / len(order), sizes

    def value(self, sample: Sample) -> Array:
        means, sizes = self.means(sample.w, sample.scope)
        return np.vecdot(means * sizes, means)

    def searches_for(self, scope: Scope) -> str:
        return "differences between groups"

    def sentence(self, tension: Tension) -> str:
        (means,), sizes = self.means(tension.sample.z, scope := tension.sample.scope)
        worst = int(abs(means * np.sqrt(sizes)).argmax())
        assert scope.grouping is not None
        name, of = list(scope.grouping.members())[worst], f" of {scope.grouping.name}" * bool(scope.grouping.name)
        return (
            f"the groups{of} differ more than the model allows, {name} the most ({means[worst]:+.2g}σ a point): "
            "a missed offset or effect for each group"
        )

    def repair(self, tension: Tension) -> Repair:
        (means,), sizes = self.means(tension.sample.z, tension.sample.scope)
        rest = tension.z.copy()
        rest[tension.sample.scope.runs[0]] -= np.repeat(means, sizes)
        return Repair.between(tension.z, rest, cost=len(sizes))


@by_default
class Slopes(Statistic):
    """Σ_g (w · u_g)², where u_g is x within group g, centred and of unit length: each group's own slope."""

    label = "χ² of the groups' slopes"
    two_sided = False
    needs_order = True
    least_points = 8
    scopes = ("within groups",)

    def _ramps(self, scope: Scope) -> Array:
        starts = scope.runs[1]
        sizes, x = np.diff(starts, append=scope.size), scope.x - scope.x.min()
        centred = x - np.repeat(np.add.reduceat(x, starts) / sizes, sizes)
        lengths = np.repeat(np.sqrt(np.add.reduceat(centred**2, starts)), sizes)
        return np.divide(centred, lengths, out=np.zeros(scope.size), where=lengths > 1e-12 * x.max())

    def slopes(self, rows: Array, scope: Scope) -> Array:
        return np.add.reduceat(rows * scope.cached(self._ramps), scope.runs[1], axis=1)

    def value(self, sample: Sample) -> Array:
        slopes = self.slopes(sample.w, sample.scope)
        return np.vecdot(slopes, slopes)

    def searches_for(self, scope: Scope) -> str:
        return "a slope for each group"

    def sentence(self, tension: Tension) -> str:
        scope = tension.sample.scope
        assert scope.grouping is not None and scope.coordinate is not None
        name = list(scope.grouping.members())[abs(self.slopes(tension.sample.z, scope)[0]).argmax()]
        return f"the groups drift apart along {scope.coordinate.name}, {name} the most: a missed slope for each group"

    def repair(self, tension: Tension) -> Repair:
        scope = tension.sample.scope
        slopes, sizes = self.slopes(tension.sample.z, scope)[0], np.diff(scope.runs[1], append=scope.size)
        return Repair.between(
            tension.z, tension.z - np.repeat(slopes, sizes) * scope.cached(self._ramps), cost=len(sizes) + 1
        )
