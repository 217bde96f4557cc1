"""How the user's functions are recognised and called."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from ..inputs.chains import Fields
from ..inputs.joint import as_rows
from ..inputs.numbers import as_number, as_numbers
from ..jobs.errors import UserFunctionError, blame
from .scipy_objects import is_distribution

_VECTORIZE_ADVICE = (
    "With vectorize=True each row of the result must come from that row of theta alone: take columns as "
    "theta[:, [0]] and reduce with axis=-1, or leave vectorize out."
)


def required_arguments(function: Callable[..., Any]) -> int | None:
    """`None` where the function does not say, as some compiled ones do not."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return None
    return sum(item.default is item.empty and item.kind <= item.POSITIONAL_OR_KEYWORD for item in parameters)


def require_function(function: Any, name: str, *arguments: str) -> None:
    form = f"{name}({', '.join(arguments)})"
    if not callable(function) or is_distribution(function):
        raise TypeError(f"{name} is a {type(function).__name__}; expected a function, {form}.")
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError as error:
        raise TypeError(f"{name} takes {inspect.signature(function)}; expected {form} ({error}).") from None
    except ValueError:
        pass  # Compiled, with no signature to check.


@dataclass(frozen=True)
class Convention:
    """How the user's functions take `theta`."""

    keys: Fields | None = None
    vectorize: bool = False

    def restricted(self, columns: tuple[int, ...] | None) -> "Convention":
        """For functions of these columns of theta alone."""
        if self.keys is None or columns is None:
            return self
        place = np.vectorize(columns.index)
        kept = {key: place(at).tolist() for key, at in self.keys.items() if np.isin(at, columns).all()}
        return Convention(kept, self.vectorize)

    def thetas(self, theta: Array) -> Sequence[Any]:
        """One `theta` per row, each the function's own to change."""
        rows = np.array(theta)
        return list(rows) if self.keys is None else [{key: row[at] for key, at in self.keys.items()} for row in rows]

    def block(self, theta: Array) -> Any:
        rows = np.array(theta)
        return rows if self.keys is None else {key: rows[:, at] for key, at in self.keys.items()}

    def numbers(self, function: Callable[..., Any], role: str, theta: Array, data: Any, hint: str = "") -> Array:
        """`function(theta, data)` at each row. `data` has one entry per row."""
        current = None
        try:
            if self.vectorize:
                output = function(self.block(theta), as_rows(data) if isinstance(data, list) else data)
                if isinstance(output, list):  # As in emcee, a row's tuple holds its blobs too.
                    output = [row[0] if type(row) is tuple else row for row in output]
                values = as_numbers(output, f"What {role} returned")
                if values.size != len(theta):
                    raise ValueError(f"It returned shape {values.shape} for {len(theta)} rows. {_VECTORIZE_ADVICE}")
                return values.reshape(-1)
            results = []
            for current, item in zip(self.thetas(theta), data):
                value = function(current, item)
                # As in emcee, the rest of a tuple are blobs.
                results.append(as_number(value[0] if type(value) is tuple else value, role))
            return np.array(results)
        except Exception as error:
            raise blame(role, error, current, hint) from error

    def verify(self, role: str, evaluate: Callable[[slice], Array], count: int) -> None:
        """Trust a vectorised function only if `count` rows together give what they give alone."""
        if self.vectorize:
            together = evaluate(slice(count))
            alone = np.concatenate([evaluate(slice(row, row + 1)) for row in range(count)])
            if not np.allclose(together, alone, rtol=1e-5, atol=1e-5, equal_nan=True):
                raise UserFunctionError(
                    f"{role} gives other values for {count} draws together than alone. {_VECTORIZE_ADVICE}"
                )
