"""Which walker each draw came from, even where the chain was flattened before we saw it."""

import numpy as np

from ..arrays import Array
from .draws import Draws

_MOST_WALKERS = 512
_PROBED = 2000


def _hidden_walkers(values: Array) -> int:
    """In a flattened ensemble, a row resembles the one a whole ensemble later. 1 for any other chain."""
    probe = values[-_PROBED:, np.ptp(values, axis=0).argmax()]
    probe = (probe - probe.mean()) / (probe.std() or 1)
    lags = np.arange(1, min(_MOST_WALKERS, len(probe) // 2) + 1)
    likeness = np.correlate(probe, probe, "full")[len(probe) - 1 + lags] / len(probe)
    return int(lags[likeness.argmax()]) if len(lags) and likeness.max() > 5 / np.sqrt(len(probe)) else 1


def walkers_of(draws: Draws) -> Array:
    """Each draw's walker. All are 0 for a single chain."""
    if draws.trace is not None and len(draws.trace.walkers) > 1:
        return draws.strands
    is_ensemble = draws.values.size > 0 and draws.weights is None
    return np.arange(len(draws)) % (_hidden_walkers(draws.values) if is_ensemble else 1)
