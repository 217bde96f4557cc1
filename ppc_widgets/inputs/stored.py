"""The one description of a chain that every reader returns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Array
from .blobs import Reader

Fields = dict[str, Any]  # A name to its column, or to a (nested) list of columns.


@dataclass(frozen=True)
class Stored:
    """A chain where it lies: `(steps, walkers, ndim)` or flat `(draws, ndim)`, read only by slicing."""

    samples: Any
    length: int  # Completed steps; the arrays may be padded beyond them.
    log_prob: Any = None
    weights: Any = None
    fields: Fields = field(default_factory=dict)
    keyed: bool = False  # The sampler's function took a dict.
    burned: bool = False
    notes: tuple[str, ...] = ()
    blobs: Reader | None = None


def no_stored_chain(what: str) -> ValueError:
    return ValueError(f"{what} has no stored chain. Run the sampler first, without store=False.")


def fields_in_order(names: Iterable[Any]) -> Fields:
    """One column for each name."""
    return {str(name): column for column, name in enumerate(names)}


def column_names(fields: Fields, ndim: int) -> tuple[str, ...]:
    names = [f"theta[{column}]" for column in range(ndim)]
    for name, columns in fields.items():
        for index, column in np.ndenumerate(columns):
            names[column] = f"{name}[{', '.join(map(str, index))}]" if index else name
    return tuple(names)


def side_by_side(variables: Mapping[str, Array], leading: int) -> tuple[Array, Fields]:
    """Join arrays that share their first `leading` axes, with one column for each of their other elements."""
    shapes = {name: values.shape for name, values in variables.items()}
    if len({shape[:leading] for shape in shapes.values()}) > 1:
        raise ValueError(f"The chain's columns have shapes {shapes}; expected the same draws in each.")
    fields: Fields = {}
    blocks, used = [], 0
    for name, values in variables.items():
        columns = used + np.arange(int(np.prod(values.shape[leading:]))).reshape(values.shape[leading:])
        fields[name] = columns.tolist()
        blocks.append(values.reshape(*values.shape[:leading], columns.size))
        used += columns.size
    return np.concatenate(blocks, axis=-1), fields
