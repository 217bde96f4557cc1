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

    def applies(self, scope: Scope) -> bool:
        has_groups = scope.group is None and scope.dataset.group_codes is not None
        return has_groups and 1 < len(scope.grouping[1]) < len(scope.grouping[0])

    def _means(self, rows: Array, scope: Scope) -> tuple[Array, Array]:
        """Each group's mean, less the mean of all, and its size."""
        order, starts = scope.grouping
        sums, sizes = np.add.reduceat(rows.take(order, axis=1), starts, axis=1), np.diff(starts, append=len(order))
        return sums / sizes - sums.sum(axis=1, keepdims=True) / len(order), sizes

    def value(self, sample: Sample) -> Array:
        means, sizes = self._means(sample.w, sample.scope)
        return np.vecdot(means * sizes, means)

    def searches_for(self, scope: Scope) -> str:
        return "differences between groups"

    def sentence(self, tension: Tension) -> str:
        (means,), sizes = self._means(tension.sample.z, scope := tension.sample.scope)
        worst = int(abs(means * np.sqrt(sizes)).argmax())
        name = list(scope.dataset.members())[worst]
        return (
            f"the groups differ more than the model allows, {name} the most ({means[worst]:+.2g}σ a point): "
            "a missed offset or effect for each group"
        )

    def repair(self, tension: Tension) -> Repair:
        (means,), sizes = self._means(tension.sample.z, tension.sample.scope)
        rest = tension.z.copy()
        rest[tension.sample.scope.grouping[0]] -= np.repeat(means, sizes)
        return Repair.between(tension.z, rest, cost=len(sizes))
