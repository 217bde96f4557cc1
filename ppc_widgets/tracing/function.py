"""The function that a sampler was given, and a few of its draws to try it at."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from ..families.convention import Convention
from ..inputs.draws import Draws

_LEVELS = (0.999, 0.7, 0.3, 0.03)  # Of the stored log-probability, so that the draws tried differ in how well they fit.


@dataclass
class SamplersFunction:
    function: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    convention: Convention
    theta: Array  # (4, ndim)
    stored: Array | None  # The sampler's log-probability at those draws.

    @classmethod
    def of(cls, sampler: Any, draws: Draws) -> "SamplersFunction | None":
        """`None` unless `sampler` is emcee's or zeus's."""
        own = getattr(sampler, "__dict__", {})
        wrapper: Any = own.get("log_prob_fn") or own.get("logprob_fn")
        if not hasattr(wrapper, "f") or draws.log_prob is None:
            return None
        rows = np.argsort(draws.log_prob, kind="stable")[(np.array(_LEVELS) * len(draws)).astype(int)]
        convention = Convention(draws.fields if draws.keyed else None, bool(sampler.vectorize))
        stored = draws.log_prob[rows] if np.ptp(draws.log_prob) else None
        return cls(wrapper.f, tuple(wrapper.args), dict(wrapper.kwargs), convention, draws.values[rows], stored)

    @property
    def name(self) -> str:
        return getattr(getattr(self.function, "func", self.function), "__name__", "the sampler's function")

    def __call__(self, theta: Array) -> Any:
        """The log-probability at one draw, called as the sampler calls it, and without any blobs."""
        given = self.convention.thetas(theta[None])
        if not self.convention.vectorize:
            return _first(self.function(given[0], *self.args, **self.kwargs))
        return _first(
            _first(self.function(given if self.convention.keys else np.array(given), *self.args, **self.kwargs))
        )

    def matches_chain(self, values: Any) -> bool:
        """Whether these values at `theta` are the stored ones, but for a constant."""
        return self.stored is None or bool(np.ptp(values - self.stored) <= 0.01 + 1e-7 * abs(self.stored).max())


def _first(output: Any) -> Any:
    if isinstance(output, np.ndarray) and output.size > 1:
        return output.flat[0]
    return output[0] if isinstance(output, tuple | list) else output
