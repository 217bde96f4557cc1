"""The model as the sampler's own function has it: in place of the user's, or to hold theirs against."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from ..families.base import Family
from ..families.forward import ForwardModel
from ..families.named import pick
from ..inputs.dataset import Observed
from ..inputs.draws import Draws
from ..inputs.grid import Grid
from ..inputs.joint import Key
from ..tracing import Points, SamplersFunction, UnreadableError, find_objection, read_model, suggest_data

__all__ = ["Counterpart", "UnreadableError", "data_of", "read_from_sampler"]


def _points(observed: dict[Key, Observed]) -> Points:
    return Points.of({key: item.grid.restore(item.dataset.values) for key, item in observed.items()})


def read_from_sampler(sampler: Any, draws: Draws, observed: dict[Key, Observed]) -> tuple[Any, dict[Key, Observed]]:
    """A `model(theta)`, and the data without the points that the fit leaves out."""
    if (function := SamplersFunction.of(sampler, draws)) is None:
        raise TypeError(
            "A model is needed, since only an emcee or zeus sampler has a function from which one can be read. Pass "
            "model(theta), which returns a distribution such as Normal(mean, sd), or simulate(theta, rng), which "
            "returns a data set."
        )
    reading = read_model(function, _points(observed))
    masks, notes = reading.masks(), reading.notes()
    return reading.model, {
        key: item.without(~item.grid.flatten(masks[key]), notes[key]) for key, item in observed.items()
    }


def data_of(sampler: Any, draws: Draws, offered: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    """The names of the `offered` arrays that the sampler fitted, and of the others that its function reads."""
    function = SamplersFunction.of(sampler, draws)
    return ([], []) if function is None else suggest_data(function, offered)


@dataclass(frozen=True)
class Counterpart:
    """The sampler's function, beside a model that the user wrote."""

    function: SamplersFunction
    points: Points

    @classmethod
    def of(cls, sampler: Any, draws: Draws, observed: dict[Key, Observed]) -> "Counterpart | None":
        if (function := SamplersFunction.of(sampler, draws)) is None:
            return None
        return cls(function, _points(observed))

    def objection(self, forward: ForwardModel, grids: dict[Key, Grid]) -> dict[Key, str]:
        def model(theta: Array) -> dict[Key, Family]:
            (returned,) = forward.call(theta[None], [np.random.default_rng(0)])
            return {key: forward.stack([pick(returned, key)], theta[None], grid) for key, grid in grids.items()}

        return find_objection(self.function, self.points, grids, model)
