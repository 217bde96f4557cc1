"""Whether the draws can be a posterior of these data at all."""

import numpy as np

from ..arrays import Array


def moves_too_far(rows: Array, points: int, log_likelihood: Array, ndim: int, noise: float) -> bool:
    """True if the real residuals, `rows` of `(draws, some of the points)`, vary more than any posterior lets them.

    The data pin each direction of the residuals to within 1σ, so a posterior's covariance of them has no eigenvalue
    above 1. From D draws in d dimensions the largest comes out at (1 + √(d/D))² (Marchenko and Pastur 1967); twice
    that is plainly too much. Separate modes can do the same, but they fit about equally well: over a posterior the
    log-likelihood has a variance of d/2, and it too must show twice that.
    """
    draws = len(rows)
    if draws < 4 or not ndim:
        return False
    mean = rows.mean(axis=0)
    centred = rows - mean
    eigenvalues, vectors = np.linalg.eigh(centred @ centred.T)
    largest = eigenvalues[-1] / (draws - 1) * points / rows.shape[1]
    # Errors that are stated too small stretch every direction, as the residuals that no draw moves will show.
    moved = eigenvalues > max(1e-9 * eigenvalues[-1], 1e-300)
    moved[: -min(ndim, draws - 1)] = False
    along = (vectors[:, moved].T @ (centred @ mean)) ** 2 / eigenvalues[moved]
    stretch = max(1.0, (mean @ mean - along.sum()) / max(1, rows.shape[1] - moved.sum()))
    expected = (1 + np.sqrt(min(ndim, points) / draws)) ** 2 + noise * (1 + np.sqrt(points / draws)) ** 2
    if largest <= 2 * expected * stretch:
        return False
    if not len(log_likelihood):
        return True
    low, high = np.quantile(log_likelihood.clip(-1e150), [0.16, 0.84])
    return bool(((high - low) / 2) ** 2 > max(ndim, 2))
