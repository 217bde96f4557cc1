"""The order in which posterior draws are used, so that the first few hundred already cover the posterior evenly."""

import numpy as np

from ..arrays import Array
from ..inputs.draws import Draws

_LEVELS = 8
ROUND = 1 << 11  # Draws that are put in order at a time.
_MOST_COLUMNS = 32


def spread_rows(draws: Draws, rng: np.random.Generator) -> Array:
    """`ROUND` rows of `draws.values`, each of which is a fair draw by itself.

    A random sample is halved again and again, by distance from its centre and along its principal axes, as in a k-d
    tree. Taken in bit-reversed order, any first 2ᵏ rows then hold one from each of 2ᵏ equal parts: a stratified
    sample at every length.
    """
    rows = rng.permutation(_systematic_sample(draws, rng))
    keys = _keys(draws.values[rows[:, None], rng.permutation(draws.values.shape[1])[:_MOST_COLUMNS]])
    order = np.arange(ROUND)
    for level in range(_LEVELS if len(keys) else 0):
        cells = order.reshape(1 << level, -1)
        # Which half comes first is drawn anew in each cell (Owen 1995), or the draws would all lean one way.
        signed = keys[level % len(keys)][cells] * rng.choice([-1, 1], (len(cells), 1))
        order = np.take_along_axis(cells, signed.argpartition(cells.shape[1] // 2, axis=1), axis=1)
    cells = rng.permuted(order.reshape(1 << _LEVELS, -1), axis=1)
    reversed_bits = np.arange(1 << _LEVELS).reshape((2,) * _LEVELS).T.ravel()
    return rows[cells[reversed_bits].T.ravel()]


def _systematic_sample(draws: Draws, rng: np.random.Generator) -> Array:
    """One row from each of `ROUND` stretches of equal weight."""
    places = (np.arange(ROUND) + rng.random(ROUND)) / ROUND
    if draws.weights is None:
        return (places * len(draws)).astype(np.intp)
    return np.searchsorted(draws.weights.cumsum(), places * draws.weights.sum(), side="right").clip(max=len(draws) - 1)


def _keys(values: Array) -> Array:
    """What to halve by: the Mahalanobis distance, and the place along each principal axis."""
    values = values[:, np.ptp(values, axis=0) > 0]
    if not values.size:
        return np.empty((0, len(values)))
    centred = values - values.mean(axis=0)
    standard = centred / abs(centred).max(axis=0)
    variances, axes = np.linalg.eigh(standard.T @ standard)
    white = (standard @ axes / np.sqrt(np.maximum(variances, 1e-12 * variances[-1]))).T[::-1]
    return np.vstack([np.square(white).sum(axis=0), white])
