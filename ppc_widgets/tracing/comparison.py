"""Whether a model that the user wrote is the one that the sampler fitted."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from ..arrays import Array
from ..families import Censored, Family, Normal, Poisson
from ..inputs.grid import Grid
from ..inputs.joint import Key
from .description import summary
from .function import SamplersFunction
from .points import Points
from .readers import wide_probes
from .search import verified_reading
from .trace import LATE_FACTORS, Tracer, accounts_for
from .verification import Candidate, Verifier

# Differences below these change no verdict: in the log-likelihood between draws, and relative between data sets.
_BETWEEN_DRAWS, _BETWEEN_DATA = 0.02, 2e-3


def find_objection(
    function: SamplersFunction, points: Points, grids: dict[Key, Grid], model: Callable[[Array], dict[Key, Family]]
) -> dict[Key, str]:
    """How the two differ, as a sentence for the data set at fault; or nothing, if they agree or cannot be compared.

    They must differ in two ways. Across draws, no choice of the function's terms may follow the model's
    log-likelihood, which allows for any prior. Across data sets they must differ too, which allows for a
    normalisation that is missing or is mixed with the prior.
    """
    with suppress(Exception), np.errstate(all="ignore"):
        probes = np.hstack([wide_probes(points.values[span]) for span in points.spans.values()])
        stacks = [model(theta) for theta in function.theta]
        candidates = {
            key: Candidate(points.spans[key], grid, [item[key] for item in stacks]) for key, grid in grids.items()
        }
        own = np.sum([candidate.log_likelihoods(points.values) for candidate in candidates.values()], axis=0)
        for late_factor in LATE_FACTORS:
            traces = list(map(Tracer(function, points, probes, late_factor), function.theta))
            if accounts_for(traces, own, _BETWEEN_DRAWS) or not function.matches_chain([item.value for item in traces]):
                return {}
            if not traces[0].has_escaped:
                break
        counts = traces[0].uses()
        for candidate in candidates.values():
            candidate.is_moved = counts[candidate.points] == 1
        is_comparable = counts.max() == 1 and np.isfinite(own).all()
        if is_comparable and Verifier(function, points).mismatch(candidates, _BETWEEN_DATA, moves_the_rest=False):
            key, how = _how(function, points, candidates)
            return {key: f"This model differs from the sampler's own function, {function.name}: {how}."}
    return {}


def _how(function: SamplersFunction, points: Points, written: dict[Key, Candidate]) -> tuple[Key, str]:
    with suppress(Exception):
        for key, read in verified_reading(function, points).candidates.items():
            if words := _difference(written[key], read):
                return key, words
    return next(iter(written)), "the two weigh the same data differently"


def _on_grid(candidate: Candidate, values: Array) -> Array:
    return candidate.grid.restore(np.broadcast_to(values[0, 0], candidate.grid.size)).ravel()


def _difference(written: Candidate, read: Candidate) -> str:
    ours, theirs = written.families[-1], read.families[-1]
    if ours.name != theirs.name:
        hint = ". Wrap it in Censored" * (isinstance(theirs, Censored) and not isinstance(ours, Censored))
        return f"it is {ours.name}, and that function reads as {summary(read)}{hint}"
    if not isinstance(ours, Normal | Poisson):
        is_same = np.allclose(ours.residuals(y := np.zeros((1, 1, written.grid.size))), theirs.residuals(y))
        return "" if is_same else f"both are {ours.name}, with other parameters"
    means = [_on_grid(item, item.families[-1].parameters[0]) for item in (written, read)]
    sds = [
        _on_grid(item, item.families[-1].parameters[-1]) ** (1 if isinstance(ours, Normal) else 0.5)
        for item in (written, read)
    ]
    shared = np.flatnonzero(~np.isnan(means[0] - means[1]))
    gaps, ratios = ((means[0] - means[1]) / sds[1])[shared], (sds[0] / sds[1])[shared]
    found = []
    if abs(gaps).max() > _BETWEEN_DATA:
        at = Grid(written.grid.shape).label(shared[abs(gaps).argmax()])
        found.append(
            f"its mean is up to {abs(gaps).max():.2g}σ away, at data{at}, as from a mistyped name or a missing term"
        )
    if isinstance(ours, Normal) and abs(ratios - 1).max() > _BETWEEN_DATA:
        if np.allclose(ratios, sds[1][shared], 1e-4, 0):
            found.append("its sd is the square of the fitted one. Normal takes the sd, and not the variance")
        elif np.allclose(ratios, ratios[0], 1e-4, 0):
            half = ", as if that function lacked the ½ in −χ²/2" * bool(np.isclose(ratios[0], 2**0.5))
            found.append(f"its sd is {ratios[0]:.3g} times the fitted one{half}")
        else:
            found.append(f"its sd is {ratios.min():.2g} to {ratios.max():.2g} times the fitted one")
    return "; ".join(found)
