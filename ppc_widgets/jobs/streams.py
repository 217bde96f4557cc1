"""Random streams that depend on the seed and a position, never on who runs the batch."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence

from ..arrays import Array

_BLOCK = 64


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


def streams(seed: int, lane: int, rows: range) -> list[np.random.Generator]:
    """An independent generator for each row. One `SeedSequence` seeds a block of them, which is thrice as quick."""
    words = (_block_of_words(seed, lane, row // _BLOCK)[row % _BLOCK] for row in rows)
    return [np.random.Generator(np.random.SFC64(_Words(own))) for own in words]  # type: ignore[arg-type]


@lru_cache(8)
def _block_of_words(seed: int, *position: int) -> Array:
    return np.random.SeedSequence(seed, spawn_key=position).generate_state(3 * _BLOCK, np.uint64).reshape(_BLOCK, 3)


class _Words(ISpawnableSeedSequence):
    """The three words that SFC64 asks for. Whatever else a user's function asks is derived from them."""

    def __init__(self, words: Array) -> None:
        self._words = words

    @cached_property
    def _sequence(self) -> np.random.SeedSequence:
        return np.random.SeedSequence(self._words.tolist())

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Array:
        if (n_words, dtype) == (3, np.uint64):
            return self._words.copy()
        return self._sequence.generate_state(n_words, dtype)

    def spawn(self, n_children: int) -> list[Any]:
        return self._sequence.spawn(n_children)
