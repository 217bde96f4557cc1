"""Read a chain whose axes have names: an ArviZ tree, xarray's objects, or a netCDF file."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array
from .layout import read_array
from .numbers import as_numbers
from .stored import Stored, fields_in_order, side_by_side

NETCDF_SUFFIXES = (".nc", ".nc4", ".netcdf")
_DRAW_DIMENSIONS = (("draw", "chain"), ("step", "walker"), ("draw",), ("sample",))


def read_netcdf(path: str) -> Stored:
    if not os.path.isfile(path):
        raise ValueError(f"There is no file {path!r} (looked from {os.getcwd()}); expected ArviZ's netCDF file.")
    try:
        import xarray

        try:
            posterior = xarray.load_dataset(path, group="posterior")
        except (OSError, KeyError, TypeError, ValueError):
            posterior = xarray.load_dataset(path)  # A posterior that was saved on its own has no group.
    except (ImportError, OSError, ValueError) as error:
        raise ValueError(
            f"Cannot read {path!r} as netCDF ({error}). With ArviZ installed, load it first: "
            f"chain = arviz.from_netcdf({path!r})"
        ) from None
    return read_dataset(posterior)


def _draw_dimensions(labelled: Any) -> tuple[str, ...]:
    return next((dims for dims in _DRAW_DIMENSIONS if set(dims) <= set(labelled.dims)), ())


def read_dataset(posterior: Any) -> Stored:
    dims = _draw_dimensions(posterior)
    variables = {
        str(name): as_numbers(variable.transpose(*dims, ...).values, f"The posterior's variable {name!r}")
        for name, variable in posterior.data_vars.items()
        if set(dims) <= set(variable.dims)
    }
    if not dims or not variables:
        raise ValueError(
            f"The posterior has dimensions {tuple(posterior.dims)}; expected 'chain' and 'draw'. "
            "For another group of a tree, pass that group, such as tree.prior."
        )
    return replace(read_variables(variables, len(dims)), burned="step" not in dims)


def read_data_array(array: Any, layout: str | None) -> Stored:
    dims = _draw_dimensions(array)
    if dims:
        stored = read_dataset(array.to_dataset(name="theta" if array.name is None else array.name))
    else:
        stored = read_array(array.values, layout)
    others = [dim for dim in array.dims if dim not in dims] if dims else array.dims[1:][-1:]
    # Labels name the parameters themselves, unless they only index one named variable.
    if len(others) == 1 and (array.name is None or str(others[0]).startswith(("var", "param"))):
        labels = array[others[0]].values.tolist()
        if all(isinstance(label, str) for label in labels) and len(set(labels)) == stored.samples.shape[-1]:
            return replace(stored, fields=fields_in_order(labels))
    return stored


def read_variables(variables: Mapping[str, Array], leading: int) -> Stored:
    """Variables whose first `leading` axes are the draws, or the steps and the chains, after warm-up.

    A sampler never gives NaN for a parameter, so a variable with NaN in an otherwise good draw is derived.
    It is set aside, since leaving out those draws would cut away part of the posterior.
    """
    finite: dict[str, Any] = {
        name: np.isfinite(values).all(axis=tuple(range(leading, values.ndim))) for name, values in variables.items()
    }
    drawn = np.any(list(finite.values()), axis=0)
    kept = {name: values for name, values in variables.items() if finite[name][drawn].all()} or variables
    notes = tuple(
        f"The variable {name!r} has NaN or infinite values, so it is taken as derived, not as a parameter."
        for name in variables
        if name not in kept
    )
    samples, fields = side_by_side(kept, leading)
    return Stored(samples, len(samples), fields=fields, burned=True, notes=notes)
