"""Which of the notebook's variables the form can offer, each as the expression that names it."""

import inspect
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from ..families.convention import Convention, required_arguments
from ..families.forward import ForwardModel
from ..inputs.chains import FILE_SUFFIXES
from ..inputs.draws import Draws
from ..inputs.replicates import is_tree
from ..predictive.from_sampler import data_of

Namespace = Mapping[str, Any]
THETA_NAMES = {"theta", "params", "pars", "parameters", "p"}
_MOST_COLUMNS = 60
_COORDINATE = re.compile(
    r"([xtz]|times?|[bhm]?jd|wave\w*|wl|lam\w*|freq\w*|energy|phase)(_?\d*|_(?!err|sig|unc)\w+)$", re.I
)


def _public(namespace: Namespace) -> Iterator[tuple[str, Any]]:
    for name, value in sorted(namespace.items()):
        hidden = name.startswith("_") or name in ("In", "Out", "exit", "quit", "get_ipython", "open")
        if not hidden and not inspect.ismodule(value) and not inspect.isclass(value):
            yield name, value


def _offers(value: Any, *names: str) -> bool:
    # Asked of the class, so that no property runs: a sampler's may read its file.
    return any(hasattr(type(value), name) for name in names)


def _columns(value: Any) -> list[str]:
    if isinstance(value, np.ndarray):
        return list(value.dtype.names or ())
    if isinstance(value, dict):
        return [key for key, item in value.items() if isinstance(key, str) and _offers(item, "ndim") and item.ndim]
    names = value.colnames if _offers(value, "colnames") else value.columns if _offers(value, "columns") else ()
    return [name for name in names if isinstance(name, str)]


def chains(namespace: Namespace) -> tuple[list[str], list[str]]:
    """Samplers and their kin, then whatever else might hold draws."""
    samplers, others = [], []
    for name, value in _public(namespace):
        attributes = getattr(value, "__dict__", {})
        if (
            isinstance(value, Draws)
            or _offers(value, "get_chain", "importance_weights")
            or is_tree(value)
            or "var_names" in attributes
        ):
            samplers.append(name)
        elif _columns(value) or (isinstance(value, np.ndarray) and 1 <= value.ndim <= 3):
            others.append(name)
        elif isinstance(value, str) and value.endswith(FILE_SUFFIXES):
            samplers.append(name)
    return samplers, sorted(others, key=lambda name: -getattr(namespace[name], "ndim", 2))


def arrays(namespace: Namespace) -> dict[str, Any]:
    """By the expression that names each."""
    found: dict[str, Any] = {}
    for name, value in _public(namespace):
        if columns := _columns(value):
            found |= {f"{name}[{column!r}]": value[column] for column in columns[:_MOST_COLUMNS]}
        elif (_offers(value, "ndim") and value.ndim) or (isinstance(value, list) and value and np.isscalar(value[0])):
            found[name] = value
    return found


def fitted_data(sampler: Any, draws: Draws | None, offered: Mapping[str, Any]) -> tuple[str, str]:
    """The expressions of the data that a sampler's function reads, and of their x. Each is empty if none is known."""
    data, others = ([], []) if draws is None else data_of(sampler, draws, offered)
    places = {name: _place_of(offered[name], {other: offered[other] for other in others}) for name in data}
    if len(data) < 2:
        return "".join(data), "".join(places.values())

    def as_dict(items: Mapping[str, str]) -> str:
        return "{" + ", ".join(f"{name!r}: {item}" for name, item in items.items() if item) + "}"

    return as_dict({name: name for name in data}), as_dict(places) * any(places.values())


def _place_of(data: Any, others: Mapping[str, Any]) -> str:
    """The one that is named like a coordinate or, failing that, the only one that is sorted."""
    alike = {
        name: np.asarray(value)
        for name, value in others.items()
        if np.shape(value) == np.shape(data) and np.ndim(data) == 1
    }
    named = [name for name in alike if _COORDINATE.match(re.findall(r"\w+", name)[-1])]
    rising = [name for name, values in alike.items() if (np.diff(values.astype(float)) > 0).all()]
    return named[0] if named else rising[0] if len(rising) == 1 else ""


def fitting_models(namespace: Namespace, draws: Draws) -> list[str]:
    """Of the calls `model(theta)` and `simulate(theta, rng)`, those that give a distribution or take a generator."""
    offered, fitting = models(namespace), []
    with suppress(Exception):
        if "model(theta)" in offered:
            forward = ForwardModel.choose(namespace["model"], None, Convention(draws.fields if draws.keyed else None))
            forward.call(draws.values[-1:], [np.random.default_rng(0)])
            fitting.append("model(theta)")
    return fitting + ["simulate(theta, rng)"] * ("simulate(theta, rng)" in offered)


def _functions(namespace: Namespace) -> Iterator[tuple[str, list[str]]]:
    for name, value in _public(namespace):
        if inspect.isfunction(value) and not (value.__module__ or "").startswith(("ppc_widgets", "IPython")):
            yield name, list(inspect.signature(value).parameters)[: required_arguments(value)]


def models(namespace: Namespace) -> list[str]:
    """Calls that could end a `%%ppcheck` cell."""
    return [
        f"{name}(theta{', rng' if len(needed) == 2 else ''})"
        for name, needed in _functions(namespace)
        if len(needed) == 1 or (len(needed) == 2 and needed[1] in ("rng", "generator", "random_state"))
    ]


def statistics(namespace: Namespace) -> list[str]:
    return [
        name
        for name, needed in _functions(namespace)
        if 1 <= len(needed) <= 2 and needed[0] not in (*THETA_NAMES, "rng")
    ]
