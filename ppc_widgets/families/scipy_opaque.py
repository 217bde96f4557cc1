"""SciPy's distributions whose parameters are hidden, so that each draw's object is called by itself."""

import copy
import math
from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from scipy import special

from ..arrays import Array, Shape
from ..inputs.grid import Grid
from .base import Family, setting
from .parameters import INTEGER, BadParameterError, Parameter
from .scipy_objects import draw_from, is_discrete, log_density_of, name_of


class _OnePerDraw(Family):
    distributions: list[Any] = setting()

    _grid = Grid(())
    _is_pure = False

    def __post_init__(self) -> None:
        self.support = INTEGER if is_discrete(self.distributions[0]) else self.support

    def stack(self, families: Sequence[Self], grid: Grid, batch: int | None) -> Family:
        return self._with(distributions=[family.distributions[0] for family in families], _grid=grid)

    def at_draw(self, draw: int) -> Self:
        return self._with(distributions=self.distributions[draw : draw + 1])


class Opaque(_OnePerDraw):
    """A univariate distribution: one of the new style, or the user's own."""

    # Under `vectorize=True` one object holds several draws. These are their number, and those in use.
    _draws_each, _used = 1, slice(None)

    @property
    def name(self) -> str:
        return name_of(self.distributions[0])

    def own_shape(self) -> Shape:
        return np.shape(self.distributions[0].support()[0])

    def stack(self, families: Sequence[Self], grid: Grid, batch: int | None) -> Family:
        for row, family in enumerate(families):
            lowest = Parameter(name="the distribution").unchecked([family.distributions[0].support()[0]], grid, batch)
            if np.isnan(lowest).any():
                raise BadParameterError(
                    "its parameters are outside their domain", row + np.argwhere(np.isnan(lowest))[0, 0]
                )
        return super().stack(families, grid, batch)._with(_draws_each=batch or 1)

    def at_draw(self, draw: int) -> Self:
        return super().at_draw(draw) if self._draws_each == 1 else self._with(_used=slice(draw, draw + 1))

    def fitted_values(self, typical: float) -> Array:
        return -self.residuals(np.full((1, 1, self._grid.size), typical))

    def at_points(self, mask: Array) -> Family:
        return _Selected(self, mask)._with(support=self.support)

    def from_residuals(self, z: Array) -> Array:
        return self._each(lambda item: item.icdf if hasattr(item, "icdf") else item.ppf, special.ndtr(z))

    def _each(self, method: Callable[[Any], Callable[[Array], Array]], y: Array) -> Array:
        # Replicates go first, since an object's own shape may start with its draws.
        y = np.broadcast_to(y, (len(self.distributions) * self._draws_each, *y.shape[1:])).swapaxes(0, 1)
        blocks = np.split(self._grid.restore(y), len(self.distributions), axis=1)
        values = [method(item)(block) for item, block in zip(self.distributions, blocks)]
        return self._grid.flatten(np.concatenate(values, axis=1)).swapaxes(0, 1)[self._used]

    def log_density(self, y: Array) -> Array:
        return self._each(log_density_of, y)

    def cdf(self, y: Array) -> Array:
        return self._each(lambda item: item.cdf, y)

    def sf(self, y: Array) -> Array:
        return self._each(lambda item: item.ccdf if hasattr(item, "ccdf") else item.sf, y)

    def sample(self, rng: Generator, shape: Shape) -> Array:
        blocks = [_fill(item, (shape[1], self._draws_each, *self._grid.shape), rng) for item in self.distributions]
        return self._grid.flatten(np.concatenate(blocks, axis=1)).swapaxes(0, 1)[self._used]


class _Selected(Family):
    """Some points of a family that can only be asked about all of them."""

    family: Family = setting()
    mask: Array = setting()

    def _through(self, method: Callable[[Array], Array], y: Array) -> Array:
        full = np.zeros(self.mask.shape)
        full[self.mask] = y
        with np.errstate(all="ignore"):
            return method(full)[self.mask]

    def at_points(self, mask: Array) -> Family:
        return self._with(family=self, mask=mask)

    def log_density(self, y: Array) -> Array:
        return self._through(self.family.log_density, y)

    def cdf(self, y: Array) -> Array:
        return self._through(self.family.cdf, y)

    def sf(self, y: Array) -> Array:
        return self._through(self.family.sf, y)

    def from_residuals(self, z: Array) -> Array:
        return self._through(self.family.from_residuals, z)

    def sample(self, rng: Generator, shape: Shape) -> Array:
        return self.family.sample(rng, self.mask.shape)[self.mask]


def _fill(distribution: Any, shape: Shape, rng: Generator) -> Array:
    """An array of independent draws, over which the distribution's own shape broadcasts."""
    own = np.shape(distribution.support()[0])
    own = (1,) * (len(shape) - len(own)) + own
    spread = [axis for axis, size in enumerate(own) if size == 1]
    draws = draw_from(distribution, tuple(shape[axis] for axis in spread), rng)
    draws = draws.reshape([shape[axis] for axis in spread] + [size for size in own if size > 1])
    return np.moveaxis(draws, range(len(spread)), spread)


class _DirichletMultinomial:
    """SciPy's `dirichlet_multinomial`, with the sampler that it lacks."""

    def __init__(self, frozen: Any) -> None:
        self._frozen = copy.deepcopy(frozen)
        self.logpmf = self._frozen.logpmf

    def rvs(self, size: int, random_state: Generator) -> Array:
        alpha, n = self._frozen.alpha, self._frozen.n.astype(np.int64)
        rows = np.broadcast_to(alpha, (*n.shape, alpha.shape[-1])).reshape(-1, alpha.shape[-1])
        chances = np.stack([random_state.dirichlet(row, size) for row in rows], axis=1)
        return random_state.multinomial(n, chances.reshape(size, *n.shape, -1))


class _MultivariateHypergeometric:
    """SciPy's `multivariate_hypergeom`, with a `size` that counts whole data sets even if there are several urns."""

    def __init__(self, frozen: Any) -> None:
        # Built anew, since a deep copy would still read the original's arrays through a closure.
        self._frozen = type(frozen)(np.array(frozen.m), np.array(frozen.n))
        self.logpmf = self._frozen.logpmf

    def rvs(self, size: int, random_state: Generator) -> Array:
        return self._frozen.rvs(size=(size, *self._frozen.m.shape[:-1]), random_state=random_state)


COUNT_VECTORS: dict[str, Callable[[Any], Any]] = {
    "dirichlet_multinomial_frozen": _DirichletMultinomial,
    "multivariate_hypergeom_frozen": _MultivariateHypergeometric,
}


class Joint(_OnePerDraw):
    """A multivariate distribution with no CDF: it is checked as a simulator that has a likelihood."""

    title: str = setting()

    is_independent = False
    _event = ()  # The shape of one sample.

    @property
    def name(self) -> str:
        return self.title

    def own_shape(self) -> Shape:
        # Two samples, because SciPy drops the first axis of a single one in some distributions and not in others.
        return np.shape(self.distributions[0].rvs(size=2, random_state=np.random.default_rng(0)))[1:]

    def most_draws(self, grid: Grid) -> int:
        """Each draw keeps its own copy of the distribution, which may hold a large matrix."""
        return max(1, (1 << 24) // math.prod(self._event) ** 2)

    def stack(self, families: Sequence[Self], grid: Grid, batch: int | None) -> Family:
        own, shape = self.own_shape(), grid.shape
        if batch or grid.present is not None:
            raise BadParameterError("a multivariate scipy.stats distribution takes neither gaps nor vectorize=True")
        trailing = [size for size in shape if size > 1][::-1]
        if any(size != full for size, full in zip_longest([size for size in own if size > 1][::-1], trailing) if size):
            raise BadParameterError(f"its samples have shape {own}, but the data have shape {shape}")
        return super().stack(families, grid, batch)._with(_event=own)

    def check_data(self, data: Array, grid: Grid) -> None:
        super().check_data(data, grid)
        try:
            self.log_likelihood(data[None, None])
        except ValueError as error:  # Such as shares that do not sum to one, or a matrix that is not positive definite.
            raise ValueError(f"{self.name} cannot have given these data: {error}") from None

    def sample(self, rng: Generator, shape: Shape) -> Array:
        count = math.prod(shape[1:]) // math.prod(self._event)
        return np.reshape([item.rvs(size=count, random_state=rng) for item in self.distributions], shape)

    def log_likelihood(self, y: Array) -> Array:
        y = np.broadcast_to(y.astype(np.int64) if self.support.whole else y, (len(self.distributions), *y.shape[1:]))
        events = y.reshape(*y.shape[:2], -1, *self._event)
        return np.array(
            [
                [np.sum(list(map(log_density_of(item), data_set))) for data_set in data_sets]
                for item, data_sets in zip(self.distributions, events)
            ],
            float,
        )
