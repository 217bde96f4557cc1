"""What was read, in words."""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from ..arrays import Array
from ..families import Censored, Family, Normal
from ..jobs.variables import parts
from .function import SamplersFunction
from .points import Points
from .swapping import numbers_in, table_columns
from .verification import Candidate

_MOST_VARIABLES = 2000
_ERRORS = re.compile(r"err|sig|std|sd|unc|noise|^d[a-z]$|^e_", re.IGNORECASE)


def variables(function: SamplersFunction) -> Iterator[tuple[str, Any]]:
    """Each array and float within the function's reach, nearest first, by the name that the user knows."""
    code = getattr(function.function, "__code__", None)
    names = code.co_varnames[1 + hasattr(function.function, "__self__") : code.co_argcount] if code else ()
    given = {names[index] if index < len(names) else f"args[{index}]": item for index, item in enumerate(function.args)}
    queue, seen = deque([*(given | function.kwargs).items(), (function.name, function.function)]), dict[int, Any]()
    while queue and len(seen) < _MOST_VARIABLES:
        name, value = queue.popleft()
        if id(value) in seen:
            continue
        seen[id(value)] = value
        with suppress(Exception):  # An object that resists being looked into is passed over.
            if columns := table_columns(value):
                queue.extend((f"{name}[{key!r}]", item) for key, item in columns.items())
            elif isinstance(value, float) or numbers_in(value) is not None:
                yield name, value
            else:
                queue.extend(parts(value, name).items())


def summary(candidate: Candidate) -> str:
    """Such as "independent Normal, 50 points; sd varies with θ"."""
    family = candidate.families[0]
    inner = family.uncensored
    name = "Bernoulli" if inner.name == "Binomial" and (inner.parameters[0] == 1).all() else inner.name
    words = f"{'independent ' * family.is_independent}{name}, {candidate.grid.size:,} points"
    if isinstance(family, Censored):
        words += f" (limits: {np.count_nonzero(family.sides):,})"
    if (sds := _sds(candidate)) is not None:
        words += "; sd" if family.is_independent else "; the covariance"
        words += " is fixed" if _are_fixed(sds) else " varies with θ"
    return words


def _sd(family: Family, candidate: Candidate) -> Array | None:
    if isinstance(family, Normal):
        return np.broadcast_to(family.sd[0, 0], candidate.grid.size)
    lower = getattr(next(iter(getattr(family, "factors", ())), None), "lower", None)
    if lower is not None:
        return np.resize(np.sqrt(np.vecdot(lower, lower)), candidate.grid.size)
    return None


def _sds(candidate: Candidate) -> list[Array] | None:
    sds = [sd for family in candidate.families if (sd := _sd(family.uncensored, candidate)) is not None]
    return sds or None


def _are_fixed(sds: list[Array]) -> bool:
    return all(np.allclose(item, sds[0], 1e-7, 0) for item in sds)


def describe(function: SamplersFunction, points: Points, candidate: Candidate) -> list[str]:
    notes = [f"Read from {function.name}: {summary(candidate)}."]
    if unused := np.count_nonzero(~np.isnan(points.values[candidate.span])) - candidate.grid.size:
        notes.append(f"{unused:,} points do not enter {function.name}, and are left out.")
    sds = _sds(candidate)
    if sds and _are_fixed(sds):
        with np.errstate(all="ignore"):
            notes += _multiple_of_errors(function, candidate, sds[0])
    return notes


def _as_errors(name: str, value: Any, candidate: Candidate) -> Iterator[tuple[str, Array]]:
    """The errors that a variable could stand for, at the points that are read."""
    numbers, grid = np.asarray(value, float), candidate.grid
    if numbers.shape == (grid.size, grid.size):
        yield f"the errors in {name}", np.sqrt(numbers.diagonal())
        if grid.size <= 2000 and not candidate.families[0].is_independent:
            with suppress(np.linalg.LinAlgError):
                yield f"the errors in {name}", np.sqrt(np.linalg.inv(numbers).diagonal())
    elif numbers.size in (1, grid.size, np.prod(grid.shape)):
        flat = grid.flatten(numbers.reshape(grid.shape)) if numbers.size == np.prod(grid.shape) else numbers.ravel()
        yield from (
            (words, flat**power)
            for words, power in ((name, 1), (f"√{name}", 0.5), (f"1/√{name}", -0.5), (f"1/{name}", -1))
        )
    elif numbers.ndim == 2 and min(numbers.shape) <= 16:
        is_by_column = len(numbers) > numbers.shape[1]
        for index, column in enumerate(numbers.T if is_by_column else numbers):
            yield from _as_errors(f"{name}[{':, ' * is_by_column}{index}]", column, candidate)


def _multiple_of_errors(function: SamplersFunction, candidate: Candidate, sd: Array) -> list[str]:
    """A sentence, if the errors that the likelihood implies are a constant other than 1 times some that it reads."""
    found, is_near = [], partial(np.isclose, rtol=1e-6, atol=0)
    for name, value in variables(function):
        for words, errors in _as_errors(name, value, candidate):
            ratios = sd / errors
            if np.isfinite(ratios[0]) and ratios[0] > 0 and is_near(ratios, ratios[0]).all():
                found.append((words, name, ratios[0]))
    if any(is_near(ratio, 1) for _, _, ratio in found):
        return []
    count = len(sd)
    causes = {
        0.5**0.5: "the ½ in −χ²/2 is missing",
        count**0.5: "χ² is divided by the number of points",
        (count / 2) ** 0.5: "χ² is divided by the number of points, and not by 2",
    }
    known = [
        (words, ratio, f": {cause}")
        for words, _, ratio in found
        for factor, cause in causes.items()
        if is_near(ratio, factor)
    ]
    # Equal errors are a multiple of every constant, so there only the name can tell.
    is_telling = not is_near(sd, sd[0]).all()
    others = [(words, ratio, "") for words, name, ratio in found if is_telling or _ERRORS.search(name)]
    return [
        f"The errors that were fitted, and are checked, are {ratio:.3g} times {words}{cause}."
        for words, ratio, cause in (known or others)[:1]
    ]
