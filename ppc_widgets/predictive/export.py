"""A check's kept replicates as ArviZ's tree."""

from typing import Any

import numpy as np

from ..inputs.walkers import walkers_of
from .record import CheckRecord


def to_arviz(record: CheckRecord) -> Any:
    import arviz

    replicates = record.replicates[:: record.kept_per_draw]
    rows = record.draw_index[:: record.per_draw][: len(replicates)]
    # Walker by walker, in the order of their steps, or ArviZ would take the draws for independent.
    order = np.lexsort((rows, walkers_of(record.draws)[rows]))
    grid, theta = record.observed.grid, record.draws.values[rows[order]]
    fields = record.draws.fields or ({"theta": list(range(theta.shape[1]))} if theta.shape[1] else {})
    kind = np.int64 if record.is_discrete else float
    # xarray takes a slash for a path.
    names = {name: name.replace("/", "_") + "_" * ("/" in name and name.replace("/", "_") in fields) for name in fields}
    groups = {
        "posterior": {names[name]: theta[None, :, columns] for name, columns in fields.items()},
        # Gaps stay out: a NaN would spoil every leave-one-out sum.
        "observed_data": {"y": grid.for_user(record.observed.values[None])[0].astype(kind)},
        "posterior_predictive": {"y": grid.for_user(replicates[order])[None].astype(kind, copy=False)},
        "log_likelihood": {"y": grid.for_user(record.pointwise[order])[None]} if len(record.pointwise) else {},
    }
    groups = {name: variables for name, variables in groups.items() if variables}
    from_dict: Any = arviz.from_dict  # Its signature changed in ArviZ 1.
    return from_dict(**groups) if arviz.__version__.startswith("0.") else from_dict(groups)
