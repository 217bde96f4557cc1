"""The log-likelihood as a statistic (Gelman, Meng and Stern 1996)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from .base import Statistic, Tension, by_default
from .functions import gaps_hint
from .sample import Sample
from .scope import Scope


@by_default
class LogLikelihood(Statistic):
    """ln p(y | θ), with every term that depends on y. A fitted noise scale makes it blind."""

    label = "ln p(data | θ)"
    needs_theta = is_summary = is_about_noise = True

    def value(self, sample: Sample) -> Array:
        if sample.scope.kind == "whole":
            return sample.data_sets.log_likelihood.ravel()
        return sample.scope.of(sample.data_sets.log_density).sum(axis=-1).ravel()

    def searches_for(self, scope: Scope) -> str:
        return "gross misfit"

    def sentence(self, tension: Tension) -> str:
        if tension.high:
            return "the data are more probable than the model's own: its scatter is too wide"
        return "the data are less probable than the model's own: it misses structure, or has too little scatter"


@dataclass(frozen=True)
class OwnLogLikelihood(LogLikelihood):
    """The user's `log_likelihood(theta, data)`."""

    function: Callable[..., Any]

    name = "log_likelihood"

    def applies(self, scope: Scope) -> bool:
        return scope.kind == "whole"

    def value(self, sample: Sample) -> Array:
        grid, sets = sample.scope.dataset.grid, sample.data_sets
        data = np.broadcast_to(sets.data, (len(sets.theta), *sets.data.shape[1:]))
        # Draw by draw, so that a vectorised function sees the same rows however the batches are cut.
        values = [
            sets.convention.numbers(
                self.function, "log_likelihood", np.tile(theta, (len(rows), 1)), grid.for_user(rows), gaps_hint(grid)
            )
            for theta, rows in zip(sets.theta, data)
        ]
        return np.concatenate(values)
