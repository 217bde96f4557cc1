"""The `check` function."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, Unpack, overload

from ..jobs.job import Job
from ..jobs.launch import RunOptions, launch
from .arguments import plan_check
from .joint_result import JointResult
from .result import CheckResult

Function = Callable[..., Any]


class _Options(RunOptions, total=False):
    simulate: Function | None
    replicates: Any
    log_likelihood: Function | None
    statistics: Any
    x: Any
    groups: Any
    fitted: bool | None
    n_replicates: int | None
    discard: int | None
    thin: int | None


@overload
def check(
    chain: Any,
    data: Mapping[Any, Any],
    model: Function | None = None,
    *,
    background: Literal[False] = False,
    **options: Unpack[_Options],
) -> JointResult: ...
@overload
def check(
    chain: Any,
    data: Any = None,
    model: Function | None = None,
    *,
    background: Literal[False] = False,
    **options: Unpack[_Options],
) -> CheckResult: ...
@overload
def check(
    chain: Any,
    data: Any = None,
    model: Function | None = None,
    *,
    background: Literal[True],
    **options: Unpack[_Options],
) -> Job[Any]: ...
@overload
def check(
    chain: Any, data: Any = None, model: Function | None = None, *, background: bool, **options: Unpack[_Options]
) -> CheckResult | JointResult | Job[Any]: ...
def check(
    chain: Any,
    data: Any = None,
    model: Function | None = None,
    *,
    simulate: Function | None = None,
    replicates: Any = None,
    log_likelihood: Function | None = None,
    statistics: Any = "default",
    x: Any = None,
    groups: Any = None,
    fitted: bool | None = None,
    n_replicates: int | None = None,
    discard: int | None = None,
    thin: int | None = None,
    rng: Any = None,
    vectorize: bool = False,
    workers: Any = None,
    progress: bool = True,
    background: bool = False,
) -> CheckResult | JointResult | Job[Any]:
    """Ask whether a fitted model could have produced the data. Returns a result, or a `Job` of one.

    At each of a few hundred posterior draws θ, 16 data sets y_rep are simulated. Each statistic is computed for them,
    T(y_rep, θ), and for the real data, T(y, θ), and the pairs are compared (Gelman, Meng and Stern 1996).

    Args:
        chain: A sampler, or anything else that `Draws` takes; a list or dict of priors; or `None` for a model
            without parameters. An ArviZ tree that holds the data and their replicates needs no other argument.
        data: The observed values, of any shape. NaN and masked points are left out. For a joint fit, a dict of
            data sets; the model's output, `x` and `groups` are then dicts with those keys.
        model: `model(theta)` returns the data's distribution: a family such as `Normal`, one of SciPy's, or a
            celerite2 or george process. `model(theta, blobs)` also gets the sampler's blobs for that draw. Without
            a model, it is read from the sampler's own function.
        simulate: In place of `model`, `simulate(theta, rng)` returns one synthetic data set.
        replicates: In place of both, synthetic data sets that are already made, one per row.
        log_likelihood: `log_likelihood(theta, data)`, with every term that depends on the data, and no prior.
        statistics: A name, or a list or dict of names, `Statistic`s and functions, `f(data)` or `f(data, theta)`.
            It replaces the default set, which a list can include as "default".
        x: Each point's place, for statistics that need an order. The order of the rows does not count as one.
        groups: Each point's label. Statistics are then also given per group.
        fitted: False if the draws were not fitted to these data, as for held-out data. Priors never are.
        n_replicates: How many synthetic data sets to make: 4,000, or all that were given.
        discard, thin: As in emcee. Without `discard`, the burn-in is found and cut.
        rng: A seed, or whatever else `np.random.default_rng` takes.
        vectorize: Your functions take `theta` of shape `(k, ndim)`, and their results gain that first axis.
        workers: A number of processes, an executor or a pool. By default a cheap call runs in this process, and a
            costly one on all cores, if they give the same numbers. 1 keeps to one core of this process.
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
        simulate=simulate,
        replicates=replicates,
        log_likelihood=log_likelihood,
        statistics=statistics,
        x=x,
        groups=groups,
        fitted=fitted,
        n_replicates=n_replicates,
        discard=discard,
        thin=thin,
        rng=rng,
        vectorize=vectorize,
    )
    return launch(plan, workers, progress, background)
