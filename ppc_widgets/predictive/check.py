"""The `check` function."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal, Unpack, overload

from ..families.convention import Convention, require_function
from ..families.either_form import in_either_form
from ..families.priors import Prior
from ..families.source import Source
from ..inputs.dataset import observe
from ..inputs.draws import Draws, as_draws
from ..jobs.job import Job
from ..jobs.launch import RunOptions, launch
from ..jobs.plan import positive_count
from ..jobs.streams import seed_from, stream
from .plan import CheckPlan
from .request import Request
from .result import CheckResult
from .work import PRIOR, CheckWork

_FEW_DRAWS = 20
_PRIOR_DRAWS = 20_000
Function = Callable[..., Any]


class _Options(RunOptions, total=False):
    simulate: Function | None
    log_likelihood: Function | None
    statistics: Any
    x: Any
    groups: Any
    fitted: bool | None
    n_replicates: int
    discard: int | None
    thin: int | None


@overload
def check(
    chain: Any,
    data: Any,
    model: Function | None = None,
    *,
    background: Literal[False] = False,
    **options: Unpack[_Options],
) -> CheckResult: ...
@overload
def check(
    chain: Any, data: Any, model: Function | None = None, *, background: Literal[True], **options: Unpack[_Options]
) -> Job[CheckResult]: ...
def check(
    chain: Any,
    data: Any,
    model: Function | None = None,
    *,
    simulate: Function | None = None,
    log_likelihood: Function | None = None,
    statistics: Any = "default",
    x: Any = None,
    groups: Any = None,
    fitted: bool | None = None,
    n_replicates: int = 4000,
    discard: int | None = None,
    thin: int | None = None,
    rng: Any = None,
    vectorize: bool = False,
    workers: Any = None,
    progress: bool = True,
    background: bool = False,
) -> CheckResult | Job[CheckResult]:
    """Ask whether a fitted model could have produced the data. Returns a `CheckResult`, or a `Job` of one.

    At each of a few hundred posterior draws θ, 16 data sets y_rep are simulated. Each statistic is computed for them,
    T(y_rep, θ), and for the real data, T(y, θ), and the pairs are compared (Gelman, Meng and Stern 1996).

    Args:
        chain: A sampler, or anything else that `Draws` takes; a list or dict of priors; or `None` for a model
            without parameters.
        data: The observed values, of any shape. NaN and masked points are left out.
        model: `model(theta)` returns the data's distribution: a family such as `Normal`, or one of SciPy's.
        simulate: In place of `model`, `simulate(theta, rng)` returns one synthetic data set.
        log_likelihood: `log_likelihood(theta, data)`, with every term that depends on the data, and no prior.
        statistics: A name, or a list or dict of names, `Statistic`s and functions, `f(data)` or `f(data, theta)`.
            It replaces the default set, which a list can include as "default".
        x: Each point's place, for statistics that need an order. The order of the rows does not count as one.
        groups: Each point's label. Statistics are then also given per group.
        fitted: False if the draws were not fitted to these data, as for held-out data. Priors never are.
        n_replicates: How many synthetic data sets to make.
        discard, thin: As in emcee. Without `discard`, the burn-in is found and cut.
        rng: A seed, or whatever else `np.random.default_rng` takes.
        vectorize: Your functions take `theta` of shape `(k, ndim)`, and their results gain that first axis.
        workers: A number of processes, an executor or a pool. By default a cheap call runs in this process, and a
            costly one on all cores, if they give the same numbers. 1 always stays in this process.
        progress: Show a bar when a call takes over a second.
        background: Return a `Job` at once.

    Example:
        >>> from ppc_widgets import Normal
        >>> rng = np.random.default_rng(1)
        >>> x = np.linspace(0, 10, 200)
        >>> y = 2 * x + np.sin(3 * x) + rng.normal(size=200)
        >>> slopes = rng.normal(x @ y / (x @ x), (x @ x) ** -0.5, size=2000)
        >>> result = check(slopes, y, lambda theta: Normal(theta[0] * x, 1), x=x, rng=0)
        >>> "periodogram" in result.tensions
        True
    """
    plan = plan_check(
        chain,
        data,
        model,
        simulate,
        log_likelihood,
        statistics,
        x,
        groups,
        fitted,
        n_replicates,
        discard,
        thin,
        rng,
        vectorize,
    )
    return launch(plan, workers, progress, background)


def plan_check(
    chain: Any,
    data: Any,
    model: Any = None,
    simulate: Any = None,
    log_likelihood: Any = None,
    statistics: Any = "default",
    x: Any = None,
    groups: Any = None,
    fitted: bool | None = None,
    n_replicates: int = 4000,
    discard: int | None = None,
    thin: int | None = None,
    rng: Any = None,
    vectorize: bool = False,
) -> CheckPlan:
    """Read and check the arguments, without calling any function of the user's."""
    target, seed = positive_count(n_replicates, "n_replicates"), seed_from(rng)
    if log_likelihood is not None:
        require_function(log_likelihood, "log_likelihood", "theta", "data")
    dataset, grid, notes = observe(data, x, groups)
    if prior := Prior.recognise(chain):
        if fitted:
            raise ValueError("fitted is True, but the chain is a prior; expected posterior draws, or fitted=False.")
        draws, fitted = Draws(prior.draw(_PRIOR_DRAWS, stream(seed, PRIOR)), layout="steps"), False
        vars(draws).update(fields=prior.fields)
    else:
        draws = as_draws(chain, discard, thin)
    if draws.values.size and len(draws) < _FEW_DRAWS:
        notes.append(f"The chain has shape {draws.values.shape}, in (draws, parameters): too few for a posterior.")
    convention = Convention(draws.fields if draws.keyed else None, bool(vectorize))
    source = Source.choose(model, simulate, convention, has_parameters=chain is not None)
    if prior:
        source = replace(source, function=in_either_form(source.function, prior.fields))
    work = CheckWork(source, Request.parse(statistics, log_likelihood), fitted is None or bool(fitted), seed)
    return CheckPlan(work, (dataset, grid), draws, target, notes)
