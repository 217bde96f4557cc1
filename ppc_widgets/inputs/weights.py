"""What a column's values prove about its being the draws' weights."""

from typing import Any

import numpy as np

from ..arrays import Array
from .numbers import as_numbers

_ROUNDING = 1e-4  # Allows for single precision, and for the digits of a text file.
_WIDEST_PARAMETER = 1e20  # The largest ratio between two draws that is believed of a parameter.


def from_log(log_weights: Any) -> Array:
    log_weights = as_numbers(log_weights, "The log weights")
    with np.errstate(invalid="ignore"):
        return np.exp(log_weights - log_weights.max())


def sum_to_one(values: Array) -> bool:
    return bool((values >= 0).all() and abs(values.sum() - 1) < _ROUNDING)


def exponentials(log_values: Array) -> Array:
    """exp(log_values), with infinity and no warning where it overflows."""
    with np.errstate(over="ignore"):
        return np.exp(log_values)


def are_plainly_weights(values: Array, logarithmic: bool) -> bool:
    """Whether the values are counts, are normalised, or range more widely than a parameter's draws do."""
    if logarithmic:
        finite = values[np.isfinite(values)]
        if len(finite) and np.ptp(finite) > np.log(_WIDEST_PARAMETER):
            return True
        values = exponentials(values)
    if not (np.isfinite(values).all() and (values >= 0).all() and values.any()):
        return False
    are_counts = not (values % 1).any() and (not logarithmic or values.max() == 1)
    # A mixture's fraction can reach 1 too, but only by being rounded or clipped.
    peaks_at_one = values.max() == 1 and (values == 1).sum() == 1 and (values != values.round(8)).any()
    is_normalised = sum_to_one(values) or abs(values.mean() - 1) < 1e-7 or peaks_at_one
    return bool(are_counts or is_normalised or values[values > 0].min() < values.max() / _WIDEST_PARAMETER)


def are_proportional(first: Array, second: Array) -> bool:
    if first.size != second.size:
        return False
    return np.allclose(first.ravel() * second.max(), second.ravel() * first.max(), rtol=_ROUNDING, atol=0)


def are_nested_log_weights(log_weights: Array, log_likelihood: Array) -> bool:
    """Nested sampling's signature: the likelihood only rises, while the volume, weight / likelihood, shrinks."""
    if log_weights.shape != log_likelihood.shape or not (log_likelihood[1:] >= log_likelihood[:-1]).all():
        return False
    finite = np.isfinite(log_weights) & np.isfinite(log_likelihood)
    log_volume = log_weights[finite] - log_likelihood[finite]
    if len(log_volume) < 20 or np.ptp(log_volume) < 1 or not np.ptp(log_likelihood[finite]):
        return False
    from scipy import stats

    return bool(stats.spearmanr(np.arange(len(log_volume)), log_volume).statistic < -0.9)
