"""The user's `model` or `simulate`, called once per draw and stacked into one family."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Array
from ..inputs.numbers import as_numbers
from ..inputs.observed import Grid
from ..jobs.errors import UserFunctionError, at_theta, blame
from ..jobs.generators import seed_globals
from ..jobs.streams import Streams
from .base import Family, Simulated, own_grid
from .convention import Convention, require_function, required_arguments
from .covariance import CovarianceCache
from .parameters import BadParameterError
from .scipy_adapter import from_scipy, is_distribution


@dataclass(frozen=True)
class Source:
    """Where synthetic data come from."""

    function: Callable[..., Any]
    role: str  # "model" takes no generator, and may not return an array.
    convention: Convention
    covariances: CovarianceCache = field(default_factory=CovarianceCache, compare=False, repr=False)

    @classmethod
    def choose(cls, model: Any, simulate: Any, convention: Convention, has_parameters: bool = True) -> "Source":
        if (model is None) == (simulate is None):
            raise TypeError(
                f"{'Neither' if model is None else 'Both'} of model and simulate came; expected one. "
                "model(theta) returns a distribution such as Normal(mean, sd); simulate(theta, rng) returns a data set."
            )
        if model is None:
            require_function(simulate, "simulate", "theta", "rng")
            return cls(simulate, getattr(simulate, "role", "simulate"), convention)
        if not has_parameters and callable(model) and not is_distribution(model) and required_arguments(model) == 0:
            return cls(lambda theta: model(), "model", convention)
        require_function(model, "model", "theta")
        return cls(model, "model", convention)

    def _family(self, output: Any) -> Family:
        if isinstance(output, Family):
            return output
        if is_distribution(output):
            return from_scipy(output)
        if self.role == "model" or output is None:
            raise TypeError(
                f"It returned {'None' if output is None else f'a {type(output).__name__}'}; expected the data's "
                "distribution, such as Normal(mean, sd). A function that returns a data set goes in simulate=."
            )
        return Simulated(output if isinstance(output, np.ndarray) else as_numbers(output, "The synthetic data set"))

    def _call(self, theta: Any, rng: np.random.Generator) -> Any:
        return self.function(theta) if self.role == "model" else self.function(theta, rng)

    def evaluate(self, theta: Array, grid: Grid, streams: Streams) -> Family:
        """The family at every row of `theta`."""
        evaluate = self._evaluate_together if self.convention.vectorize else self._evaluate_each
        with self.covariances.active():
            return evaluate(theta, grid, streams)

    def _evaluate_each(self, theta: Array, grid: Grid, streams: Streams) -> Family:
        thetas, families = self.convention.thetas(theta), []
        try:
            for rows, rng in streams:
                arguments = () if self.role == "model" else (rng,)
                streams.seed_globals(rows.start)
                for current in thetas[rows]:
                    output = self.function(current, *arguments)
                    families.append(output if isinstance(output, Family) else self._family(output))
        except Exception as error:
            raise blame(self.role, error, self.convention.thetas(theta)[len(families)]) from error
        return self._stack(families, theta, grid, None)

    def _evaluate_together(self, theta: Array, grid: Grid, streams: Streams) -> Family:
        streams.seed_globals()
        try:
            family = self._family(self._call(self.convention.block(theta), streams.first))
        except Exception as error:
            if len(theta) > 1:
                for row in range(len(theta)):  # Name the draw, if one alone is at fault.
                    self._evaluate_together(theta[row : row + 1], grid, streams)
            raise blame(
                self.role, error, theta[0] if len(theta) == 1 else None, " It was called with vectorize=True."
            ) from error
        return self._stack([family], theta, grid, len(theta))

    def _stack(self, families: list[Family], theta: Array, grid: Grid, batch: int | None) -> Family:
        first = families[0]
        try:
            if len(set(map(type, families))) > 1 or ("." in first.name and len({item.name for item in families}) > 1):
                row = next(row for row, family in enumerate(families) if family.name != first.name)
                raise BadParameterError(f"this draw gave {families[row].name}; expected one family throughout", row)
            return first.stack(families, grid, batch)
        except BadParameterError as error:
            where = at_theta(self.convention.thetas(theta)[error.row])
            what = "data set" if isinstance(first, Simulated) else first.name
            raise UserFunctionError(f"{self.role} returned an unusable {what}{where}: {error}.") from None

    def verify(self, theta: Array, grid: Grid, data: Array) -> None:
        """Under `vectorize=True`, compare a few rows with single-row calls."""
        if not self.convention.vectorize:
            return
        count = unambiguous_count(min(len(theta), 5), grid)

        def stacked(rows: Array) -> Family:
            return self.evaluate(rows, grid, Streams(0, 0, range(len(rows)), len(rows)))

        if stacked(theta[:1]).has_residuals:
            jitter = np.full(grid.size, 0.5)

            def residuals(rows: slice) -> Array:
                return np.broadcast_to(
                    stacked(theta[rows]).residuals(data[None], jitter), (len(theta[rows]), grid.size)
                )

            self.convention.verify(self.role, residuals, count)
        else:
            copies = stacked(theta[[0] * count]).parameters[0]
            if count > 1 and (copies == copies[0]).all() and (copies % 1).any():
                raise UserFunctionError(
                    f"{self.role} gave {count} identical data sets in one call. With vectorize=True each row needs "
                    f"its own noise, of shape {('len(theta)', *grid.shape)}."
                )

    def mock(self, theta: Array, rng: np.random.Generator) -> tuple[Any, Grid | None]:
        """One data set with no real data to shape it, and its grid if it has a likelihood.

        A simulator's output is passed on as it is, whatever its type.
        """
        vectorize = self.convention.vectorize
        given = self.convention.block(theta[None]) if vectorize else self.convention.thetas(theta[None])[0]
        seed_globals(rng)
        try:
            with self.covariances.active():
                output = self._call(given, rng)
            if (
                self.role != "model"
                and output is not None
                and not isinstance(output, Family)
                and not is_distribution(output)
            ):
                return (copy.deepcopy(output[0] if vectorize else output)), None
            with self.covariances.active():
                family = self._family(output)
            grid = own_grid(family, vectorize)
        except Exception as error:
            raise blame(self.role, error, theta) from error
        family = self._stack([family], theta[None], grid, 1 if vectorize else None)
        return grid.restore(family.sample(Streams(int(rng.integers(2**53)), 0, range(1), 1)))[0], grid


def unambiguous_count(count: int, grid: Grid) -> int:
    """At most `count` draws, and not so many that a 1-D parameter could run along the data instead."""
    while count > 1 and count in grid.shape:
        count -= 1
    return count
