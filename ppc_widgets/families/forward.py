"""The user's `model` or `simulate`, called once per draw and stacked into one family."""

import copy
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.random import Generator

from ..arrays import Array
from ..inputs.grid import Grid
from ..inputs.joint import JointGrid, Key, naming
from ..inputs.numbers import as_numbers
from ..jobs.errors import UserFunctionError, at_theta, blame
from ..jobs.generators import seed_globals
from .base import Family, stack
from .convention import Convention, require_function, required_arguments
from .covariance import CovarianceCache
from .named import Named, pick, require_keys
from .parameters import BadParameterError
from .processes import GaussianProcess, library_of_process
from .scipy_adapter import from_scipy
from .scipy_objects import is_distribution
from .scipy_opaque import Joint
from .simulated import Simulated


def _is_data(output: Any) -> bool:
    if isinstance(output, Mapping):
        return all(value is None or _is_data(value) for value in output.values())
    return isinstance(output, np.ndarray) or not (
        output is None or isinstance(output, Family) or is_distribution(output) or library_of_process(output)
    )


@dataclass(frozen=True)
class ForwardModel:
    """Where synthetic data come from: `function(theta, rng)` gives a data set, or the distribution of one."""

    function: Callable[..., Any]
    role: str  # What messages call the function.
    convention: Convention
    takes_blobs: bool = False  # As a last argument.
    covariances: CovarianceCache = field(default_factory=CovarianceCache, compare=False, repr=False)

    @staticmethod
    def choose(
        model: Any, simulate: Any, convention: Convention, has_parameters: bool = True, has_blobs: bool | None = None
    ) -> "ForwardModel":
        """`has_blobs` is `None` where the method has no use for blobs."""
        if (model is None) == (simulate is None):
            raise TypeError(
                f"{'Neither' if model is None else 'Both'} of model and simulate came; expected one. "
                "model(theta) returns a distribution such as Normal(mean, sd); simulate(theta, rng) returns a data set."
            )
        if model is None:
            role = getattr(simulate, "role", "simulate")
            return ForwardModel(simulate, role, convention, _takes_blobs(simulate, role, has_blobs, "theta", "rng"))
        if not has_parameters and callable(model) and not is_distribution(model) and required_arguments(model) == 0:
            return DistributionModel(_WithoutTheta(model), "model", convention)
        return DistributionModel(model, "model", convention, _takes_blobs(model, "model", has_blobs, "theta"))

    def _call(self, theta: Any, rng: Generator, *blobs: Any) -> Any:
        return self.function(theta, rng, *blobs)

    def _family(self, output: Any) -> Family:
        if isinstance(output, np.ndarray):
            return Simulated(output)
        if isinstance(output, Family):
            return output
        if output is None:
            raise _not_a_distribution("None")
        if isinstance(output, Mapping):
            families = {}
            for key, value in output.items():
                with naming(key):
                    families[key] = self._family(value)
            return Named(families)
        if _is_data(output):
            return Simulated(as_numbers(output, "The synthetic data set"))
        return GaussianProcess.of(output) if library_of_process(output) else from_scipy(output)

    def batch(self, theta: Array) -> int | None:
        """How many draws one call covers, under `vectorize=True`."""
        return len(theta) if self.convention.vectorize else None

    def call(self, theta: Array, generators: Sequence[Generator], blobs: Any = None) -> list[Family]:
        """What the function returns at each row of `theta`, or for all at once. Each row has a generator."""
        with self.covariances.active():
            if self.convention.vectorize:
                return [self._call_together(theta, generators, blobs)]
            thetas, families, seeded = self.convention.thetas(theta), list[Family](), None
            try:
                for current, rng in zip(thetas, generators):
                    if rng is not seeded:
                        seed_globals(seeded := rng)
                    own = () if blobs is None else _own(blobs, len(families))
                    families.append(self._family(self._call(current, rng, *own)))
            except Exception as error:
                raise blame(self.role, error, self.convention.thetas(theta)[len(families)]) from error
            return families

    def _call_together(self, theta: Array, generators: Sequence[Generator], blobs: Any) -> Family:
        for rng in dict.fromkeys(generators):  # All of them, so that they go on as they do without vectorize.
            seed_globals(rng)
        try:
            return self._family(self._call(self.convention.block(theta), generators[0], *_own(blobs, slice(None))))
        except Exception as error:
            if len(theta) > 1:
                for row in range(len(theta)):  # Name the draw, if one alone is at fault.
                    self._call_together(theta[row : row + 1], generators[:1], _rows(blobs, [row]))
            at = theta[0] if len(theta) == 1 else None
            raise blame(self.role, error, at, " It was called with vectorize=True.") from error

    @contextmanager
    def _blaming_draw(self, families: Sequence[Family], theta: Array) -> Iterator[None]:
        try:
            yield
        except BadParameterError as error:
            where = at_theta(self.convention.thetas(theta)[error.row])
            raise UserFunctionError(f"{self.role} returned an unusable {families[0].name}{where}: {error}.") from None

    def require_keys(self, families: Sequence[Family], theta: Array, keys: Sequence[Key]) -> None:
        if None not in keys or Named in map(type, families):
            with self._blaming_draw(families, theta):
                require_keys(families, keys)

    def stack(self, families: Sequence[Family], theta: Array, grid: Grid) -> Family:
        """What `call` returned, as one family on the data's grid."""
        with self._blaming_draw(families, theta), self.covariances.active():
            return stack(families, grid, self.batch(theta))

    def _stack_all(self, families: Sequence[Family], theta: Array, grid: Grid) -> Family:
        self.require_keys(families, theta, _keys(grid))
        return self.stack(families, theta, grid)

    def evaluate(self, theta: Array, grid: Grid, rng: Generator) -> Family:
        """The family at every row of `theta`, all from one generator."""
        return self._stack_all(self.call(theta, [rng] * len(theta)), theta, grid)

    def simulate(self, theta: Array, grid: Grid, rng: Generator) -> Array:
        """One flat data set for each row of `theta`."""
        return np.asarray(self.evaluate(theta, grid, rng).sample(rng, (len(theta), 1, grid.size))[:, 0], float)

    def verify(self, theta: Array, grid: Grid, data: Array) -> None:
        """Under `vectorize=True`, compare a few rows with single-row calls."""
        if isinstance(grid, JointGrid):
            self.verify_each(theta, {key: (grid.grids[key], values) for key, values in grid.split(data).items()})
        else:
            self.verify_each(theta, {None: (grid, data)})

    def verify_each(self, theta: Array, data: dict[Key, tuple[Grid, Array]], blobs: Any = None) -> None:
        for key, (grid, values) in data.items() if self.convention.vectorize else ():
            with naming(key):
                self._verify(theta, blobs, key, grid, values)

    def _verify(self, theta: Array, blobs: Any, key: Key, grid: Grid, data: Array) -> None:
        count = unambiguous_count(min(len(theta), 5), grid)

        def stacked(rows: Any) -> Family:
            generators = [np.random.default_rng(0)] * len(theta[rows])
            (returned,) = self.call(theta[rows], generators, _rows(blobs, rows))
            return self.stack([pick(returned, key)], theta[rows], grid)

        def residuals(rows: slice) -> Array:
            family = stacked(rows)
            values = family.residuals(family.support.rounded(data)[None, None])
            return np.broadcast_to(values, (len(theta[rows]), 1, grid.size))

        copies = stacked([0] * count)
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
                    return copy.deepcopy(_only_row(output) if vectorize else output), None
                family = self._family(output)
            grid = family.own_grid(vectorize)
        except Exception as error:
            raise blame(self.role, error, theta) from error
        data = self._stack_all([family], theta[None], grid).sample(rng, (1, 1, grid.size))
        is_simulated = any(isinstance(pick(family, key), Simulated) for key in _keys(grid))
        return grid.restore(np.asarray(data[0, 0], float)), None if is_simulated else grid


class DistributionModel(ForwardModel):
    """`function(theta)`, which must give a distribution."""

    def _call(self, theta: Any, rng: Generator, *blobs: Any) -> Any:
        if isinstance(output := self.function(theta, *blobs), Family):
            return output
        for key, value in output.items() if isinstance(output, Mapping) else [(None, output)]:
            if _is_data(value):
                with naming(key):
                    raise _not_a_distribution(f"a {type(value).__name__}")
        return output


def _takes_blobs(function: Any, role: str, has_blobs: bool | None, *arguments: str) -> bool:
    """Whether `function` requires one argument more than these. Raises if it cannot be called."""
    if (
        has_blobs is None
        or not callable(function)
        or is_distribution(function)
        or required_arguments(function) != len(arguments) + 1
    ):
        require_function(function, role, *arguments)
        return False
    if not has_blobs:
        raise TypeError(
            f"{role} takes {inspect.signature(function)}; expected {role}({', '.join(arguments)}). One more "
            "argument would get the draw's blobs, but this chain has none: a sampler or its HDF file has them."
        )
    return True


def _own(blobs: Any, rows: int | slice) -> tuple[Any, ...]:
    """The last argument, if there is one, as the function's own to change."""
    return () if blobs is None else (copy.deepcopy(blobs[rows]),)


def _rows(blobs: Any, rows: Any) -> Any:
    return None if blobs is None else blobs[rows]


def _keys(grid: Grid) -> list[Key]:
    return list(grid.grids) if isinstance(grid, JointGrid) else [None]


def _only_row(output: Any) -> Any:
    return {key: value[0] for key, value in output.items()} if isinstance(output, Mapping) else output[0]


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
    shapes = [own.shape for own in grid.grids.values()] if isinstance(grid, JointGrid) else [grid.shape]
    while count > 1 and any(count in shape for shape in shapes):
        count -= 1
    return count
