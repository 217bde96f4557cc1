"""What every distribution of the data offers."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Self, dataclass_transform, get_type_hints

import numpy as np

from ..arrays import Array, Shape
from ..inputs.grid import Grid
from ..inputs.numbers import private_copy, unit_of
from .intervals import draw_within
from .parameters import REAL, BadParameterError, Parameter
from .residuals import quantile_residuals
from .shortcuts import MANY_POINTS


@dataclass_transform(eq_default=False)
class Family:
    """A distribution of the data. Subclass it with annotated fields, `log_density`, `cdf` and `sample`.

    The fields become the arguments. When the methods are called, each field is a float64 array that broadcasts
    against `y`, so they are written as for single numbers. A field annotated as `Location` or `Scale` is converted to
    the data's unit, and a `Scale` must be positive. For whole numbers, set `support = COUNT`.

    >>> from ppc_widgets.families import Location, Scale
    >>> class Logistic(Family):
    ...     loc: Location
    ...     scale: Scale
    ...     def log_density(self, y):
    ...         return -2 * np.log(2 * np.cosh((y - self.loc) / self.scale / 2)) - np.log(self.scale)
    ...     def cdf(self, y):
    ...         return 1 / (1 + np.exp((self.loc - y) / self.scale))
    ...     def sample(self, rng, shape):
    ...         return rng.logistic(self.loc, self.scale, shape)
    >>> Logistic(1.0, scale=2.0).residuals(np.array([1.0])).tolist()
    [0.0]
    """

    support = REAL
    is_independent = True  # The points are independent, so a subset's log-likelihood is the sum of its own terms.
    scatter_words: ClassVar[str] = "what the model expects"  # As in "scatter is twice …".
    x_is_frequency: ClassVar[bool] = False
    fits_means: ClassVar[bool] = False  # `fitted_values` are the data's expected values.
    _parameters: ClassVar[dict[str, Parameter]] = {}
    _is_pure: ClassVar[bool] = True  # False where another library is called, or a factorised matrix is shared.

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(cls, eq=False)
        hints = get_type_hints(cls, include_extras=True)
        cls._parameters = {
            field.name: dataclasses.replace(_declared(hints[field.name]), name=field.name)
            for field in dataclasses.fields(cls)  # type: ignore[arg-type]
            if field.metadata.get("is_parameter", True)
        }

    def __post_init__(self) -> None:
        # A model may fill the same buffer again at the next draw.
        values = vars(self)
        for name in self._parameters:
            values[name] = private_copy(values[name])

    def log_density(self, y: Array) -> Array:
        """ln p(y) at each point, with every constant; for dependent points, given the others."""
        raise NotImplementedError(f"{self.name} has no method log_density(y).")

    def cdf(self, y: Array) -> Array:
        """P(Y ≤ y)."""
        raise NotImplementedError(f"{self.name} has no method cdf(y).")

    def sf(self, y: Array) -> Array:
        """P(Y > y). Override it to keep residuals accurate beyond 7σ."""
        return 1 - self.cdf(y)

    def atom(self, y: Array) -> Array | None:
        """P(Y = y), or `None` if no single value has any probability."""
        return np.exp(self.log_density(y)) if self.support.whole else None

    def sample(self, rng: np.random.Generator, shape: Shape) -> Array:
        """Random data of this `shape`, to which the fields broadcast."""
        raise NotImplementedError(f"{self.name} has no method sample(rng, shape).")

    def log_likelihood(self, y: Array) -> Array:
        """ln p of each whole data set, whose points lie along the last axis."""
        return self.log_density(y).sum(axis=-1)

    def residuals(self, y: Array, place: Array | None = None) -> Array:
        """z = Φ⁻¹(F(y)), which is standard normal if the model holds (Dunn and Smyth 1996).

        A value with a probability of its own covers a whole step of F. It is put at `place`, from 0 to 1, within that
        step or, without a `place`, gets the mean z over the step.
        """
        is_many = np.ndim(y) == 3 and y.shape[-1] >= MANY_POINTS and (place is None or not self.support.whole)
        if not (is_many and self.is_built_in) or (z := self.quick_residuals(y)) is None:
            return quantile_residuals(self, y, place)
        if (is_poor := ~np.isfinite(z)).any():
            z[is_poor] = quantile_residuals(self.at_points(is_poor), np.broadcast_to(y, z.shape)[is_poor], None)
        return z

    def from_residuals(self, z: Array) -> Array:
        """F⁻¹(Φ(z)). Override it to make limits and truncation quicker: where it is NaN, F is inverted by bisection."""
        return np.full(z.shape, np.nan)

    def fitted_values(self, typical: float) -> Array:
        """Where each point's distribution lies, for statistics that run along the model's own predictions.

        By default it is the `Location`. If no field is one that varies, it is how far the distribution lies above a
        `typical` data value, in σ.
        """
        locations = [vars(self)[name] for name, item in self._parameters.items() if item.role in ("location", "mean")]
        if locations and (locations[0].shape[-1] > 1 or len(locations) == len(self._parameters)):
            return locations[0]
        return -self.residuals(np.full((1, 1, max(value.shape[-1] for value in self.parameters)), typical))

    # The rest is for the package, which evaluates many draws in one call.

    @property
    def name(self) -> str:
        return type(self).__name__

    @property
    def parameters(self) -> list[Any]:
        return [vars(self)[name] for name in self._parameters]

    @property
    def is_built_in(self) -> bool:
        """Whether its methods are the package's own NumPy code, which threads and short cuts can be trusted with."""
        return type(self).__module__.startswith("ppc_widgets.") and self._is_pure

    def quick_residuals(self, y: Array) -> Array | None:
        """Those of many points, by one of the `shortcuts`; NaN wherever it is poor."""
        return None

    def count_probabilities(self) -> Iterator[Array] | None:
        """P(Y = 0), P(Y = 1), … at each point, where one follows quickly from the last."""
        return None

    def sample_each(self, generators: Sequence[np.random.Generator], count: int, points: int) -> Array:
        """`(draws, count, points)`, with each draw's data sets from its own generator."""
        rows = [self.at_draw(draw).sample(rng, (1, count, points)) for draw, rng in enumerate(generators)]
        data = np.concatenate(rows, dtype=float) if len(rows) > 1 else np.asarray(rows[0], float)
        if data.shape != (len(rows), count, points):
            raise ValueError(
                f"{self.name}.sample gave shape {np.shape(rows[0])}; expected the shape that it was given."
            )
        return data

    def _with(self, **values: Any) -> Self:
        changed = object.__new__(type(self))
        vars(changed).update(vars(self), **values)
        return changed

    def stack(self, families: Sequence[Self], grid: Grid, batch: int | None) -> "Family":
        """One family over the draws of `families`, for flat data of shape `(draws or 1, replicates, points)`.

        Under `vectorize=True` there is a single family, and `batch` counts the draws in it.
        """
        return self._with(
            **{
                name: parameter.per_point([vars(family)[name] for family in families], grid, batch)
                for name, parameter in self._parameters.items()
            }
        )

    def at_draw(self, draw: int) -> Self:
        """One draw of a stack."""
        values = vars(self)
        return self._with(**{name: values[name][draw : draw + 1] for name in self._parameters if len(values[name]) > 1})

    def at_points(self, mask: Array) -> "Family":
        """For flat data, `y[mask]`, without computing the rest."""
        return self._with(**{name: np.broadcast_to(vars(self)[name], mask.shape)[mask] for name in self._parameters})

    def at_columns(self, points: Array) -> Self:
        """For `y[..., points]`."""
        varying = (name for name in self._parameters if vars(self)[name].shape[-1] > 1)
        return self._with(**{name: vars(self)[name].take(points, axis=-1) for name in varying})

    def within(self, uniform: Array, low: Array, high: Array) -> Array:
        """From flat `uniform` numbers, draws that lie from `low` to `high`; NaN where that has no probability."""
        return draw_within(self, uniform, low, high)

    @property
    def uncensored(self) -> "Family":
        """The distribution of the true values, where some recorded ones are only limits."""
        return self

    def censor(self, family: "Family") -> "Family":
        """`family`, with this one's limits."""
        return family

    def predicted_signal(self, y: Array) -> Array | None:
        """For a Gaussian process, its prediction at each point given `y`, without the white noise."""
        return None

    def own_places(self, grid: Grid) -> Array | None:
        """Each point's coordinate, if the family knows it."""
        return None

    def most_draws(self, grid: Grid) -> int:
        """How many draws may be stacked, where each holds far more numbers than a data set."""
        return 1 << 20

    def own_shape(self) -> Shape:
        """The shape of a data set, where there are no real data to set it."""
        return np.broadcast_shapes(*map(np.shape, self.parameters))

    def own_grid(self, vectorized: bool) -> Grid:
        shape = self.own_shape()
        if vectorized and len(shape) > 1 and shape[0] == 1:
            shape = shape[1:]
        return Grid(shape or (1,), unit=next(iter(self.own_units().values()), None))

    def own_units(self) -> dict[str, Any]:
        """The data's unit, as each argument that has one implies it."""
        return {
            name: unit ** (1 / parameter.unit_power) if parameter.unit_power > 1 else unit
            for name, parameter in self._parameters.items()
            if parameter.unit_power and (unit := unit_of(vars(self)[name])) is not None
        }

    def location_and_scale(self, grid: Grid, batch: int | None) -> tuple[Array, Array] | None:
        """Of each point at the first draw, unchecked; `None` unless the family has both."""
        roles = {
            item.role: item.unchecked([vars(self)[name]], grid, batch)[0]
            for name, item in self._parameters.items()
            if item.role
        }
        return (roles["location"], roles["scale"]) if {"location", "scale"} <= set(roles) else None

    def check_data(self, data: Array, grid: Grid) -> None:
        """Refuse real data, of shape `(points,)`, that no draw of this family could give."""
        if (bad := self.support.violations(data)) is not None:
            point = int(bad.argmax())
            raise ValueError(
                f"data{grid.label(point)} is {data[point]}, but {self.name} expects {self.support.words}. "
                "Use the raw measurements, or another family."
            )


def _declared(annotation: Any) -> Parameter:
    marks = getattr(annotation, "__metadata__", ())
    return next((mark for mark in marks if isinstance(mark, Parameter)), Parameter())


def setting() -> Any:
    """A field that is not an array of numbers, and is the same at every draw."""
    return dataclasses.field(metadata={"is_parameter": False})


def stack(families: Sequence[Family], grid: Grid, batch: int | None = None) -> Family:
    """`families` as one, fitted to the data's shape, gaps and unit."""
    first = families[0]
    for row, family in enumerate(families):
        if type(family) is not type(first) or family.name != first.name:
            raise BadParameterError(f"this draw gave {family.name}; expected one family throughout", row)
    if grid.unit is None and len(set((units := first.own_units()).values())) > 1:
        listed = ", ".join(f"{name} in {unit}" for name, unit in units.items())
        raise BadParameterError(f"it has {listed}, and the data have no unit to convert them to. Give the data one")
    return first.stack(families, grid, batch)
