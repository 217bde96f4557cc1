"""What is compared between real and synthetic data. Importing a module adds its statistics to `BUILT_IN`."""

# The order of these imports is that of the statistics in a result.
from . import likelihood, shape, ordered, grouped, paired, maps, plain  # noqa: F401, I001
from .base import BUILT_IN, DEFAULT, Repair, Statistic, Tension
from .sample import Sample
from .scope import Scope

__all__ = ["BUILT_IN", "DEFAULT", "Repair", "Sample", "Scope", "Statistic", "Tension"]
