"""The model that a sampler's function implies, read again at every draw."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array
from ..inputs.joint import Key
from ..jobs.plan import Work
from .function import SamplersFunction
from .points import Points
from .readers import Reader
from .trace import Tracer


@dataclass
class ReadModel(Work):
    """Called as the user's own `model(theta)` would be."""

    function: SamplersFunction
    points: Points
    readers: dict[Key, Reader]
    late_factor: float = 1.0

    @cached_property
    def probes(self) -> Array:
        return np.hstack([reader.probes(self.points.values[reader.span]) for reader in self.readers.values()])

    @cached_property
    def trace(self) -> Tracer:
        return Tracer(self.function, self.points, self.probes, self.late_factor)

    def __call__(self, theta: Any) -> Any:
        if keys := self.function.convention.keys:
            theta, named = np.empty(self.function.theta.shape[1]), theta
            for name, columns in keys.items():
                theta[columns] = named[name]
        trace = self.trace(theta)
        with np.errstate(all="ignore"):
            families = {key: reader.family(trace) for key, reader in self.readers.items()}
        return families.get(None, families)
