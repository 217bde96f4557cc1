"""Many independent ensembles, advanced together by emcee's stretch move (Goodman and Weare 2010)."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array

LogProb = Callable[[Array], Array]  # Rows of parameters, grouped by mock, to one value each.
Target = Callable[[Array, int], LogProb]  # For these mocks, with this many rows for each.

_STRETCH = 2.0
_SNAPSHOTS = 48
_STEPS_PER_DRAW = 25  # Random numbers are drawn for this many steps at once.
_MOST_DOUBLINGS = 4
_MIXED = 0.2  # Half-chain means vary this much of the total when the chain is ten times τ.


@dataclass(frozen=True)
class Posterior:
    draws: Array  # Thinned until nearly independent.
    log_prob: Array
    is_short: bool
    is_settled: bool


class Ensembles:
    """Positions are `(2, mocks, walkers / 2, ndim)`: each half moves against the other."""

    def __init__(self, target: Target, mocks: Array, start: Array, rng: np.random.Generator) -> None:
        self._target, self._rng = target, rng
        self.positions = np.stack(np.split(start, 2, axis=1))
        self._aim(mocks)
        self.log_prob = self._evaluate(self.positions)

    def _aim(self, mocks: Array) -> None:
        self.mocks = mocks
        self._log_prob = self._target(mocks, self.positions.shape[2])

    def _evaluate(self, positions: Array) -> Array:
        return np.array(
            [self._log_prob(half.reshape(-1, half.shape[-1])).reshape(half.shape[:2]) for half in positions]
        )

    def keep(self, mask: Array) -> None:
        self.positions, self.log_prob = self.positions[:, mask].copy(), self.log_prob[:, mask].copy()
        self._aim(self.mocks[mask])

    def advance(self, steps: int) -> None:
        """Each walker x proposes y = a + s (x − a), from a partner a, and moves with chance s^(d−1) p(y) / p(x)."""
        _, mocks, width, ndim = self.positions.shape
        positions, log_prob = self.positions.reshape(2, -1, ndim), self.log_prob.reshape(2, -1)
        first_of_mock = np.repeat(np.arange(mocks) * width, width)
        for done in range(0, steps, _STEPS_PER_DRAW):
            size = (2 * min(_STEPS_PER_DRAW, steps - done), mocks * width)
            stretches = np.square((_STRETCH - 1) * self._rng.random(size) + 1) / _STRETCH
            hurdles = np.log(1 - self._rng.random(size)) - (ndim - 1) * np.log(stretches)
            partners = self._rng.integers(width, size=size) + first_of_mock
            for move, (stretch, hurdle, partner) in enumerate(zip(stretches, hurdles, partners)):
                half = move % 2
                anchors = positions[1 - half].take(partner, axis=0)
                proposals = anchors + stretch[:, None] * (positions[half] - anchors)
                proposed = self._log_prob(proposals)
                accepted = (proposed > hurdle + log_prob[half]).nonzero()[0]
                positions[half][accepted] = proposals.take(accepted, axis=0)
                log_prob[half][accepted] = proposed[accepted]

    def walkers(self) -> tuple[Array, Array]:
        """`(mocks, walkers, ndim)` and `(mocks, walkers)`."""
        return np.concatenate(self.positions, axis=1), np.concatenate(self.log_prob, axis=1)

    def gather(self, margin: float) -> None:
        """Draw walkers halfway to their ensemble's best until each is finite and within `margin` of it."""
        for _ in range(60):
            positions, log_prob = self.walkers()
            leaders = np.arange(len(log_prob)), log_prob.argmax(axis=1)
            floor = np.maximum(log_prob[leaders] - margin, -np.finfo(float).max)
            behind = (self.log_prob < floor[:, None]) & np.isfinite(log_prob[leaders])[:, None]
            if not behind.any():
                return
            self.positions = np.where(
                behind[..., None], (self.positions + positions[leaders][:, None]) / 2, self.positions
            )
            self.log_prob = self._evaluate(self.positions)

    def record(self, steps: int) -> tuple[Array, Array]:
        """Evenly spaced snapshots, as `(mocks, snapshots, walkers, ...)`."""
        snapshots = []
        for length in np.diff(np.linspace(0, steps, min(_SNAPSHOTS, steps // 2 * 2) + 1).astype(int)):
            self.advance(length)
            snapshots.append(self.walkers())
        positions, log_prob = zip(*snapshots)
        return np.stack(positions, axis=1), np.stack(log_prob, axis=1)


def _warm_up(ensembles: Ensembles, steps: int | None) -> None:
    """Climb from a wide start, give up on stragglers, and then forget both."""
    ndim = ensembles.positions.shape[-1]
    margin, climb, used = 10.0 + ndim, 30 + 5 * ndim, 0
    ensembles.gather(np.inf)
    for _ in range(10):
        before = np.median(ensembles.log_prob, axis=(0, 2))
        ensembles.advance(climb)
        used += climb
        if not (np.median(ensembles.log_prob, axis=(0, 2)) > before + margin).any():
            break
    ensembles.gather(margin)
    ensembles.advance(max(60 + 30 * ndim, (steps or 0) // 3 - used))


def _assess(positions: Array, log_prob: Array) -> Posterior:
    """Thin one ensemble's `(snapshots, walkers, ndim)`, and judge whether it has converged.

    Over N steps, the means of a walker's two halves have a share 2τ / N of the whole variance, which gives τ. A chain
    under 10τ still counts as settled if neither its log-probability nor its width has moved by more than chance.
    """
    snapshots, walkers, ndim = positions.shape
    with np.errstate(invalid="ignore", divide="ignore"):
        halves = positions.reshape(2, -1, walkers, ndim).mean(axis=1)
        unmixed = (halves.var(axis=(0, 1)) / positions.var(axis=(0, 1))).max()
        growth = abs(np.log(positions[-1].std(axis=0) / positions[0].std(axis=0))).max()
        drift = abs(log_prob[-1].mean() - log_prob[0].mean()) / np.sqrt(max(ndim, 2) / walkers)
    count = int(np.clip(2 / unmixed - 1, 1, min(16, snapshots))) if unmixed > 0 else 1
    rows = np.linspace(snapshots - 1, 0, count).astype(int)
    is_mixed = bool(unmixed <= _MIXED)
    is_settled = is_mixed or bool(drift < 5 and growth < 6 / np.sqrt(walkers))
    return Posterior(positions[rows].reshape(-1, ndim), log_prob[rows].ravel(), not is_mixed, is_settled)


def sample(target: Target, start: Array, steps: int | None, rng: np.random.Generator) -> list[Posterior]:
    """One posterior per ensemble of `start`. Without `steps`, each runs until it holds ten times its τ."""
    ensembles = Ensembles(target, np.arange(len(start)), start, rng)
    _warm_up(ensembles, steps)
    if steps is not None:
        return list(map(_assess, *ensembles.record(max(2, steps - steps // 3))))
    posteriors: dict[int, Posterior] = {}
    for doubling in range(_MOST_DOUBLINGS + 1):
        snapshots = ensembles.record(150 * (start.shape[-1] + 1) << doubling)
        posteriors.update(zip(ensembles.mocks, map(_assess, *snapshots)))
        unfinished = np.array([posteriors[mock].is_short for mock in ensembles.mocks])
        if not unfinished.any():
            break
        ensembles.keep(unfinished)
    return [replace(item, is_settled=not item.is_short) for _, item in sorted(posteriors.items())]
