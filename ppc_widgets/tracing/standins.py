"""What stands in for the data while the sampler's function runs, and what arithmetic makes of it.

A stand-in carries three data sets at once: the probes. Whatever is done to single points is done to all three, so
each point's term in the log-likelihood is known at three values. `operations.py` has the rules.
"""

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Array, Shape
from ..families.base import Family
from .points import NOT_DATA
from .refusal import NotFollowedError, here

_SELF = {"values", "value", "data", "array", "iloc", "loc", "real"}  # What a column calls its own numbers.
_METHODS_OF_NUMPY = {"sum", "mean", "dot", "reshape", "ravel", "squeeze", "transpose", "take", "clip", "round"}


@dataclass
class Log:
    """What happened during one call."""

    probes: Array  # (3, points)
    rules: Callable[[Any, tuple[Any, ...], dict[str, Any]], Any]  # Applies a NumPy function to stand-ins.
    escaped: list["Traced"] = field(default_factory=list)  # Single numbers that were turned into floats.
    doubt: NotFollowedError | None = None  # The first step that might not be followed.

    def note(self, reason: str) -> None:
        self.doubt = self.doubt or NotFollowedError(reason, here())


LOG: ContextVar[Log] = ContextVar("tracing log")


class Traced(np.lib.mixins.NDArrayOperatorsMixin):
    """A value that depends on the data. `concrete` is what it is for the first probe."""

    concrete: Any
    __array_priority__ = __pandas_priority__ = 5000

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, out: Any = None, **options: Any) -> Any:
        if method == "reduce" and ufunc is np.add:
            return LOG.get().rules(np.sum, inputs, {"axis": 0} | options)
        return LOG.get().rules(ufunc if method == "__call__" else getattr(ufunc, method), inputs, options)

    def __array_function__(self, function: Any, types: Any, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
        return LOG.get().rules(function, args, options)

    def _escape(self) -> Any:
        log = LOG.get()
        if np.asarray(self.concrete).dtype == bool:
            return self.concrete  # Masks of gaps and tests of finiteness are everywhere. Verification shows the rest.
        if self.size == 1:
            log.escaped.append(self)
        else:
            log.note("the data pass here into code that cannot be followed")
        return self.concrete

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self._escape(), dtype)

    def __float__(self) -> float:
        return float(np.asarray(self._escape()).item())

    def __int__(self) -> int:
        return int(self.__float__())

    def __bool__(self) -> bool:
        return bool(self.concrete)

    def __format__(self, specification: str) -> str:
        return format(self.concrete, specification)

    def __len__(self) -> int:
        return len(self.concrete)

    def __iter__(self) -> Iterator[Any]:
        return (self[row] for row in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        return LOG.get().rules(index, (self, concrete(key)), {})

    @property
    def shape(self) -> Shape:
        return np.shape(self.concrete)

    @property
    def size(self) -> int:
        return np.size(self.concrete)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "concrete":
            raise AttributeError(name)
        if name in ("T", "flatten"):
            return np.transpose(self) if name == "T" else self.ravel
        if name == "reshape":
            return lambda *shape: np.reshape(self, shape[0] if len(shape) == 1 else shape)
        if name in _METHODS_OF_NUMPY:
            return lambda *args, **options: getattr(np, name)(self, *args, **options)
        if name in ("to_numpy", "tolist", "copy", "item") or (name in _SELF and not hasattr(self.concrete, "unit")):
            return self if name in _SELF else lambda *args, **options: self[...]
        if callable(member := getattr(self.concrete, name)):
            return lambda *args, **options: LOG.get().rules(Member(name), (self, *args), options)
        return (
            LOG.get().rules(Member(name), (self,), {}) if np.shape(member) == self.shape and name in _SELF else member
        )


def index(array: Any, key: Any) -> Any:
    return np.asanyarray(array)[key]


@dataclass(frozen=True)
class Member:
    """An array's method or attribute, as a function."""

    __name__: str

    def __call__(self, array: Any, *args: Any, **options: Any) -> Any:
        member = getattr(array, self.__name__)
        return member(*args, **options) if callable(member) else member


def concrete(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(concrete, value))
    return value.concrete if isinstance(value, Traced) else value


@dataclass(frozen=True)
class Stated:
    """A term that one of SciPy's distributions gave."""

    generic: Any  # Such as `scipy.stats.t`.
    parameters: dict[str, Any]
    argument: "Pointwise"
    side: int  # 0 for a density, −1 for a CDF and +1 for a survival function.
    is_log: bool


class Pointwise(Traced):
    """Each element depends on one point at most. `slots` say which: array's number × points + point."""

    def __init__(self, probed: Array, slots: Array, stated: Stated | None = None) -> None:
        self.probed, self.slots, self.stated, self.concrete = probed, slots, stated, probed[0]

    def __setitem__(self, key: Any, value: Any) -> None:
        if not self.probed.flags.writeable:
            raise NotFollowedError("it changes the data in place", here())
        key, probed, slots = concrete(key), self.probed.copy(), np.array(self.slots)
        for probe, values in enumerate(probed):
            values[key] = value.probed[probe] if isinstance(value, Pointwise) else value
        slots[key] = value.slots if isinstance(value, Pointwise) else NOT_DATA
        LOG.get().note("some points' terms are replaced here")
        Pointwise.__init__(self, probed, slots)

    def slopes(self) -> Array:
        """Of a straight function of each point. They are rounded, so that equal ones stay equal from draw to draw."""
        probes = LOG.get().probes
        steps = (probes[1] - probes[0])[self.slots % probes.shape[1]]
        mantissa, exponent = np.frexp(np.asarray(self.probed[1] - self.probed[0]) / steps)
        return np.ldexp(np.round(mantissa * 2.0**40), exponent - 40)


class Mapped(Traced):
    """A vector that is linear in the data: `steps`, each a function and its other arguments, act on their changes."""

    def __init__(self, value: Any, slots: Array, steps: tuple[tuple[Any, ...], ...]) -> None:
        self.concrete, self.slots, self.steps = value, slots, steps


class Sum(Traced):
    """The total of its elements is Σ weight × part, over `parts`, plus a `constant` that no data enter."""

    def __init__(self, value: Any, parts: list[tuple[float, Any]], constant: float = 0.0) -> None:
        self.concrete, self.parts, self.constant, self.place = value, parts, constant, here()


class Opaque(Traced):
    """A function of the data that is not followed. That matters only if the log-probability depends on it."""

    def __init__(self, value: Any, cause: NotFollowedError, square: Any = None) -> None:
        self.concrete, self.cause, self.square = value, cause, square  # A norm's square can be followed.


@dataclass(frozen=True)
class Form:
    """The dot product of two vectors that are linear in the data."""

    left: Mapped
    right: Mapped


@dataclass(frozen=True)
class Correlated:
    """A library's log-likelihood of many points at once. `family` is that of the data at `slots`."""

    slots: Array
    family: Family
    value: float
