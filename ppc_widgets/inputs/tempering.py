"""Recognise the array of a parallel-tempered run, whose hot chains are not the posterior."""

import math
from typing import Any

import numpy as np

from .numbers import as_numbers

_BLOCKS, _FEWEST_PER_BLOCK = 16, 8
_MOST_TEMPERATURES, _MOST_DRAWS, _MOST_PARAMETERS = 12, 4000, 16
_MOST_SEARCHED = 200_000


def is_temperature_ladder(samples: Any) -> bool:
    """Whether a 3-D array is (temperatures, draws, ndim), as ptemcee's `flatchain` is."""
    rows, length, _ = samples.shape
    if not 2 <= rows < length or length < _BLOCKS * _FEWEST_PER_BLOCK:
        return False
    return _swaps_points(samples) or _widens(samples)


def _swaps_points(samples: Any) -> bool:
    """Neighbouring temperatures trade points between any two of their walkers, so one value turns up in both rows.

    The places are then far apart. A value that two steps or two walkers share is at nearly the same place in each.
    """
    first, second = as_numbers(samples[:2, :_MOST_SEARCHED, 0], "chain")
    shared, in_first, in_second = np.intersect1d(first, second, return_indices=True)
    # Rounded or discrete values coincide by chance.
    is_rounded = np.mean(first == first.round(6)) > 0.5 or np.mean(first == first.astype(np.float32)) > 0.5
    if is_rounded or len(shared) < 10:
        return False
    return bool(np.median(abs(in_first - in_second)) > len(first) / 10)


def _widens(samples: Any) -> bool:
    """Whether the first row is plainly the narrowest, all along its length. Walkers would be equally wide."""
    length = samples.shape[1]
    probe = as_numbers(samples[:_MOST_TEMPERATURES, :: math.ceil(length / _MOST_DRAWS), :_MOST_PARAMETERS], "chain")
    probe = probe[:, : probe.shape[1] // _BLOCKS * _BLOCKS, np.ptp(probe, axis=(0, 1)) > 0]
    if not probe.size or not np.isfinite(probe).all():
        return False
    # The steps of a short run from a tight ball widen too, but each resembles the last, or repeats it in places.
    before_last, last = np.sign(np.diff(probe[-2:], axis=1))
    if (before_last * last).mean() > 0.25 or (probe[1:] == probe[:-1]).all(axis=2).mean() > 0.005:
        return False
    centre = np.median(probe[0], axis=0)
    if ((centre < probe[1].min(axis=0)) | (centre > probe[1].max(axis=0))).any():
        return False  # A walker stuck in a narrow mode of its own.
    blocks = probe.reshape(len(probe), _BLOCKS, -1, probe.shape[2])
    spreads = abs(blocks - np.median(blocks, axis=2, keepdims=True)).mean(axis=2)
    if not (spreads[0] > 0).all():
        return False  # A frozen walker.
    with np.errstate(divide="ignore", invalid="ignore"):
        excess = np.log(spreads[1:] / spreads[0]).mean(axis=2)
        typical = np.median(excess, axis=0)
        is_significant = typical.mean() > 6 * typical.std(ddof=1) / np.sqrt(_BLOCKS)
    return bool(is_significant and (excess.mean(axis=1) > 0).all())
