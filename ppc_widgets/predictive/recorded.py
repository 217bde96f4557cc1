"""What the data's recording did to them: points switched off by a huge error bar, and values rounded to a step."""

from collections.abc import Callable

import numpy as np

from ..arrays import Array
from ..inputs.lattice import Lattice, Rounding, SignificantFigures

_LEAP = 30.0  # Error bars this many times the next smaller ones have a thousandth of their weight.
_SILENT = 0.05  # The median |z| of real measurements is 0.67.


def weightless(values: Array, location: Array, scale: Array) -> Array:
    """A mask of the points whose scale is infinite, or stands far above the rest while the data ignore it.

    The errors of a spectrum that spans decades have no such leap. A noisy instrument's do, but it scatters as stated.
    """
    scale, location = (np.broadcast_to(item, values.shape) for item in (scale, location))
    mask = np.isposinf(scale)
    usable = scale[np.isfinite(scale) & (scale > 0)]
    if len(usable) and usable.max() >= _LEAP * usable.min():
        levels = np.unique(usable)
        for floor in levels[1:][levels[1:] >= _LEAP * levels[:-1]][::-1]:
            band = ~mask & (scale >= floor)
            if not np.median(abs(values - location)[band] / scale[band]) < _SILENT:
                break
            mask |= band
    return np.zeros_like(mask) if mask.all() else mask


def rounding(values: Array, noise: Callable[[], float], has_impossible: bool) -> Rounding | None:
    """How continuous `values` were rounded, if that could show in a statistic.

    Rounding moves the empirical CDF by up to 0.2 step / σ, against a KS distance of 0.87 / √n by chance; it counts from
    a tenth of that. `noise` gives σ. A step over 2σ is no rounding, but the data's nature.
    """
    distinct = len(np.unique(values))
    if distinct < 4 or (distinct == len(values) and not has_impossible):
        return None
    if not (found := SignificantFigures.through(values) or Lattice.through(values)):
        return None
    low, high = found.edges(values)
    steps = np.mean(high - low) / (noise() or np.inf)
    return found if steps <= 2 and (has_impossible or steps * np.sqrt(len(values)) > 0.5) else None
