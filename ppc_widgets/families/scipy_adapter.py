"""Any `scipy.stats` distribution as a family."""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .base import Family
from .continuous import StudentT
from .counts import Binomial, Poisson
from .gaussian import MultivariateNormal, Normal
from .multinomial import Multinomial
from .scipy_frozen import Circular, Frozen, PoissonBinomial
from .scipy_objects import copy_of, is_discrete, name_of
from .scipy_opaque import COUNT_VECTORS, Joint, Opaque

_NATIVE: dict[str, Callable[..., Family]] = {"norm": Normal, "t": StudentT, "poisson": Poisson, "binom": Binomial}
_CIRCULAR = ("vonmises", "wrapcauchy")


def from_scipy(distribution: Any) -> Family:
    kind = type(distribution).__name__
    generic = getattr(distribution, "dist", None)
    if generic is not None and type(getattr(sys.modules["scipy.stats"], generic.name or "", None)) is type(generic):
        return from_arguments(generic, named_arguments(generic, distribution.args, distribution.kwds))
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
    name = name_of(distribution)
    if kind.endswith("_gen") and getattr(distribution, "numargs", None) != 0:
        raise TypeError(f"It returned {name} itself; expected a distribution with its parameters, {name}(...).")
    if hasattr(distribution, "support"):
        return Opaque([copy_of(distribution)])
    if kind in COUNT_VECTORS:
        return Joint([COUNT_VECTORS[kind](distribution)], name)
    # The density of normal_inverse_gamma takes two separate arrays.
    if kind == "normal_inverse_gamma_frozen" or not (hasattr(distribution, "logpdf") or is_discrete(distribution)):
        raise TypeError(f"{name} has no log-density of one data array, so it cannot be a model. Use simulate=.")
    if not hasattr(distribution, "rvs"):
        raise TypeError(f"{name} has no rvs method to draw data with, so it cannot be a model. Use simulate=.")
    return Joint([copy_of(distribution)], name)


def named_arguments(generic: Any, args: Sequence[Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of one of SciPy's univariate distributions, by name and in its own order."""
    defaults = {} if is_discrete(generic) else {"loc": 0, "scale": 1}
    names = [*(generic.shapes or "").replace(",", " ").split(), *(defaults or ["loc"])]
    given = defaults | dict(zip(names, args)) | dict(options)
    return {name: given[name] for name in names if name in given}


def from_arguments(generic: Any, values: dict[str, Any]) -> Family:
    """`values` are as `named_arguments` gives them."""
    if generic.name in _NATIVE and not (is_discrete(generic) and "loc" in values):
        return _NATIVE[generic.name](*values.values())
    values = values if "loc" in values else values | {"loc": 0}
    if generic.name == "poisson_binom":
        return PoissonBinomial.of_trials(generic, *values.values())
    return (Circular if generic.name in _CIRCULAR else Frozen).of(generic, values)
