"""Which of a notebook's arrays a sampler's function takes for its data."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from ..jobs.generators import GlobalStates
from .description import variables
from .function import SamplersFunction
from .points import Points
from .search import search
from .swapping import numbers_in

_PATIENCE = 3.0  # Seconds.
_DATA = re.compile(r"^(y|data|obs|flux|count|mag|vel|rv)|obs$", re.IGNORECASE)
_OTHER = re.compile(r"err|sig|unc|var|model|true", re.IGNORECASE)


def suggest_data(function: SamplersFunction, offered: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    """Of the `offered` arrays, by name: those that read as the data of the fit, and the others that it can reach."""
    reached = [numbers for _, value in variables(function) if (numbers := numbers_in(value)) is not None]
    arrays = {name: numbers for name, value in offered.items() if (numbers := numbers_in(value)) is not None}
    used = [name for name, numbers in arrays.items() if any(_holds(item, numbers) for item in reached)]
    chosen: dict[Any, Any] = {}
    unnormalised, deadline, restore = [], time.monotonic() + _PATIENCE, GlobalStates().restore
    for name in sorted(used, key=lambda name: _unlikeliness(name, arrays[name])):
        if time.monotonic() > deadline:
            break
        # A predictor can look like data too, but its distribution is not normalised in the function.
        with suppress(Exception), np.errstate(all="ignore"):
            if search(function, Points.of(chosen | {name: arrays[name]})).is_normalised:
                chosen[name] = arrays[name]
            elif not chosen:
                unnormalised.append(name)
    restore()
    data = list(chosen) or unnormalised[:1]
    return data, [name for name in used if name not in data]


def _holds(array: Any, numbers: Any) -> bool:
    return (
        array.size >= numbers.size > 1
        and (array.shape == numbers.shape or array.ndim > numbers.ndim)
        and Points.of({None: numbers}).find(array) is not None
    )


def _unlikeliness(name: str, numbers: Any) -> tuple[bool, bool, bool]:
    """By its name or column, and by whether it is sorted, as a coordinate is."""
    word = re.findall(r"\w+", name)[-1]
    return bool(_OTHER.search(word)), not _DATA.search(word), bool((np.diff(numbers.ravel().astype(float)) >= 0).all())
