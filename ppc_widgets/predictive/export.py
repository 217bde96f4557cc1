"""A check's kept replicates as ArviZ's tree."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ..inputs.walkers import walkers_of
from .record import CheckRecord


def _safe_names(names: Iterable[str]) -> dict[str, str]:
    """xarray takes a slash for a path."""
    taken = list(names)
    return {name: name.replace("/", "_") + "_" * ("/" in name and name.replace("/", "_") in taken) for name in taken}


def to_arviz(records: Mapping[str, CheckRecord]) -> Any:
    """From one record for each variable, all of the same run."""
    import arviz

    first = next(iter(records.values()))
    count = min(len(record.replicates[:: record.kept_per_draw]) for record in records.values())
    rows = first.draw_index[:: first.per_draw][:count]
    # Walker by walker, in the order of their steps, or ArviZ would take the draws for independent.
    order = np.lexsort((rows, walkers_of(first.draws)[rows]))
    theta = first.draws.values[rows[order]]
    fields = first.draws.fields or ({"theta": list(range(theta.shape[1]))} if theta.shape[1] else {})
    groups: dict[str, dict[str, Any]] = {"observed_data": {}, "posterior_predictive": {}, "log_likelihood": {}}
    groups["posterior"] = {safe: theta[None, :, fields[name]] for name, safe in _safe_names(fields).items()}
    for name, record in zip(_safe_names(records).values(), records.values()):
        grid, kind = record.observed.grid, np.int64 if record.is_discrete else float
        # Gaps stay out: a NaN would spoil every leave-one-out sum.
        groups["observed_data"][name] = grid.for_user(record.observed.values[None])[0].astype(kind)
        replicates = record.replicates[:: record.kept_per_draw][order]
        groups["posterior_predictive"][name] = grid.for_user(replicates)[None].astype(kind, copy=False)
        if len(record.pointwise):
            groups["log_likelihood"][name] = grid.for_user(record.pointwise[order])[None]
    groups = {name: variables for name, variables in groups.items() if variables}
    from_dict: Any = arviz.from_dict  # Its signature changed in ArviZ 1.
    return from_dict(**groups) if arviz.__version__.startswith("0.") else from_dict(groups)
