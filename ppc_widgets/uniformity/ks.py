"""How far a set of values is from uniform."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ..arrays import Array

LEVEL = 0.05  # Below this a p-value counts as tension; bands cover the rest.


@dataclass(frozen=True, eq=False)
class Uniformity:
    """Values that are uniform on (0, 1) if all is well, and the KS test of that."""

    values: Array
    distance: float
    pvalue: float
    band: float  # The distance that 95% of honest cases stay within.


def randomised_rank(below: Array, ties: Array, total: int | Array, jitter: Array) -> Array:
    """Exactly uniform for exchangeable values, however few and however tied."""
    return (below + jitter * (ties + 1)) / (total + 1)


def rank_pvalue(as_extreme: Array) -> float:
    """Counts the observation itself, and so is never zero."""
    return float((as_extreme.sum() + 1) / (len(as_extreme) + 1))


def _largest_gap(uniforms: Array, places: Array, count: int) -> Array:
    return abs(uniforms - (places + 0.5) / count) + 0.5 / count


def ks_distance(values: Array) -> float:
    return float(_largest_gap(np.sort(values), np.arange(len(values)), len(values)).max())


def normal_ks_distance(ordered: Array) -> Array:
    """The KS distance of each sorted row from the standard normal.

    Φ is costly, so it is taken at the ends of blocks, and within only those that could hold the maximum.
    """
    count = ordered.shape[1]
    width = int(np.sqrt(count) / 5)
    if width < 3:
        return _largest_gap(special.ndtr(ordered), np.arange(count), count).max(axis=1)
    ends = np.append(np.arange(0, count - 1, width), count - 1)
    uniforms = special.ndtr(ordered[:, ends])
    distance = _largest_gap(uniforms, ends, count).max(axis=1)
    bound = np.maximum(uniforms[:, 1:] - ends[:-1] / count, (ends[1:] + 1) / count - uniforms[:, :-1])
    rows, blocks = np.nonzero(bound > distance[:, None])
    places = np.minimum(ends[blocks, None] + np.arange(1, width), count - 1)
    inside = _largest_gap(special.ndtr(ordered[rows[:, None], places]), places, count)
    np.maximum.at(distance, rows, inside.max(axis=1))
    return distance


def stephens_scale(count: int) -> float:
    """The factor that gives KS distances nearly one distribution at every sample size (Stephens 1970)."""
    return float(np.sqrt(count) + 0.12 + 0.11 / np.sqrt(count))


def textbook_test(values: Array) -> Uniformity:
    """For values that are independent, with nothing fitted to them."""
    from scipy.stats import kstwo

    if not len(values):
        return Uniformity(values, 0.0, 1.0, 1.0)
    distance = ks_distance(values)
    pvalue = max(float(kstwo.sf(distance, len(values))), np.finfo(float).tiny)
    return Uniformity(values, distance, float(pvalue), special.kolmogi(LEVEL) / stephens_scale(len(values)))


def reference_test(values: Array, reference: Array) -> Uniformity:
    """Against the distances of simulated honest cases."""
    distance = ks_distance(values)
    pvalue = rank_pvalue(reference >= distance)
    return Uniformity(values, distance, pvalue, float(np.quantile(reference, 1 - LEVEL)))


def normal_reference_test(values: Array, ordered: Array) -> Uniformity:
    """`reference_test` against the distances of sorted normal scores, `(sets, points)`, rescaled to the same size.

    Φ is costly, so distances are worked out only for the sets that may lie beyond the band.
    """
    distance, scale = ks_distance(values), stephens_scale(ordered.shape[1]) / stephens_scale(len(values))
    inside_band = float(np.quantile(normal_ks_distance(ordered[:200]), 1 - 3 * LEVEL))
    highest = np.sort(normal_ks_distance(ordered[_reaches(ordered, inside_band)]))
    band = highest[-min(len(highest), round(LEVEL * len(ordered)))] * scale
    return Uniformity(values, distance, rank_pvalue(_reaches(ordered, distance / scale)), float(band))


def _reaches(ordered: Array, distance: float) -> Array:
    """Whether each sorted row's KS distance from the standard normal is at least `distance`."""
    steps = np.linspace(0, 1, ordered.shape[1] + 1)
    low, high = special.ndtri(np.clip([steps[1:] - distance, steps[:-1] + distance], 0, 1))
    return ((ordered <= low) | (ordered >= high)).any(axis=1)
