"""The user's log-probability or log-likelihood, or the model's, at many points of one mock."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from ..families.convention import Convention
from ..families.forward import ForwardModel, unambiguous_count
from ..inputs.grid import Grid
from ..inputs.joint import as_rows, count_values
from ..jobs.errors import UserFunctionError, at_theta
from .ensembles import LogProb

CALL_NUMBERS = 80_000  # Data values in one vectorised call.


def _in_blocks(evaluate: Callable[[Array], Array], points: Array, size: int) -> Array:
    return np.concatenate([evaluate(points[start : start + size]) for start in range(0, len(points), size)])


@dataclass(frozen=True)
class Density:
    """A function of `(theta, data)`."""

    function: Callable[..., Any]
    role: str
    convention: Convention

    def _repeated(self, data_sets: list[Any], copies: int) -> Any:
        """The `data` argument for `copies` rows of theta per data set."""
        if not self.convention.vectorize:
            return [data for data in data_sets for _ in range(copies)]
        return as_rows(data_sets, copies)

    def _paired(self, theta: Array, data_sets: list[Any]) -> Array:
        data = self._repeated(data_sets, len(theta) // len(data_sets))
        return self.convention.numbers(self.function, self.role, theta, data)

    def at(self, points: Array, data: Any) -> Array:
        size = max(1, CALL_NUMBERS // count_values(data)) if self.convention.vectorize else len(points)
        return _in_blocks(lambda block: self._paired(block, [data]), points, size)

    def verify(self, theta: Array, data_sets: list[Any]) -> None:
        self._paired(theta[:1], data_sets[:1])
        self.convention.verify(self.role, lambda rows: self._paired(theta[rows], data_sets[rows]), len(theta))

    def for_sampling(self, data_sets: list[Any], copies: int) -> LogProb:
        data = self._repeated(data_sets, copies)

        def log_prob(theta: Array) -> Array:
            values = self.convention.numbers(self.function, self.role, theta, data)
            if not values.max() < np.inf:
                bad = np.argmin(values < np.inf)
                raise UserFunctionError(
                    f"{self.role} returned {values[bad]}{at_theta(theta[bad])}; expected a number, or -inf."
                )
            return values

        return log_prob


def model_log_likelihood(forward: ForwardModel, grid: Grid, points: Array, data: Any) -> Array:
    def evaluate(block: Array) -> Array:
        if not forward.convention.vectorize or unambiguous_count(len(block), grid) == len(block):
            with suppress(UserFunctionError):
                family = forward.evaluate(block, grid, np.random.default_rng(0))
                return np.broadcast_to(family.log_likelihood(grid.flatten(data)[None, None])[:, 0], len(block))
        # An approximate fit may draw where the model is undefined; the data are impossible there.
        return _in_blocks(evaluate, block, (len(block) + 1) // 2) if len(block) > 1 else np.array([-np.inf])

    return _in_blocks(evaluate, points, max(1, CALL_NUMBERS // grid.size))
