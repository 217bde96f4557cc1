"""Plain float64 arrays from whatever container holds the numbers."""

from typing import Any

import numpy as np

from ..arrays import Array

_ROUNDING_STEPS = 4  # A few operations, each of which may be off by one step of the float format.
_MOST_ROUNDING = 1 / 16  # The step of a float32 just below a million. Anything larger is a real fraction.
_SINGLE, _DOUBLE = float(np.finfo(np.float32).eps), float(np.finfo(np.float64).eps)


def unit_of(value: Any) -> Any:
    """The astropy unit that `value` carries, or `None`."""
    if isinstance(value, list | tuple) and value:
        return unit_of(value[0])
    unit = getattr(value, "unit", None)
    return unit if hasattr(unit, "is_equivalent") else None


def name_of(value: Any) -> str:
    """The name that a column, a Series or a `DataArray` carries, or nothing."""
    name = getattr(value, "name", None) or getattr(getattr(value, "info", None), "name", None)
    return name if isinstance(name, str) else ""


def as_numbers(value: Any, name: str) -> Array:
    """A native float64 copy without its unit, and with NaN wherever `value` is masked or missing."""
    try:
        if isinstance(value, list | tuple) and value and isinstance(value[0], np.ndarray):
            value = [_in_unit_of(value[0], item, name) for item in value]
        plain = np.asarray(getattr(value, "unmasked", value))
        if plain.dtype.kind in "cMmV" or value is None:
            raise TypeError(f"it holds {'None' if value is None else plain.dtype}")
        if plain.dtype.kind == "O" and hasattr(value, "isna"):  # pandas' NA is not a float.
            plain = np.where(value.isna(), np.nan, plain)
        numbers = np.array(plain, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise TypeError(
            f"{name} is a {type(value).__name__} that does not convert to real numbers ({error}). "
            "Expected a rectangular array of numbers, such as one column of a table."
        ) from None
    if isinstance(value, np.ndarray) and hasattr(value, "mask"):
        numbers[np.broadcast_to(value.mask, numbers.shape)] = np.nan
    return numbers


def _in_unit_of(first: Any, item: Any, name: str) -> Array:
    numbers, unit = as_numbers(item, name), unit_of(item)
    if unit is not None and unit_of(first) is None:
        raise TypeError(f"{name} mixes plain numbers with quantities in {unit}; give it one unit.")
    return numbers if unit is None else unit.to(unit_of(first), numbers)


def private_copy(value: Any) -> Any:
    """`value` as it is now, with its unit, whatever is later written into its container."""
    if isinstance(value, np.ndarray):
        return value.copy()
    if isinstance(value, float | int):
        return value
    try:
        numbers, unit = as_numbers(value, "value"), unit_of(value)
    except TypeError:
        return value  # It is refused later, where its name is known.
    return numbers if unit is None else numbers << unit


def _is_nearly_whole(values: Array, step: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return abs(values - np.rint(values)) <= np.minimum(_ROUNDING_STEPS * step, _MOST_ROUNDING)


def round_counts(values: Array) -> Array:
    """Remove rounding error from values that should be whole, such as `k / n * n`. Real fractions are kept.

    The error allowed is that of float32, which a value may have passed through whatever its type is now.
    """
    nearest = np.rint(values)
    if np.array_equal(nearest, values):
        return values
    return np.where(_is_nearly_whole(values, _SINGLE * np.maximum(abs(values), 1)), nearest, values)


def round_if_counts(rows: Array) -> Array:
    """Round each data set (row) in which every value is whole but for its last few bits.

    This is stricter than `round_counts`, because the rows may be precise measurements and not counts at all.
    """
    if not _is_nearly_whole(rows[:, 0], _SINGLE * abs(rows[:, 0])).any():
        return rows  # Continuous data are spared a full pass.
    if np.array_equal(nearest := np.rint(rows), rows):
        return rows
    with np.errstate(over="ignore"):
        is_single = (rows.astype(np.float32) == rows).all(axis=1, keepdims=True)
    are_counts = _is_nearly_whole(rows, np.where(is_single, _SINGLE, _DOUBLE) * abs(rows)).all(axis=1, keepdims=True)
    return np.where(are_counts, nearest, rows)


def as_number(value: Any, name: str) -> float:
    """The single number that a user's function was to return."""
    if isinstance(value, float):
        return value
    numbers = as_numbers(value, f"What {name} returned")
    if numbers.size != 1:
        raise ValueError(f"{name} returned an array of shape {numbers.shape}; expected a single number.")
    return numbers.item()
