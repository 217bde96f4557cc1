"""The `calibrate` function."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal, Unpack, overload

from ..families.convention import Convention, require_function
from ..families.either_form import in_either_form
from ..families.forward import ForwardModel
from ..jobs.job import Job
from ..jobs.launch import RunOptions, launch
from ..jobs.plan import positive_count
from ..jobs.streams import seed_from
from .batch import CalibrationWork
from .densities import Density
from .plan import CalibrationPlan
from .result import CalibrationResult
from .truths import Truths

Function = Callable[..., Any]


class _Options(RunOptions, total=False):
    simulate: Function | None
    log_prob: Function | None
    fit: Function | None
    log_likelihood: Function | None
    parameters: Sequence[int | str] | None
    n_mocks: int
    walkers: int | None
    steps: int | None


@overload
def calibrate(
    truths: Any, model: Function | None = None, *, background: Literal[False] = False, **options: Unpack[_Options]
) -> CalibrationResult: ...
@overload
def calibrate(
    truths: Any, model: Function | None = None, *, background: Literal[True], **options: Unpack[_Options]
) -> Job[CalibrationResult]: ...
@overload
def calibrate(
    truths: Any, model: Function | None = None, *, background: bool, **options: Unpack[_Options]
) -> CalibrationResult | Job[CalibrationResult]: ...
def calibrate(
    truths: Any,
    model: Function | None = None,
    *,
    simulate: Function | None = None,
    log_prob: Function | None = None,
    fit: Function | None = None,
    log_likelihood: Function | None = None,
    parameters: Sequence[int | str] | None = None,
    n_mocks: int = 500,
    walkers: int | None = None,
    steps: int | None = None,
    rng: Any = None,
    vectorize: bool = False,
    workers: Any = None,
    progress: bool = True,
    background: bool = False,
) -> CalibrationResult | Job[CalibrationResult]:
    """Ask whether a fit is honest about its parameters. Returns a `CalibrationResult`, or a `Job` of one.

    For each mock: draw a truth, simulate data, fit them, and score where the truth lies in the posterior.

    Args:
        truths: `prior(rng)`, a list or dict of `scipy.stats` distributions, anything that `Draws` takes, or a
            refinement or its `Job`, which is waited for. If they have names, each of your functions may take
            `theta` as an array or as a dict.
        model, simulate: How data arise from a truth, as in `check`.
        log_prob: `log_prob(theta, data)`, which is sampled for each mock. Beside `fit`, it is only the density.
        fit: `fit(data, rng)`, your own inference. It returns what `Draws` takes, or a SciPy distribution.
        log_likelihood: `log_likelihood(theta, data)` of the fitted model, where `model` does not give it.
        parameters: The indices of a truth that the fit infers, if the fitted model is the simpler one.
        n_mocks: How many mocks to fit.
        walkers, steps: Of each ensemble. By default a chain runs until it holds ten autocorrelation times.
        rng, vectorize, workers, progress, background: As in `check`. With `vectorize`, `log_prob` gets one
            row of `data` per row of `theta`, and many mocks advance in each call.

    Example:
        >>> from scipy import stats
        >>> from ppc_widgets import Normal
        >>> def too_sure(data, rng):
        ...     return stats.norm(data.sum() / 11, 0.6 / np.sqrt(11))
        >>> result = calibrate([stats.norm()], lambda theta: Normal(theta[0], np.ones(10)), fit=too_sure, rng=0)
        >>> result.pvalue < 0.001
        True
    """
    plan = plan_calibration(
        truths, model, simulate, log_prob, fit, log_likelihood, parameters, n_mocks, walkers, steps, rng, vectorize
    )
    return launch(plan, workers, progress, background)


def plan_calibration(
    truths: Any,
    model: Any = None,
    simulate: Any = None,
    log_prob: Any = None,
    fit: Any = None,
    log_likelihood: Any = None,
    parameters: Any = None,
    n_mocks: int = 500,
    walkers: int | None = None,
    steps: int | None = None,
    rng: Any = None,
    vectorize: bool = False,
    in_magic: bool = False,
) -> CalibrationPlan:
    """Read and check the arguments, without calling any function of the user's."""
    if log_prob is None and fit is None:
        raise TypeError(
            "Neither log_prob nor fit came; expected log_prob(theta, data) or fit(data, rng), to fit each mock."
        )
    if fit is not None:
        require_function(fit, "fit", "data", "rng")
    origin = Truths.of(truths)
    indices = None if parameters is None else origin.indices(parameters)
    convention = Convention(origin.keys, bool(vectorize))
    names = Convention(origin.fields if origin.keys is None else None)
    forward = ForwardModel.choose(model, simulate, convention)

    def density(function: Any, role: str) -> Density | None:
        if function is None:
            return None
        require_function(function, role, "theta", "data")
        return Density(in_either_form(function, names.restricted(indices).keys), role, convention.restricted(indices))

    work = CalibrationWork(
        origin,
        replace(forward, function=in_either_form(forward.function, names.keys)),
        density(log_prob, "log_prob"),
        fit,
        density(log_likelihood, "log_likelihood"),
        indices,
        None if walkers is None else positive_count(walkers, "walkers", 4, 10_000),
        None if steps is None else positive_count(steps, "steps"),
        seed_from(rng),
        in_magic,
    )
    return CalibrationPlan(work, n_mocks)
