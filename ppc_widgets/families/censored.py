"""Data in which some values are only limits."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

import numpy as np
from numpy.random import Generator

from ..arrays import Array, Shape
from ..inputs.grid import Grid
from .base import Family, setting
from .intervals import log_probability
from .parameters import BadParameterError, Domain, Parameter
from .wrapper import Wrapper

Mask = Annotated[Any, Parameter(Domain("True or False, in a mask of the data's shape", 0, 1, whole=True))]


class Censored(Wrapper):
    """`upper_limits` masks the points known only to lie at or below their value; `lower_limits`, at or above.

    A limit's likelihood is the probability beyond it. Nothing need be known of the other points' thresholds.

    >>> from ppc_widgets import Normal
    >>> x, is_limit = np.arange(4.0), np.array([True, False, False, False])
    >>> def model(theta):
    ...     return Censored(Normal(theta[0] * x, 0.5), upper_limits=is_limit)
    """

    family: Any = setting()
    upper_limits: Mask = None
    lower_limits: Mask = None

    def __post_init__(self) -> None:
        vars(self).update({name: 0 for name in self._parameters if vars(self)[name] is None})
        super().__post_init__()
        self._wrap(vars(self).pop("family"))

    def stack(self, families: Sequence[Self], grid: Grid, batch: int | None) -> Family:
        try:
            return super().stack(families, grid, batch)
        except BadParameterError as error:
            masks = (item.unchecked([vars(self)[name]], grid, batch)[0] for name, item in self._parameters.items())
            if error.point is None or not any(np.broadcast_to(mask, grid.size)[error.point] == 1 for mask in masks):
                raise
            advice = (
                "That point is a limit, and a limit needs its noise too: for a 95% upper limit on a flux that has "
                "no error bar, limit / 1.645 is a cautious one"
            )
            raise BadParameterError(f"{error}. {advice}", error.row) from None

    def checked(self, grid: Grid) -> Self:
        if (is_both := self.upper_limits * self.lower_limits).any():
            row, _, point = np.argwhere(is_both)[0]
            raise BadParameterError(f"data{grid.label(point)} is both an upper and a lower limit; expected one", row)
        return super().checked(grid)

    @property
    def uncensored(self) -> Family:
        return self.parts[0]

    def censor(self, family: Family) -> Family:
        if not isinstance(family, Censored):
            return self._with(parts=(family,), support=family.support)
        upper, lower = (np.maximum(vars(self)[name], vars(family)[name]) for name in self._parameters)
        if (upper * lower).any():
            raise BadParameterError("a point is both an upper and a lower limit; expected one")
        return family._with(upper_limits=upper, lower_limits=lower)

    @property
    def sides(self) -> Array:
        """−1 where the true value lies below the recorded one, +1 where above, and 0 for a measurement."""
        return self.lower_limits - self.upper_limits

    def _beyond(self, y: Array) -> tuple[Array, Family, Array, Array]:
        """A mask of the limits in `y`, the family there, and the ends of the interval that each allows."""
        is_limit = np.broadcast_to(self.sides != 0, y.shape)
        is_upper, limits = np.broadcast_to(self.sides < 0, y.shape)[is_limit], y[is_limit]
        ends = np.where(is_upper, -np.inf, limits), np.where(is_upper, limits, np.inf)
        return is_limit, self.uncensored.at_points(is_limit), *ends

    def completed(self, y: Array, uniform: Array) -> Array:
        """`y` with each limit replaced by a draw from beyond it. One that the model cannot pass stays as it is."""
        data = np.array(np.broadcast_to(y, uniform.shape))
        is_limit, family, low, high = self._beyond(data)
        if is_limit.any():
            drawn = family.within(uniform[is_limit], low, high)
            data[is_limit] = np.where(np.isnan(drawn), data[is_limit], drawn)
        return data

    def log_density(self, y: Array) -> Array:
        with np.errstate(all="ignore"):
            densities = self.uncensored.log_density(y) + 0 * self.sides
        is_limit, family, low, high = self._beyond(np.broadcast_to(y, densities.shape))
        if is_limit.any():
            densities[is_limit] = log_probability(family, low, high)
        return densities

    def check_data(self, data: Array, grid: Grid) -> None:
        completed = self.at_draw(0).completed(data, np.full((1, 1, len(data)), 0.5))
        self.uncensored.check_data(completed[0, 0], grid)

    def residuals(self, y: Array, place: Array | None = None) -> Array:
        return self.uncensored.residuals(y, place)

    def sample(self, rng: Generator, shape: Shape) -> Array:
        raise ValueError(
            "Censored says which real points are limits, but not how new data would get theirs, so it cannot make "
            "mocks. Use simulate=, and apply your thresholds there."
        )
