"""What the first call of the user's function shows, and the rest of a check relies on."""

import zlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..families.base import Family
from ..families.censored import Censored
from ..families.forward import unambiguous_count
from ..families.gaussian import Gaussian
from ..families.residuals import IMPOSSIBLE
from ..families.scipy_opaque import Joint
from ..families.simulated import Simulated
from ..families.tabulated import low_points
from ..inputs.coordinates import Coordinate
from ..inputs.dataset import Dataset, Observed
from ..inputs.grid import Grid
from ..jobs.plan import Work
from ..statistics import Scope
from ..statistics.scopes import scopes_of
from .calls import Calls
from .learned import PILOT_SIZE, SMALL_PILOT_SIZE
from .limits import Completed
from .predictives import CHUNK_NUMBERS, REPLICATES_PER_DRAW, Distribution, Predictive, Sampler, Simulator
from .ready import Ready
from .recorded import rounding, weightless
from .request import Column, Request

PROBES = 4  # Data sets that show a simulator's noise.
AVERAGED_DRAWS = 256  # Those over which each point's residual is averaged.
_MOST_DRAWS_AT_ONCE = 256
_KEPT_NUMBERS = 1 << 19  # Of replicates, unless one for each draw is more.
_MOST_KEPT_NUMBERS, _MOST_KEPT_REPLICATES = 6_000_000, 4096


class Kept(NamedTuple):
    """The replicates that a result keeps whole, for pictures and export."""

    draws: int
    each: int


@dataclass
class Setup(Work):
    dataset: Dataset
    predictive: Predictive
    columns: tuple[Column, ...]
    notes: tuple[str, ...]
    family: str
    is_fitted: bool
    chunk: int  # Draws that are worked on at once.
    scatter_words: str = ""
    x_is_frequency: bool = False
    is_normal: bool = False
    suits_threads: bool = False  # After one call at each draw, all the work is the package's own.
    fits_means: bool = False
    is_noiseless: bool = False  # A simulator gave the same data set twice.
    limits: Array = field(default_factory=lambda: np.empty(0, np.int8))  # See `CheckRecord.limits`.

    @cached_property
    def scopes(self) -> dict[str | None, Scope]:
        return scopes_of(self.dataset, has_fitted=True)

    @cached_property
    def kept(self) -> Kept:
        """One replicate of each averaged draw, if memory allows; of few points, several of each."""
        points = self.predictive.grid.size
        each = min(max(1, _KEPT_NUMBERS // (AVERAGED_DRAWS * points)), self.predictive.per_draw)
        draws = max(2, _KEPT_NUMBERS // (points * each), min(AVERAGED_DRAWS, _MOST_KEPT_NUMBERS // points))
        return Kept(min(draws, _MOST_KEPT_REPLICATES // each), each)

    def having_learned(self, predictive: Predictive) -> "Setup":
        is_fitted = predictive.has_fitted_values(None)
        columns = tuple(column for column in self.columns if is_fitted or self.scopes[column.scope].kind != "fitted")
        return replace(self, predictive=predictive, columns=columns)

    @cached_property
    def places(self) -> Array:
        """Where each real value lies within its step, for the KS plot. It follows from the data, and not the seed."""
        pattern = zlib.crc32(np.packbits(np.diff(self.dataset.values) > 0).tobytes())
        return np.random.default_rng(pattern).random(len(self.dataset.values))


def set_up(calls: Calls, observed: Observed, request: Request, fitted: bool, ready: int) -> Setup:
    """`calls` are at one draw or, where `ready` counts replicates that were already made, at `PROBES` draws."""
    (dataset, grid, _), returned, notes = observed, calls.once()[0], list[str]()
    predictive = _predictive_for(returned, grid, request, fitted, ready)
    simulations = np.concatenate(predictive.replicates(calls, PROBES)) if isinstance(returned, Simulated) else None
    mask = _weightless(returned, simulations, dataset.values, grid, calls)
    if mask.any():
        notes.append(
            f"{mask.sum():,} of {len(mask):,} points have such huge errors that they carry no weight, and are left "
            "out of real and synthetic data alike."
        )
        dataset, grid, _ = observed.without(mask, [])
        predictive = replace(predictive, grid=grid)
    family = calls.family(grid)
    dataset = replace(dataset, values=family.support.rounded(dataset.values))
    family.check_data(values := dataset.values, grid)
    limits = _limits(family, grid, request, fitted)
    predictive = Completed(grid, predictive.per_draw) if len(limits) else predictive
    if type(predictive) is Distribution:
        predictive = replace(predictive, low_points=low_points(family, values))
    dataset = _with_own_places(dataset, returned, grid)
    if simulations is None:
        atoms = (
            None if family.support.whole or not family.is_independent else family.uncensored.atom(values[None, None])
        )
        has_atoms = bool(len(limits)) or (atoms is not None and bool(atoms.any()))
        predictive = replace(predictive, is_discrete=family.support.whole, has_atoms=has_atoms)
    else:
        predictive = replace(predictive, is_discrete=not (values % 1).any() and not np.any(simulations[:, ~mask] % 1))
    if not predictive.is_discrete:
        predictive = _with_rounding(predictive, family.uncensored, calls, values)
    if predictive.rounding:
        words = predictive.rounding.words(dataset.unit_name)
        notes.append(f"The data are rounded to {words}, and so the synthetic data are too.")
    predictive = replace(
        predictive, typical=float(np.quantile(values[:: 1 + len(values) // 1000], 0.5, method="nearest"))
    )
    has_zeros = predictive.is_discrete and (values == 0).any() and values.max() > 1
    extras = [*predictive.extra_defaults, *(["zeros"] if has_zeros else [])]
    # Where only a pilot can show the fitted values, their columns go once it has not.
    scopes = scopes_of(dataset, has_fitted=bool(predictive.pilot_draws) or predictive.has_fitted_values(family))
    columns, left_out = request.columns(scopes, extras, predictive.has_likelihood, family.is_independent)
    return Setup(
        dataset,
        predictive,
        tuple(columns),
        (*notes, *left_out),
        "Simulated" if isinstance(family, Simulated) else family.name,
        fitted,
        _chunk(predictive, family, calls.forward.convention.vectorize),
        family.scatter_words,
        family.x_is_frequency,
        is_normal=fitted and isinstance(family.uncensored, Gaussian),
        suits_threads=returned.is_built_in and (simulations is None or bool(ready)),
        fits_means=predictive.has_density and family.uncensored.fits_means,
        is_noiseless=simulations is not None and not ready and _repeats(*simulations[:2]),
        limits=limits,
    )


def _predictive_for(family: Family, grid: Grid, request: Request, fitted: bool, ready: int) -> Predictive:
    if ready:
        return Ready(grid, 1, available=ready, is_fitted=fitted)
    # Draws that were not fitted differ more than their replicates do, so each replicate gets its own.
    per_draw = REPLICATES_PER_DRAW if fitted else 1
    if fitted and not isinstance(family, Joint | Simulated):
        return Distribution(grid, per_draw)
    pilot_size = SMALL_PILOT_SIZE if fitted and not request.reads_residuals else PILOT_SIZE
    return (Simulator if isinstance(family, Simulated) else Sampler)(grid, per_draw, pilot_size=pilot_size)


def _limits(family: Family, grid: Grid, request: Request, fitted: bool) -> Array:
    if not isinstance(family, Censored) or not family.sides.any():
        return np.empty(0, np.int8)
    if not fitted:
        raise ValueError(
            "Limits can be checked only against draws that were fitted to them. For a prior or held-out data, use "
            "simulate=, and apply your thresholds there."
        )
    if request.log_likelihood:
        raise ValueError("Censored has a log-likelihood of its own, and replicates have no limits: leave yours out.")
    return np.broadcast_to(family.sides[0, 0], grid.size).astype(np.int8)


def _with_own_places(dataset: Dataset, returned: Family, grid: Grid) -> Dataset:
    """Where the user gave no `x`, a Gaussian process's own serves."""
    if all(item.is_row_order for item in dataset.coordinates) and (places := returned.own_places(grid)) is not None:
        return replace(dataset, coordinates=(Coordinate("x", places),))
    return dataset


def _weightless(returned: Family, simulations: Array | None, values: Array, grid: Grid, calls: Calls) -> Array:
    nothing = np.zeros(len(values), bool)
    if simulations is not None:
        with np.errstate(all="ignore"):
            scale = np.where(np.isinf(simulations).all(axis=0), np.inf, simulations.std(axis=0))
            # The mean of so few says nothing at such a point, so it is taken to lie among the others.
            return weightless(values, np.median(values, keepdims=True), scale) if np.any(simulations % 1) else nothing
    try:
        found = returned.location_and_scale(grid, calls.forward.batch(calls.theta))
    except (TypeError, ValueError):
        return nothing  # Stacking the family will name the mistake.
    return nothing if found is None else weightless(values, *found)


def _with_rounding(predictive: Predictive, family: Family, calls: Calls, values: Array) -> Predictive:
    def noise() -> float:
        first, second = predictive.replicates(calls, 2).reshape(-1, len(values))[:2]
        return float(np.median(abs(first - second))) / 0.954  # That median is 0.954σ for normal noise.

    has_impossible = family.is_independent and (abs(family.residuals(values[None, None])) == IMPOSSIBLE).any()
    return replace(predictive, rounding=rounding(values, noise, bool(has_impossible)))


def _repeats(first: Array, second: Array) -> bool:
    """Equal, and too varied for that to be chance."""
    return np.array_equal(first, second) and bool((first % 1).any() or np.count_nonzero(np.diff(first)) > 15)


def _chunk(predictive: Predictive, family: Family, vectorize: bool) -> int:
    grid = predictive.grid
    fitting = max(1, CHUNK_NUMBERS // (grid.size * predictive.per_draw))
    most = min(fitting, family.most_draws(grid), _MOST_DRAWS_AT_ONCE)
    return unambiguous_count(min(most, 16), grid) if vectorize else most
