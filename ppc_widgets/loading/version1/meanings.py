"""What a tension in each built-in statistic usually means, and where in the data it lies."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .check import Check
from .ks import LEVEL
from .residuals import Residuals
from .text import number_text

IMPOSSIBLE = 40.0  # The residual of a point outside the support.


def period_text(period: float) -> str:
    return f"{period:#.3g}" if period < 99.95 else number_text(period)


def impossible_points(result: Check) -> str:
    """Data outside the model's support swamp every statistic, and have no distance in σ."""
    if not (len(result.fit_log_likelihood) and np.isneginf(result.fit_log_likelihood).all()):
        return ""
    points = np.flatnonzero(abs(result.profile.mean) == IMPOSSIBLE)
    where = f", first at data{result.observed.label(points[0])}" if len(points) else ""
    return f"The real data are impossible under this model: the log-likelihood is −∞{where}."


@dataclass(frozen=True)
class Meaning:
    """Each method is named after a statistic, and describes the posterior mean residuals."""

    result: Check
    key: str
    mean: Residuals
    high: bool  # The real value is above the synthetic ones.

    def _place(self, position: int) -> str:
        observed, point = self.result.observed, self.mean.part.points[position]
        index = f"data{observed.label(point)}"
        if observed.x is None or observed.x_name == "index":
            return index
        x = observed.x[point]
        place = f"x = {number_text(x, np.ptp(observed.x) / 100)}"
        if self.result.family == "PowerSpectrum" and x > 0:
            return f"{place} (period {period_text(1 / x)}, {index})"
        return f"{place} ({index})"

    def log_likelihood(self) -> str:
        if self.high:
            return "the data are more probable than the model's own: its scatter is too wide"
        return "the data are less probable than the model's own: it misses structure, or has too little scatter"

    def chi2(self) -> str:
        ratio = np.sqrt(self.mean.chi2[0] + self.result.profile.absorbed[self.mean.part.points].mean())
        expected = "the error bars" if "Normal" in self.result.family else "what the model expects"
        size = f"{ratio:.2g} of" if ratio < 1 else f"{number_text(ratio)} times"
        cause = "too small, or the model misses structure" if self.high else "too large"
        return f"scatter is {size} {expected}: the errors are {cause}"

    def offset(self) -> str:
        return f"residuals average {self.mean.offset[0]:+.2g}σ: a missed offset"

    def outlier(self) -> str:
        worst = int(abs(self.mean.z[0]).argmax())
        z = self.mean.z[0, worst]
        distance = f"{number_text(abs(round(z, 1)))}σ {'above' if z > 0 else 'below'}"
        return f"a point lies {distance} the model at {self._place(worst)}: an outlier, or heavy tails"

    def skew(self) -> str:
        side = "upper" if self.high else "lower"
        return f"residuals have a long {side} tail: lopsided noise, or outliers on one side"

    def ks(self) -> str:
        return "residuals do not have the shape of the model's noise: try another family"

    def autocorrelation(self) -> str:
        usual = np.nanmedian(self.result.comparisons[self.key].synthetic)
        if abs(usual) > 0.1:  # A simulator's own noise may be correlated.
            real = np.nanmedian(self.result.comparisons[self.key].real)
            how = "more" if self.high else "less"
            return f"neighbouring residuals are {how} correlated (r = {real:.2f}) than the model's ({usual:.2f})"
        r = f"(r = {self.mean.autocorrelation[0]:.2f})"
        if self.high:
            return f"neighbouring residuals agree {r}: correlated noise, or structure that the model misses"
        return f"neighbouring residuals alternate {r}: over-fitting, or differenced data"

    def trend(self) -> str:
        terms = self.mean.trend_terms()[0]
        degree = int(abs(terms).argmax())
        if degree > 2:
            return "residuals wave slowly along x: the model has the wrong overall shape"
        negative, positive, cause = [
            ("lie below the model", "lie above the model", "offset"),
            ("fall along x", "rise along x", "slope"),
            ("arch along x", "sag along x", "curvature"),
        ][degree]
        return f"residuals {positive if terms[degree] > 0 else negative}: a missed {cause}"

    def bump(self) -> str:
        """A missed line drags the fit, and leaves a dip elsewhere: both are named where both stand out."""
        features = sorted((self._feature(sign) for sign in (1, -1)), reverse=True)
        usual = np.nanquantile(self.result.comparisons[self.key].synthetic, 1 - LEVEL)
        named = [features[0][1], *(words for strength, words in features[1:] if strength > usual)]
        return f"{', and '.join(named)}: a missed line or other local feature"

    def _feature(self, sign: int) -> tuple[float, str]:
        strength, start, width = max(
            ((sign * sums).max() / np.sqrt(width), int((sign * sums).argmax()) * stride, width)
            for width, stride, sums in self.mean.windows()
        )
        peak = start + int((sign * self.mean.z[0, start : start + width]).argmax())
        kind = "an excess" if sign > 0 else "a deficit"
        return strength, f"{kind} over about {width} points, strongest at {self._place(peak)}"

    def spread(self) -> str:
        terms = self.mean.spread_terms()[0]
        degree = int(abs(terms).argmax())
        shapes = [("shrinks along x", "grows along x"), ("peaks in the middle", "peaks at the ends")]
        shape = shapes[degree][int(terms[degree] > 0)]
        return f"scatter {shape}, relative to the model's: the errors depend on x in the wrong way"

    def periodogram(self) -> str:
        periodogram = self.mean.part.periodogram
        period = periodogram.peak_period(self.mean.w[0])
        if period > periodogram.span / 2:
            return "residuals swing once or twice across the data: a broad feature that the model misses"
        unit = " points" if self.result.observed.x_name == "index" else ""
        return f"residuals repeat with period {period_text(period)}{unit}: a missed periodic signal"


MEANINGS: dict[str, Callable[[Meaning], str]] = {
    "log_likelihood": Meaning.log_likelihood,
    "chi2": Meaning.chi2,
    "offset": Meaning.offset,
    "outlier": Meaning.outlier,
    "skew": Meaning.skew,
    "ks": Meaning.ks,
    "autocorrelation": Meaning.autocorrelation,
    "trend": Meaning.trend,
    "bump": Meaning.bump,
    "spread": Meaning.spread,
    "periodogram": Meaning.periodogram,
}
