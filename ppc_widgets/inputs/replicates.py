"""Replicates that were already made: an array of them, or the predictive group of an ArviZ tree."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Array, Shape
from .blobs import Blobs, Reader, reader_of
from .dataset import Observed
from .draws import Draws, as_draws, with_fields
from .joint import Key, by_name, naming
from .trees import NETCDF_SUFFIXES

LEAST_REPLICATES = 16  # Half of them set the scale on which the others are judged.
_DRAW_AXES = ("draw", "chain")


def _rows(replicates: Any, shape: Shape) -> Any:
    """`(replicates, *shape)`, from an array with any number of axes before the data's."""
    array = replicates if isinstance(replicates, np.ndarray) else np.asarray(replicates)
    array = array[:, None] if shape == (1,) and array.ndim == 1 else array
    if array.ndim <= len(shape) or array.shape[-len(shape) :] != shape:
        hint = " Pass replicates.T." if array.shape[: len(shape)] == shape and array.ndim == 2 else ""
        raise ValueError(
            f"replicates has shape {array.shape}, but the data have shape {shape}; expected one replicate per row, "
            f"{('replicates', *shape)}.{hint}"
        )
    return array.reshape(-1, *shape)


def _by_row(readers: dict[Key, Reader]) -> Reader:
    """Each row as a simulator would return it: an array, or a dict of them."""
    if None in readers:
        return readers[None]
    return lambda at: np.array([dict(zip(readers, row)) for row in zip(*(read(at) for read in readers.values()))])


def _with_blobs(draws: Draws, blobs: Blobs) -> Draws:
    if len(draws) < LEAST_REPLICATES:
        raise ValueError(f"There are {len(draws)} replicates; expected at least {LEAST_REPLICATES}, and better 1,000.")
    return with_fields(draws, blobs=blobs)


def _without_parameters(count: int, chains: int) -> Draws:
    positions = np.arange(count)
    strands = (positions % chains).astype(np.int32)
    return with_fields(as_draws(None), values=np.empty((count, 0)), strands=strands, blobs=Blobs(None, positions))


def pair_with_draws(replicates: Any, observed: dict[Key, Observed], draws: Draws) -> Draws:
    """Draws whose blobs are the replicates. They have no parameters, unless `draws` has one for each replicate."""
    given, arrays = by_name(replicates), {}
    if set(given) != set(observed):
        expected = "one array" if None in observed else f"a dict with the keys {list(observed)}"
        found = "is one array" if None in given else f"has the keys {list(given)}"
        raise ValueError(f"replicates {found}; expected {expected}, as the data are.")
    for key, item in observed.items():
        with naming(key):
            arrays[key] = _rows(given[key], item.grid.shape)
    counts = {key: len(array) for key, array in arrays.items()}
    if len(set(counts.values())) > 1:
        raise ValueError(f"The data sets have {counts} replicates; expected as many of each.")
    (count,) = set(counts.values())
    if len(draws) != count or draws.weights is not None:
        draws = _without_parameters(count, count)
    read = _by_row({key: reader_of(array, 1) for key, array in arrays.items()})
    return _with_blobs(draws, Blobs(read, np.arange(count)))


@dataclass(frozen=True)
class Predictions:
    """What a tree holds for a check."""

    data: Any
    x: Any
    draws: Draws  # Their blobs are the replicates.


def is_tree(chain: Any) -> bool:
    if isinstance(chain, str | os.PathLike):
        return os.fspath(chain).lower().endswith(NETCDF_SUFFIXES)
    return type(chain).__name__ in ("InferenceData", "DataTree")


def read_predictions(tree: Any, data: Any) -> Predictions:
    """`data` are the user's, if they gave any; otherwise the tree's own."""
    if isinstance(tree, str | os.PathLike):
        import xarray

        with xarray.open_datatree(os.path.expanduser(tree)) as opened:
            tree = opened.load()
    predicted, observed = (_group(tree, name) for name in ("posterior_predictive", "observed_data"))
    for group, name in ((predicted, "posterior_predictive"), (observed or data is not None, "observed_data")):
        if not group:
            raise ValueError(
                f"The tree has no {name} group; expected both it and the posterior. Add it, as with PyMC's "
                "sample_posterior_predictive(tree, extend_inferencedata=True), or pass the data and a model."
            )
    named = by_name(observed if data is None else data)
    matches = {key: _match(key, np.shape(values), predicted) for key, values in named.items()}
    if data is None and any(item is not None for item in matches.values()):  # Stan lists all its inputs as data.
        matches = {key: item for key, item in matches.items() if item is not None and _is_best(key, item, matches)}
    if unmatched := [key for key, item in matches.items() if item is None]:
        shapes = {name: variable.shape[2:] for name, variable in predicted.items()}
        raise ValueError(
            f"No one variable of posterior_predictive, {shapes}, goes with the data {unmatched[0] or ''!r} of shape "
            f"{np.shape(named[unmatched[0]])}. Pass them yourself: check(None, data, replicates=...)."
        )
    others = _group(tree, "constant_data") | {key: item for key, item in observed.items() if key not in matches}
    x = {
        key: _covariates(named[key] if data is None else item, others if data is None else {})
        for key, item in matches.items()
    }
    readers = {key: reader_of(item.transpose(*_DRAW_AXES, ...).values, 2) for key, item in matches.items()}
    draws = _draws_behind(tree, next(iter(matches.values())))
    assert draws.blobs is not None
    if len(matches) == 1 and not (data is not None and None not in named):
        (key,) = matches
        return Predictions(named[key], x[key], _with_blobs(draws, replace(draws.blobs, read=readers[key])))
    blobs = replace(draws.blobs, read=_by_row(readers))
    return Predictions({key: named[key] for key in matches}, x, _with_blobs(draws, blobs))


def _group(tree: Any, name: str) -> dict[Any, Any]:
    return dict(tree[name].data_vars) if name in tree else {}


def _match(key: Key, shape: Shape, predicted: dict[Any, Any]) -> Any:
    """The variable of the same name, or with a name such as y_rep, or else the only one of that shape."""
    alike = [item for item in predicted.values() if set(_DRAW_AXES) <= set(item.dims) and item.shape[2:] == shape]
    for is_candidate in (lambda name: name == key, lambda name: str(name).startswith(str(key)), lambda name: True):
        if len(found := [item for item in alike if is_candidate(item.name)]) == 1:
            return found[0]
    return None


def _is_best(key: Key, item: Any, matches: dict[Key, Any]) -> bool:
    """Of several observed variables that fit one predicted variable, only its namesake is the data."""
    rivals = [other for other, theirs in matches.items() if theirs is not None and theirs.name == item.name]
    namesakes = [other for other in rivals if str(item.name).startswith(str(other))]
    if len(rivals) > 1 and not namesakes:
        raise ValueError(f"Any of {rivals} could be the data behind {item.name!r}. Pass them: check(tree, data).")
    return key == max(namesakes or rivals, key=lambda other: len(str(other)))


def _covariates(variable: Any, others: dict[Any, Any]) -> dict[str, Any] | None:
    """Its coordinates, but for those that only number the points, and other data with one value for each point."""
    point = variable.isel({axis: 0 for axis in _DRAW_AXES if axis in variable.dims}, drop=True)
    found = {}
    for name, item in (dict(point.coords) | others).items():
        if item.ndim and set(item.dims) <= set(point.dims):
            values = item.variable.set_dims(dict(point.sizes)).transpose(*point.dims).values
        elif item.shape == point.shape and item.ndim == 1:
            values = item.values
        else:
            continue
        if not _only_numbers_points(item.values, point.size):
            found[str(name)] = values
    return found or None


def _only_numbers_points(values: Array, points: int) -> bool:
    if values.dtype.kind in "OSU":
        return len(np.unique(values)) == points
    return values.dtype.kind in "iu" and values.flat[0] in (0, 1) and bool((np.diff(values.ravel()) == 1).all())


def _draws_behind(tree: Any, predicted: Any) -> Draws:
    """The posterior at the draws that have replicates, with blobs that know their positions."""
    steps, chains = (predicted.sizes[axis] for axis in _DRAW_AXES)
    labels = {axis: predicted[axis].values for axis in _DRAW_AXES}
    with suppress(KeyError):  # There is no posterior, or not at those draws.
        return Draws(tree["posterior"].sel(labels), discard=0)
    return _without_parameters(steps * chains, chains)
