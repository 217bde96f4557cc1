"""Whether a dict of 2-D arrays holds parameters over walkers, as from emcee, or vectors, as from numpyro."""

import math
from collections.abc import Mapping

import numpy as np

from ..arrays import Array
from .burn_in import autocorrelation_time
from .layout import step_axis
from .stored import side_by_side

_MOST_ROWS, _MOST_COLUMNS, _MOST_PARAMETERS = 2000, 64, 16
_FEWEST_TO_COMPARE, _FEWEST_TO_TRUST = 10, 40
# Shares of the pairs of columns that differ. Walkers split between two modes give about a half.
_NEARLY_ALL, _FEW = 0.75, 0.3


def holds_vectors(entries: Mapping[str, Array], from_jax: bool) -> bool:
    """True for `(draws, length)` entries, False for steps and walkers, and an error if the values do not say."""
    samples = side_by_side(entries, 2)[0]
    rows, columns, ndim = samples.shape
    if min(samples.shape) == 0:
        return False
    if min(rows, columns) == 1 and len(entries) > 1:
        return from_jax and columns == 1
    probe = samples[-_MOST_ROWS:, -_MOST_COLUMNS:, :_MOST_PARAMETERS]
    has_walkers = _has_rejections(probe) or _has_rejections(probe.swapaxes(0, 1))
    if not has_walkers:
        spaced = samples[-_MOST_ROWS:, :: math.ceil(columns / _MOST_COLUMNS), :_MOST_PARAMETERS]
        differing = _share_of_differing_columns(spaced) if rows >= _FEWEST_TO_COMPARE and columns > 1 else 0.0
        if differing > _NEARLY_ALL and rows >= _FEWEST_TO_TRUST:
            return True
        axis = step_axis(samples)
        # An ensemble has two walkers or more for each parameter, and numpyro never puts its chains second.
        may_be_ensemble = axis == 0 and columns >= 2 * ndim and not from_jax
        has_walkers = differing < _FEW and (may_be_ensemble or (axis == 1 and columns > rows))
    if has_walkers and len(entries) > 1:
        return False
    raise ValueError(
        f"The chain's entries start with shape {(rows, columns)}, and their values do not show what the axes are. "
        f'Pass Draws(chain, layout="draws") for {rows:,} draws of vectors, as in numpyro\'s get_samples(); '
        f'layout="steps" for {rows:,} steps of {columns:,} walkers; or layout="walkers" for {rows:,} walkers or chains.'
    )


def _has_rejections(samples: Array) -> bool:
    """A walker that rejects a move repeats all of its parameters, while other walkers move on."""
    repeats = samples[1:] == samples[:-1]
    is_informative = (samples != np.round(samples)).any(axis=(0, 1)) & ~repeats.all(axis=(0, 1))
    if not is_informative.any():
        return False
    repeats = repeats[..., is_informative]
    stays = repeats.all(axis=2)
    if (stays != repeats.any(axis=2)).any():
        return False
    stays = stays[:, ~stays.all(axis=0)]
    return bool((stays.any(axis=1) & ~stays.all(axis=1)).any())


def _share_of_differing_columns(samples: Array) -> float:
    """Walkers sample one distribution; a vector's elements seldom do. Compares the means and spreads of each pair."""
    late = np.nan_to_num(samples[len(samples) // 2 :], posinf=0, neginf=0)
    features = np.concatenate([late, abs(late - late.mean(axis=0))], axis=2)
    taus = np.nan_to_num(autocorrelation_time(features), nan=1.0)
    means, variances = features.mean(axis=0), features.var(axis=0) * taus / len(late)
    first, second = np.triu_indices(samples.shape[1], 1)
    gaps = abs(means[first] - means[second])
    return float((gaps > 5 * np.sqrt(variances[first] + variances[second])).any(axis=1).mean())
