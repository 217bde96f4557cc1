"""The probability of an interval, and draws from within one, accurate far into both tails.

Both work on normal scores, z = Φ⁻¹(F(y)), which every family can give where F itself would underflow.
"""

from typing import Protocol

import numpy as np
from scipy import special

from ..arrays import Array
from .parameters import Domain
from .residuals import IMPOSSIBLE

_DOUBLINGS, _HALVINGS = 2100, 45  # Enough to cross all floats, and then to pin 13 digits.


class Distribution(Protocol):
    support: Domain

    def log_density(self, y: Array) -> Array: ...
    def residuals(self, y: Array, place: Array | None = None) -> Array: ...
    def from_residuals(self, z: Array) -> Array: ...
    def at_points(self, mask: Array) -> "Distribution": ...


def normal_score(family: Distribution, y: Array, inclusive: bool = True) -> Array:
    """Φ⁻¹ P(Y ≤ y) or, unless `inclusive`, Φ⁻¹ P(Y < y). `y` may be any number, ±∞ included."""
    support = family.support
    if support.whole:
        y = np.floor(y) if inclusive else np.ceil(y)
    is_below, is_above = y < support.low, y > support.high
    inside = np.where(is_below | is_above, max(support.low, 0), y)
    with np.errstate(all="ignore"):
        z = family.residuals(inside, np.array(float(inclusive)))
        if (is_beyond := abs(z) == IMPOSSIBLE).any():
            z = np.where(is_beyond & ~np.isfinite(family.log_density(inside)), z * np.inf, z)
    return np.where(is_below, -np.inf, np.where(is_above, np.inf, z))


def _in_lower_tail(low: Array, high: Array) -> tuple[Array, Array, Array]:
    """Whether an interval of scores is mirrored to lie mostly below zero, and then ln Φ at its ends."""
    is_mirrored = low > -high
    start, end = np.where(is_mirrored, -high, low), np.where(is_mirrored, -low, high)
    return is_mirrored, special.log_ndtr(start), special.log_ndtr(end)


def log_between(low: Array, high: Array) -> Array:
    """ln (Φ(high) − Φ(low)); −∞ for an empty interval."""
    _, start, end = _in_lower_tail(low, high)
    with np.errstate(all="ignore"):
        return np.where(end > start, end + np.log(-np.expm1(start - end)), -np.inf)


def log_probability(family: Distribution, low: Array, high: Array) -> Array:
    """ln P(low ≤ Y ≤ high)."""
    return log_between(normal_score(family, low, inclusive=False), normal_score(family, high))


def draw_within(family: Distribution, uniform: Array, low: Array, high: Array) -> Array:
    """See `Family.within`. The scores are drawn from a truncated normal, and mapped back to values."""
    is_mirrored, start, end = _in_lower_tail(normal_score(family, low, inclusive=False), normal_score(family, high))
    with np.errstate(all="ignore"):
        z = special.ndtri_exp(np.logaddexp(start + np.log1p(-uniform), end + np.log(uniform)))
        z = np.where(is_mirrored, -z, z)
        values = np.where(end > start, family.from_residuals(z), np.nan)
    if (unknown := (end > start) & ~((low <= values) & (values <= high) & np.isfinite(values))).any():
        values[unknown] = _bisect(family.at_points(unknown), z[unknown], low[unknown], high[unknown])
    return values


def _bisect(family: Distribution, z: Array, low: Array, high: Array) -> Array:
    """The least y from `low` to `high` whose score reaches z. One end of each interval is finite."""
    is_whole = family.support.whole
    edge = np.where(np.isfinite(low), low, high)
    edge, low, high = (np.floor(edge), np.ceil(low) - 1, np.floor(high)) if is_whole else (edge, low, high)
    step = np.ones(len(z)) if is_whole else np.where(edge == 0, 1.0, abs(edge) / 16)
    for _ in range(_DOUBLINGS):
        if not (is_open := np.isinf(high - low)).any():
            break
        trial = np.where(np.isinf(low), edge - step, edge + step)
        is_reached = normal_score(family, trial) >= z
        low, high = np.where(is_open & ~is_reached, trial, low), np.where(is_open & is_reached, trial, high)
        step *= 2
    for _ in range(_DOUBLINGS):
        middle = np.floor((low + high) / 2) if is_whole else (low + high) / 2
        if np.all(high - low <= (1 if is_whole else abs(middle) * 0.5**_HALVINGS + 1e-300)):
            break
        is_reached = normal_score(family, middle) >= z
        low, high = np.where(is_reached, low, middle), np.where(is_reached, middle, high)
    return high
