"""One call of the function with stand-ins, as a list of terms."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np

from ..arrays import Array
from .function import SamplersFunction
from .libraries import Probed
from .operations import apply
from .points import NOT_DATA, Points
from .refusal import NotFollowedError, Place
from .standins import LOG, Correlated, Form, Log, Opaque, Pointwise, Sum, Traced, concrete

_MOST_ADDENDS = 10
# What a function may multiply a sum by, once it has made a plain float of it.
LATE_FACTORS = (1.0, -0.5, -1.0)


@dataclass
class Trace:
    """The log-probability at one draw is the sum of these terms, each times its weight, and of constants."""

    log: Log
    value: float
    has_escaped: bool  # It returned a plain number, so the terms are those that were last turned into numbers.
    pointwise: list[tuple[float, Pointwise]] = field(default_factory=list)
    forms: list[tuple[float, Form]] = field(default_factory=list)
    correlated: list[tuple[float, Correlated]] = field(default_factory=list)
    # Its value at the first probe, split by where in the user's code each part was added, and whether it has data.
    addends: dict[tuple[Place, bool], float] = field(default_factory=lambda: defaultdict(float))
    place: Place | None = None  # Of the first sum over the data.

    def add(self, weight: float, root: Any, seen: set[int]) -> None:
        stack = [(weight, root, Place())]
        while stack:
            weight, node, place = stack.pop()
            seen.add(id(node))
            if isinstance(node, Opaque):
                raise node.cause
            if isinstance(node, Sum):
                if node.constant:
                    self.addends[node.place, False] += weight * node.constant
                stack += [(weight * own, part, node.place) for own, part in node.parts]
                continue
            self.place = place
            if isinstance(node, Pointwise):
                self.pointwise.append((weight, node))
                value: Any = np.asarray(node.concrete.sum())
            elif isinstance(node, Form):
                self.forms.append((weight, node))
                value = np.vdot(node.left.concrete, node.right.concrete)
            elif isinstance(node, Correlated):
                self.correlated.append((weight, node))
                value = node.value
            else:
                raise NotFollowedError("it is linear in the data, through a matrix", place)
            self.addends[place, True] += weight * float(value)

    def elements(self) -> tuple[Array, Array]:
        """Of all pointwise terms that hold data: their slots `(m,)`, and their weighted values `(3, m)`."""
        if not self.pointwise:
            return np.empty(0, np.intp), np.empty((3, 0))
        slots = np.concatenate([term.slots.ravel() for _, term in self.pointwise])
        values = np.hstack(
            [weight * np.asarray(np.ma.filled(term.probed, 0)).reshape(3, -1) for weight, term in self.pointwise]
        )
        return (slots, values) if slots.min() > NOT_DATA else (slots[slots != NOT_DATA], values[:, slots != NOT_DATA])

    def uses(self) -> Array:
        """For each point, through how many arrays the value depends on it."""
        slots, values = self.elements()
        used = [slots[(values != values[0]).any(axis=0) & ~np.isnan(values[0])]]
        used += [vector.slots for _, form in self.forms for vector in (form.left, form.right)]
        used += [term.slots.ravel() for _, term in self.correlated]
        points = self.log.probes.shape[1]
        return np.bincount(np.unique(np.concatenate(used)) % points, minlength=points)

    def failure(self, reason: str) -> NotFollowedError:
        """With the step that is the likely cause, if one was noted."""
        if doubt := self.log.doubt:
            return NotFollowedError(f"{reason}: {doubt.reason}", doubt.place, self.has_escaped)
        return NotFollowedError(reason, self.place, self.has_escaped)


class Tracer:
    def __init__(self, function: SamplersFunction, points: Points, probes: Array, late_factor: float = 1.0) -> None:
        self._probes, self._late_factor = probes, late_factor
        self._probed = Probed(function, points, probes)

    def __call__(self, theta: Array) -> Trace:
        token = LOG.set(log := Log(self._probes, apply))
        try:
            with np.errstate(all="ignore"):
                output = self._probed.copy(theta)
                return self._flatten(output, log)
        finally:
            LOG.reset(token)

    def _flatten(self, output: Any, log: Log) -> Trace:
        trace = Trace(log, float(np.asarray(concrete(output)).item()), not isinstance(output, Traced))
        seen: set[int] = set()
        if isinstance(output, Traced):
            trace.add(1.0, output, seen)
        for node in reversed(log.escaped) if trace.has_escaped else ():
            if id(node) not in seen:
                trace.add(self._late_factor, node, seen)
        if not any(has_data for _, has_data in trace.addends):
            if not self._probed.found:
                raise NotFollowedError(
                    "none of the arrays that it can reach equals the data. If it reads a copy that was scaled, binned "
                    "or otherwise changed, give that as the data"
                )
            raise trace.failure(
                "its value does not follow from the data given"
                if np.isfinite(trace.value)
                else f"it gives {trace.value}"
            )
        if trace.has_escaped:
            trace.addends[Place(), False] += trace.value - sum(trace.addends.values())
        return trace


def accounts_for(traces: list[Trace], log_likelihoods: Array, tolerance: float) -> bool:
    """Whether some of the function's addends, one with data among them, change from draw to draw as these do.

    The others are its prior, and the terms of other data. Only this can show a normalisation, which holds no data.
    """
    keys = list(dict.fromkeys(key for trace in traces for key in trace.addends))
    table = np.array([[trace.addends.get(key, 0.0) for key in keys] for trace in traces])
    has_data = np.array([key[1] for key in keys])
    varying = np.flatnonzero(np.ptp(table, axis=0))
    chosen = varying[np.argsort(-np.ptp(table[:, varying], axis=0))][:_MOST_ADDENDS]
    subsets = np.array(list(product((0, 1), repeat=len(chosen))))
    subsets = subsets[subsets @ has_data[chosen] > 0]
    gaps = np.ptp(table[:, chosen] @ subsets.T - log_likelihoods[:, None], axis=0)
    return bool((gaps <= tolerance + 3e-8 * abs(table).sum(axis=1).max()).any())
