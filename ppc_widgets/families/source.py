"""The user's `model` or `simulate`, called once per draw and stacked into one family."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.random import Generator

from ..arrays import Array
from ..inputs.grid import Grid
from ..inputs.numbers import as_numbers
from ..jobs.errors import UserFunctionError, at_theta, blame
from ..jobs.generators import seed_globals
from .base import Family, own_grid, stack
from .convention import Convention, require_function, required_arguments
from .covariance import CovarianceCache
from .parameters import BadParameterError
from .scipy_adapter import from_scipy
from .scipy_objects import is_distribution
from .scipy_opaque import Joint
from .simulated import Simulated


def _is_data(output: Any) -> bool:
    return isinstance(output, np.ndarray) or not (
        output is None or isinstance(output, Family) or is_distribution(output)
    )


@dataclass(frozen=True)
class Source:
    """Where synthetic data come from: `function(theta, rng)` gives a data set, or the distribution of one."""

    function: Callable[..., Any]
    role: str  # What messages call the function.
    convention: Convention
    covariances: CovarianceCache = field(default_factory=CovarianceCache, compare=False, repr=False)

    @staticmethod
    def choose(model: Any, simulate: Any, convention: Convention, has_parameters: bool = True) -> "Source":
        if (model is None) == (simulate is None):
            raise TypeError(
                f"{'Neither' if model is None else 'Both'} of model and simulate came; expected one. "
                "model(theta) returns a distribution such as Normal(mean, sd); simulate(theta, rng) returns a data set."
            )
        if model is None:
            require_function(simulate, "simulate", "theta", "rng")
            return Source(simulate, getattr(simulate, "role", "simulate"), convention)
        if not has_parameters and callable(model) and not is_distribution(model) and required_arguments(model) == 0:
            return Model(_WithoutTheta(model), "model", convention)
        require_function(model, "model", "theta")
        return Model(model, "model", convention)

    def _call(self, theta: Any, rng: Generator) -> Any:
        return self.function(theta, rng)

    def _family(self, output: Any) -> Family:
        if isinstance(output, Family):
            return output
        if output is None:
            raise _not_a_distribution("None")
        if _is_data(output):
            return Simulated(output if isinstance(output, np.ndarray) else as_numbers(output, "The synthetic data set"))
        return from_scipy(output)

    def batch(self, theta: Array) -> int | None:
        """How many draws one call covers, under `vectorize=True`."""
        return len(theta) if self.convention.vectorize else None

    def call(self, theta: Array, generators: Sequence[Generator]) -> list[Family]:
        """What the function returns at each row of `theta`, or for all at once. Each row has a generator."""
        with self.covariances.active():
            if self.convention.vectorize:
                return [self._call_together(theta, generators)]
            thetas, families, seeded = self.convention.thetas(theta), [], None
            try:
                for current, rng in zip(thetas, generators):
                    if rng is not seeded:
                        seed_globals(seeded := rng)
                    families.append(self._family(self._call(current, rng)))
            except Exception as error:
                raise blame(self.role, error, self.convention.thetas(theta)[len(families)]) from error
            return families

    def _call_together(self, theta: Array, generators: Sequence[Generator]) -> Family:
        for rng in dict.fromkeys(generators):  # All of them, so that they go on as they do without vectorize.
            seed_globals(rng)
        try:
            return self._family(self._call(self.convention.block(theta), generators[0]))
        except Exception as error:
            if len(theta) > 1:
                for row in range(len(theta)):  # Name the draw, if one alone is at fault.
                    self._call_together(theta[row : row + 1], generators[:1])
            at = theta[0] if len(theta) == 1 else None
            raise blame(self.role, error, at, " It was called with vectorize=True.") from error

    def stack(self, families: Sequence[Family], theta: Array, grid: Grid) -> Family:
        """What `call` returned, as one family on the data's grid."""
        try:
            with self.covariances.active():
                return stack(families, grid, self.batch(theta))
        except BadParameterError as error:
            where = at_theta(self.convention.thetas(theta)[error.row])
            raise UserFunctionError(f"{self.role} returned an unusable {families[0].name}{where}: {error}.") from None

    def evaluate(self, theta: Array, grid: Grid, rng: Generator) -> Family:
        """The family at every row of `theta`, all from one generator."""
        return self.stack(self.call(theta, [rng] * len(theta)), theta, grid)

    def simulate(self, theta: Array, grid: Grid, rng: Generator) -> Array:
        """One flat data set for each row of `theta`."""
        return np.asarray(self.evaluate(theta, grid, rng).sample(rng, (len(theta), 1, grid.size))[:, 0], float)

    def verify(self, theta: Array, grid: Grid, data: Array) -> None:
        """Under `vectorize=True`, compare a few rows with single-row calls."""
        if not self.convention.vectorize:
            return
        count = unambiguous_count(min(len(theta), 5), grid)

        def stacked(rows: Array) -> Family:
            return self.evaluate(rows, grid, np.random.default_rng(0))

        def residuals(rows: slice) -> Array:
            family = stacked(theta[rows])
            values = family.residuals(family.support.rounded(data)[None, None])
            return np.broadcast_to(values, (len(theta[rows]), 1, grid.size))

        copies = stacked(theta[[0] * count])
        if not isinstance(copies, Simulated | Joint):
            self.convention.verify(self.role, residuals, count)
        elif count > 1 and ((rows := copies.parameters[0]) == rows[0]).all() and (rows % 1).any():
            raise UserFunctionError(
                f"{self.role} gave {count} identical data sets in one call. With vectorize=True each row needs "
                f"its own noise, of shape {('len(theta)', *grid.shape)}."
            )

    def mock(self, theta: Array, rng: Generator) -> tuple[Any, Grid | None]:
        """One data set with no real data to shape it, and its grid if it has a likelihood.

        A simulator's output is passed on as it is, whatever its type.
        """
        vectorize = self.convention.vectorize
        given = self.convention.block(theta[None]) if vectorize else self.convention.thetas(theta[None])[0]
        seed_globals(rng)
        try:
            with self.covariances.active():
                if _is_data(output := self._call(given, rng)):
                    return copy.deepcopy(output[0] if vectorize else output), None
                family = self._family(output)
            grid = own_grid(family, vectorize)
        except Exception as error:
            raise blame(self.role, error, theta) from error
        data = self.stack([family], theta[None], grid).sample(rng, (1, 1, grid.size))
        return grid.restore(np.asarray(data[0, 0], float)), grid


class Model(Source):
    """`function(theta)`, which must give a distribution."""

    def _call(self, theta: Any, rng: Generator) -> Any:
        if _is_data(output := self.function(theta)):
            raise _not_a_distribution(f"a {type(output).__name__}")
        return output


@dataclass(frozen=True)
class _WithoutTheta:
    model: Callable[[], Any]

    def __call__(self, theta: Any) -> Any:
        return self.model()


def _not_a_distribution(what: str) -> TypeError:
    return TypeError(
        f"It returned {what}; expected the data's distribution, such as Normal(mean, sd). "
        "A function that returns a data set goes in simulate=."
    )


def unambiguous_count(count: int, grid: Grid) -> int:
    """At most `count` draws, and not so many that a 1-D parameter could run along the data instead."""
    while count > 1 and count in grid.shape:
        count -= 1
    return count
