"""Statistics of the residuals along a coordinate. Below, w = z / rms z, in order of x.

A repair's cost is the log of the number of places searched, 2 for each fitted amplitude, and 1 for a correlation.
"""

from collections.abc import Iterator

import numpy as np

from ..arrays import Array, of_each_row
from ..uniformity.ks import LEVEL
from .base import Repair, Statistic, Tension, by_default
from .sample import Sample
from .scope import Scope, period_text
from .scopes import WithinGroups

_DENSE_WIDTH = 4  # Wider windows start every quarter of their width, which keeps the scan linear in n.


class Ordered(Statistic):
    needs_order = is_bounded = True
    two_sided = False
    least_points = 8
    # Along a covariate a smooth fault is far likelier than a local or a periodic one.
    weight_along_several = 0.35
    _least_places = 8  # Distinct values of a covariate.

    def applies(self, scope: Scope) -> bool:
        if not super().applies(scope):
            return False
        return scope.kind != "covariate" or len(np.unique(scope.x)) >= self._least_places


class Smooth(Ordered):
    """A projection on polynomials, which needs no sorting and so can follow each draw's fitted values too."""

    scopes = ("whole", "group", "covariate", "axis", "fitted")
    _least_places = 2

    def applies(self, scope: Scope) -> bool:
        return super().applies(scope) or (scope.kind == "axis" and scope.coordinate is not None)


def _along(tension: Tension) -> str:
    coordinate = tension.sample.scope.coordinate
    assert coordinate is not None
    return coordinate.name


@by_default
class Autocorrelation(Ordered):
    """Σ wᵢ wᵢ₊₁ / n. Within groups, only over neighbours in the same group."""

    label = "correlation of neighbours"
    two_sided = True
    scopes = ("whole", "group", "covariate", "axis", "within groups")

    def value(self, sample: Sample) -> Array:
        scope, w = sample.scope, sample.w
        earlier = w[:, :-1] * scope.are_neighbours if isinstance(scope, WithinGroups) else w[:, :-1]
        return np.vecdot(w[:, 1:], earlier) / scope.size

    def searches_for(self, scope: Scope) -> str:
        return "correlated noise"

    def sentence(self, tension: Tension) -> str:
        where = {"within groups": "within each group ", "covariate": f"along {_along(tension)} "}
        r = f"{where.get(tension.sample.scope.kind, '')}(r = {np.median(tension.real):.2f})"
        if tension.high:
            return f"neighbouring residuals agree {r}: correlated noise, or structure that the model misses"
        return f"neighbouring residuals alternate {r}: over-fitting, or differenced data"

    def repair(self, tension: Tension) -> Repair:
        """Predict each residual from the last, or from a fading mean of those before: ARMA(1, 1) noise.

        That is white noise plus a wandering part, which holds a share r / φ of the variance, where r is the correlation
        of neighbours and φ its decay. So it also explains a scatter that is too large by that share.
        """
        z, repairs = tension.z, []
        for memory in (0, 0.3, 0.55, 0.75):
            past = np.convolve(z, np.append(0, memory ** np.arange(20.0)))[: len(z)]
            if isinstance(scope := tension.sample.scope, WithinGroups):
                past[1:] *= scope.are_neighbours
            slope = past @ z / (past @ past or 1)
            repair = Repair.between(z, z - slope * past, cost=1 + bool(memory) / 2)
            if memory and slope > 0:
                white = np.mean(z**2) - z[1:] @ z[:-1] / len(z) / min(1, memory + slope)
                repair = Repair(repair.z * np.sqrt(min(1, max(1, white) / np.mean(repair.z**2))), repair.gain)
            repairs.append(repair)
        return max(repairs, key=lambda repair: repair.gain or 0)


@by_default
class Trend(Smooth):
    """Σₖ (w · pₖ)², over orthonormal polynomials pₖ of x up to degree 4."""

    label = "χ² taken up by a quartic"
    weight_along_several = 1.0

    def _terms(self, sample: Sample) -> Array:
        return sample.project(sample.w, slice(None))

    def value(self, sample: Sample) -> Array:
        return np.square(self._terms(sample)).sum(axis=1)

    def searches_for(self, scope: Scope) -> str:
        return "trends"

    def sentence(self, tension: Tension) -> str:
        terms, x = self._terms(tension.sample)[0], _along(tension)
        degree = int(abs(terms).argmax())
        if degree > 2:
            return f"residuals wave slowly along {x}: the model has the wrong overall shape"
        negative, positive, cause = [
            ("lie below the model", "lie above the model", "offset"),
            (f"fall along {x}", f"rise along {x}", "gradient" if tension.sample.scope.kind == "axis" else "slope"),
            (f"arch along {x}", f"sag along {x}", "curvature"),
        ][degree]
        return f"residuals {positive if terms[degree] > 0 else negative}: a missed {cause}"

    def repair(self, tension: Tension) -> Repair:
        """With the polynomial of whichever degree has the best odds."""
        polynomials, z = tension.sample.scope.polynomials, tension.z
        fits = np.cumsum((polynomials @ z)[:, None] * polynomials, axis=0)
        repairs = [Repair.between(z, z - fit, cost=max(2, 2 * degree - 2)) for degree, fit in enumerate(fits)]
        return max(repairs, key=lambda repair: repair.gain or 0)


@by_default
class Bump(Ordered):
    """The largest |Σ w| / √width over windows of 2, 4, 8, … points, up to a quarter of them all."""

    label = "strongest local excess (σ)"
    can_be_absorbed = False

    def _windows(self, w: Array) -> Iterator[tuple[int, int, Array]]:
        """Each width, the stride of its windows, and their sums."""
        sums, width, stride = w, 1, 1
        while 2 * width <= max(2, w.shape[1] // 4):
            lag = width // stride
            skip = 2 if lag >= _DENSE_WIDTH else 1
            sums = sums[:, :-lag:skip] + sums[:, lag::skip]
            width, stride = 2 * width, stride * skip
            yield width, stride, sums

    def value(self, sample: Sample) -> Array:
        peaks = [
            np.maximum(of_each_row(np.maximum, sums), -of_each_row(np.minimum, sums)) / width**0.5
            for width, _, sums in self._windows(sample.w)
        ]
        return np.max(peaks, axis=0)

    def searches_for(self, scope: Scope) -> str:
        return "local features"

    def _strongest(self, w: Array, sign: int) -> tuple[float, int, int, int]:
        """The strength, start, width and sign of the best window."""
        return max(
            ((sign * sums).max() / width**0.5, int((sign * sums).argmax()) * stride, width, sign)
            for width, stride, sums in self._windows(w)
        )

    def features(self, tension: Tension) -> list[tuple[float, int, int, int]]:
        """A missed line drags the fit, and leaves a dip elsewhere that may be the stronger: both are given."""
        first, second = sorted((self._strongest(tension.sample.w, sign) for sign in (1, -1)), reverse=True)
        return [first, second] if second[0] > np.quantile(tension.synthetic, 1 - LEVEL) else [first]

    def sentence(self, tension: Tension) -> str:
        named = [
            f"{'an excess' if sign > 0 else 'a deficit'} over about {width} points, strongest at "
            + tension.place(start + int((sign * tension.z[start : start + width]).argmax()))
            for _, start, width, sign in self.features(tension)
        ]
        return f"{', and '.join(named)}: a missed line or other local feature"

    def repair(self, tension: Tension) -> Repair:
        profiles = [self._profile(tension.z, start, width) for _, start, width, _ in self.features(tension)]
        # An amplitude and a width are fitted, at two places in every width.
        cost = sum(4 + np.log(2 * len(tension.z) / max(1, profile.sum())) for profile in profiles)
        return tension.subtract(np.array(profiles), cost)

    def _profile(self, z: Array, start: int, width: int) -> Array:
        """The Gaussian or box near a window that fits best."""
        near = slice(max(0, start - 3 * width), start + 4 * width)
        offsets, values = np.arange(len(z))[near] - (start + (width - 1) / 2), z[near] - np.median(z)
        shapes = (
            shape
            for shift in np.linspace(-0.5, 0.5, 9) * width
            for sd in np.geomspace(0.2, 0.9, 7) * width
            for shape in (np.exp(-0.5 * ((offsets - shift) / sd) ** 2), 1.0 * (abs(offsets - shift) <= 1.5 * sd))
        )
        profile = np.zeros(len(z))
        profile[near] = max(shapes, key=lambda shape: (shape @ values) ** 2 / (shape @ shape or 1))
        return profile


@by_default
class Spread(Smooth):
    """Σₖ (|w| · pₖ)² / var |w|, over the orthonormal polynomials of degrees 1 and 2 (after Glejser 1969)."""

    label = "χ² of change in scatter"
    weight_along_several = 0.7
    is_about_noise = True

    def _terms(self, sample: Sample) -> Array:
        return sample.project(sample.abs_w, slice(1, 3)) / np.sqrt(1 - 2 / np.pi)

    def value(self, sample: Sample) -> Array:
        return np.square(self._terms(sample)).sum(axis=1)

    def searches_for(self, scope: Scope) -> str:
        return "changing scatter"

    def sentence(self, tension: Tension) -> str:
        terms, x = self._terms(tension.sample)[0], _along(tension)
        degree = int(abs(terms).argmax())
        shapes = [
            (f"shrinks along {x}", f"grows along {x}"),
            (f"peaks in the middle of {x}", f"peaks at the ends of {x}"),
        ]
        shape = shapes[degree][int(terms[degree] > 0)]
        if tension.are_counts:
            return f"scatter {shape}, relative to the model's: the counts may be overdispersed where it is largest"
        return f"scatter {shape}, relative to the model's: the errors depend on {x} in the wrong way"

    def repair(self, tension: Tension) -> Repair:
        """Divide by a scale whose log is quadratic in x, fitted by Fisher scoring. Its geometric mean is 1."""
        polynomials, z = tension.sample.scope.polynomials[1:3], tension.z
        if tension.sample.scope.kind == "axis":  # Its values are sums, which no longer hold the pixels' scatter.
            return Repair(z, float(self.value(tension.sample)[0] / 2 - 3))
        rest = z
        for _ in range(12):
            step = polynomials @ (rest**2 / (np.mean(rest**2) or 1)) / 2 @ polynomials
            rest = rest * np.exp(-step / max(1, abs(step).max()))
        return Repair.between(z, rest, cost=3)


@by_default
class Periodogram(Ordered):
    """The highest peak of the periodogram of w, less a handicap at very high frequencies."""

    label = "highest peak / mean power"
    can_be_absorbed = False

    def value(self, sample: Sample) -> Array:
        return sample.scope.periodogram.highest(sample.w)

    def searches_for(self, scope: Scope) -> str:
        assert scope.coordinate is not None
        shortest, longest = 1 / scope.periodogram.frequencies[-1], scope.periodogram.span
        return f"periods from {period_text(shortest)} to {period_text(longest, unit=scope.coordinate.interval_unit)}"

    def sentence(self, tension: Tension) -> str:
        scope = tension.sample.scope
        period = 1 / scope.periodogram.best_frequency(tension.z)
        if period > scope.periodogram.span / 2:
            return "residuals swing once or twice across the data: a broad feature that the model misses"
        along = "" if scope.kind in ("whole", "group") else f" along {_along(tension)}"
        return f"residuals repeat with period {period_words(scope, period)}{along}: a missed periodic signal"

    def repair(self, tension: Tension) -> Repair:
        periodogram, size = tension.sample.scope.periodogram, tension.sample.scope.size
        frequency = periodogram.best_frequency(tension.z)
        return tension.subtract(periodogram.waves(frequency), 4 + np.log(max(size, 2 * frequency * periodogram.span)))


def period_words(scope: Scope, period: float) -> str:
    """With its unit, and the digits that the width of its peak allows."""
    assert scope.coordinate is not None
    return period_text(period, period**2 / scope.periodogram.span, scope.coordinate.interval_unit)
