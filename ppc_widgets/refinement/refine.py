"""The `refine` function."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal, Unpack, overload

from ..families.convention import Convention, require_function
from ..families.either_form import in_either_form
from ..families.forward import ForwardModel
from ..families.priors import Prior
from ..inputs.joint import end_to_end, observe_all
from ..jobs.job import Job
from ..jobs.launch import RunOptions, launch
from ..jobs.plan import positive_count
from ..jobs.streams import seed_from
from .plan import RefinementPlan, RefinementWork
from .result import RefinementResult

Function = Callable[..., Any]


class _Options(RunOptions, total=False):
    simulate: Function | None
    n_simulations: int
    keep: int


@overload
def refine(
    prior: Any,
    data: Any,
    model: Function | None = None,
    *,
    summary: Function,
    background: Literal[False] = False,
    **options: Unpack[_Options],
) -> RefinementResult: ...
@overload
def refine(
    prior: Any,
    data: Any,
    model: Function | None = None,
    *,
    summary: Function,
    background: Literal[True],
    **options: Unpack[_Options],
) -> Job[RefinementResult]: ...
@overload
def refine(
    prior: Any,
    data: Any,
    model: Function | None = None,
    *,
    summary: Function,
    background: bool,
    **options: Unpack[_Options],
) -> RefinementResult | Job[RefinementResult]: ...
def refine(
    prior: Any,
    data: Any,
    model: Function | None = None,
    *,
    simulate: Function | None = None,
    summary: Function,
    n_simulations: int = 20000,
    keep: int = 200,
    rng: Any = None,
    vectorize: bool = False,
    workers: Any = None,
    progress: bool = True,
    background: bool = False,
) -> RefinementResult | Job[RefinementResult]:
    """Narrow a prior to what the real data allow, by simulation alone. Returns a `RefinementResult`, or a `Job`.

    The result goes straight into `calibrate` as its truths.

    Args:
        prior: A list or dict of `scipy.stats` distributions, each univariate or a multivariate normal. With a
            dict, `model` or `simulate` may take `theta` as an array or as a dict.
        data: The observed values, or a dict of data sets.
        model, simulate: How data arise, as in `check`.
        summary: `summary(data)` returns a few numbers. A parameter that they ignore keeps its prior.
        n_simulations: The budget over all ten rounds.
        keep: How many weighted draws to return.
        rng, vectorize, workers, progress, background: As in `check`. `summary` always gets one data set.

    Example:
        >>> from scipy import stats
        >>> data = np.random.default_rng(0).normal(3, 1, size=100)
        >>> result = refine([stats.norm(0, 10)], data, simulate=lambda theta, rng: rng.normal(theta[0], 1, 100),
        ...                 summary=np.mean, n_simulations=4000, rng=0)
        >>> round(float(result.draws.weights @ result.draws.values[:, 0]))
        3
    """
    factors = Prior.recognise(prior)
    if factors is None or not factors.has_quantiles:
        raise TypeError(
            f"prior is {prior!r}; expected a list of univariate scipy.stats distributions, or multivariate normals."
        )
    require_function(summary, "summary", "data")
    keep = positive_count(keep, "keep", least=10, most=100_000)
    target = positive_count(n_simulations, "n_simulations (at least twice keep)", least=2 * keep)
    values, grid = end_to_end(observe_all(data))
    forward = ForwardModel.choose(model, simulate, Convention(vectorize=bool(vectorize)))
    forward = replace(forward, function=in_either_form(forward.function, factors.fields))
    work = RefinementWork(forward, summary, values, grid, seed_from(rng))
    return launch(RefinementPlan(work, factors, target, keep), workers, progress, background)
