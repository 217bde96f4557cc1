"""The periodogram of residuals on any sampling, in n log n time."""

from enum import Enum

import numpy as np
from scipy import fft

from ..arrays import Array
from ..inputs.lattice import Lattice

DEEP_CYCLES = 4096  # Across uneven x: a period of 0.9 days in ten years.
_CELLS_PER_CYCLE = 4
_MOST_REFINED = 50_000
_ALIASES = 12
_THIRD_DIGIT = 1.5e-3
_NUMBERS_AT_ONCE = 1 << 19


class Depth(Enum):
    """How far uneven x is searched, as the most cycles per point and in all."""

    DEEP = (DEEP_CYCLES, DEEP_CYCLES)
    SOME = (2, DEEP_CYCLES // 2)
    NYQUIST = (0, 0)


class Periodogram:
    """P(f) = |Σ w e^(−2πifx)|² / n, which has mean 1 for white noise of unit variance (Schuster 1898).

    The points are summed into an even grid that is fine enough for the highest frequency, and transformed. The search
    starts at one cycle across the data. On evenly spaced x, with gaps or without, it ends at the Nyquist frequency.
    Uneven x has none, and is searched as far as `depth` says, but at least to n/2 cycles.
    """

    def __init__(self, x: Array, depth: Depth) -> None:
        self._x = x - x[0]
        self.span = span = self._x[-1]
        most = max(len(x) / 2, min(depth.value[0] * len(x), depth.value[1]))
        cell = _regular_step(self._x)
        cycles = most if cell is None else min(most, span / (2 * cell))
        if cell is None or span / cell > _CELLS_PER_CYCLE * cycles:
            cell = span / (_CELLS_PER_CYCLE * cycles - 1)
        cells = np.rint(self._x / cell).astype(np.intp)
        self._starts = np.flatnonzero(np.diff(cells, prepend=-1))
        self._cells = None if np.array_equal(cells, np.arange(len(x))) else cells[self._starts]
        # Two samples in each peak's width, unless that is costly.
        self._length = fft.next_fast_len(int((2 if len(x) <= DEEP_CYCLES else 1) * (cells[-1] + 1)), real=True)
        spacing = 1 / (self._length * cell)
        first = max(1, int(0.999 / span / spacing))
        self._searched = slice(first, max(first, min(self._length // 2, int(1.001 * cycles / span / spacing))) + 1)
        self.frequencies = np.arange(self._searched.start, self._searched.stop) * spacing
        # Past the mean Nyquist frequency every octave counts the same, though each holds twice the peaks.
        self.handicap = np.log(np.maximum(self.frequencies * 2 * span / len(x), 1)).astype(np.float32)

    def power(self, rows: Array) -> Array:
        """`(rows, frequencies)`, for rows in order of x."""
        count = rows.shape[1]
        gridded = (rows - rows.mean(axis=1, keepdims=True)).astype(np.float32)
        if self._cells is not None:
            sums = gridded if len(self._starts) == count else np.add.reduceat(gridded, self._starts, axis=1)
            gridded = np.zeros((len(rows), self._length), np.float32)
            gridded[:, self._cells] = sums
        spectrum = fft.rfft(gridded, self._length)[:, self._searched]
        power = np.square(spectrum.real)
        power += np.square(spectrum.imag)
        power /= count
        return power

    def handicapped(self, rows: Array) -> Array:
        """P(f) − ln(f / f₀) above the mean Nyquist frequency f₀: the log odds of a signal, for a prior even in ln f."""
        return self.power(rows) - self.handicap

    def highest(self, rows: Array) -> Array:
        step = max(4, _NUMBERS_AT_ONCE // self._length)
        peaks = [self.handicapped(rows[start : start + step]).max(axis=1) for start in range(0, len(rows), step)]
        return np.concatenate(peaks).astype(float)

    def waves(self, frequency: float) -> Array:
        phase = 2 * np.pi * frequency * self._x
        return np.array([np.cos(phase), np.sin(phase)])

    def best_frequency(self, row: Array) -> float:
        """The likeliest of the highest peaks, placed within a tenth of its width by least squares on the exact x."""
        centred, odds = row - row.mean(), self.handicapped(row[None])[0]
        if len(row) > _MOST_REFINED:
            return float(self.frequencies[odds.argmax()])

        def log_odds(frequency: float) -> float:
            waves = self.waves(frequency)
            waves -= waves.mean(axis=1, keepdims=True)
            gram, sums = waves @ waves.T + 1e-9 * len(row) * np.eye(2), waves @ centred
            left = 1 - sums @ np.linalg.solve(gram, sums) / (centred @ centred or 1)
            return float(-len(row) / 2 * np.log(max(left, 1e-12)) - np.log(frequency))

        padded = np.pad(odds, 1, constant_values=-np.inf)
        peaks = np.flatnonzero(
            (odds >= padded[:-2]) & (odds >= padded[2:]) & (odds >= odds.max() - abs(odds.max()) / 2)
        )
        rough = self.frequencies[peaks[np.argsort(-odds[peaks])[:_ALIASES]]]
        tenths = np.rint(10 * rough[:, None] * self.span) + np.arange(-4, 5)
        best = max(tenths.ravel() / (10 * self.span), key=log_odds)
        # With few cycles, a tenth of the peak is coarser than the three digits that are quoted.
        parts = min(10, int(np.ceil(0.1 / (best * self.span * _THIRD_DIGIT))))
        return float(max(best + np.arange(-(parts // 2), parts // 2 + 1) / (10 * parts * self.span), key=log_odds))


def _regular_step(x: Array) -> float | None:
    """The spacing of x, if it is even but for gaps and a little jitter."""
    if lattice := Lattice.through(x):
        return lattice.step
    steps = np.diff(x)
    step = x[-1] / np.rint(x[-1] / np.median(steps[steps > 0]))
    return step if abs(x / step - np.rint(x / step)).max() < 0.1 else None
