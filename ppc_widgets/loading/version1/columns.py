"""The statistics of a check."""

from dataclasses import dataclass

_LABELS = {
    "log_likelihood": "ln p(data | θ)",
    "chi2": "mean squared residual",
    "outlier": "largest |residual| / rms",
    "skew": "mean cubed residual / rms³",
    "ks": "KS distance from normal",
    "autocorrelation": "correlation of neighbours",
    "trend": "χ² taken up by a quartic",
    "bump": "strongest local excess (σ)",
    "spread": "χ² of change in scatter",
    "periodogram": "highest peak / mean power",
    "offset": "mean residual",
    "mean": "mean of the data",
    "median": "median of the data",
    "std": "standard deviation",
    "var": "variance of the data",
    "min": "smallest value",
    "max": "largest value",
    "zeros": "number of zeros",
}
_ONE_SIDED = ("outlier", "ks", "trend", "bump", "spread", "periodogram")
_NOT_OF_RESIDUALS = (None, "log_likelihood", "mean", "median", "std", "var", "min", "max", "zeros")


@dataclass(frozen=True)
class Column:
    """One statistic on one part of the data."""

    key: str
    name: str  # The key without its group.
    builtin: str | None
    points: int
    group: str | None = None

    @property
    def label(self) -> str:
        return _LABELS[self.builtin] if self.builtin else "value"

    @property
    def of_residuals(self) -> bool:
        return self.builtin not in _NOT_OF_RESIDUALS

    @property
    def is_two_sided(self) -> bool:
        return self.builtin not in _ONE_SIDED
