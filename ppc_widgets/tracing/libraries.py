"""Meeting the library calls that would turn a stand-in into a plain array before NumPy could hand it over."""

import builtins
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial, wraps
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
from scipy import special

from ..arrays import Array
from ..families.base import Family
from ..families.gaussian import MultivariateNormal
from ..families.processes import GaussianProcess, library_of_process
from ..families.scipy_adapter import named_arguments
from ..families.scipy_objects import is_distribution
from .function import SamplersFunction
from .operations import SOLVERS, apply, elementwise, has_traced, stacked, traced_in
from .points import NOT_DATA, Points
from .standins import LOG, Correlated, Pointwise, Stated, Sum, Traced, concrete
from .swapping import PROCESS_LIBRARIES, LazyModule, Swapped, library_of, table_with_values, with_values
from .tables import TracedTable

_CONVERTERS = (np.array, np.asarray, np.asanyarray, np.ascontiguousarray, np.asarray_chkfinite)
_FOR_ARRAYS: dict[Any, Any] = {
    math.pow: np.power,
    math.sqrt: np.sqrt,
    math.exp: np.exp,
    math.log: np.log,
    math.lgamma: special.gammaln,
}
_SIDES = {"pdf": 0, "pmf": 0, "cdf": -1, "sf": 1}


class Probed(Swapped):
    """`copy` is the function with stand-ins for the data, which carry `probes`, `(3, points)`."""

    def __init__(self, function: SamplersFunction, points: Points, probes: Array) -> None:
        self._arrays = 0
        super().__init__(function, points, probes)

    def _slots(self) -> Array:
        """A new number for each point, so that two equal arrays can be told apart."""
        self._arrays += 1
        return np.arange(self._values.shape[1]) + (self._arrays - 1) * self._values.shape[1]

    def _swap_array(self, original: Any, points: Array) -> Any:
        probed = stacked([with_values(original, points, values) for values in self._values])
        probed.flags.writeable = False
        return Pointwise(probed, np.where(points == NOT_DATA, NOT_DATA, self._slots()[points]))

    def _swap_table(self, table: Any, found: dict[Any, Array]) -> Any:
        numbered = table
        for name, points in found.items():
            numbered = table_with_values(numbered, {name: points}, self._slots().astype(float))
        return TracedTable([*(table_with_values(table, found, values) for values in self._values), numbered])

    def _new_copy(self, value: Any) -> Any:
        return met if (met := _met(value)) is not value else _met_process(super()._new_copy(value))

    def _array(self, array: Array) -> Array:
        return _with_dot(super()._array(array))

    def _function(self, function: FunctionType) -> FunctionType:
        dunders = {name: value for name, value in function.__globals__.items() if name.startswith("__")}
        self._keep(
            function.__globals__,
            dunders | {"__builtins__": vars(builtins) | {"__import__": self._import, "float": _Float}},
        )
        return super()._function(function)

    def _import(self, *args: Any, **options: Any) -> Any:
        """For an import inside the function. Compiled code imports through this too, and names no members."""
        module = builtins.__import__(*args, **options)
        return module if len(args) > 3 and args[3] == [] else self._copy(module)


class _LikeFloat(type):
    def __call__(cls, *args: Any) -> Any:
        return args[0].squeeze() if args and isinstance(args[0], Traced) else float(*args)

    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, float)


class _Float(float, metaclass=_LikeFloat):
    """Python's `float`, but it lets a stand-in through."""

    dtype = np.dtype(float)  # So that it also serves as `dtype=float`.


class _Matrix(np.ndarray[Any, Any]):
    """An array's own `dot` method would not hand over to a stand-in, as `np.dot` does."""

    def dot(self, other: Any) -> Any:  # type: ignore[override]
        return np.dot(np.asarray(self), other)


def _with_dot(array: Any) -> Any:
    return (
        array.view(_Matrix) if type(array) is np.ndarray and array.ndim == 2 and len(set(array.shape)) == 1 else array
    )


def _met(value: Any) -> Any:
    """A library's module, function or distribution, in a form that takes stand-ins. Anything else is left as it is."""
    if isinstance(value, ModuleType):
        is_met = value.__name__.partition(".")[0] in ("math", "numpy", "scipy", *PROCESS_LIBRARIES)
        return LazyModule(value, _met) if is_met else value
    if isinstance(value, type) and value.__module__.startswith("scipy.stats") and is_distribution(value):
        return lambda *args, **options: _met(value(*args, **options))  # A new-style distribution.
    if value is np.ma.sum:
        return np.sum
    if isinstance(value, type):
        return _process_class(value) if value.__module__.partition(".")[0] in PROCESS_LIBRARIES else value
    if isinstance(value, MethodType) and library_of(value.__self__) == "scipy" and is_distribution(value.__self__):
        return getattr(_Distribution.of(value.__self__), value.__name__)
    if library_of(value) == "scipy" and is_distribution(value):
        return _Distribution.of(value)
    if isinstance(value, BuiltinFunctionType) and value in _FOR_ARRAYS:
        return lambda *args: (_FOR_ARRAYS[value] if has_traced(args) else value)(*args)
    if value is np.linalg.inv or value is np.linalg.pinv:
        return lambda *args, **options: _with_dot(value(*args, **options))
    if any(value is converter for converter in _CONVERTERS):
        return partial(_convert, value)
    if (
        isinstance(value, FunctionType)
        and value.__module__.startswith("scipy.")
        and value.__name__ in (*SOLVERS, "factorial", "norm")
    ):
        return wraps(value)(lambda *args, **options: _call(value, args, options))
    return value


def _call(function: Any, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    return apply(function, args, options) if has_traced(args) else function(*args, **options)


def _convert(converter: Any, value: Any, *args: Any, **options: Any) -> Any:
    if isinstance(value, Traced):
        return value[...]
    if (
        type(value) in (list, tuple)
        and all(isinstance(item, Pointwise) for item in traced_in(value))
        and has_traced(value)
    ):
        return apply(np.stack, (value,), {})
    return converter(value, *args, **options)


def _correlated(value: Any, argument: Any, family: Callable[[], Family]) -> Any:
    """The log-likelihood `value` of `argument`, which is ±data plus a constant, under a Gaussian `family`."""
    if not isinstance(argument, Pointwise) or (argument.slots == NOT_DATA).any():
        LOG.get().note("what the library gets here is not the data less a model")
        return value
    made, probes = family(), LOG.get().probes
    mean = probes[0][argument.slots % probes.shape[1]] + np.sign(argument.slopes()) * (
        made.parameters[0] - argument.concrete
    )
    return Sum(value, [(1.0, Correlated(argument.slots, made._with(mean=mean), float(np.sum(value))))])


@dataclass(frozen=True)
class _Distribution:
    """One of SciPy's, with any arguments that it was frozen with."""

    generic: Any
    args: tuple[Any, ...] = ()
    options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, distribution: Any) -> "_Distribution":
        if hasattr(distribution, "dist"):
            return cls(distribution.dist, distribution.args, distribution.kwds)
        return cls(distribution)

    def __call__(self, *args: Any, **options: Any) -> "_Distribution":
        return _Distribution(self.generic, args, options)

    def __getattr__(self, name: str) -> Any:
        if name.removeprefix("log") in _SIDES:
            return partial(self._evaluate, name)
        return getattr(self.generic(*self.args, **self.options) if self.args or self.options else self.generic, name)

    def _evaluate(self, name: str, *args: Any, **options: Any) -> Any:
        args, options, method = (*args, *self.args), options | self.options, getattr(self.generic, name)
        args = (options.pop(key), *args) if (key := "x" if "x" in options else "k") in options else args
        if not has_traced((*args, *options.values())):
            return method(*args, **options)
        if type(self.generic).__name__.startswith("multivariate_normal") and name == "logpdf":
            return self._multivariate(method, *args, **options)
        are_pointwise = all(isinstance(item, Pointwise) for item in traced_in((*args, *options.values())))
        if (
            not (hasattr(self.generic, "support") and are_pointwise)
            or (result := elementwise(method, args, options)) is None
        ):
            return apply(method, args, options)
        if hasattr(self.generic, "shapes") and not has_traced((*args[1:], *options.values())):
            parameters, side = named_arguments(self.generic, args[1:], options), _SIDES[name.removeprefix("log")]
            result.stated = Stated(self.generic, parameters, args[0], side, name.startswith("log"))
        return result

    def _multivariate(self, method: Any, x: Any, mean: Any = None, cov: Any = None, **options: Any) -> Any:
        is_frozen = type(self.generic).__name__.endswith("_frozen")
        mean, cov = (self.generic.mean, self.generic.cov) if is_frozen else (mean, 1 if cov is None else cov)
        value = method(concrete(x)) if is_frozen else method(concrete(x), concrete(mean), concrete(cov), **options)
        x, mean = (mean, x) if isinstance(mean, Traced) else (x, mean)  # The density is symmetric in the two.
        cov = concrete(getattr(cov, "covariance", cov))
        matrix = cov if np.ndim(cov) == 2 else np.eye(np.shape(x)[-1]) * cov
        return _correlated(value, x, lambda: MultivariateNormal(0.0 if mean is None else concrete(mean), matrix))


@cache
def _process_class(kind: type) -> type:
    """For a class of Gaussian process, a subclass whose likelihood takes a stand-in."""
    if not hasattr(kind, "log_likelihood") or not library_of_process(object.__new__(kind)):
        return kind

    def log_likelihood(self: Any, y: Any, *args: Any, **options: Any) -> Any:
        value = kind.log_likelihood(self, concrete(y), *args, **options)
        return (
            _correlated(value, y, partial(GaussianProcess.of, self))
            if isinstance(y, Traced) and np.isfinite(value)
            else value
        )

    return type(kind.__name__, (kind,), {"log_likelihood": log_likelihood, "__slots__": (), "__module__": __name__})


def _met_process(copied: Any) -> Any:
    if library_of(copied) in PROCESS_LIBRARIES and library_of_process(copied):
        object.__setattr__(copied, "__class__", _process_class(copied.__class__))
    return copied
