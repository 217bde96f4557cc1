"""Distributions of the data: each gives a simulator, a normalised log-likelihood and quantile residuals."""

from .base import Family
from .censored import Censored
from .continuous import PowerSpectrum, StudentT
from .counts import Binomial, NegativeBinomial, Poisson
from .gaussian import MultivariateNormal, Normal
from .mixture import Mixture
from .multinomial import Multinomial
from .parameters import COUNT, NON_NEGATIVE, Location, Positive, Probability, Scale
from .truncated import Truncated

__all__ = [
    "COUNT",
    "NON_NEGATIVE",
    "Binomial",
    "Censored",
    "Family",
    "Location",
    "Mixture",
    "Multinomial",
    "MultivariateNormal",
    "NegativeBinomial",
    "Normal",
    "Poisson",
    "Positive",
    "PowerSpectrum",
    "Probability",
    "Scale",
    "StudentT",
    "Truncated",
]
# What a magic's cell can use without an import, and the form offers.
BUILT_IN: dict[str, type[Family]] = {
    name: value
    for name, value in sorted(globals().items())
    if isinstance(value, type) and issubclass(value, Family) and value is not Family
}
