"""The numbers of a finished check. They are plain data: the user's functions are not among them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array
from ..inputs.dataset import Dataset
from ..inputs.draws import Draws
from ..results.base import Entries
from ..uniformity.combine import sigmas
from ..uniformity.ks import Uniformity
from .severity import log_pvalue_beyond

_PICTURED_ROWS, _PICTURED_NUMBERS = 400, 1_000_000
KS_PLOT, OBJECTION = "KS plot", "the sampler's function"  # What a finding may rest on, other than a statistic.


@dataclass(frozen=True, eq=False)
class Comparison:
    """One statistic of the real data against the same statistic of synthetic data, pair by pair."""

    key: str
    label: str
    group: str | None
    real: Array  # T(y, θ) and T(y_rep, θ), one of each for every replicate.
    synthetic: Array
    below: float  # The share of pairs whose synthetic value is below the real one.
    equal: float
    above: float
    error: float  # The Monte Carlo error of those shares.
    pvalue: float  # Calibrated; small means tension.
    informative: bool
    remark: str  # Such as "tension: high" or "blind"; empty where there is nothing to say.
    along: str | None = None  # The covariate, axis or other scope that it is for, if that is not a group.

    @property
    def statistic(self) -> str:
        """Its key, without the scope."""
        scope = self.along if self.group is None else self.group
        return self.key if scope is None else self.key.removesuffix(f"[{scope}]")


def most_telling(tensions: tuple[str, ...], statistics: dict[str, Comparison]) -> str:
    """The key of the leading tension or, with none, of the informative statistic with the smallest p-value."""
    if tensions:
        return tensions[0]
    return min(statistics, key=lambda key: (bool(statistics[key].remark), statistics[key].pvalue))


@dataclass(frozen=True, eq=False)
class Fault:
    """What the picture of one finding is drawn from."""

    key: str  # Of its statistic; or `KS_PLOT`, `OBJECTION` or nothing.
    residuals: Array  # The posterior mean residuals, without the faults of earlier findings.
    data_set: str = ""  # In a joint check.


@dataclass(frozen=True, eq=False, repr=False)
class CheckRecord(Entries[Comparison]):
    observed: Dataset
    draws: Draws
    seed: int  # Pass it as `rng` to repeat the run.
    settings: dict[str, Any]
    run_notes: tuple[str, ...]  # Those of the notes that say how it ran: why not on workers, or how it ended.
    family: str
    is_discrete: bool
    is_normal: bool  # The replicates are Gaussian at each draw.
    fits_means: bool  # `fitted_values` are the data's expected values.
    comparisons: tuple[Comparison, ...]
    pvalue: float  # One figure over all informative statistics, allowing for their number. 1 if there are none.
    tensions: tuple[str, ...]  # The statistics behind a small `pvalue`, the leading one first.
    faults: tuple[Fault, ...]  # One for each finding.
    uniformity: Uniformity  # Each point's PIT value, and their KS test against a reference that allows for the fit.
    mean_residuals: Array  # (points,), over the posterior.
    fitted_values: Array  # (points,): their mean over the posterior. Empty if nothing needs them.
    limits: Array  # (points,): −1 for an upper limit, +1 for a lower one, 0 for a measurement. Empty if there are none.
    signal: Array  # (points,): a Gaussian process's own prediction, given the data. Empty for any other model.
    draw_index: Array  # (replicates,): the row of `draws.values` behind each.
    per_draw: int  # Consecutive replicates share a draw, this many at a time.
    replicates: Array  # (kept, points): the first `kept_per_draw` replicates of each of the first draws.
    kept_per_draw: int
    pointwise: Array  # (those draws, points): the real points' log-densities. Empty if there are none.
    fit_log_likelihood: Array  # The real data's, at the first draws. Empty if there is none.

    @cached_property
    def _entries(self) -> dict[str, Comparison]:
        return {item.key: item for item in self.comparisons}

    @property
    def n_replicates(self) -> int:
        return len(self.draw_index)

    @cached_property
    def log_pvalue(self) -> float:
        """ln `pvalue`, extrapolated where that is as small as the replicates can show."""
        tense = ((self[key].real, self[key].synthetic) for key in self.tensions)
        searched = sum(item.informative for item in self.comparisons)
        return log_pvalue_beyond(self.pvalue, self.n_replicates, tense, searched)

    @property
    def severity(self) -> float:
        """`pvalue` in σ. It keeps growing where that has reached its floor, and so can rank many objects."""
        return sigmas(self.log_pvalue)

    @property
    def most_telling(self) -> str:
        return most_telling(self.tensions, self._entries)

    @property
    def pictured(self) -> Array:
        """An even sample of the kept replicates, small enough to draw quickly."""
        rows = int(np.clip(_PICTURED_NUMBERS // len(self.observed.values), 6, _PICTURED_ROWS))
        return self.replicates[:: max(1, math.ceil(len(self.replicates) / rows))]

    @property
    def is_objected_to(self) -> bool:
        """Whether the model was found to differ from the sampler's own function."""
        return any(fault.key == OBJECTION for fault in self.faults)

    @property
    def theta(self) -> Array:
        """The draw behind each replicate."""
        return self.draws.values[self.draw_index]

    @property
    def real(self) -> Array:
        """Every statistic of the real data, `(replicates, statistics)`."""
        return np.reshape([item.real for item in self.comparisons], (-1, self.n_replicates)).T

    @property
    def synthetic(self) -> Array:
        """Every statistic of the synthetic data, `(replicates, statistics)`."""
        return np.reshape([item.synthetic for item in self.comparisons], (-1, self.n_replicates)).T
