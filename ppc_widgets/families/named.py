"""What the model of a joint fit returns: a family for each named data set."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from ..arrays import Array, Shape
from ..inputs.grid import Grid
from ..inputs.joint import JointGrid, Key, naming
from .base import Family, setting, stack
from .parameters import BadParameterError


class Named(Family):
    """Stacked, it is one family of all the data sets end to end, which are independent of each other."""

    families: dict[Key, Family] = setting()

    name = "dict"
    is_independent = False
    _grid = JointGrid.of({})

    def own_grid(self, vectorized: bool) -> Grid:
        return JointGrid.of({key: family.own_grid(vectorized) for key, family in self.families.items()})

    def stack(self, families: Sequence[Self], grid: Grid, batch: int | None) -> Family:
        assert isinstance(grid, JointGrid)
        stacked = {}
        for key, own in grid.grids.items():
            with naming(key):
                stacked[key] = stack([family.families[key] for family in families], own, batch)
        return self._with(families=stacked, _grid=grid)

    def _parts(self, y: Array) -> list[tuple[Family, Array]]:
        return [
            (self.families[key], self.families[key].support.rounded(part)) for key, part in self._grid.split(y).items()
        ]

    def check_data(self, data: Array, grid: Grid) -> None:
        for (key, own), (family, values) in zip(self._grid.grids.items(), self._parts(data)):
            with naming(key):
                family.check_data(values, own)

    def log_likelihood(self, y: Array) -> Array:
        terms = [family.log_likelihood(values) for family, values in self._parts(y)]
        return sum(terms[1:], terms[0])

    def sample(self, rng: Generator, shape: Shape) -> Array:
        grids = self._grid.grids
        return np.concatenate([self.families[key].sample(rng, (*shape[:-1], grids[key].size)) for key in grids], -1)


def pick(returned: Family, key: Key) -> Family:
    return returned.families[key] if isinstance(returned, Named) else returned


def require_keys(returned: Sequence[Any], keys: Sequence[Key]) -> None:
    """Refuse what a model returned at some draws, unless each has just the data's keys."""
    for row, family in enumerate(returned):
        theirs = list(family.families) if isinstance(family, Named) else [None]
        if set(theirs) == set(keys):
            continue
        if None in keys:
            raise BadParameterError(f"it has the keys {theirs}, but the data are one array. Give them as a dict", row)
        if None in theirs:
            raise BadParameterError(f"the data are a dict; expected a dict with the same keys, {list(keys)}", row)
        missing = [key for key in keys if key not in theirs]
        cause = f"the data set {missing[0]!r} is missing" if missing else "the data have no such data sets"
        raise BadParameterError(f"it has the keys {theirs}, and the data {list(keys)}: {cause}", row)
