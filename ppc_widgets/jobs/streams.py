"""Random streams that depend on the seed and a position, never on who runs the batch."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..arrays import Array
from .generators import seed_globals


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


class Streams:
    """The generators for consecutive rows: one for each `span` of them, wherever a batch begins."""

    def __init__(self, seed: int, lane: int, rows: range, span: int) -> None:
        self.count = len(rows)
        self._parts = [
            (slice(offset, min(offset + span, len(rows))), stream(seed, lane, rows.start + offset))
            for offset in range(0, len(rows), span)
        ]
        self._keys = {part.start: rng.bit_generator.random_raw(2) for part, rng in self._parts}

    def __iter__(self) -> Iterator[tuple[slice, np.random.Generator]]:
        return iter(self._parts)

    @property
    def first(self) -> np.random.Generator:
        return self._parts[0][1]

    def seed_globals(self, start: int = 0, again: bool = False) -> None:
        """For the span at `start`, whose own generator is not disturbed. `again` gives other numbers."""
        seed_globals(stream(int(self._keys[start][int(again)])))

    def normal(self, width: int) -> Array:
        """Standard normals, `(count, width)`, out to 6.7σ.

        Box–Muller on whole single-precision arrays is two to five times as fast as NumPy's own generator.
        """
        half = (width + 1) // 2
        uniform = np.empty((2, self.count, half), np.float32)
        for rows, rng in self:
            bits = rng.bit_generator.random_raw((rows.stop - rows.start) * half)
            uniform[:, rows] = bits.view(np.uint32).reshape(2, -1, half)
        radius, angle = uniform
        radius += 0.5
        radius *= 2.0**-32
        np.log(radius, out=radius)
        radius *= -2
        np.sqrt(radius, out=radius)
        angle *= 2 * np.pi * 2.0**-32
        normals, wave = np.empty((self.count, width)), np.cos(angle)
        normals[:, :half] = np.multiply(wave, radius, out=wave)
        normals[:, half:] = np.multiply(np.sin(angle, out=wave), radius, out=wave)[:, : width - half]
        return normals
