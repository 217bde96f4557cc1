"""SciPy's distribution objects, old and new in style. They are known by what they offer, to spare the import."""

import copy
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from ..arrays import Array, Shape


def is_distribution(candidate: Any) -> bool:
    return any(hasattr(candidate, method) for method in ("rvs", "icdf", "logpmf"))


def is_discrete(distribution: Any) -> bool:
    if hasattr(distribution, "icdf"):  # New-style ones offer both a density and a mass.
        return any(base.__name__ == "DiscreteDistribution" for base in type(distribution).__mro__)
    return hasattr(distribution, "logpmf")


def log_density_of(distribution: Any) -> Callable[[Array], Array]:
    return distribution.logpmf if is_discrete(distribution) else distribution.logpdf


def draw_from(distribution: Any, size: Shape, rng: Generator) -> Array:
    """`size` independent draws of the whole distribution, whatever its own shape."""
    if hasattr(distribution, "icdf"):
        return distribution.sample(size, rng=rng)
    own = np.shape(distribution.support()[0]) if hasattr(distribution, "support") else ()
    return distribution.rvs(size=(*size, *own), random_state=rng)


def name_of(distribution: Any) -> str:
    generic = getattr(distribution, "dist", distribution)
    kind = type(generic).__name__.removesuffix("_frozen").removesuffix("_gen")
    return f"scipy.stats.{kind}" if hasattr(sys.modules.get("scipy.stats"), kind) else kind


def copy_of(distribution: Any) -> Any:
    """SciPy's objects refer to the arrays they were given, which a model may fill again at the next draw."""
    # `deepcopy` would make a new-style `Normal` by calling `__new__` without arguments, and that gives a standard
    # normal. So new-style objects are made here, and `deepcopy` finds them in its memo.
    originals = list(_new_style_parts(distribution))
    memo = {id(item): object.__new__(type(item)) for item in originals}
    try:
        for item in originals:
            vars(memo[id(item)]).update(copy.deepcopy(vars(item), memo))
        return copy.deepcopy(distribution, memo)
    except TypeError:  # The user's own class may hold something that cannot be copied, such as an open file.
        return distribution


def _new_style_parts(item: Any) -> Iterator[Any]:
    """`item`, if it is a new-style distribution, and those that it transforms or mixes."""
    if hasattr(item, "icdf") and hasattr(item, "__dict__"):
        yield item
        for value in vars(item).values():
            for part in value if isinstance(value, list | tuple) else [value]:
                yield from _new_style_parts(part)
