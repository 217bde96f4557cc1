"""A saved check, and the numbers that follow from its arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Array
from . import pit
from .columns import Column
from .comparison import compare
from .ks import LEVEL
from .residuals import Part, Residuals

LEAST_REPLICATES = 50
_BAND_LANE = 5  # Of the seed's random streams, the one that breaks ties between ranks.


@dataclass(frozen=True, eq=False)
class Observed:
    values: Array
    shape: list[int]
    present: Array | None
    unit_name: str
    x: Array | None
    x_name: str
    group_codes: Array | None
    group_names: list[str]

    def label(self, point: int) -> str:
        """The index by which the user knows a point."""
        flat = point if self.present is None else self.present[point]
        return f"[{', '.join(map(str, np.unravel_index(flat, self.shape)))}]"


class Check:
    def __init__(self, saved: dict[str, Any]) -> None:
        self.observed, self.profile = Observed(**saved["observed"]), pit.Profile(**saved["profile"])
        self.columns = [Column(**column) for column in saved["columns"]]
        self.family, self.is_discrete, self.run_notes = saved["family"], saved["is_discrete"], saved["run_notes"]
        self.real, self.synthetic = saved["real"], saved["synthetic"]
        self.fit_log_likelihood = saved["fit_log_likelihood"]
        self.n_replicates = len(self.real)
        theta, strands = (saved["draws"][name][saved["draw_index"]] for name in ("values", "strands"))
        self.comparisons, self.pvalue, strength = compare(
            self.columns, self.real, self.synthetic, theta, strands, self.profile
        )
        self.tensions = self._tensions(strength)
        seeds = np.random.SeedSequence(saved["seed"], spawn_key=(_BAND_LANE,))
        self.uniformity = pit.uniformity(self.profile, np.random.Generator(np.random.SFC64(seeds)))

    def _tensions(self, strength: dict[str, float]) -> list[str]:
        if self.pvalue >= LEVEL or self.n_replicates < LEAST_REPLICATES:
            return []
        ranked = sorted(strength, key=strength.__getitem__)
        return [key for key in ranked if strength[key] <= max(LEVEL / 4, 2 * strength[ranked[0]])]

    def mean_residuals(self, group: str | None) -> Residuals:
        """The posterior mean residuals of all points or of one group, in order of x."""
        observed = self.observed
        points = np.arange(len(observed.values))
        if group is not None:
            points = points[observed.group_codes == observed.group_names.index(group)]
        return Residuals(self.profile.mean[None], Part(points, observed.x))
