"""From the arguments of `check` to its plan."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from numpy.random import Generator

from ..families.convention import Convention, require_function
from ..families.either_form import in_either_form
from ..families.forward import DistributionModel, ForwardModel
from ..families.priors import Prior
from ..inputs.draws import Draws, as_draws, with_fields
from ..inputs.joint import Key, observe_all
from ..inputs.replicates import is_tree, pair_with_draws, read_predictions
from ..jobs.plan import positive_count
from ..jobs.streams import seed_from, stream
from .from_sampler import Counterpart, read_from_sampler
from .plan import CheckPlan
from .request import Request
from .work import PRIOR, CheckWork

REPLICATES = 4000
_FEW_DRAWS = 20
_PRIOR_DRAWS = 20_000
_UNPAIRED = (
    "The replicates are not paired with draws, so a fit of nearly one parameter per point would look like errors "
    "that are too large. To pair them, pass a chain with one row for each."
)


def read_draws(chain: Any, discard: int | None, thin: int | None, seed: int) -> Draws:
    if not (prior := Prior.recognise(chain)):
        return as_draws(chain, discard, thin)
    return with_fields(Draws(prior.draw(_PRIOR_DRAWS, stream(seed, PRIOR)), layout="steps"), fields=prior.fields)


def _ready_replicate(theta: Any, rng: Generator, blobs: Any) -> Any:
    return blobs


def plan_check(
    chain: Any,
    data: Any = None,
    model: Any = None,
    *,
    simulate: Any = None,
    replicates: Any = None,
    log_likelihood: Any = None,
    statistics: Any = "default",
    x: Any = None,
    groups: Any = None,
    fitted: bool | None = None,
    n_replicates: int | None = None,
    discard: int | None = None,
    thin: int | None = None,
    rng: Any = None,
    vectorize: bool = False,
    draws: Draws | None = None,
    titles: Mapping[Key, tuple[str, str]] = {},
) -> CheckPlan:
    """Read and check the arguments. `draws` are the chain's, if they have been read already.

    `titles` are what a cell calls each data set and its `x`.
    """
    target = None if n_replicates is None else positive_count(n_replicates, "n_replicates")
    seed, notes, prior = seed_from(rng), [], Prior.recognise(chain)
    if log_likelihood is not None:
        require_function(log_likelihood, "log_likelihood", "theta", "data")
    if prior and fitted:
        raise ValueError("fitted is True, but the chain is a prior; expected posterior draws, or fitted=False.")
    has_function = model is not None or simulate is not None
    if has_function and replicates is not None:
        raise TypeError("Both replicates and a model or simulator came; expected one of them.")
    if in_tree := not has_function and replicates is None and is_tree(chain):
        predictions = read_predictions(chain, data)
        data, draws = predictions.data, predictions.draws
        if isinstance(data, Mapping) and isinstance(x, Mapping):
            x = predictions.x | x
        elif x is None:
            x = predictions.x
    if data is None:
        raise TypeError("data is missing; expected the observed values, as in check(sampler, y).")
    observed = observe_all(data, x, groups)
    for key in observed.keys() & titles:
        observed[key] = observed[key]._replace(dataset=observed[key].dataset.titled(*titles[key]))
    draws = read_draws(chain, discard, thin, seed) if draws is None else draws
    if replicates is not None:
        draws = pair_with_draws(replicates, observed, draws)
    if draws.values.size and len(draws) < _FEW_DRAWS:
        notes.append(f"The chain has shape {draws.values.shape}, in (draws, parameters): too few for a posterior.")
    is_fitted = not prior and (fitted is None or bool(fitted))
    keys, ready = draws.fields if draws.keyed else None, len(draws) if in_tree or replicates is not None else 0
    if ready:
        forward = ForwardModel(_ready_replicate, "replicates", Convention(keys), takes_blobs=True)
        notes += [_UNPAIRED] * (is_fitted and not draws.values.size)
    elif not has_function:
        model, observed = read_from_sampler(chain, draws, observed)
        forward = DistributionModel(model, f"Reading {model.function.name}", Convention(keys))
    else:
        forward = ForwardModel.choose(
            model, simulate, Convention(keys, bool(vectorize)), chain is not None, draws.has_blobs
        )
    if prior and not ready:
        forward = replace(forward, function=in_either_form(forward.function, prior.fields))
    work = CheckWork(forward, Request.parse(statistics, log_likelihood), is_fitted, seed, ready)
    # Blobs are there to spare calls of the sampler's function.
    counterpart = (
        Counterpart.of(chain, draws, observed) if has_function and is_fitted and not forward.takes_blobs else None
    )
    return CheckPlan(work, observed, draws, target or ready or REPLICATES, notes, counterpart)
