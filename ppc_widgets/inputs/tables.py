"""Read a chain whose columns have names: a table, a record array or a dict."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array
from .bookkeeping import LOG_PROB, bookkeeping_roles, weight_columns
from .layout import read_array, steps_first
from .numbers import as_numbers
from .stored import Stored, side_by_side
from .vectors import holds_vectors


def is_table(chain: Any) -> bool:
    """A record array, a pandas Series, or a table from pandas, polars, astropy or Arrow."""
    offered = any(hasattr(type(chain), name) for name in ("iloc", "colnames", "columns"))
    return offered or bool(getattr(getattr(chain, "dtype", None), "names", None))


def read_table(table: Any, layout: str | None, weights: Any) -> Stored:
    if hasattr(type(table), "iloc") and hasattr(type(table), "index"):  # astropy's tables have an iloc too.
        return _read_pandas(table, weights)
    names = getattr(getattr(table, "dtype", None), "names", None) or getattr(table, "column_names", None)
    columns = _numeric_columns(table, list(names or table.columns))
    is_record_grid = isinstance(table, np.ndarray) and table.ndim > 1
    return _read_columns(columns, layout, weights, flat=not is_record_grid and layout in (None, "draws"))


def read_dict(chain: Any, layout: str | None, weights: Any) -> Stored:
    columns = _numeric_columns(chain, list(chain.keys()))
    starts = {values.shape[:2] for values in columns.values()}
    if layout == "draws" or len(starts) != 1 or len(starts.pop()) < 2:
        return _read_columns(columns, layout, weights, flat=True)
    if layout is not None:
        return _read_columns(columns, layout, weights, flat=False)
    from_jax = any(type(chain[name]).__module__.startswith("jax") for name in chain)
    flat = holds_vectors(columns, from_jax)
    stored = _read_columns(columns, layout, weights, flat)
    if not flat:
        return stored
    note = 'Each entry is read as one vector per draw. If its columns are walkers, give layout="steps".'
    return replace(stored, notes=(*stored.notes, note))


def _read_pandas(frame: Any, weights: Any) -> Stored:
    """pandas' frames, and anesthetic's, which keep weights in the index and TeX labels beside the names."""
    index_weights = frame.index.get_level_values("weights").to_numpy() if "weights" in frame.index.names else None
    if frame.ndim == 1:
        return replace(read_array(as_numbers(frame, "chain"), None), weights=index_weights)
    names = list(frame.columns.droplevel("labels") if "labels" in frame.columns.names else frame.columns)
    _require_distinct(names)
    columns = {
        str(name): as_numbers(frame.iloc[:, position], f"The chain's column {name!r}")
        for position, name in enumerate(names)
    }
    notes = []
    if hasattr(type(frame), "isweighted") and columns.pop("logL", None) is not None:
        notes.append("The column 'logL' is taken as the sampler's bookkeeping, not as a parameter.")
    if index_weights is not None and not isinstance(weights, str):
        stored = replace(_read_columns(columns, None, False, flat=True), weights=index_weights)
        notes.append("The weights are taken from the table's index.")
    else:
        stored = _read_columns(columns, None, weights, flat=True)
    return replace(stored, notes=(*stored.notes, *notes))


def _require_distinct(names: list[Any]) -> None:
    if len(set(map(str, names))) < len(names):
        raise ValueError(f"The chain's columns are {names}; expected a different name for each.")


def _numeric_columns(table: Any, names: list[Any]) -> dict[str, Array]:
    _require_distinct(names)
    return {str(name): np.atleast_1d(as_numbers(table[name], f"The chain's column {name!r}")) for name in names}


def _read_columns(columns: Mapping[str, Array], layout: str | None, weights: Any, flat: bool) -> Stored:
    """`flat` columns have one row per draw. Others start with an axis of steps and one of walkers, if they can."""
    if "#" in columns:
        raise ValueError(
            "The chain's first column is '#', so each name stands over its neighbour's values. "
            "Load the file with np.genfromtxt(path, names=True)."
        )
    flat = flat or any(values.ndim < 2 for values in columns.values())
    found = weight_columns(columns, weights, flat)
    roles = bookkeeping_roles(columns) | dict.fromkeys(found, "the weights")
    parameters = {name: values for name, values in columns.items() if name not in roles}
    if not parameters:
        raise ValueError(f"The chain has columns {list(columns)}; expected at least one parameter.")
    notes = tuple(
        f"The column {names[0]!r} is taken as {role}, not as a parameter."
        if len(names := [name for name in roles if roles[name] == role]) == 1
        else f"The columns {_listed(names)} are taken as {role}, not as parameters."
        for role in dict.fromkeys(roles.values())
    )
    samples, fields = side_by_side(parameters, 1 if flat else 2)
    chosen = next(iter(found.values()), None)
    if flat:
        log_prob = next((columns[name] for name in roles if roles[name] == LOG_PROB), None)
        return Stored(samples, len(samples), log_prob, chosen, fields, notes=notes)
    if chosen is not None and not steps_first(samples, layout):
        chosen = chosen.T
    return replace(read_array(samples, layout), fields=fields, weights=chosen, notes=notes)


def _listed(names: list[str], most: int = 10) -> str:
    return ", ".join(map(repr, names[:most])) + (f" and {len(names) - most:,} more" if len(names) > most else "")
