"""The periodogram of residuals on any sampling, in n log n time."""

import numpy as np
from scipy import fft

from ...arrays import Array

_SMALL = 2048  # Up to this many cycles, the search is finer and goes past the mean Nyquist frequency.
_MOST_REFINED = 50_000


class Periodogram:
    """Points are summed into an even grid fine enough for the highest frequency, and transformed."""

    def __init__(self, x: Array) -> None:
        self._x = x - x[0]
        span, steps = self._x[-1], np.diff(x)
        self.span = span
        step = np.median(steps[steps > 0])
        cycles = min(span / (2 * step), max(len(x) / 2, min(2 * len(x), _SMALL)))
        step = span / np.rint(span / step)
        on_lattice = span / step <= 4 * cycles and abs(self._x / step - np.rint(self._x / step)).max() < 0.1
        cell = step if on_lattice else span / (4 * cycles)
        cells = np.rint(self._x / cell).astype(np.intp)
        self._cells = None if np.array_equal(cells, np.arange(len(x))) else cells
        padding = 2 if cycles <= _SMALL else 1
        self._length = fft.next_fast_len(int(padding * (cells[-1] + 1)), real=True)
        self._spacing = 1 / (self._length * cell)
        # Less than one cycle is a trend.
        first = max(1, int(0.999 / span / self._spacing))
        self._searched = slice(
            first, max(first, min(self._length // 2, int(1.001 * cycles / span / self._spacing))) + 1
        )

    @property
    def frequencies(self) -> Array:
        return np.arange(self._searched.start, self._searched.stop) * self._spacing

    def power(self, rows: Array) -> Array:
        """For rows in order of x. Each power has mean 1 for white noise of unit variance."""
        count = rows.shape[1]
        gridded = rows - rows.mean(axis=1, keepdims=True)
        if self._cells is not None:
            places = (self._cells + self._length * np.arange(len(rows))[:, None]).ravel()
            gridded = np.bincount(places, gridded.ravel(), len(rows) * self._length).reshape(len(rows), -1)
        spectrum = fft.rfft(gridded, self._length)[:, self._searched]
        power = np.square(spectrum.real)
        power += np.square(spectrum.imag)
        return np.multiply(power, 1 / count, out=power)

    def peak_period(self, row: Array) -> float:
        """The highest peak, placed to a tenth of its width by least squares on the exact x."""
        centred = row - row.mean()

        def explained(frequency: float) -> float:
            phase = 2 * np.pi * frequency * self._x
            waves = np.array([np.cos(phase), np.sin(phase)])
            waves -= waves.mean(axis=1, keepdims=True)
            return centred @ waves.T @ np.linalg.pinv(waves @ waves.T, rcond=1e-6) @ waves @ centred

        rough = self.frequencies[self.power(row[None])[0].argmax()]
        if len(row) > _MOST_REFINED:
            return float(1 / rough)
        tenths = np.rint(10 * rough * self.span) + np.arange(-6, 7)
        return float(1 / max(tenths / (10 * self.span), key=explained))
