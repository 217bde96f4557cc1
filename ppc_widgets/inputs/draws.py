"""Posterior draws, from whatever holds them."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Array
from .blobs import Blobs
from .chains import adapt, file_of, with_parameter_names
from .hdf import read_hdf
from .numbers import as_numbers
from .selection import Trace, select
from .stored import Fields, Stored, column_names, fields_in_order

__all__ = ["Draws", "as_draws", "column_names"]


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Draws:
    """Draws from a sampler, a chain file, an array, a table or an ArviZ tree. The source is never changed.

    `discard` and `thin` mean what they do in emcee. Without `discard`, a chain that has walkers loses its
    burn-in and its stuck walkers, and `notes` says what was cut. On another `Draws`, they count the
    steps that it holds.

    `layout` names the first axis where the values do not show it: "steps" or "walkers", or "draws" for a dict
    of vectors. `weights` is an array with one weight per draw, the name of the column that holds them, or
    False if a column called "weight" is a parameter.

    >>> draws = Draws({"slope": [1.0, 1.2, 0.9], "offset": [0.1, 0.0, 0.2], "weight": [2, 1, 1]})
    >>> draws.names, draws.values.shape, draws.weights.tolist()
    (('slope', 'offset'), (3, 2), [0.5, 0.25, 0.25])
    """

    values: Array  # (draws, ndim)
    weights: Array | None  # Sum to one; `None` for equal weights.
    log_prob: Array | None
    strands: Array  # The walker, or the stretch of a flat chain, that each draw came from.
    fields: Fields
    keyed: bool
    discard: int
    thin: int
    dropped_walkers: tuple[int, ...]
    tau: Array | None
    trace: Trace | None
    notes: tuple[str, ...]
    blobs: Blobs | None = None  # They stay behind when the draws are copied, sent or saved.

    def __init__(
        self,
        chain: Any,
        *,
        discard: int | None = None,
        thin: int | None = None,
        names: Sequence[str] | None = None,
        weights: Any = None,
        layout: str | None = None,
    ) -> None:
        if layout not in (None, "steps", "walkers", "draws"):
            raise ValueError(
                f'layout is {layout!r}; expected "steps", "walkers" or "draws", the first axis of the array.'
            )
        weight_array = None if weights is False or isinstance(weights, str) else weights

        def extract(stored: Stored, discard: int | None = discard) -> dict[str, Any]:
            stored = with_parameter_names(stored, chain)
            fields = stored.fields if names is None else _named(names, stored.samples.shape[-1])
            return select(stored, discard, thin) | {"fields": fields, "keyed": stored.keyed}

        def weighted(stored: Stored) -> Stored:
            if isinstance(weights, str) and stored.weights is None:
                raise ValueError(f"weights is {weights!r}, but the chain is not a table; expected one weight per draw.")
            return stored if weight_array is None else replace(stored, weights=weight_array)

        chain = getattr(chain, "draws", chain) if hasattr(chain, "save") else chain
        if isinstance(chain, Draws):
            if isinstance(weights, str):
                raise ValueError(f"weights is {weights!r}, but a Draws is not a table; expected one weight per draw.")
            # Its burn-in is already cut, and its notes already say what is wrong with the run.
            again = extract(_by_step(chain, weight_array), 0 if discard is None else discard)
            vars(self).update(again, notes=chain.notes)
        elif file := file_of(chain):
            vars(self).update(read_hdf(*file, lambda stored: extract(weighted(stored))))
        else:
            vars(self).update(extract(weighted(adapt(chain, layout, weights))))
        self.values.flags.writeable = False

    @property
    def names(self) -> tuple[str, ...]:
        """One name per column."""
        return column_names(self.fields, self.values.shape[1])

    @property
    def effective_size(self) -> float:
        """Kish's effective number of draws under the weights."""
        return float(len(self) if self.weights is None else 1 / (self.weights @ self.weights))

    def order(self, count: int, rng: np.random.Generator) -> Array:
        """Rows for `count` uses, spread over the whole chain. A larger count only adds to the end."""
        if self.weights is None:
            return rng.permutation(len(self))[np.arange(count) % len(self)]
        return rng.choice(len(self), count, p=self.weights)

    def subset(self, rows: Array) -> "Draws":
        """These rows alone, equally weighted and without the trace."""
        log_prob = None if self.log_prob is None else self.log_prob[rows]
        return with_fields(
            self, values=self.values[rows], strands=self.strands[rows], log_prob=log_prob, weights=None, trace=None
        )

    @property
    def has_blobs(self) -> bool:
        return self.blobs is not None and self.blobs.read is not None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"blobs": None}

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return "\n".join([f"<Draws: {len(self):,} of {', '.join(self.names) or 'no parameters'}>", *self.notes])


def with_fields(draws: Draws, **changes: Any) -> Draws:
    """As `dataclasses.replace`, but without reading the chain again. The blobs stay behind, unless they are given."""
    changed = copy.copy(draws)
    vars(changed).update(changes)
    return changed


def _by_step(draws: Draws, weights: Any) -> Stored:
    """`draws` with its rows put back into steps and walkers, if it had any, so that they can be selected again."""
    weights = draws.weights if weights is None else weights
    blobs = draws.blobs.at if draws.blobs and draws.has_blobs else None
    flat = Stored(draws.values, len(draws), draws.log_prob, weights, draws.fields, draws.keyed, blobs=blobs)
    if draws.trace is None or np.isin(draws.trace.walkers, draws.dropped_walkers, invert=True).sum() == 1:
        return flat
    # A step begins where the walkers' numbers start again. Its length varies if some draws were not finite.
    walkers = draws.strands
    steps = np.cumsum(np.diff(walkers, prepend=-1) <= 0)

    def grid(rows: Array, missing: float) -> Array:
        filled = np.full((steps[-1] + 1, walkers.max() + 1, *rows.shape[1:]), missing)
        filled[steps, walkers] = rows
        return filled

    if weights is not None and np.shape(weights) == (len(draws),):
        weights = grid(as_numbers(weights, "weights"), 0.0)
    log_prob = None if draws.log_prob is None else grid(draws.log_prob, np.nan)
    samples = grid(draws.values, np.nan)
    rows = grid(np.arange(len(draws)), 0).astype(np.intp).ravel()
    by_position = None if blobs is None else lambda positions: blobs(rows[positions])
    return replace(flat, samples=samples, length=len(samples), log_prob=log_prob, weights=weights, blobs=by_position)


def _named(names: Sequence[str], ndim: int) -> Fields:
    names = [names] if isinstance(names, str) else [str(name) for name in names]
    if len(names) != ndim or len(set(names)) != ndim:
        raise ValueError(f"names is {names}; expected {ndim} different names, one per parameter of the chain.")
    return fields_in_order(names)


def as_draws(chain: Any, discard: int | None = None, thin: int | None = None) -> Draws:
    """`chain` as draws. `None`, a model without parameters, is one draw of nothing."""
    if isinstance(chain, Draws) and discard is None and thin is None:
        return chain
    if chain is not None:
        return Draws(chain, discard=discard, thin=thin)
    return with_fields(Draws([0.0]), values=np.empty((1, 0)))
