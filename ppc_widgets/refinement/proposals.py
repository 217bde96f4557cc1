"""Where to simulate next, in the space where the prior is a standard normal."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from ..arrays import Array

_KERNELS = 32
_DEGREES = 5  # Heavy tails keep importance weights bounded.
_INFLATION = 1.3


def prior_log_density(scores: Array) -> Array:
    return -0.5 * (np.vecdot(scores, scores) + scores.shape[1] * np.log(2 * np.pi))


@dataclass(frozen=True)
class Proposal:
    """An even mixture of Student-t kernels, each with the covariance of the good simulations around it."""

    centres: Array  # (kernels, ndim)
    roots: Array  # (kernels, ndim, ndim): the Cholesky factors of their covariances.

    @classmethod
    def around(cls, scores: Array, weights: Array, rng: np.random.Generator) -> "Proposal":
        count, ndim = scores.shape
        centres = scores[rng.choice(count, _KERNELS, p=weights / weights.sum())]
        distances = np.square((scores - centres[:, None]) / (scores.std(axis=0) + 1e-12)).sum(axis=2)
        near = scores[np.argsort(distances, axis=1)[:, : max(count // 4, min(count, 5 * ndim))]]
        offsets = near - near.mean(axis=1, keepdims=True)
        covariances = _INFLATION * offsets.mT @ offsets / offsets.shape[1]
        ridge = 1e-6 * np.diag(scores.var(axis=0)) + 1e-20 * np.eye(ndim)
        return cls(centres, np.linalg.cholesky(covariances + ridge))

    @cached_property
    def _kernel(self) -> Any:
        """Each kernel is this one, times its root and plus its centre."""
        from scipy import stats

        return stats.multivariate_t(np.zeros(self.centres.shape[1]), df=_DEGREES)

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        kernels, steps = rng.integers(len(self.centres), size=count), self._kernel.rvs(count, rng).reshape(count, -1)
        return self.centres[kernels] + np.einsum("kij,kj->ki", self.roots[kernels], steps)

    def log_density(self, scores: Array) -> Array:
        white = (scores - self.centres[:, None]) @ np.linalg.inv(self.roots).mT
        logs = self._kernel.logpdf(white.reshape(-1, white.shape[-1])).reshape(white.shape[:-1])
        return special.logsumexp(logs - np.linalg.slogdet(self.roots)[1][:, None], axis=0, b=1 / len(self.centres))


def noise_scale(summaries: Array, scores: Array) -> Array:
    """Each summary's scatter that the parameters do not explain.

    By its whole scatter, a summary that pins a parameter down would count for no more than pure noise.
    """
    clipped = summaries.clip(*np.quantile(summaries, [0.02, 0.98], axis=0))
    clipped -= clipped.mean(axis=0)
    design = scores.clip(*np.quantile(scores, [0.02, 0.98], axis=0))
    design -= design.mean(axis=0)
    unexplained = clipped - design @ np.linalg.lstsq(design, clipped)[0]
    whole = np.where(np.ptp(clipped, axis=0) > 0, clipped.std(axis=0), summaries.std(axis=0))
    scale = np.maximum(np.median(abs(unexplained), axis=0), 0.02 * whole)
    return np.where(np.ptp(summaries, axis=0) > 0, scale, np.inf)


def importance_weights(scores: Array, proposals: list[Proposal | None], counts: Array) -> Array:
    """Prior over the mixture of every round's proposal (`None` is the prior), so that all rounds can be pooled."""
    prior = prior_log_density(scores)
    terms = [
        np.log(count) + (item.log_density(scores) if item else prior) for item, count in zip(proposals, counts) if count
    ]
    log_weights = prior - special.logsumexp(terms, axis=0)
    return np.exp(log_weights - log_weights.max())


def accept(weights: Array, keep: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Of simulations sorted by distance, `keep` distinct ones and their weights.

    The tolerance is the tightest whose effective size reaches 1.5 × `keep`. Priority sampling (Duffield, Lund and
    Thorup 2007) then thins without bias, and leaves nearly equal weights.
    """
    sizes = np.square(weights.cumsum()) / np.maximum(np.square(weights).cumsum(), 1e-300)
    count = max(keep, 1 + int(np.argmax(sizes >= min(1.5 * keep, sizes.max()) * (1 - 1e-9))))
    if min(count, len(weights)) <= keep:
        return np.arange(min(count, len(weights))), weights[:count]
    priorities = weights[:count] / (1 - rng.random(count))
    order = np.argsort(-priorities)
    chosen = np.sort(order[:keep])
    return chosen, np.maximum(weights[chosen], priorities[order[keep]])
