"""Where the true parameters of the mocks come from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from ..families.convention import require_function
from ..families.priors import Prior
from ..families.scipy_objects import is_distribution
from ..inputs.chains import Fields
from ..inputs.draws import Draws, as_draws, column_names
from ..inputs.numbers import as_numbers
from ..jobs.errors import blame
from ..jobs.generators import seed_globals
from ..jobs.job import Job
from .mocks import option_name

_LEAST_DRAWS = 30  # Fewer pairs are taken for bounds.


@dataclass(frozen=True)
class Truths:
    origin: Any  # `Draws`, a `Prior` or the user's function.
    are_refined: bool = False
    doubt: str = ""  # Why the refinement that gave them has not arrived.

    @classmethod
    def of(cls, truths: Any) -> "Truths":
        if isinstance(truths, Truths):
            return truths
        if isinstance(truths, Job):
            truths = truths.result()
        # A refinement, which this layer cannot import.
        if hasattr(truths, "prior_draws") and hasattr(truths, "doubts"):
            return cls(as_draws(truths), are_refined=True, doubt=" ".join(truths.doubts))
        if prior := Prior.recognise(truths):
            return cls(prior)
        if callable(truths):
            require_function(truths, "truths", "rng")
            return cls(truths)
        entries = list(truths.values()) if isinstance(truths, Mapping) else truths if isinstance(truths, list) else []
        are_bounds = entries and all(isinstance(item, tuple) and len(item) == 2 for item in entries)
        if truths is None or any(map(is_distribution, entries)) or (are_bounds and len(entries) < _LEAST_DRAWS):
            raise TypeError(
                f"truths is {truths!r}; expected prior(rng), draws, or a scipy.stats distribution for every parameter. "
                "For bounds, use stats.uniform(low, high - low); to fix a parameter, write prior(rng)."
            )
        return cls(as_draws(truths))

    @property
    def are_draws(self) -> bool:
        return isinstance(self.origin, Draws)

    @property
    def fields(self) -> Fields:
        return self.origin.fields if isinstance(self.origin, Draws | Prior) else {}

    @property
    def keys(self) -> Fields | None:
        return self.fields if self.are_draws and self.origin.keyed else None

    @property
    def columns(self) -> Fields:
        """Every name that `parameters` may hold: "w" for a whole vector, and "w[0]" for one entry."""
        count = 1 + max((int(np.max(at)) for at in self.fields.values()), default=-1)
        return {name: column for column, name in enumerate(column_names(self.fields, count))} | self.fields

    def indices(self, parameters: Any) -> tuple[int, ...]:
        """The `parameters` argument, whose entries are indices or names."""
        given = [parameters] if isinstance(parameters, str) or not np.iterable(parameters) else list(parameters)
        known = self.columns
        if unknown := [item for item in given if isinstance(item, str) and item not in known]:
            offer = f"one of {', '.join(self.fields)}, or an index" if known else "an index: these truths have no names"
            raise ValueError(f"parameters holds {unknown[0]!r}; expected {offer}.")
        columns = [np.ravel(known[item] if isinstance(item, str) else item) for item in given]
        indices = np.concatenate(columns or [np.empty(0)])
        if indices.dtype.kind not in "iu" or indices.min() < 0 or len(set(indices)) < len(indices):
            raise ValueError(f"parameters is {parameters!r}; expected different indices or names, such as [0, 2].")
        return tuple(indices.tolist())

    def columns_in_fit(
        self, fields: Fields, width: int, ndim: int, fitted: tuple[int, ...], in_magic: bool
    ) -> list[int]:
        """Where each fitted parameter stands in a fit's draws: by name if both sides share any, else in order."""
        wanted = [column_names(self.fields, ndim)[index] for index in fitted]
        offered = column_names(fields, width)
        if fields and self.fields and set(wanted) & set(offered):
            if not set(wanted) <= set(offered):
                raise ValueError(f"fit returned the parameters {offered}; expected all of {wanted}.")
            return list(map(offered.index, wanted))
        if width != len(fitted):
            raise ValueError(
                f"fit returned draws of width {width}; expected shape (draws, {len(fitted)}). "
                f"If the fit infers only part of a truth, list its indices in {option_name('parameters', in_magic)}."
            )
        return list(range(width))

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        if isinstance(self.origin, Draws):
            return self.origin.values[rng.choice(len(self.origin), count, p=self.origin.weights)]
        seed_globals(rng)
        try:
            if isinstance(self.origin, Prior):
                return self.origin.draw(count, rng)
            return np.array([_vector(self.origin(rng)) for _ in range(count)])
        except Exception as error:
            raise blame("truths", error) from error


def _vector(truth: Any) -> Array:
    if isinstance(truth, Mapping):
        raise TypeError("It returned a dict; expected a vector. To name the parameters, give a dict of distributions.")
    vector = np.atleast_1d(as_numbers(truth, "What it returned"))
    if vector.ndim != 1 or not np.isfinite(vector).all():
        raise ValueError(
            f"It returned {np.array2string(vector, threshold=9)}, of shape {vector.shape}; "
            "expected one finite parameter vector."
        )
    return vector
