"""Which of the notebook's variables the form can offer, each as the expression that names it."""

import inspect
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ..families.convention import required_arguments
from ..inputs.draws import Draws

THETA_NAMES = {"theta", "params", "pars", "parameters", "p"}
_MOST_COLUMNS = 60


def _public(namespace: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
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


def chains(namespace: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    """Samplers and their kin, then whatever else might hold draws."""
    samplers, others = [], []
    for name, value in _public(namespace):
        attributes = getattr(value, "__dict__", {})
        if (
            isinstance(value, Draws)
            or _offers(value, "get_chain", "importance_weights", "groups")
            or "var_names" in attributes
        ):
            samplers.append(name)
        elif _columns(value) or (isinstance(value, np.ndarray) and 1 <= value.ndim <= 3):
            others.append(name)
        elif isinstance(value, str) and value.endswith((".h5", ".hdf5", ".npy", ".nc")):
            samplers.append(name)
    return samplers, sorted(others, key=lambda name: -getattr(namespace[name], "ndim", 2))


def arrays(namespace: Mapping[str, Any]) -> list[str]:
    found = []
    for name, value in _public(namespace):
        if columns := _columns(value):
            found += [f"{name}[{column!r}]" for column in columns[:_MOST_COLUMNS]]
        elif (_offers(value, "ndim") and value.ndim) or (isinstance(value, list) and value and np.isscalar(value[0])):
            found.append(name)
    return found


def _functions(namespace: Mapping[str, Any]) -> Iterator[tuple[str, list[str]]]:
    for name, value in _public(namespace):
        if inspect.isfunction(value) and not (value.__module__ or "").startswith(("ppc_widgets", "IPython")):
            yield name, list(inspect.signature(value).parameters)[: required_arguments(value)]


def models(namespace: Mapping[str, Any]) -> list[str]:
    """Calls that could end a `%%ppcheck` cell."""
    return [
        f"{name}(theta{', rng' if len(needed) == 2 else ''})"
        for name, needed in _functions(namespace)
        if len(needed) == 1 or (len(needed) == 2 and needed[1] in ("rng", "generator", "random_state"))
    ]


def statistics(namespace: Mapping[str, Any]) -> list[str]:
    return [
        name
        for name, needed in _functions(namespace)
        if 1 <= len(needed) <= 2 and needed[0] not in (*THETA_NAMES, "rng")
    ]
