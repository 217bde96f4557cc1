"""How strong a tension is, in σ, even where its p-value is as small as the replicates can show."""

from collections.abc import Iterable

import numpy as np

from ..arrays import Array

_NEAR_FLOOR = 10  # With fewer replicates as extreme, their count says little.
_TAIL = 0.05  # The share of replicates that sets how fast their tail falls.


def log_tail(real: Array, synthetic: Array) -> float:
    """ln of the chance of the median real value, if the replicates' tail goes on as e^(−T / its mean excess)."""
    real, synthetic = real[~np.isnan(real)], np.sort(synthetic[np.isfinite(synthetic)])
    if not (len(real) and len(synthetic) > 1):
        return 0.0
    value = np.sort(real)[len(real) // 2]
    if value < synthetic[len(synthetic) // 2]:
        value, synthetic = -value, -synthetic[::-1]
    top = synthetic[-1 - max(1, int(_TAIL * len(synthetic))) :]
    scale = np.mean(top[1:] - top[0]) or synthetic.std() or abs(value - top[0]) or 1.0
    return min(0.0, float(np.log(_TAIL) - (value - top[0]) / scale))


def log_pvalue_beyond(pvalue: float, replicates: int, tense: Iterable[tuple[Array, Array]], searched: int) -> float:
    """ln `pvalue` or, near its floor, the strongest tension's, allowing for the number of statistics `searched`."""
    if pvalue * (replicates + 1) > _NEAR_FLOOR:
        return float(np.log(pvalue))
    return float(min([np.log(pvalue), *(log_tail(*pair) + np.log(max(1, searched)) for pair in tense)]))
