"""From a trace to the family of one data set. Each reader needs probes of its own."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from scipy import special

from ..arrays import Array, Shape
from ..families import Binomial, Censored, Family, MultivariateNormal, Normal, Poisson
from ..families.covariance import MAX_COVARIANCE_POINTS
from ..families.processes import GaussianProcess
from ..families.scipy_adapter import from_arguments
from ..families.scipy_objects import is_discrete
from .points import NOT_DATA
from .refusal import NO_FAMILY
from .standins import LOG, Mapped
from .trace import Trace

_ROUNDING = 16 * np.finfo(float).eps
# What a Poisson likelihood may add that depends on the data alone: nothing, −ln y!, or Cash's −(y ln y − y).
COUNT_TERMS = (lambda y: 0 * y, lambda y: -special.gammaln(y + 1), lambda y: y - special.xlogy(y, y))


@dataclass
class Reader(ABC):
    span: slice  # Of its points among all.
    shape: Shape
    is_read: Array  # A mask of those that the function uses.

    checks_normalisation: ClassVar[bool] = False  # The data's terms alone cannot tell its family from others.

    @abstractmethod
    def probes(self, y: Array) -> Array:
        """`(3, points)`."""

    @abstractmethod
    def family(self, trace: Trace) -> Family: ...

    def narrowed(self, is_used: Array, trace: Trace) -> Array:
        """Of the points on which the function depends, those to read. Raises if the trace is not for this reader."""
        return is_used

    def why_not(self, trace: Trace) -> str:
        """Why its family came out unusable."""
        return NO_FAMILY

    def _own(self, slots: Array, trace: Trace) -> tuple[Array, Array]:
        """The points behind `slots`, counted within this data set, and a mask of those that belong to it."""
        points = slots % trace.log.probes.shape[1] - self.span.start
        return points, (slots != NOT_DATA) & (points >= 0) & (points < len(self.is_read))

    def _terms(self, trace: Trace) -> Array:
        """Each point's pointwise terms together, at each probe."""
        slots, values = trace.elements()
        points, is_own = self._own(slots, trace)
        if len(points) == len(self.is_read) and (points == np.arange(len(points))).all():
            return values
        return np.array([np.bincount(points[is_own], row[is_own], len(self.is_read)) for row in values])

    def _shaped(self, values: Array, elsewhere: float) -> Array:
        return np.where(self.is_read, values, elsewhere).reshape(self.shape)


class BernoulliReader(Reader):
    """The term at 1 less the term at 0 is the log odds."""

    checks_normalisation = True

    def probes(self, y: Array) -> Array:
        return np.array([y, 1 - y, y])

    def family(self, trace: Trace) -> Family:
        (at_y, flipped, _), y = self._terms(trace), trace.log.probes[0, self.span]
        return Binomial(1, self._shaped(special.expit((2 * y - 1) * (at_y - flipped)), 0.5))


class PoissonReader(Reader):
    """The term grows by ln mean with each count, apart from one of `COUNT_TERMS`."""

    checks_normalisation = True

    def probes(self, y: Array) -> Array:
        return y + (y >= 0) * np.array([[1], [2], [3]])  # Zeros are often set apart by a mask.

    def family(self, trace: Trace) -> Family:
        terms, y = self._terms(trace), trace.log.probes[:, self.span]
        is_known = self.is_read & np.isfinite(terms[0])
        slack = 1e-7 + 100 * _ROUNDING * (abs(terms[0]) + y[0] * np.log(y[0]))
        for extra in COUNT_TERMS:
            first, second = np.diff(terms - extra(y), axis=0)
            if (abs(first - second) <= slack)[is_known].all():
                return Poisson(self._shaped(np.where(is_known, np.exp(first), 0.0), 1.0))
        raise trace.failure("it is not linear in the counts")


@dataclass
class NormalReader(Reader):
    """A term that is a parabola in y is that of a normal, whose mean is at its peak. A matrix gives a covariance."""

    step: Array | float = 1.0  # Between the probes; best about one σ.

    def __post_init__(self) -> None:
        self._last: tuple[list[Any], list[tuple[Array, Array]], Array] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_last": None}

    def probes(self, y: Array) -> Array:
        return np.array([y, y + self.step, y - self.step])

    def _parabolas(self, trace: Trace) -> tuple[Array, Array]:
        """At each point, the slope of the log-probability, and minus its second derivative."""
        (middle, above, below), (y, high, low) = self._terms(trace), trace.log.probes[:, self.span]
        rise, fall = (above - middle) / (high - y), (middle - below) / (y - low)
        precision = 2 * (fall - rise) / (high - low)
        return rise + precision * (high - y) / 2, precision

    def why_not(self, trace: Trace) -> str:
        is_upside_down = (self._parabolas(trace)[1][self.is_read] < 0).all() and trace.log.doubt is None
        return "it grows as the data leave the model, as if its sign were wrong" if is_upside_down else NO_FAMILY

    def narrowed(self, is_used: Array, trace: Trace) -> Array:
        """Those in which one term is curved. Under a huge error bar, none is."""
        slots, values = trace.elements()
        points, is_own = self._own(slots, trace)
        is_curved = is_own & ~(
            abs(values[1] + values[2] - 2 * values[0])
            <= 1e-7 * abs(values[1] - values[2]) + _ROUNDING * abs(values).max(axis=0)
        )
        counts = np.bincount(points[is_curved], minlength=len(self.is_read))
        for slots in (
            *(form.right.slots for _, form in trace.forms),
            *(term.slots.ravel() for _, term in trace.correlated),
        ):
            points, is_own = self._own(slots, trace)
            counts[points[is_own]] += 1
        if counts[is_used].max(initial=0) > 1:
            raise trace.failure("some point enters two separate terms, as it would through a prior")
        return is_used & (counts > 0) if counts[is_used].any() else is_used

    def family(self, trace: Trace) -> Family:
        for weight, term in trace.correlated:
            points, is_own = self._own(term.slots.ravel(), trace)
            if is_own.any():
                if weight != 1 or not np.array_equal(points, np.flatnonzero(self.is_read)):
                    raise trace.failure("a library's likelihood is scaled, or gets the points in another order")
                mean = term.family.parameters[0].ravel()
                return term.family._with(mean=mean if isinstance(term.family, GaussianProcess) else self._spread(mean))
        slope, precision = self._parabolas(trace)
        if any(self._own(form.right.slots, trace)[1].any() for _, form in trace.forms):
            return self._correlated(trace, slope, precision)
        y = trace.log.probes[0, self.span]
        return Normal(self._shaped(y + slope / precision, 0.0), self._shaped(precision**-0.5, 1.0))

    def _spread(self, values: Array) -> Array:
        full = np.zeros(len(self.is_read))
        full[self.is_read] = values
        return full.reshape(self.shape)

    def _correlated(self, trace: Trace, slope: Array, precision: Array) -> Family:
        """With u = L δ + u₀ and v = R δ + v₀, the form u·v has slope Rᵀu₀ + Lᵀv₀ and curvature LᵀR + RᵀL in δ."""
        forms = [(weight, form) for weight, form in trace.forms if self._own(form.right.slots, trace)[1].any()]
        if self.is_read.sum() > MAX_COVARIANCE_POINTS:
            raise trace.failure(f"its covariance has more than the limit of {MAX_COVARIANCE_POINTS:,} points")
        place = np.cumsum(self.is_read) - 1
        own = [self._own(form.right.slots, trace) for _, form in forms]
        if not all(
            is_own.all() and np.array_equal(form.left.slots, form.right.slots)
            for (_, is_own), (_, form) in zip(own, forms)
        ):
            raise trace.failure("a matrix ties together points of different arrays")
        places = [place[points] for points, _ in own]
        slope, precision = slope[self.is_read], precision[self.is_read]
        recipe = [
            precision.astype(np.float32),
            *places,
            *(part for weight, form in forms for part in (weight, form.left.steps, form.right.steps)),
        ]
        if self._last is None or not _is_same(recipe, self._last[0]):  # A fixed covariance is worked out once.
            matrices, total = [(_matrix(form.left), _matrix(form.right)) for _, form in forms], np.diag(precision)
            for (weight, _), (left, right), at in zip(forms, matrices, places):
                half = left.T @ right
                total[np.ix_(at, at)] -= weight * (half + half.T)
            cov = np.linalg.inv(total)
            self._last = _copied(recipe), matrices, (cov + cov.T) / 2
        _, matrices, cov = self._last
        for (weight, form), (left, right), at in zip(forms, matrices, places):
            slope[at] += weight * (np.ravel(form.left.concrete) @ right + np.ravel(form.right.concrete) @ left)
        return MultivariateNormal(self._spread(trace.log.probes[0, self.span][self.is_read] + cov @ slope), cov)


class StatedReader(NormalReader):
    """The function calls one of SciPy's distributions; on some points, perhaps its CDF or survival function."""

    def narrowed(self, is_used: Array, trace: Trace) -> Array:
        if not any(term.stated for _, term in trace.pointwise):
            raise trace.failure(NO_FAMILY)
        return is_used

    def family(self, trace: Trace) -> Family:
        parameters: dict[str, Array] = {}
        generics, sides, is_stated = set(), np.zeros(len(self.is_read)), np.zeros(len(self.is_read), bool)
        y, token = trace.log.probes[0, self.span], LOG.set(trace.log)
        terms = [
            (term, term.stated, term.stated.argument.slopes())
            for weight, term in trace.pointwise
            if weight == 1 and term.stated and term.stated.is_log
        ]
        LOG.reset(token)
        for term, stated, slopes in terms:
            points, is_own = self._own(term.slots, trace)
            if not is_own.any():
                continue
            generics.add(generic := stated.generic.name)
            given, at = dict(stated.parameters), points[is_own]
            if not is_discrete(stated.generic):  # Its argument may be a residual, which moves and stretches it.
                origin = y[points.clip(0, len(y) - 1)] - np.asarray(stated.argument.concrete) / slopes
                given |= {"loc": origin + given["loc"] / slopes, "scale": given["scale"] / abs(slopes)}
            for name, value in given.items():
                parameters.setdefault(name, np.full(len(y), np.nan))[at] = np.broadcast_to(value, term.shape)[is_own]
            sides[at], is_stated[at] = np.broadcast_to(stated.side * np.sign(slopes), term.shape)[is_own], True
            last = stated.generic
        if len(generics) != 1:
            raise trace.failure("its terms come from no one distribution")
        if generic == "norm" and (self.is_read & ~is_stated).any():  # Limits beside a χ² that is written by hand.
            normal = super().family(trace)
            for name, values in zip(("loc", "scale"), normal.parameters):
                parameters[name] = np.where(is_stated, parameters[name], values.ravel())
        first = int(self.is_read.argmax())
        family = from_arguments(last, {name: self._simplest(values, first) for name, values in parameters.items()})
        return Censored(family, self._shaped(sides < 0, 0), self._shaped(sides > 0, 0)) if sides.any() else family

    def _simplest(self, values: Array, first: int) -> Any:
        return values[first] if (values == values[first])[self.is_read].all() else self._shaped(values, values[first])


def readers_for(span: slice, shape: Shape, y: Array) -> list[Reader]:
    """Those that could apply to these values, in the order in which to try them."""
    known, is_read = y[~np.isnan(y)], ~np.isnan(y)
    readers: list[Reader] = []
    if not (known % 1).any():
        readers += [BernoulliReader(span, shape, is_read)] * bool(np.isin(known, (0, 1)).all())
        readers.append(PoissonReader(span, shape, is_read))
    step = _wide_step(y)
    stated = StatedReader(span, shape, is_read, step)
    # A density that is computed before its log underflows, unless the probes lie close.
    return [*readers, stated, *(NormalReader(span, shape, is_read, step / 64**power) for power in range(3))]


def _wide_step(y: Array) -> float:
    """About the data's spread, which is seldom less than their noise; for whole numbers, a whole number."""
    known = y[~np.isnan(y)]
    return max(float(not (known % 1).any()), _power_of_two(np.std(known) or abs(known[0]) or 1.0))


def wide_probes(y: Array) -> Array:
    return y + _wide_step(y) * np.array([[0], [1], [-1]])


def _power_of_two(values: Any) -> Any:
    """The nearest. Adding one to the data seldom needs rounding."""
    return np.exp2(np.rint(np.log2(values)))


def refined(reader: Reader, family: Family) -> Reader:
    """With probes one σ apart, where rounding costs least."""
    if type(reader) is NormalReader and isinstance(family, Normal):
        return replace(reader, step=_power_of_two(family.sd).ravel())
    return reader


def _matrix(vector: Mapped) -> Array:
    matrix = np.eye(len(vector.slots))
    for function, operand, args, options in vector.steps:
        matrix = function(operand, matrix, *args, **options)
    return np.asarray(matrix)


def _is_same(first: Any, second: Any) -> bool:
    if isinstance(first, list | tuple):
        return len(first) == len(second) and all(map(_is_same, first, second))
    return bool(np.array_equal(first, second) if isinstance(first, np.ndarray) else first == second)


def _copied(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_copied, value))
    return value.copy() if isinstance(value, np.ndarray) else value
