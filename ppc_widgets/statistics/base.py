"""What a statistic is: when it applies, its value, its tail, and what to say of a tension in it."""

import math
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, TypeVar

import numpy as np
from scipy import special

from ..arrays import Array
from ..results.report import number_text
from .sample import Sample
from .scope import Kind, Scope


@dataclass(frozen=True)
class Tension:
    """What a statistic's sentence can draw on."""

    sample: Sample  # One row: the real data, with their posterior mean residuals.
    high: bool  # The real value lies above the synthetic ones.
    real: Array  # The statistic at each draw.
    synthetic: Array
    scatter_words: str  # The family's, such as "the error bars".
    x_is_frequency: bool
    are_counts: bool

    @property
    def z(self) -> Array:
        """The posterior mean residuals, in order of x."""
        return self.sample.z[0]

    def place(self, position: int) -> str:
        """The words that find the point at `position` in `z`."""
        return self.sample.scope.place(position, self.x_is_frequency)

    def without_drag(self, z: Array, *shapes: Array) -> Array:
        """`z` less its fit by a level and a slope, which a fault drags along, and by any `shapes`."""
        scope = self.sample.scope
        design = np.vstack([scope.polynomials[:2] if scope.coordinate else np.ones(scope.size), *shapes]).T
        return z - design @ np.linalg.lstsq(design, z)[0]

    def subtract(self, shapes: Array, cost: float) -> "Repair":
        """Fit `shapes`, `(k, points)`, to the residuals, together with a level and a slope."""
        return Repair.between(self.without_drag(self.z), self.without_drag(self.z, shapes), cost)


@dataclass(frozen=True)
class Repair:
    """The residuals without a fault. The reading leads with the repair that leaves the fewest other tensions."""

    z: Array
    gain: float | None = None  # The log odds for this fault over none, where they can be told.

    @classmethod
    def between(cls, before: Array, after: Array, cost: float) -> "Repair":
        """The log-likelihood ratio at a free scale, (n/2) ln(Σ before² / Σ after²), less the `cost` of the search."""
        ratio = (before @ before + 1e-300) / (after @ after + 1e-300)
        return cls(after, float(len(after) / 2 * np.log(ratio) - cost))


class Statistic(ABC):
    """A number T(y, θ), to be compared between real and synthetic data. Subclass it, and write `value`.

    >>> class Kurtosis(Statistic):
    ...     def value(self, sample):
    ...         return np.mean(sample.w**4, axis=1)
    >>> Kurtosis().name
    'kurtosis'
    """

    label: ClassVar[str] = "value"  # Under its histogram.
    two_sided: ClassVar[bool] = True  # False if only high values are a sign of trouble.
    needs_order: ClassVar[bool] = False  # It reads `sample.x`, or takes neighbours in the rows for neighbours in x.
    least_points: ClassVar[int] = 1
    least_points_in_group: ClassVar[int] = 1  # In a smaller group it is shown, but stands outside the verdict.
    weight_along_several: ClassVar[float] = 1.0  # In the overall p-value, where it runs along each of several x.
    # It reads θ itself, and so means nothing where the draws were not fitted to these data.
    needs_theta: bool = False
    # It says only that something is off. Its finding gives way to any that says what.
    is_summary: ClassVar[bool] = False
    is_about_noise: ClassVar[bool] = False  # Its size or shape, and not the model's mean.
    # False if no fit can hide a strong case, however much the draws move the statistic in a weak one.
    can_be_absorbed: ClassVar[bool] = True
    is_bounded: ClassVar[bool] = False  # It is one of w = z / rms z, and so cannot be large on few points.

    @property
    def name(self) -> str:
        """Its key in a result: by default the class's name, in snake case."""
        return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", type(self).__name__).lower()

    def applies(self, scope: Scope) -> bool:
        has_order = scope.coordinate is not None or scope.kind == "fitted"
        return scope.kind in self.scopes and scope.size >= self.least_points and (has_order or not self.needs_order)

    @property
    def scopes(self) -> tuple[Kind, ...]:
        """The kinds of scope that it runs on."""
        return ("whole", "group", "covariate", "axis") if self.needs_order else ("whole", "group")

    @abstractmethod
    def value(self, sample: Sample) -> Array:
        """One number for each row of `sample`."""

    def searches_for(self, scope: Scope) -> str:
        """A few words for the line that says what a check without tension looked for."""
        return self.name

    def sentence(self, tension: Tension) -> str:
        """What the tension is, where, and what it usually means."""
        real, synthetic = centres(tension.real, tension.synthetic)
        return f"the real value, {real}, is {'higher' if tension.high else 'lower'} than the model's {synthetic}"

    def repair(self, tension: Tension) -> Repair | None:
        """The residuals without this fault, so that its echoes in other statistics can be dropped."""
        return None


def normal_scores(ranks: Array) -> Array:
    """Φ⁻¹((rank + ½) / n), for the ranks 0 to n − 1 in any order."""
    return special.ndtri((ranks + 0.5) / len(ranks))


def centres(real: Array, synthetic: Array) -> tuple[str, str]:
    """The median real and synthetic values, with the digits that tell them apart."""
    real, synthetic = (np.sort(values[~np.isnan(values)]) for values in (real, synthetic))
    if not (len(real) and len(synthetic)):
        return "nan", "nan"
    low, middle, high = (synthetic[int(level * len(synthetic))] for level in (0.16, 0.5, 0.84))
    spread = float(high - low) / 2 if np.isfinite(low) and np.isfinite(high) else 0.0
    error = f" ± {number_text(float(f'{spread:.2g}'))}" if spread else ""
    # Digits far below the spread are noise.
    decimals = 2 - math.floor(math.log10(spread)) if spread else None
    middle = middle if decimals is None else round(float(middle), decimals) + 0.0
    return number_text(real[len(real) // 2], spread), number_text(middle, spread) + error


BUILT_IN: dict[str, Statistic] = {}
DEFAULT: list[str] = []
StatisticT = TypeVar("StatisticT", bound=type[Statistic])


def built_in(kind: StatisticT) -> StatisticT:
    """A decorator: users can ask for this statistic by its name."""
    BUILT_IN[kind().name] = kind()
    return kind


def by_default(kind: StatisticT) -> StatisticT:
    """A decorator: a built-in statistic that every check gets, wherever it applies."""
    DEFAULT.append(built_in(kind)().name)
    return kind
