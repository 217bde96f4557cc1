"""The views of a joint check."""

from ..results.views import Views

VIEWS = Views()
