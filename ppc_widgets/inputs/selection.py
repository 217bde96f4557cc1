"""Choose the draws to keep from a stored chain, reading no more of it than that takes."""

import math
import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from . import burn_in
from .blobs import Blobs
from .numbers import as_numbers
from .stored import Stored, column_names

MAX_NUMBERS = 2_000_000  # Held in memory; a longer chain is sampled evenly.
MIN_DRAWS = 4000
MAX_NUMBERS_PER_STEP = 20_000_000
_RUNS = 128
_TRACE_STEPS, _TRACE_WALKERS, _TRACE_PARAMETERS = 300, 48, 5
_FLAT_BLOCKS = 32


@dataclass(frozen=True, eq=False)
class Trace:
    """A light copy of the whole run, burn-in included, for plotting."""

    steps: Array
    walkers: Array
    samples: Array  # (steps, walkers, the first few parameters)
    log_prob: Array | None


def _runs(steps: range, most: int) -> list[range]:
    """All of `steps`, or about `most` of them in evenly spaced runs, which a chunked file reads quickly."""
    if len(steps) <= most:
        return [steps]
    count = min(_RUNS, most)
    starts = np.linspace(0, len(steps) - most // count, count).astype(int)
    return [steps[start : start + most // count] for start in starts]


def _steps_read(steps: range, most: int) -> Array:
    return np.concatenate([np.arange(run.start, run.stop, run.step) for run in _runs(steps, most)])


def _read(array: Any, steps: range, most: int) -> Array:
    """The array's values at `_steps_read`."""
    blocks = [as_numbers(array[run.start : run[-1] + 1 : run.step], "chain") for run in _runs(steps, most)]
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)


def _whole(value: Any, name: str, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or float(value) % 1 or value < least:
        raise ValueError(f"{name} is {value!r}; expected a whole number of steps, {least} or more.")
    return int(float(value))


def _selected_steps(length: int, discard: int, thin: int) -> range:
    steps = range(discard + thin - 1, length, thin)
    if not steps:
        raise ValueError(
            f"discard={discard} and thin={thin} leave none of the chain's {length:,} steps; use smaller values."
        )
    return steps


def select(stored: Stored, discard: int | None, thin: int | None) -> dict[str, Any]:
    """The fields of a `Draws` that come from the chain's values."""
    discard = None if discard is None else _whole(discard, "discard", 0)
    thin = 1 if thin is None else _whole(thin, "thin", 1)
    per_step = int(np.prod(stored.samples.shape[1:]))
    if per_step > MAX_NUMBERS_PER_STEP:
        raise ValueError(
            f"chain has shape {stored.samples.shape}, or {per_step:,} numbers a step; "
            f"the limit is {MAX_NUMBERS_PER_STEP:,}. Is it transposed?"
        )
    walkers = stored.samples.shape[1] if len(stored.samples.shape) == 3 else 1
    most = max(MAX_NUMBERS // per_step, math.ceil(MIN_DRAWS / walkers))
    if stored.weights is not None:
        most = stored.length  # A few rows may hold all the weight.
    notes = list(stored.notes)
    chosen: dict[str, Any] = {"trace": None, "tau": None, "dropped_walkers": ()}
    kept = np.ones(walkers, bool)
    if len(stored.samples.shape) == 3:
        discard, kept = _diagnose(stored, discard, most, chosen, notes)
    steps = _selected_steps(stored.length, discard or 0, thin)
    if len(steps) > most:
        notes.append(f"The chain is long, so {most / len(steps):.2%} of its kept steps were read, evenly spread.")

    def rows(array: Any) -> Array:
        block = _read(array, steps, most)
        if len(stored.samples.shape) == 2:
            return block
        return (block if kept.all() else block[:, kept]).reshape(-1, *block.shape[2:])

    values = rows(stored.samples)
    position = np.arange(len(values))
    # Stretches of a flat chain stand in for its unknown walkers.
    strands = position % kept.sum() if kept.sum() > 1 else position * _FLAT_BLOCKS // len(values)
    per_draw = {
        "values": values,
        "blobs": (_steps_read(steps, most)[:, None] * walkers + np.flatnonzero(kept)).ravel(),
        "strands": strands.astype(np.int32),
        "log_prob": None if stored.log_prob is None else rows(stored.log_prob),
        "weights": None if stored.weights is None else rows(_checked_weights(stored)),
    }
    if not np.isfinite(values).all():
        finite = np.isfinite(values).all(axis=1)
        names = column_names(stored.fields, values.shape[1])
        culprits = ", ".join(names[column] for column in np.flatnonzero(~np.isfinite(values).all(axis=0))[:5])
        if not finite.any():
            raise ValueError(
                f"Every draw of the chain has a NaN, masked or infinite value (in {culprits}); expected numbers. "
                "Leave out any column that is not a parameter."
            )
        notes.append(f"{(~finite).sum():,} draws with a NaN, masked or infinite value are left out (in {culprits}).")
        per_draw = {name: array if array is None else array[finite] for name, array in per_draw.items()}
    if (weights := per_draw["weights"]) is not None:
        if not weights.any():
            raise ValueError("The weights of the selected draws are all zero; expected some to be positive.")
        per_draw["weights"] = weights / weights.sum()
    chosen |= per_draw | {"blobs": Blobs(stored.blobs, per_draw["blobs"])}
    return chosen | {"discard": discard or 0, "thin": thin, "notes": tuple(notes)}


def _checked_weights(stored: Stored) -> Array:
    weights = as_numbers(stored.weights, "weights")
    shape = (stored.length, *stored.samples.shape[1:-1])
    if weights.shape not in (shape, (int(np.prod(shape)),)):
        raise ValueError(f"weights has shape {weights.shape}; expected one per draw, {shape}.")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(
            "weights has negative or non-finite values; expected weights of zero or more. "
            "For log weights, pass np.exp(log_weights - log_weights.max())."
        )
    return weights.reshape(shape) / (weights.max() or 1)


def _diagnose(
    stored: Stored, discard: int | None, most: int, chosen: dict[str, Any], notes: list[str]
) -> tuple[int, Array]:
    """The burn-in and the walkers to keep. Adds the trace and τ to `chosen`, and its findings to `notes`."""
    length, whole_run = stored.length, range(stored.length)
    steps, samples = _steps_read(whole_run, most), _read(stored.samples, whole_run, most)
    log_prob = None if stored.log_prob is None else _read(stored.log_prob, whole_run, most)
    survey = burn_in.Survey(steps, samples, log_prob)
    unusable = burn_in.unusable_walkers(survey)
    if unusable.all():
        raise ValueError("Every walker has a NaN or infinite position or log-probability; the fit never started.")
    causes = ({"not finite": unusable} if unusable.any() else {}) | burn_in.stuck_walkers(survey, ~unusable)
    healthy = ~np.any([unusable, *causes.values()], axis=0)
    automatic = discard is None and stored.weights is None
    kept = healthy if automatic else ~unusable
    for cause, mask in causes.items():
        fate = "Kept, because discard was given" if kept[mask].any() else "Dropped"
        notes.append(
            f"{fate}: walker{'s' if mask.sum() > 1 else ''} {', '.join(map(str, np.flatnonzero(mask)))} ({cause})."
        )

    # τ needs consecutive steps.
    late = samples[survey.half :] if length <= most else _read(stored.samples, whole_run[-most // 2 :], most)
    taus = burn_in.autocorrelation_time(late[:, healthy])
    tau = float(np.max(taus, initial=1.0, where=np.isfinite(taus)))
    if automatic and (discard := burn_in.steps_to_discard(survey, kept, tau, length, stored.burned)):
        notes.append(f"Burn-in: discarded the first {discard:,} of {length:,} steps (τ ≈ {tau:.0f} steps).")
    if np.isnan(taus).any():
        notes.append(f"Constant in the chain, and so without a τ: columns {np.flatnonzero(np.isnan(taus)).tolist()}.")
    if length < 50 * tau:
        doubt = "a tension may be the chain's, not the model's" if length < 20 * tau else "50τ or more is safer"
        notes.append(f"The chain is short, about {length / tau:.0f} autocorrelation times (τ): {doubt}.")
    chosen.update(trace=_trace(survey, kept), tau=taus, dropped_walkers=tuple(np.flatnonzero(~kept).tolist()))
    return discard or 0, kept


def _trace(survey: burn_in.Survey, kept: Array) -> Trace:
    rows = slice(None, None, math.ceil(len(survey.steps) / _TRACE_STEPS))
    walkers = np.argsort(kept, kind="stable")[:_TRACE_WALKERS]  # Dropped walkers first.
    log_prob = None if survey.log_prob is None else survey.log_prob[rows, walkers]
    return Trace(survey.steps[rows], walkers, survey.samples[rows, walkers, :_TRACE_PARAMETERS], log_prob)
