"""What NumPy's functions make of stand-ins. A rule that is too bold costs nothing: every reading is verified."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..arrays import Array
from .points import NOT_DATA
from .refusal import NotFollowedError, here
from .standins import LOG, Form, Mapped, Member, Opaque, Pointwise, Sum, Traced, concrete, index

Arguments = tuple[Any, ...]
Options = dict[str, Any]

_QUIET = {"add", "subtract", "multiply", "divide", "negative", "square", "power", "isfinite", "isnan", "invert"}
_ELEMENTWISE = {"where", "clip", "round", "nan_to_num", "real", "astype", "filled", "factorial"}
_ELEMENTWISE |= {"to", "to_value", "value", "decompose"}  # Of quantities.
_REARRANGING = {"index", "reshape", "ravel", "squeeze", "transpose", "take", "compress", "delete", "flip", "tile"}
_REARRANGING |= {"repeat", "copy", "concatenate", "hstack", "vstack", "stack", "column_stack", "broadcast_to"}
_REARRANGING |= {"atleast_1d", "atleast_2d", "expand_dims"}
_PRODUCTS = {"matmul", "dot", "inner", "vdot", "vecdot", "einsum", "tensordot", "multi_dot"}
SOLVERS = {"solve", "cho_solve", "solve_triangular", "lu_solve", "solveh_banded", "cho_solve_banded"}
_ABOUT_SHAPE = {"shape", "size", "ndim", "zeros_like", "ones_like", "empty_like", "full_like", "result_type"}


def traced_in(values: Any) -> Iterator[Traced]:
    for value in values:
        if isinstance(value, Traced):
            yield value
        elif type(value) in (list, tuple):
            yield from traced_in(value)


def has_traced(values: Any) -> bool:
    return next(traced_in(values), None) is not None


def _mapping(values: Any, convert: Callable[[Any], Any]) -> Any:
    return [
        _mapping(item, convert) if type(item) in (list, tuple) and has_traced(item) else convert(item)
        for item in values
    ]


def apply(function: Any, args: Arguments, options: Options) -> Any:
    """`function(*args, **options)`, where some arguments are stand-ins."""
    name, traced = function.__name__, list(traced_in((*args, *options.values())))
    are_pointwise = all(isinstance(item, Pointwise) for item in traced)
    is_elementwise = (isinstance(function, np.ufunc) and not function.signature) or (
        name in _ELEMENTWISE and (name != "where" or len(args) == 3)
    )
    if are_pointwise and is_elementwise and (result := elementwise(function, args, options)) is not None:
        return result
    if are_pointwise and name in _REARRANGING:
        return _rearranged(function, args, options)
    value = function(*concrete(args), **{key: concrete(item) for key, item in options.items()})
    if name in _ABOUT_SHAPE or np.asarray(value, object if isinstance(value, tuple) else None).dtype.kind not in "fc":
        return value  # A test, a count or an index. If it changes with the data, verification shows that.
    for item in traced:
        if isinstance(item, Opaque):
            return item.square if item.square is not None and _is_square(name, args) else Opaque(value, item.cause)
    followed = _reduction(name, function, args, options, value)
    followed = _arithmetic(name, args, value) if followed is None else followed
    followed = _unchanged(traced, value) if followed is None else followed
    if followed is not None:
        return followed
    what = "the data go into" if are_pointwise else "a sum over points goes into"
    what = "different points meet in" if len(traced) > 1 else what
    cause = NotFollowedError(f"{what} `{name}` here, so the log-probability is no plain sum over the data", here())
    return Opaque(value, cause, np.sum(args[0] * args[0]) if name == "norm" else None)


def _is_square(name: str, args: Arguments) -> bool:
    return name == "square" or (name == "power" and bool(np.all(concrete(args[1]) == 2)))


def elementwise(function: Any, args: Arguments, options: Options) -> Pointwise | None:
    """At all probes in one call; `None` if some element would depend on two points."""
    traced = [item for item in (*args, *options.values()) if isinstance(item, Pointwise)]
    slots = traced[0].slots
    for other in traced[1:]:
        if other.slots is not slots:
            if ((slots != other.slots) & (slots != NOT_DATA) & (other.slots != NOT_DATA)).any():
                return None
            slots = np.maximum(slots, other.slots)
    ndim = max(item.slots.ndim if isinstance(item, Pointwise) else np.ndim(item) for item in (*args, *options.values()))

    def probed(item: Any) -> Any:
        if isinstance(item, Pointwise):
            return item.probed[(slice(None), *[None] * (ndim - item.slots.ndim))]
        has_labels = hasattr(item, "iloc") or hasattr(item, "dims")  # They would not broadcast.
        return np.asarray(item) if has_labels else item

    values = function(*map(probed, args), **{key: probed(item) for key, item in options.items()})
    name, stated = function.__name__, traced[0].stated if len(traced) == 1 and args[0] is traced[0] else None
    if name == "divide" and isinstance(args[1], Pointwise):
        LOG.get().note("it divides by a function of the data here")
    elif name not in _QUIET and not isinstance(function, Member):
        LOG.get().note(f"the data go into `{name}` here")
    if stated and name == "log" and not stated.is_log:
        stated = replace(stated, is_log=True)
    elif not (stated and name in ("add", "subtract") and stated.is_log):
        stated = None
    return Pointwise(
        values, slots if slots.shape == values.shape[1:] else np.broadcast_to(slots, values.shape[1:]), stated
    )


def _at_probe(probe: int, item: Any) -> Any:
    return item.probed[probe] if isinstance(item, Pointwise) else item


def _rearranged(function: Any, args: Arguments, options: Options) -> Any:
    source = args[0]
    if function is index and isinstance(args[1], int):  # The step of a loop, which should be quick.
        probed, slots = source.probed[:, args[1]], np.asarray(source.slots[args[1]])
    else:

        def of(convert: Callable[[Any], Any]) -> Any:
            first = _mapping(source, convert) if type(source) in (list, tuple) else convert(source)
            return function(first, *concrete(args[1:]), **options)

        slots = np.asarray(
            of(lambda item: item.slots if isinstance(item, Pointwise) else np.full(np.shape(item), NOT_DATA))
        )
        probed = stacked([of(partial(_at_probe, probe)) for probe in range(3)])
    if (slots == NOT_DATA).all():
        return probed[0]
    if stated := getattr(source, "stated", None):

        def pick(item: Any) -> Any:
            return function(np.broadcast_to(item, source.shape), *concrete(args[1:]), **options)

        stated = replace(
            stated,
            parameters={key: pick(item) for key, item in stated.parameters.items()},
            argument=pick(stated.argument),
        )
    return Pointwise(probed, slots, stated)


def stacked(probes: list[Any]) -> Any:
    """One array with a first axis for the probes. It keeps a mask, or the unit of a quantity."""
    values = np.stack([np.asarray(item) for item in probes])
    if np.ma.is_masked(probes[0]):
        return np.ma.array(values, mask=np.broadcast_to(probes[0].mask, values.shape))
    return values << probes[0].unit if hasattr(probes[0], "to_value") else values


def _reduction(name: str, function: Any, args: Arguments, options: Options, value: Any) -> Traced | None:
    if name in ("sum", "nansum", "mean", "nanmean") and isinstance(source := args[0], Pointwise | Sum):
        if name.startswith("nan") and isinstance(source, Pointwise):
            slots = np.where(np.isnan(source.concrete), NOT_DATA, source.slots)
            source = Pointwise(np.where(np.isnan(source.concrete), 0, source.probed), slots, source.stated)
        if (where := options.get("where")) is not None:
            source = source[np.broadcast_to(concrete(where), source.shape)]
        return Sum(value, [(np.size(value) / source.size if "mean" in name else 1.0, source)])
    if name in SOLVERS and len(args) > 1 and not has_traced(args[:1]) and (vector := _vector(args[1])) is not None:
        return Mapped(value, vector.slots, (*vector.steps, (function, args[0], args[2:], options)))
    return _product(args[0] if name == "multi_dot" else args, value) if name in _PRODUCTS else None


def _vector(item: Any) -> Mapped | None:
    if isinstance(item, Pointwise) and item.size == max(item.shape, default=1) and (item.slots != NOT_DATA).all():
        return Mapped(item.concrete, item.slots.ravel(), ((np.multiply, item.slopes().reshape(-1, 1), (), {}),))
    return item if isinstance(item, Mapped) else None


def _product(operands: Any, value: Any) -> Traced | None:
    """A matrix times a vector, or a dot product of two with perhaps weights or a matrix between them."""
    traced = [item for item in operands if isinstance(item, Traced)]
    others = [np.asarray(item) for item in operands if not isinstance(item, Traced | str) and np.ndim(item)]
    matrices = [item for item in others if item.size != traced[0].size]
    if not matrices and np.size(value) == 1 and all(item.size == traced[0].size for item in traced):
        terms = traced[0].ravel()
        for factor in list[Any]([*others, *traced[1:]]):
            terms = terms * factor.ravel()
        return Sum(value, [(1.0, terms)]) if isinstance(terms, Pointwise | Sum) else None
    if len(others) != 1 or others[0].ndim != 2 or (vector := _vector(traced[-1])) is None:
        return None
    column = np.ravel(np.asarray(vector.concrete))
    for matrix in (item for item in (others[0], others[0].T) if item.shape[1] == len(column)):
        mapped = Mapped(matrix @ column, vector.slots, (*vector.steps, (np.matmul, matrix, (), {})))
        if len(traced) == 2 and np.size(value) == 1 and (left := _vector(traced[0])) is not None:
            return Sum(value, [(1.0, Form(left, mapped))])
        if len(traced) == 1 and np.size(value) == len(matrix) and np.allclose(mapped.concrete, np.ravel(value), atol=0):
            return Mapped(value, mapped.slots, mapped.steps)
    return None


def _arithmetic(name: str, args: Arguments, value: Any) -> Traced | None:
    if _is_square(name, args):
        name, args = "multiply", (args[0], args[0])
    elif name == "negative":
        name, args = "multiply", (args[0], -1.0)
    elif name == "divide" and not isinstance(args[1], Traced):
        name, args = "multiply", (args[0], 1 / np.asarray(args[1], float))
    if name == "multiply":
        return _multiplied(value, *(args if isinstance(args[0], Traced) else args[::-1]))
    if name not in ("add", "subtract"):
        return None
    signed = list(zip((1.0, 1.0 if name == "add" else -1.0), args))
    parts = [(sign, item) for sign, item in signed if isinstance(item, Traced)]
    if isinstance(parts[0][1], Mapped) and len(parts) == 1:
        return _multiplied(value, parts[0][1], parts[0][0])
    if any(isinstance(item, Mapped) for _, item in parts):
        return None
    size = np.size(value)  # Broadcasting repeats a term.
    constant = sum(
        sign * np.sum(np.asarray(item)) * size / np.size(item) for sign, item in signed if not isinstance(item, Traced)
    )
    return Sum(value, [(sign * size / item.size, item) for sign, item in parts], constant)


def _multiplied(value: Any, traced: Traced, factor: Any) -> Traced | None:
    if isinstance(factor, Traced):
        left, right = _vector(traced), _vector(factor)
        if left is None or right is None or traced.size != np.size(value):
            return None
        is_form = isinstance(traced, Mapped) or isinstance(factor, Mapped)
        return Sum(value, [(1.0, Form(left, right))]) if is_form else None
    factors: Array = np.asarray(factor, float).ravel()
    if isinstance(traced, Mapped) and traced.size == np.size(value):
        return Mapped(value, traced.slots, (*traced.steps, (np.multiply, factors[:, None], (), {})))
    if isinstance(traced, Sum) and (factors == factors[0]).all():
        return Sum(value, [(factors[0] * np.size(value) / traced.size, traced)])
    return None


def _unchanged(traced: list[Traced], value: Any) -> Traced | None:
    """A step that leaves a sum or a vector as it is here: a reshape, or a guard against values that are not finite."""
    for item in traced:
        if not isinstance(item, Pointwise) and np.array_equal(np.ravel(item.concrete), np.ravel(value)):
            return Mapped(value, item.slots, item.steps) if isinstance(item, Mapped) else Sum(value, [(1.0, item)])
    return None
