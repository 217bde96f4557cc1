"""Quantile residuals of independent points, accurate far into both tails."""

from typing import Any, Protocol

import numpy as np
from scipy import special

from ..arrays import Array
from .parameters import Domain

IMPOSSIBLE = 40.0  # The residual of a point outside the support.
_UPPER = 1 - 1e-4  # Beyond this the CDF has lost digits that the survival function keeps.
_UNDERFLOW = 1e-290
_NARROW = 1e-3  # A step this small a part of its tail is as good as its middle, and its ends would cancel.


class Distribution(Protocol):
    support: Domain

    @property
    def parameters(self) -> list[Any]: ...
    def log_density(self, y: Array) -> Array: ...
    def cdf(self, y: Array) -> Array: ...
    def sf(self, y: Array) -> Array: ...
    def atom(self, y: Array) -> Array | None: ...
    def at_points(self, mask: Array) -> "Distribution": ...


def quantile_residuals(family: Distribution, y: Array, place: Array | None) -> Array:
    """See `Family.residuals`. Over a step from z = a to b, the mean is (φ(a) − φ(b)) / (Φ(b) − Φ(a))."""
    if place is None and family.support.whole and (table := _from_table(family, y)) is not None:
        return table
    with np.errstate(all="ignore"):
        tail, step = np.array(family.cdf(y)), family.atom(y)
        # `tail` becomes the probability beyond the step, on the side where the point lies.
        is_upper = tail > _UPPER
        if step is not None:
            tail = np.maximum(tail - step, 0)
            is_upper &= tail > _NARROW
        if is_upper.any():
            tail[is_upper] = family.at_points(is_upper).sf(np.broadcast_to(y, tail.shape)[is_upper])
        inward = 0.5 if place is None else np.where(is_upper, 1 - place, place)
        if step is None:
            residuals = special.ndtri(tail)
        elif place is None:
            residuals = _mean_over_step(tail, step)
        else:
            residuals = special.ndtri(np.minimum(tail + inward * step, 1 - 1e-16))
        if (lost := ~((tail if step is None else tail + step) > _UNDERFLOW)).any():
            residuals[lost] = _far_tail(family, y, lost, is_upper, inward)
        return np.negative(residuals, out=residuals, where=is_upper)


def _from_table(family: Distribution, y: Array) -> Array | None:
    """Replicates of low counts take few values, so it is quicker to work each of those out once."""
    if y.ndim != 3 or not family.parameters:
        return None
    lowest, span = y.min(), int(np.ptp(y)) + 1
    _, rows, width = np.broadcast_shapes((1, 1, 1), *map(np.shape, family.parameters))
    if rows > 1 or span * width >= y[0].size:
        return None
    table = quantile_residuals(family, np.broadcast_to(lowest + np.arange(span)[:, None], (1, span, width)), None)
    return np.take_along_axis(table, (y - lowest).astype(np.intp), axis=1)


def density_at(probability: Array) -> Array:
    """φ(Φ⁻¹(p))."""
    return np.exp(-0.5 * np.square(special.ndtri(np.minimum(probability, 1)))) * (1 / np.sqrt(2 * np.pi))


def _mean_over_step(tail: Array, step: Array) -> Array:
    means = (density_at(tail) - density_at(tail + step)) / step
    if (is_narrow := step <= _NARROW * np.minimum(tail, 1 - tail)).any():
        means[is_narrow] = special.ndtri((tail + step / 2)[is_narrow])
    return means


def _far_tail(family: Distribution, y: Array, lost: Array, is_upper: Array, inward: Array | float) -> Array:
    """Where the tail underflows, the density falls geometrically, and its slope gives the tail's log."""
    outward = np.where(is_upper, 1.0, -1.0) * (1 if family.support.whole else 1e-7 * abs(y))
    selected = family.at_points(lost)
    here, beyond = (selected.log_density(np.broadcast_to(at, lost.shape)[lost]) for at in (y, y + outward))
    if family.support.whole:
        widths = np.broadcast_to(inward, lost.shape)[lost] + 1 / np.expm1(here - beyond)
    else:
        widths = abs(outward[lost]) / (here - beyond)
    scores = special.ndtri_exp(here + np.log(widths))
    return np.where(np.isfinite(scores), scores, -IMPOSSIBLE)
