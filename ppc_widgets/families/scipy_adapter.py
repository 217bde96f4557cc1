"""Any `scipy.stats` distribution as a family. SciPy's are known by what they offer, to spare the import."""

import copy
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partialmethod
from itertools import zip_longest
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from ..arrays import Array, Shape
from ..inputs.numbers import as_numbers, round_counts
from ..jobs.streams import Streams
from .base import Family
from .continuous import StudentT
from .counts import Binomial, Multinomial, Poisson
from .elementwise import Elementwise
from .gaussian import MultivariateNormal, Normal
from .parameters import COUNT, NOT_NAN, POSITIVE, PROBABILITY, REAL, BadParameterError, Domain, Parameter

_INTEGER = Domain("a whole number", whole=True)
_NATIVE: dict[str, Callable[..., Family]] = {"norm": Normal, "t": StudentT, "poisson": Poisson, "binom": Binomial}
_CIRCULAR = ("vonmises", "wrapcauchy")
_TURN = 2 * np.pi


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


def _name_of(distribution: Any) -> str:
    generic = getattr(distribution, "dist", distribution)
    kind = type(generic).__name__.removesuffix("_frozen").removesuffix("_gen")
    return f"scipy.stats.{kind}" if hasattr(sys.modules.get("scipy.stats"), kind) else kind


def _private_copy(distribution: Any) -> Any:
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


def from_scipy(distribution: Any) -> Family:
    kind = type(distribution).__name__
    generic = getattr(distribution, "dist", None)
    if generic is not None and type(getattr(sys.modules["scipy.stats"], generic.name or "", None)) is type(generic):
        return _from_frozen(distribution)
    if kind == "multivariate_normal_frozen":
        return MultivariateNormal(distribution.mean, distribution.cov)
    if kind == "multinomial_frozen":
        return Multinomial(distribution.n, distribution.p)
    if kind in ("Normal", "StandardNormal") and hasattr(distribution, "sigma"):
        return Normal(distribution.mu, distribution.sigma)
    if kind == "Binomial":
        # Its attributes are NaN wherever `n` has rounding error.
        given = getattr(distribution, "_original_parameters", {})
        return Binomial(given.get("n", distribution.n), given.get("p", distribution.p))
    name = _name_of(distribution)
    if kind.endswith("_gen") and getattr(distribution, "numargs", None) != 0:
        raise TypeError(f"It returned {name} itself; expected a distribution with its parameters, {name}(...).")
    if hasattr(distribution, "support"):
        return Opaque(distribution)
    if kind in _COUNT_VECTORS:
        return Joint(_COUNT_VECTORS[kind](distribution), name)
    # The density of normal_inverse_gamma takes two separate arrays.
    if kind == "normal_inverse_gamma_frozen" or not (hasattr(distribution, "logpdf") or is_discrete(distribution)):
        raise TypeError(f"{name} has no log-density of one data array, so it cannot be a model. Use simulate=.")
    if not hasattr(distribution, "rvs"):
        raise TypeError(f"{name} has no rvs method to draw data with, so it cannot be a model. Use simulate=.")
    return Joint(_private_copy(distribution), name)


def _from_frozen(frozen: Any) -> Family:
    generic, discrete = frozen.dist, is_discrete(frozen)
    defaults = {"loc": 0} if discrete else {"loc": 0, "scale": 1}
    names = [*(generic.shapes or "").replace(",", " ").split(), *defaults]
    given = defaults | dict(zip(names, frozen.args)) | frozen.kwds
    values = [given[name] for name in names]
    if generic.name in _NATIVE and not (discrete and "loc" in (*names[: len(frozen.args)], *frozen.kwds)):
        return _NATIVE[generic.name](*values[: len(values) - discrete])
    if generic.name == "poisson_binom":
        return PoissonBinomial(generic, *values)
    return (Circular if generic.name in _CIRCULAR else Frozen)(generic, names, values)


class Frozen(Elementwise):
    """One of SciPy's own frozen distributions, evaluated for many draws in one call."""

    def __init__(self, generic: Any, names: list[str], values: list[Any]) -> None:
        super().__init__(*values)
        known = {"loc": Parameter("loc", REAL, 1), "scale": Parameter("scale", POSITIVE, 1)}
        if is_discrete(generic):
            self.support, known["loc"] = _INTEGER, Parameter("loc", _INTEGER, 1)
        self.signature = tuple(known.get(name) or Parameter(name, NOT_NAN) for name in names)
        self._generic = generic

    @property
    def name(self) -> str:
        return f"scipy.stats.{self._generic.name}"

    def _absorb(self, families: Sequence[Self], batch: int | None) -> None:
        super()._absorb(families, batch)
        # `_shape_info` is where SciPy marks the parameters that count something; `scipy.stats.fit` reads it too.
        self._counts = [index for index, shape in enumerate(self._generic._shape_info()) if shape.integrality]
        is_refused = np.isnan(self._generic.support(*self.parameters)[0])
        if is_refused.any():  # Only there, since some that are marked, like nbinom's n, may be fractions.
            for index in self._counts:
                self.parameters[index] = np.where(
                    is_refused, round_counts(self.parameters[index]), self.parameters[index]
                )
        lowest = self._generic.support(*self.parameters)[0]
        if np.isnan(lowest).any():
            raise BadParameterError("its parameters are outside their domain", np.argwhere(np.isnan(lowest))[0, 0])
        if self.support.whole and np.min(lowest) >= 0:
            self.support = COUNT

    def _log_density(self, y: Array, *parameters: Array) -> Array:
        return self._call(log_density_of(self._generic), y, *parameters)

    def _cdf(self, y: Array, *parameters: Array) -> Array:
        return self._call(self._generic.cdf, y, *parameters)

    def _sf(self, y: Array, *parameters: Array) -> Array:
        return self._call(self._generic.sf, y, *parameters)

    @staticmethod
    def _call(method: Callable[..., Array], *arguments: Array) -> Array:
        """On flat arrays of one length: several of SciPy's distributions mishandle anything else."""
        arrays = np.broadcast_arrays(*arguments)
        return method(*(array.ravel() for array in arrays)).reshape(arrays[0].shape)

    def _draw(self, rng: Generator, size: Shape, *parameters: Array) -> Array:
        # NumPy's samplers refuse a count that is stored as a float.
        arguments = [
            value.astype(np.int64) if index in self._counts and not (value % 1).any() else value
            for index, value in enumerate(parameters)
        ]
        return self._generic.rvs(*arguments, size=size, random_state=rng)


class Circular(Frozen):
    """A distribution of angles that is symmetric about its peak at `loc`. One turn is 2π × `scale`.

    The circle is cut opposite the peak, so a residual is small near the peak and has the sign of the shorter way
    round, whichever turn the data are written in.
    """

    @staticmethod
    def _from_peak(y: Array, loc: Array, scale: Array) -> Array:
        """In radians, from −π to π."""
        return ((y - loc) / scale + np.pi) % _TURN - np.pi

    def _log_density(self, y: Array, *parameters: Array) -> Array:
        shape, loc, scale = parameters
        return self._generic.logpdf(abs(self._from_peak(y, loc, scale)), shape) - np.log(scale)

    def _cdf(self, y: Array, *parameters: Array) -> Array:
        shape, loc, scale = parameters
        angle = self._from_peak(y, loc, scale)
        beyond = self._generic.cdf(np.pi, shape) - self._generic.cdf(abs(angle), shape)
        return np.where(angle < 0, beyond, 1 - beyond)

    def _sf(self, y: Array, *parameters: Array) -> Array:
        shape, loc, scale = parameters
        return self._cdf(-y, shape, -loc, scale)

    def _draw(self, rng: Generator, size: Shape, *parameters: Array) -> Array:
        """Written in the same turn as the real data, so that statistics of the raw angles can be compared."""
        shape, loc, scale = parameters
        offsets = self._from_peak(self._generic.rvs(shape, size=size, random_state=rng), np.zeros(1), np.ones(1))
        angles, turn = loc + scale * offsets, scale * _TURN
        if self.grid.extent is None:
            start = scale * max(self._generic.a, -np.pi)  # SciPy's own turn.
            return start + (angles - start) % turn
        low, high = self.grid.extent
        middle = (low + high) / 2
        # The usual turns start at a multiple of half a turn: −π to π, 0 to 2π, and so on.
        start = (np.rint(2 * middle / turn) - 1) * turn / 2
        slack = 1e-6 * turn  # π in float32 is a little more than π.
        fits = (start - slack <= low) & (high <= start + turn + slack)
        # Data that fit in none of them are taken to be written around the peak, give or take whole turns.
        middle_peak = (loc.min(axis=1, keepdims=True) + loc.max(axis=1, keepdims=True)) / 2
        return np.where(fits, start + (angles - start) % turn, angles + turn * np.rint((middle - middle_peak) / turn))


class PoissonBinomial(Elementwise):
    """SciPy's `poisson_binom`. Its `p` has a last axis of trials, so each trial is a parameter of its own here."""

    support = _INTEGER
    name = "scipy.stats.poisson_binom"

    def __init__(self, generic: Any, p: Any, loc: Any) -> None:
        chances = np.moveaxis(as_numbers(p, "p"), -1, 0)
        super().__init__(loc, *chances)
        self.signature = (Parameter("loc", _INTEGER, 1), *[Parameter("p", PROBABILITY)] * len(chances))
        self._generic = generic

    def rows_at_once(self) -> int:
        return max(1, (1 << 22) // (self.grid.size * len(self.parameters)))

    def _absorb(self, families: Sequence[Self], batch: int | None) -> None:
        for row, family in enumerate(families):
            if len(family.parameters) != len(self.parameters):
                raise BadParameterError("p has another length at another draw; expected one, padded with zeros", row)
        super()._absorb(families, batch)

    def _call(self, method: str, y: Array, loc: Array, *chances: Array) -> Array:
        counts, *columns = np.broadcast_arrays(y - loc, *chances)
        p = np.stack(columns, axis=-1).reshape(counts.size, -1)
        return getattr(self._generic, method)(counts.ravel(), p).reshape(counts.shape)

    _log_density = partialmethod(_call, "logpmf")
    _cdf = partialmethod(_call, "cdf")
    _sf = partialmethod(_call, "sf")

    def _draw(self, rng: Generator, size: Shape, loc: Array, *chances: Array) -> Array:
        return loc + sum(rng.random(size) < chance for chance in chances)


class Opaque(Elementwise):
    """A univariate distribution whose parameters are hidden, so that each draw's object is called by itself."""

    signature = ()

    def __init__(self, distribution: Any) -> None:
        super().__init__()
        self._distributions = [_private_copy(distribution)]
        if is_discrete(distribution):
            self.support = _INTEGER

    @property
    def name(self) -> str:
        return _name_of(self._distributions[0])

    def own_shape(self) -> Shape:
        return np.shape(self._distributions[0].support()[0])

    def _absorb(self, families: Sequence[Self], batch: int | None) -> None:
        self._distributions = [family._distributions[0] for family in families]
        self._rows_each = batch or 1
        for row, distribution in enumerate(self._distributions):
            lowest = Parameter("the distribution", NOT_NAN).stack(
                [distribution.support()[0]], self.grid, self.grid.shape, batch
            )
            bad = np.isnan(self.grid.flatten(np.broadcast_to(lowest, (len(lowest), *self.grid.shape))))
            if bad.any():
                raise BadParameterError("its parameters are outside their domain", row + np.argwhere(bad)[0, 0])

    def _each(self, method: Callable[[Any], Callable[[Array], Array]], data: Array) -> Array:
        full = self.grid.restore(data)
        full = np.broadcast_to(full, (len(self._distributions) * self._rows_each, *self.grid.shape))
        blocks = np.split(full, len(self._distributions))
        return self.grid.flatten(
            np.concatenate([method(item)(block) for item, block in zip(self._distributions, blocks)])
        )

    _log_density = partialmethod(_each, log_density_of)
    _cdf = partialmethod(_each, lambda item: item.cdf)
    _sf = partialmethod(_each, lambda item: getattr(item, "ccdf", None) or item.sf)

    def _where(self, mask: Array, function: Callable[..., Array], data: Array) -> Array:
        return function(data)[mask]

    def sample(self, streams: Streams) -> Array:
        shape = (self._rows_each, *self.grid.shape)
        blocks = [_fill(item, shape, rng) for rows, rng in streams for item in self._distributions[rows]]
        return self.grid.flatten(np.concatenate(blocks).astype(float))


def _fill(distribution: Any, shape: Shape, rng: Generator) -> Array:
    """An array of independent draws, over which the distribution's own shape broadcasts."""
    own = np.shape(distribution.support()[0])
    own = (1,) * (len(shape) - len(own)) + own
    spread = [axis for axis, size in enumerate(own) if size == 1]
    draws = draw_from(distribution, tuple(shape[axis] for axis in spread), rng)
    draws = draws.reshape([shape[axis] for axis in spread] + [size for size in own if size > 1])
    return np.moveaxis(draws, range(len(spread)), spread)


class _DirichletMultinomial:
    """SciPy's `dirichlet_multinomial`, with the sampler that it lacks."""

    def __init__(self, frozen: Any) -> None:
        self._frozen = copy.deepcopy(frozen)
        self.logpmf = self._frozen.logpmf

    def rvs(self, size: int, random_state: Generator) -> Array:
        alpha, n = self._frozen.alpha, self._frozen.n.astype(np.int64)
        rows = np.broadcast_to(alpha, (*n.shape, alpha.shape[-1])).reshape(-1, alpha.shape[-1])
        chances = np.stack([random_state.dirichlet(row, size) for row in rows], axis=1)
        return random_state.multinomial(n, chances.reshape(size, *n.shape, -1))


class _MultivariateHypergeometric:
    """SciPy's `multivariate_hypergeom`, with a `size` that counts whole data sets even if there are several urns."""

    def __init__(self, frozen: Any) -> None:
        # Built anew, since a deep copy would still read the original's arrays through a closure.
        self._frozen = type(frozen)(np.array(frozen.m), np.array(frozen.n))
        self.logpmf = self._frozen.logpmf

    def rvs(self, size: int, random_state: Generator) -> Array:
        return self._frozen.rvs(size=(size, *self._frozen.m.shape[:-1]), random_state=random_state)


_COUNT_VECTORS: dict[str, Callable[[Any], Any]] = {
    "dirichlet_multinomial_frozen": _DirichletMultinomial,
    "multivariate_hypergeom_frozen": _MultivariateHypergeometric,
}


class Joint(Family):
    """A multivariate distribution with no CDF: it is checked as a simulator that has a likelihood."""

    signature = ()
    has_residuals = is_pointwise = False

    def __init__(self, distribution: Any, name: str) -> None:
        super().__init__()
        self._distributions, self._name = [distribution], name
        if is_discrete(distribution):
            self.support = _INTEGER

    @property
    def name(self) -> str:
        return self._name

    def own_shape(self) -> Shape:
        # Two samples, because SciPy drops the first axis of a single one in some distributions and not in others.
        return np.shape(self._distributions[0].rvs(size=2, random_state=np.random.default_rng(0)))[1:]

    def rows_at_once(self) -> int | None:
        """Each draw keeps its own copy of the distribution, which may hold a large matrix."""
        most = (1 << 24) // math.prod(self._event) ** 2
        return max(1, most) if most < 1024 else None

    def _absorb(self, families: Sequence[Self], batch: int | None) -> None:
        own, shape = self.own_shape(), self.grid.shape
        if batch or self.grid.present is not None:
            raise BadParameterError("a multivariate scipy.stats distribution takes neither gaps nor vectorize=True")
        trailing = [size for size in shape if size > 1][::-1]
        if any(size != full for size, full in zip_longest([size for size in own if size > 1][::-1], trailing) if size):
            raise BadParameterError(f"its samples have shape {own}, but the data have shape {shape}")
        self._distributions = [family._distributions[0] for family in families]
        self._event = own

    def check_data(self, data: Array) -> None:
        super().check_data(data)
        try:
            self.log_likelihood(data[None])
        except ValueError as error:  # Such as shares that do not sum to one, or a matrix that is not positive definite.
            raise ValueError(f"{self.name} cannot have given these data: {error}") from None

    def sample(self, streams: Streams) -> Array:
        count = self.grid.size // int(np.prod(self._event))
        draws = [item.rvs(size=count, random_state=rng) for rows, rng in streams for item in self._distributions[rows]]
        return np.array(draws, float).reshape(streams.count, -1)

    def log_likelihood(self, data: Array) -> Array:
        if self.support.whole:
            data = round_counts(data).astype(np.int64)
        count = len(self._distributions)
        events = np.broadcast_to(data, (count, self.grid.size)).reshape(count, -1, *self._event)
        return np.array(
            [np.sum(list(map(log_density_of(item), row))) for item, row in zip(self._distributions, events)], float
        )
