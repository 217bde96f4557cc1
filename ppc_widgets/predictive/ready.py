"""Checking against replicates that were already made, one at each draw."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.random import Generator

from ..arrays import Array
from ..families.base import Family
from ..inputs.dataset import Dataset
from ..statistics import Scope
from .calls import Calls
from .learned import LearnedResiduals
from .predicted import Predicted, Prediction
from .predictives import Simulator

_PILOT_ROWS, _PILOT_NUMBERS = 4000, 8_000_000
_MOST_SEARCHED_POINTS = 1000  # With more, a fit's few directions hardly count.
_ROWS_PER_PARAMETER = 4
_MARGIN = 2


@dataclass(frozen=True)
class _Map:
    """From a data set and its draw to residuals. Posterior predictive replicates scatter by the noise and by the fit,
    and the real data by less than the noise. So what the fit moves is taken off: by a regression on θ and then, for
    whatever θ does not show, by dropping the directions in which the replicates scatter more than chance allows.
    """

    learned: LearnedResiduals
    centre: Array  # Of θ.
    slopes: Array  # (ndim, points)
    dropped: Array  # (directions, points), orthonormal.
    has_fitted_values: bool

    @classmethod
    def from_pilot(cls, pilot: Array, theta: Array, order: Array, is_fitted: bool) -> "_Map":
        """`pilot` is `(rows, points)`."""
        shaped = LearnedResiduals.shaping(pilot, order)
        scores, centre = shaped.scores(pilot), theta.mean(axis=0)
        slopes = _regress(scores, theta - centre) if is_fitted else np.zeros((len(centre), pilot.shape[1]))
        explained = (theta - centre) @ slopes
        is_blind = is_fitted and not theta.size  # Correlated noise and the fit's scatter then look alike.
        learned = shaped if is_blind else shaped.whitening(scores - explained)
        dropped = _wide_directions(learned.whiten(scores - explained)) if is_fitted else pilot[:0]
        # Fitted values that follow the real data's noise would line up with the real residuals.
        moved = explained.var(axis=0).mean() / scores.var(axis=0).mean().clip(1e-300) + len(dropped) / len(order)
        doubt = np.median(shaped.scale) ** 2 * max(50 * moved, 100 / len(pilot))
        return cls(learned, centre, slopes, dropped, bool(shaped.centre.var() > doubt))

    def __call__(self, data: Array, theta: Array) -> Array:
        # Row by row, so that no sum depends on how the batches were cut.
        z = self.learned.whiten(self.learned.scores(data) - ((theta - self.centre)[:, None] @ self.slopes))
        if not len(self.dropped):
            return z
        kept = np.maximum(1 - np.square(self.dropped).sum(axis=0), 0.05)
        return (z - z @ self.dropped.T @ self.dropped) / np.sqrt(kept)


def _regress(scores: Array, theta: Array) -> Array:
    """Least-squares slopes on centred θ, along no more of its principal axes than the rows can pin down."""
    scale = np.where(np.ptp(theta, axis=0) > 0, theta.std(axis=0), np.inf)
    left, sizes, right = np.linalg.svd(theta / scale, full_matrices=False)
    count = min(np.count_nonzero(sizes > 1e-6 * sizes.max(initial=0)), len(theta) // _ROWS_PER_PARAMETER)
    return (right[:count] / scale).T / sizes[:count] @ (left[:, :count].T @ scores)


def _wide_directions(z: Array) -> Array:
    """The widest, twice as many as the spread of the variances implies, since a pilot places them only roughly.

    A fit doubles the variance in a share f of the directions. Their relative variance is then f (1 − f) / (1 + f)², on
    top of chance's, which is points / rows ± 2 / rows (Marchenko and Pastur 1967).
    """
    rows, points = z.shape
    if points > min(rows, _MOST_SEARCHED_POINTS):
        return z[:0]
    variances, directions = np.linalg.eigh(z.T @ z / rows)
    spread = variances.var() / (variances.mean() or 1) ** 2 - (points + 4) / rows
    share = np.interp(spread, (shares := np.linspace(0, 1 / 3)) * (1 - shares) / (1 + shares) ** 2, shares)
    return directions[:, points - min(round(_MARGIN * share * points), 2 * points // 3) :].T


@dataclass(frozen=True)
class Ready(Simulator):
    """Even rows are judged by a map that was learned from the odd ones, and the other way round. So every replicate
    counts, and none is nearer to its map than the real data are.
    """

    available: int = 0
    is_fitted: bool = True
    maps: tuple[_Map, ...] = ()

    @property
    def noise(self) -> float:
        return np.inf

    @property
    def pilot_draws(self) -> int:
        rows = int(np.clip(_PILOT_NUMBERS // self.grid.size, 32, _PILOT_ROWS))
        return 0 if self.maps else min(self.available, rows) // 2 * 2

    def has_fitted_values(self, family: Family | None) -> bool:
        return bool(self.maps) and all(item.has_fitted_values for item in self.maps)

    def learn(self, pilot: Array, theta: Array, dataset: Dataset, rng: Generator) -> "Ready":
        smooth, order = self._smoothed(pilot, rng.random(pilot.shape))[:, 0], Scope.whole(dataset).points
        maps = (_Map.from_pilot(smooth[half::2], theta[half::2], order, self.is_fitted) for half in (1, 0))
        return replace(self, maps=tuple(maps))

    def replicates(self, calls: Calls, count: int) -> Array:
        """There is only ever one at each draw."""
        data = calls.family(self.grid).sample(calls.generators[0], (len(calls.theta), 1, self.grid.size))
        return self._recorded(data)

    def predict(self, calls: Calls, data: Array) -> tuple[Predicted, Iterator[Predicted]]:
        shape, halves = (len(calls.theta), 1, self.grid.size), np.array(calls.rows) % 2

        def residuals(values: Array, places: Array | None) -> Array:
            z = np.array(np.broadcast_to(self._smoothed(values, places), shape))
            for half, item in enumerate(self.maps):
                z[halves == half] = item(z[halves == half], calls.theta[halves == half])
            return z

        fitted = cache(lambda: np.array([self.maps[half].learned.centre for half in halves]))
        prediction = Prediction(calls.theta, self.grid.size, lambda: calls.family(self.grid), fitted)
        real, synthetic = (
            Predicted(prediction, item, residuals) for item in (data[None, None], self.replicates(calls, 1))
        )
        return real, iter([synthetic])
