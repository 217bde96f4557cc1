"""Reading the data's distribution out of a sampler's own function. docs/sampler.md describes the method."""

from .comparison import find_objection
from .function import SamplersFunction
from .points import Points
from .refusal import UnreadableError
from .search import read_model
from .suggestion import suggest_data

__all__ = ["Points", "SamplersFunction", "UnreadableError", "find_objection", "read_model", "suggest_data"]
