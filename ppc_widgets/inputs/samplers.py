"""Read the objects of other libraries, each known by what it offers and none imported."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from .blobs import reader_of
from .layout import read_array
from .numbers import as_numbers
from .stored import Stored, fields_in_order, no_stored_chain, side_by_side
from .trees import read_variables
from .weights import are_nested_log_weights, exponentials, from_log, sum_to_one


def read_known(chain: Any) -> Stored | None:
    """The chain of a sampler or of its result, or None if `chain` is not one that is known."""
    offered = set(dir(chain))  # Unlike hasattr, this runs no property; some raise before a fit.
    for attributes, read in (
        ({"get_chain"}, _ensemble),
        ({"var_names", "params"}, _lmfit),
        ({"betas", "chain", "logprobability"}, _ptemcee),
        ({"get_samples", "num_chains"}, _numpyro),
        ({"search_parameter_keys", "posterior"}, _bilby),
        ({"getParamNames", "samples"}, _getdist),
        ({"sampled_params", "data"}, _cobaya_collection),
        ({"products", "model"}, _cobaya_sampler),
        ({"posterior", "run"}, _importance_sampler),
        ({"run_nested"}, _nested_sampler),
        ({"paramnames", "run"}, _nested_sampler),
    ):
        if attributes <= offered:
            return read(chain)
    if "posterior" in offered and callable(chain.posterior):
        return _importance_sampler(chain)
    if "results" in offered and hasattr(chain.results, "keys"):
        return read_results(chain.results, None)
    return None


def _not_run(sampler: Any) -> ValueError:
    return no_stored_chain(f"This {type(sampler).__name__}")


def _ensemble(sampler: Any) -> Stored:
    """emcee's sampler or backend, or zeus's sampler."""
    try:
        samples, log_prob = sampler.get_chain(), sampler.get_log_prob()
    except AttributeError:
        raise _not_run(sampler) from None
    # Both return completed steps only. `iteration` is no guide: zeus restarts it with each run.
    if not (length := min(len(samples), len(log_prob))):
        raise _not_run(sampler)
    blobs = None
    with suppress(AttributeError, TypeError):  # Without blobs, emcee gives None and zeus raises.
        blobs = sampler.get_blobs()
    return Stored(samples, length, log_prob, blobs=None if blobs is None else reader_of(blobs, 2))


def _lmfit(result: Any) -> Stored:
    if getattr(result, "chain", None) is None:
        raise ValueError("This lmfit result has no stored chain; expected one from a fit with method='emcee'.")
    return Stored(result.chain, len(result.chain), result.lnprob, fields=fields_in_order(result.var_names), burned=True)


def _ptemcee(sampler: Any) -> Stored:
    """Of its (temperatures, walkers, steps, ndim), only the temperature of 1 samples the posterior."""
    if sampler.chain is None or not sampler.chain.any():
        raise _not_run(sampler)
    cold = int(np.argmax(sampler.betas))
    if not np.isclose(sampler.betas[cold], 1):
        raise ValueError(f"This sampler has betas {sampler.betas}; expected a 1 among them, which is the posterior.")
    written = sampler.chain[cold].any(axis=(0, 2))  # An interrupted run leaves zeros.
    samples, log_prob = sampler.chain[cold].swapaxes(0, 1)[written], sampler.logprobability[cold].T[written]
    return Stored(samples, len(samples), log_prob, notes=("Only the walkers at a temperature of 1 are read.",))


def _numpyro(mcmc: Any) -> Stored:
    if mcmc.last_state is None:
        raise _not_run(mcmc)
    sites = mcmc.get_samples(group_by_chain=True)
    sites = sites if isinstance(sites, Mapping) else {"theta": sites}
    return read_variables({name: as_numbers(values, name).swapaxes(0, 1) for name, values in sites.items()}, 2)


def _sampled_columns(table: Any, sampled: Sequence[str], derived: Sequence[str], weights: Any = None) -> Stored:
    """The columns that a library itself lists as sampled, so that theta is what it was in the fit."""
    stored = _flat_points({name: table[name] for name in sampled})
    notes = (f"Only the sampled parameters are read, without {', '.join(derived)}.",) if derived else ()
    return replace(stored, weights=weights, notes=notes)


def _bilby(result: Any) -> Stored:
    try:
        posterior = result.posterior
    except ValueError:
        raise _not_run(result) from None
    sampled = result.search_parameter_keys
    if not sampled or not set(sampled) <= set(posterior):
        raise ValueError("This bilby result does not list its posterior's sampled columns. Pass result.posterior.")
    return _sampled_columns(posterior, sampled, [name for name in posterior if name not in sampled])


def _getdist(samples: Any) -> Stored:
    if samples.samples is None:
        raise _not_run(samples)
    parameters = samples.getParamNames().names
    table = {parameter.name: column for parameter, column in zip(parameters, samples.samples.T)}
    sampled = [parameter.name for parameter in parameters if not parameter.isDerived] or list(table)
    return _sampled_columns(table, sampled, [name for name in table if name not in sampled], samples.weights)


def _cobaya_collection(collection: Any) -> Stored:
    if not len(collection):
        raise _not_run(collection)
    if collection.is_tempered:
        collection = collection.copy()
        collection.reset_temperature()
    table = collection.data
    return _sampled_columns(table, collection.sampled_params, collection.derived_params, table["weight"].to_numpy())


def _cobaya_sampler(sampler: Any) -> Stored:
    if stored := read_results(sampler.products(), None):
        return stored
    raise _not_run(sampler)


def _importance_sampler(sampler: Any) -> Stored:
    """nautilus's or pocoMC's."""
    if getattr(sampler, "n_like", None) == 0 or getattr(sampler, "calls", None) == 0:
        raise _not_run(sampler)
    stored = read_tuple(sampler.posterior())
    prior: Any = getattr(sampler, "prior", None)
    if stored.fields or not hasattr(prior, "unit_to_dictionary"):
        return stored
    # nautilus gives no column to a key that is fixed, or tied to another.
    free = [key for key, distribution in zip(prior.keys, prior.dists) if hasattr(distribution, "isf")]
    return replace(stored, fields=fields_in_order(free))


def _nested_sampler(sampler: Any) -> Stored:
    """dynesty's or ultranest's."""
    results = getattr(sampler, "results", None)
    if results is None or not len(results["samples"]) or not (stored := read_results(results, None)):
        raise _not_run(sampler)
    names = [*getattr(sampler, "paramnames", ()), *getattr(sampler, "derivedparamnames", ())]
    return stored if stored.fields else replace(stored, fields=fields_in_order(names))


def read_results(results: Any, layout: str | None) -> Stored | None:
    """The dict that a sampler returns, or None for a dict of columns."""
    keys = set(results.keys())
    if {"samples", "logwt"} <= keys:  # dynesty
        return replace(read_array(results["samples"], layout), weights=from_log(results["logwt"]))
    if "weighted_samples" in keys or {"points", "upoints", "weights"} <= keys:  # ultranest
        weighted, fields = results.get("weighted_samples", results), fields_in_order(results.get("paramnames", ()))
        return replace(_flat_points(weighted["points"]), weights=weighted["weights"], fields=fields)
    if {"x", "u", "logdetj", "logw"} <= keys:  # pocoMC keeps one block of particles for each iteration.
        return replace(_flat_points(np.concatenate(results["x"])), weights=from_log(np.ravel(results["logw"])))
    return read_known(results["sample"]) if "sample" in keys else None  # cobaya


def starts_with_points(chain: Any) -> bool:
    """Whether `chain` is like (points, one number per point, ...), or cobaya's (info, sampler)."""
    if not isinstance(chain, tuple | list) or len(chain) < 2:
        return False
    first, second = chain[:2]
    if hasattr(second, "products"):
        return True
    has_names = isinstance(first, Mapping) or (isinstance(first, np.ndarray) and first.dtype.kind in "OV")
    return (has_names or np.ndim(first) == 2) and np.ndim(second) == 1 and np.asarray(second).dtype.kind in "fiu"


def read_tuple(items: Sequence[Any]) -> Stored:
    """(points, weights, ...). Samplers put weights, log weights or log-likelihoods second, so the values decide."""
    if hasattr(items[1], "products"):
        return _cobaya_sampler(items[1])
    stored, second = _flat_points(items[0]), as_numbers(items[1], "The second item of the chain")
    if second.shape != (stored.length,):
        raise ValueError(
            f"chain holds {stored.length:,} points and then an array of shape {second.shape}; "
            "expected one weight per point. If the points are equally weighted, pass chain[0]."
        )
    if (second == second[0]).all():
        return replace(stored, weights=np.ones(stored.length))
    if sum_to_one(second):
        return replace(stored, weights=second)
    third = as_numbers(items[2], "The third item of the chain") if len(items) > 2 else np.empty(0)
    if sum_to_one(exponentials(second)) or are_nested_log_weights(second, third):
        return replace(stored, weights=from_log(second))
    raise ValueError(
        "chain holds points and then one number for each, which sum to 1 neither as weights nor as log weights. "
        "Pass chain[0] if the points are equally weighted, Draws(chain[0], weights=chain[1]) for weights, or "
        "Draws(chain[0], weights=np.exp(chain[1] - chain[1].max())) for log weights."
    )


def _flat_points(points: Any) -> Stored:
    """One point per row, all of it parameters: an array, a record array, a dict of columns or an array of dicts."""
    if isinstance(points, np.ndarray) and points.dtype.names:
        points = {name: points[name] for name in points.dtype.names}
    elif isinstance(points, np.ndarray) and len(points) and isinstance(points[0], Mapping):
        points = {name: [point[name] for point in points] for name in points[0]}
    if not hasattr(points, "keys"):
        return read_array(as_numbers(points, "chain"), "draws")
    columns = {str(name): as_numbers(values, f"The chain's column {name!r}") for name, values in points.items()}
    samples, fields = side_by_side(columns, 1)
    return Stored(samples, len(samples), fields=fields)
