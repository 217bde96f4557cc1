"""Random streams that depend on the seed and a position, never on who runs the batch."""

from typing import Any

import numpy as np


def seed_from(rng: Any) -> int:
    """The integer that repeats a run, from anything that `np.random.default_rng` takes."""
    if isinstance(rng, int | np.integer) and rng >= 0:
        return int(rng)
    try:
        return int(np.random.default_rng(rng).integers(2**53))
    except (TypeError, ValueError) as error:
        raise type(error)(f"rng is {rng!r}; expected a non-negative integer, a NumPy Generator or None.") from None


def stream(seed: int, *position: int) -> np.random.Generator:
    """The independent generator at `position` under `seed`."""
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=position)))
