"""Recognise what holds a chain, and hand it to its reader."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from . import samplers, tables, trees
from .layout import read_array
from .numbers import as_numbers
from .stored import Fields, Stored

__all__ = ["FILE_SUFFIXES", "Fields", "adapt", "file_of", "with_parameter_names"]

FILE_SUFFIXES = (".h5", ".hdf5", ".npy", *trees.NETCDF_SUFFIXES)
_LIKELY_ATTRIBUTES = ("posterior", "samples", "chain", "flatchain", "draws")


def file_of(chain: Any) -> tuple[str, str | None] | None:
    """The HDF file and group behind `chain`. emcee's own reader can kill a writer, so it is never called."""
    if isinstance(chain, str | os.PathLike):
        path = os.path.expanduser(chain)
        return None if path.lower().endswith((".npy", *trees.NETCDF_SUFFIXES)) else (path, None)
    backend = getattr(chain, "backend", chain) if hasattr(chain, "get_chain") else None
    return (backend.filename, backend.name) if hasattr(backend, "filename") else None  # type: ignore[union-attr]


def with_parameter_names(stored: Stored, sampler: Any) -> Stored:
    if getattr(sampler, "params_are_named", False) is True:
        return replace(stored, fields=dict(sampler.parameter_names), keyed=True)
    return stored


def adapt(chain: Any, layout: str | None, weights: Any = None) -> Stored:
    """Describe anything but an HDF file. `layout` and `weights` are the user's, as given to `Draws`."""
    if isinstance(chain, str | os.PathLike):
        path = os.path.expanduser(chain)
        if path.lower().endswith(trees.NETCDF_SUFFIXES):
            return trees.read_netcdf(path)
        return adapt(_load_npy(path), layout, weights)
    if isinstance(chain, np.ndarray) and not chain.dtype.names:
        return read_array(chain, layout)
    # Containers come before samplers, since a column called "results" or "posterior" is also an attribute.
    if _offers(chain, "data_vars"):
        return trees.read_dataset(getattr(chain, "posterior", chain))
    if _offers(chain, "dims", "coords"):
        return trees.read_data_array(chain, layout)
    if _offers(chain, "collect", "columns"):
        raise TypeError("chain is a lazy table; expected one that holds its values. Pass chain.collect().")
    if tables.is_table(chain):
        return tables.read_table(chain, layout, weights)
    if stored := samplers.read_known(chain):
        return stored
    if hasattr(getattr(chain, "posterior", None), "data_vars"):
        return trees.read_dataset(chain.posterior)
    if hasattr(chain, "keys"):
        return samplers.read_results(chain, layout) or tables.read_dict(chain, layout, weights)
    if samplers.starts_with_points(chain):
        return samplers.read_tuple(chain)
    if len(getattr(chain, "shape", ())) > 1:
        return read_array(chain, layout)  # It may be on disk, so it is not converted whole.
    if not (np.iterable(chain) or np.isscalar(chain)) and chain is not None:
        raise _unknown(chain)
    return read_array(as_numbers(chain, "chain"), layout)


def _offers(chain: Any, *names: str) -> bool:
    return all(hasattr(type(chain), name) for name in names)


def _unknown(chain: Any) -> TypeError:
    found = [name for name in _LIKELY_ATTRIBUTES if name in dir(chain)]
    call = "()" if found and callable(getattr(type(chain), found[0], None)) else ""
    advice = f"If chain.{found[0]}{call} holds the draws, pass that" if found else "Pass the array of its draws"
    return TypeError(
        f"chain is a {type(chain).__name__}; expected a sampler, an array, a table or a file that Draws knows. "
        f"{advice}, and any weights as Draws(draws, weights=...)."
    )


def _load_npy(path: str) -> Any:
    try:
        return np.load(path, mmap_mode="r", allow_pickle=False)
    except (OSError, ValueError, EOFError) as error:
        raise ValueError(
            f"Cannot read {path!r} ({error}); expected an array of numbers from np.save, without pickle."
        ) from None
