"""Named parameters for a function that may have been written for an array, or for emcee's `parameter_names`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from ..inputs.chains import Fields


def _shows_use_as_dict(error: Exception) -> bool:
    """Whether an array raised this because it was indexed by name, unpacked with `**` or asked for `.values()`."""
    if isinstance(error, AttributeError):
        return isinstance(error.obj, np.ndarray) and hasattr(dict, error.name or "")
    return isinstance(error, IndexError | TypeError) and any(
        words in str(error) for words in ("valid indices", "mapping")
    )


def _is_refusal(output: Any) -> bool:
    """A log-probability that catches its own errors answers the wrong form with -inf or NaN."""
    value = output[0] if type(output) is tuple and output else output
    return isinstance(value, float) and not np.isfinite(value)


@dataclass
class EitherForm:
    """Takes `theta` as an array, of shape `(ndim,)` or `(rows, ndim)`, and passes on the form that `function` accepts.

    The array is tried first, then a dict. The first form that works is used from then on.
    """

    function: Callable[..., Any]
    fields: Fields
    takes_dict: bool | None = None

    def _as_dict(self, theta: Array) -> dict[str, Any]:
        return {name: theta[at] if theta.ndim == 1 else theta[:, at] for name, at in self.fields.items()}

    def __call__(self, theta: Array, *arguments: Any) -> Any:
        if self.takes_dict is not None:
            return self.function(self._as_dict(theta) if self.takes_dict else theta, *arguments)
        output, failure = None, None
        try:
            output = self.function(theta.copy(), *arguments)
        except Exception as error:
            failure = error
        if failure is None and not _is_refusal(output):
            self.takes_dict = False
            return output
        try:
            output = self.function(self._as_dict(theta), *arguments)
        except Exception:
            if failure is None:
                return output
            if _shows_use_as_dict(failure):
                raise
            raise failure from None
        self.takes_dict = None if _is_refusal(output) else True
        return output


def in_either_form(function: Callable[..., Any], fields: Fields | None) -> Callable[..., Any]:
    return EitherForm(function, fields) if fields else function


def is_untried(function: Callable[..., Any]) -> bool:
    """Whether the next call may run `function` twice, and so use up random numbers that a later call would not."""
    return isinstance(function, EitherForm) and function.takes_dict is None
