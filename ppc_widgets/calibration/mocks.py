"""What passes between the plan, the fits and the scores."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from ..arrays import Array
from ..inputs.grid import Grid
from ..jobs.errors import UserFunctionError


class Status(IntEnum):
    GOOD = 0
    SHORT = 1  # Scored, though its chain holds under ten times τ.
    UNSETTLED = 2
    FAILED = 3


@dataclass(frozen=True)
class Setup:
    """What the trial calls found out."""

    pool: Array  # Further truths, in the fitted parameters: for starting points and reference points.
    spread: Array
    ndim: int  # Of a whole truth.
    fitted: tuple[int, ...]
    walkers: int
    group: int  # Mocks that are sampled together.
    has_likelihood: bool


@dataclass(frozen=True)
class Mock:
    truth: Array
    data: Any
    grid: Grid | None
    rng: np.random.Generator


@dataclass(frozen=True)
class Scored:
    truth: Array
    status: Status
    scores: Array | None = None  # Mass, log-likelihood, TARP, then a rank per parameter.
    quantiles: Array | None = None  # 16%, 50% and 84% of each parameter.
    error: UserFunctionError | None = None
    moments: Array | None = None  # The mean and standard deviation of each parameter.
    extremes: Array | None = None  # Its lowest and highest draw.
    n_draws: int = 0
    truth_is_impossible: bool = False
    has_gaps: bool = False  # The mock's data hold NaN or infinite values.


def option_name(keyword: str, in_magic: bool) -> str:
    """An argument of `calibrate`, as its user would type it."""
    return f"--{keyword.replace('_', '-')}" if in_magic else f"{keyword}="
