"""Read a bare array: what each of its axes holds."""

from typing import Any

import numpy as np

from ..arrays import Array
from .numbers import as_numbers
from .stored import Stored
from .tempering import is_temperature_ladder

_CORNER = 200
_COUNTER_ROWS = 20


def read_array(samples: Any, layout: str | None) -> Stored:
    shape = tuple(samples.shape)
    if not 1 <= len(shape) <= 3 or 0 in shape:
        hint = " If the first axis holds temperatures, as in ptemcee, pass chain[0]." if len(shape) == 4 else ""
        raise ValueError(
            f"chain has shape {shape}; expected (steps, walkers, ndim), (draws, ndim) or (draws,), and not empty.{hint}"
        )
    if len(shape) == 3 and layout == "draws":
        samples = np.reshape(samples, (shape[0], -1))
    elif len(shape) == 3:
        if layout is None and is_temperature_ladder(samples):
            raise ValueError(
                f"chain has shape {shape}, and its first axis behaves as the temperatures of ptemcee's flatchain "
                "do. Only the coldest is the posterior: pass chain[0], or the sampler. If that axis does hold "
                'walkers or steps, pass Draws(chain, layout="walkers") or layout="steps".'
            )
        samples = samples if steps_first(samples, layout) else np.swapaxes(samples, 0, 1)
    elif len(shape) == 2 and shape[1] >= 50 and shape[1] > 5 * shape[0] and layout not in ("steps", "draws"):
        raise ValueError(
            f"chain has shape {shape}, which reads as {shape[0]} draws of {shape[1]:,} parameters; expected one row "
            'per draw. Pass chain.T or, if it is right as it stands, Draws(chain, layout="steps").'
        )
    elif len(shape) == 1:
        samples = samples[:][:, None]
    elif [_counts_rows(column) for column in as_numbers(samples[:1000, :2], "chain").T] == [True, False]:
        return Stored(samples[:, 1:], shape[0], notes=("The first column counts the rows, and is taken as an index.",))
    return Stored(samples, len(samples))


def _counts_rows(values: Array) -> bool:
    """Whether a column runs on in equal whole steps, as a saved index does and no parameter can."""
    if len(values) < _COUNTER_ROWS or values[0] % 1:
        return False
    return bool(values[1] - values[0] >= 1 and (np.diff(values) == round(values[1] - values[0])).all())


def steps_first(samples: Any, layout: str | None) -> bool:
    """Whether a 3-D array is (steps, walkers, ndim), by the user's word or else by its values."""
    if layout is not None:
        return layout == "steps"
    if (axis := step_axis(samples)) is None:
        raise ValueError(
            f"chain has shape {tuple(samples.shape)}, and its values do not show which axis holds the steps. "
            'Pass Draws(chain, layout="steps") if the first one does, as in emcee\'s get_chain(), '
            'layout="walkers" if it holds the walkers, or chain[0] if it holds temperatures.'
        )
    return axis == 0


def step_axis(samples: Any) -> int | None:
    """0, 1, or None if unclear. A walker stays near where it was a step ago, and has no tie to the next walker."""
    first, second, _ = samples.shape
    if min(first, second) == 1:
        return 0 if second == 1 else 1
    corner = as_numbers(samples[-_CORNER:, -_CORNER:, :8], "chain")
    with np.errstate(invalid="ignore"):
        along_first = abs(corner[1:, 1:] - corner[:-1, 1:])
        along_second = abs(corner[1:, 1:] - corner[1:, :-1])
    for_first, for_second = (along_first < along_second).sum(), (along_first > along_second).sum()
    votes = for_first + for_second
    # Parameters may all vote alike, so the margin allows for as many copies of each vote.
    if abs(for_first - for_second) <= 4 * np.sqrt(votes * corner.shape[2]):
        return None
    return 0 if for_first > for_second else 1
