"""Distributions over parameters, given as SciPy's objects."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
from scipy import special

from ..arrays import Array, Shape
from ..inputs.chains import Fields
from .scipy_objects import draw_from, is_distribution, log_density_of


def _shape_of(factor: Any) -> Shape:
    """Of one draw."""
    if hasattr(factor, "support"):
        return np.shape(factor.support()[0])
    return np.shape(draw_from(factor, (2,), np.random.default_rng(0)))[1:]


def _is_multivariate_normal(factor: Any) -> bool:
    return type(factor).__name__ == "multivariate_normal_frozen"


def _from_scores(factor: Any, scores: Array) -> Array:
    """`scores` has shape `(count, *shape of one draw)`."""
    if _is_multivariate_normal(factor):
        variances, axes = np.linalg.eigh(factor.cov)  # Unlike Cholesky's, this root exists for a singular covariance.
        return factor.mean + (scores.reshape(len(scores), -1) * np.sqrt(variances.clip(0))) @ axes.T
    lower, upper = (factor.icdf, factor.iccdf) if hasattr(factor, "icdf") else (factor.ppf, factor.isf)
    tail = special.ndtr(-abs(scores))
    if scores.ndim > 1:
        return np.where(scores < 0, lower(tail), upper(tail))
    values = np.empty(len(scores))
    values[scores < 0], values[scores >= 0] = lower(tail[scores < 0]), upper(tail[scores >= 0])
    return values


@dataclass(frozen=True)
class Prior:
    """Independent factors, each of one parameter or of several."""

    factors: tuple[Any, ...]
    names: tuple[str, ...] = ()  # One per factor, or none.

    @classmethod
    def recognise(cls, given: Any) -> "Prior | None":
        """A distribution, or a list or dict of them; `None` for anything else."""
        if is_distribution(given):
            return cls((given,))
        factors = tuple(
            given.values() if isinstance(given, Mapping) else given if isinstance(given, list | tuple) else ()
        )
        if not factors or not all(map(is_distribution, factors)):
            return None
        return cls(factors, tuple(map(str, given)) if isinstance(given, Mapping) else ())

    @cached_property
    def _columns(self) -> list[Array]:
        """Each factor's columns of theta, in the shape of one of its draws."""
        shapes = list(map(_shape_of, self.factors))
        ends = np.cumsum(list(map(prod, shapes)))
        return [np.arange(end - prod(shape), end).reshape(shape) for shape, end in zip(shapes, ends)]

    @property
    def fields(self) -> Fields:
        return {name: self._columns[place].tolist() for place, name in enumerate(self.names)}

    @property
    def ndim(self) -> int:
        return sum(columns.size for columns in self._columns)

    @property
    def has_quantiles(self) -> bool:
        """Whether `from_scores` can be used."""
        return all(
            hasattr(factor, "ppf") or hasattr(factor, "icdf") or _is_multivariate_normal(factor)
            for factor in self.factors
        )

    def _blocks(self, count: int, rng: np.random.Generator) -> list[Array]:
        return [np.reshape(draw_from(factor, (count,), rng), (count, -1)).astype(float) for factor in self.factors]

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        return np.hstack(self._blocks(count, rng))

    def log_density(self, theta: Array) -> Array:
        blocks = [theta] if len(self.factors) == 1 else [theta[:, columns] for columns in self._columns]
        terms = [
            np.reshape(log_density_of(factor)(block), (len(theta), -1)) for factor, block in zip(self.factors, blocks)
        ]
        return np.hstack(terms).sum(axis=1)

    def from_scores(self, scores: Array) -> Array:
        """The parameters whose quantiles are those of standard normal `scores`. Both are `(count, ndim)`."""
        blocks = [_from_scores(factor, scores[:, columns]) for factor, columns in zip(self.factors, self._columns)]
        return np.hstack([block.reshape(len(scores), -1) for block in blocks])
