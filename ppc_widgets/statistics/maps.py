"""Statistics of images and cubes. Below, w = z / rms z, with zeros in the gaps."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..inputs.coordinates import Coordinate
from ..inputs.dataset import Dataset
from ..results.report import number_text
from .base import Repair, Statistic, Tension, by_default
from .sample import Sample
from .scope import Scope, map_place

_LEAST_BLOCKS = 4  # An axis shorter than this is not smoothed along, nor halved.
_KERNEL = np.array([1, 4, 6, 4, 1], np.float32)  # Binomial: very nearly a Gaussian of σ = 1.
_FWHM = 2.355


class OnMap(Statistic):
    scopes = ("whole",)
    least_points = 16

    def applies(self, scope: Scope) -> bool:
        return super().applies(scope) and scope.dataset.is_map


def _maps(rows: Array, scope: Scope) -> Array:
    return scope.dataset.grid.restore(rows, 0.0)


def _part(array: Array, axis: int, part: slice) -> Array:
    return array[(slice(None),) * axis + (part,)]


def _smoothed(maps: Array, axes: list[int], kernel: Array) -> Array:
    """With zeros beyond the edges. Whole shifted arrays are several times as fast as SciPy's filters."""
    reach = len(kernel) // 2
    for axis in axes:
        result = kernel[reach] * maps
        for shift in range(1, reach + 1):
            scaled = maps if kernel[reach + shift] == 1 else kernel[reach + shift] * maps
            _part(result, axis, slice(shift, None))[...] += _part(scaled, axis, slice(None, -shift))
            _part(result, axis, slice(None, -shift))[...] += _part(scaled, axis, slice(shift, None))
        maps = result
    return maps


def _halved(maps: Array, axes: list[int]) -> Array:
    """Sums of neighbours in pairs; an odd one out stands alone."""
    for axis in axes:
        even, odd = _part(maps, axis, slice(None, None, 2)).copy(), _part(maps, axis, slice(1, None, 2))
        _part(even, axis, slice(odd.shape[axis]))[...] += odd
        maps = even
    return maps


def _pyramid(maps: Array, power: int = 1) -> Iterator[tuple[Array, float, Array]]:
    """Filtered maps, `(rows, *shape)`, with the filter's σ in blocks and the size of a block along each axis.

    At each level the blocks are twice as wide. With `power=2`, maps of variances give the filtered maps' variances.
    """
    blocks = np.ones(maps.ndim - 1, int)
    while axes := [axis for axis in range(1, maps.ndim) if maps.shape[axis] >= _LEAST_BLOCKS]:
        if blocks.max() > 1:  # Between one level and the next.
            yield _smoothed(maps, axes, np.array([1, 2, 1], np.float32) ** power), 0.76, blocks
        yield _smoothed(maps, axes, _KERNEL**power), 1.04, blocks
        if max(maps.shape[1:]) < 4 * _LEAST_BLOCKS:
            return
        maps, blocks = _halved(maps, axes), blocks * [1 + (axis in axes) for axis in range(1, maps.ndim)]


def _norms(scope: Scope) -> list[Array]:
    """One over each filtered pixel's standard deviation, which is smaller near edges and gaps."""
    present = _maps(np.ones((1, scope.size)), scope).astype(np.float32)
    return [np.divide(1, np.sqrt(v), out=np.zeros_like(v), where=v > 0) for v, _, _ in _pyramid(present, power=2)]


@dataclass(frozen=True)
class Feature:
    """A Gaussian blob in a map of residuals."""

    centre: tuple[int, ...]
    sd: float  # In pixels.
    strength: float  # Signed, in σ.
    profile: Array  # At each point that is present.


def strongest_feature(z: Array, scope: Scope) -> Feature:
    """The scan's best place and width in one row of residuals, refined to a pixel by matched filters."""
    from scipy import ndimage

    image, present = _maps(z, scope), _maps(np.ones(scope.size), scope)
    levels = zip(_pyramid(image[None].astype(np.float32)), scope.cached(_norms))
    scores, width, blocks = max(
        ((filtered[0] * norm[0], width, blocks) for (filtered, width, blocks), norm in levels),
        key=lambda level: abs(level[0]).max(),
    )
    rough = (np.array(np.unravel_index(abs(scores).argmax(), scores.shape)) + 0.5) * blocks
    is_smoothed, reach = np.array(image.shape) >= _LEAST_BLOCKS, 6 * width * blocks
    window = tuple(slice(max(0, int(at - far)), int(at + far) + 1) for at, far in zip(rough, reach))
    sign, best = np.sign(scores.flat[abs(scores).argmax()]), (-np.inf, 0.0, np.zeros(0, int))
    for sd in width * blocks.max() * np.array([0.7, 1, 1.4]):
        # A Gaussian squared is one √2 times as narrow, of this area.
        area = (2 * np.sqrt(np.pi) * sd) ** -is_smoothed.sum()
        variance = area * ndimage.gaussian_filter(present[window], is_smoothed * sd / 2**0.5, mode="constant")
        filtered = sign * ndimage.gaussian_filter(image[window], is_smoothed * sd, mode="constant")
        matched = filtered / np.sqrt(np.where(variance > 1e-3 * area, variance, np.inf))
        if matched.max() > best[0]:
            best = (
                matched.max(),
                sd,
                np.add(np.unravel_index(matched.argmax(), matched.shape), [part.start for part in window]),
            )
    strength, sd, centre = best
    offsets = np.ix_(*(np.arange(length) - at for length, at in zip(image.shape, centre)))
    squares = sum((offset / (sd if smooth else 0.1)) ** 2 for offset, smooth in zip(offsets, is_smoothed))
    profile = scope.dataset.grid.flatten(np.exp(-0.5 * np.asarray(squares)))
    return Feature(tuple(map(int, centre)), float(sd), float(sign * strength), profile)


def widest_plane(dataset: Dataset, centre: tuple[int, ...]) -> tuple[Coordinate, Coordinate, tuple[int | slice, ...]]:
    """The two longest axes, as rows and columns, and the index of their plane through a pixel."""
    longest = sorted(dataset.coordinates, key=lambda item: len(item.values))[-2:]
    rows, columns = sorted(longest, key=lambda item: item.axis or 0)
    return (
        rows,
        columns,
        tuple(slice(None) if axis in (rows.axis, columns.axis) else at for axis, at in enumerate(centre)),
    )


@by_default
class Source(OnMap):
    """The largest |w| after smoothing, in σ, over filters of σ = 1, 1.5, 2, 3, 4, 6, … pixels."""

    label = "strongest feature (σ)"
    two_sided = can_be_absorbed = False

    def applies(self, scope: Scope) -> bool:
        return super().applies(scope) and max(scope.dataset.shape) >= _LEAST_BLOCKS

    def value(self, sample: Sample) -> Array:
        peaks = []
        maps = _maps(sample.w, sample.scope).astype(np.float32)
        for (filtered, _, _), norm in zip(_pyramid(maps), sample.scope.cached(_norms)):
            filtered *= norm
            peaks.append(np.abs(filtered, out=filtered).reshape(len(maps), -1).max(axis=1))
        return np.max(peaks, axis=0)

    def searches_for(self, scope: Scope) -> str:
        return "compact and extended features"

    def sentence(self, tension: Tension) -> str:
        scope = tension.sample.scope
        feature = strongest_feature(tension.z, scope)
        kind, cause = ("an excess", "source") if feature.strength > 0 else ("a deficit", "hole or shadow")
        return (
            f"{kind} of {number_text(round(abs(feature.strength), 1))}σ, about {_FWHM * feature.sd:.0f} pixels across, "
            f"at {map_place(scope.dataset, feature.centre)}: a missed {cause}"
        )

    def repair(self, tension: Tension) -> Repair:
        profile = strongest_feature(tension.z, tension.sample.scope).profile
        return tension.subtract(profile[None], cost=4 + np.log(2 * len(profile) / max(1, profile.sum())))


@by_default
class Neighbours(OnMap):
    """The mean of wᵢ wⱼ over all pairs of adjacent pixels."""

    label = "correlation of neighbours"

    def _products(self, rows: Array, scope: Scope) -> Array:
        """Their sums along each axis, `(rows, axes)`."""
        shape = scope.dataset.shape
        maps = _maps(rows, scope).reshape(len(rows), -1)
        sums = []
        for axis in range(len(shape)):
            step = int(np.prod(shape[axis + 1 :]))
            lines = maps.reshape(len(rows), -1, shape[axis] * step)
            sums.append(np.vecdot(lines[..., step:], lines[..., :-step]).sum(axis=1))
        return np.transpose(sums)

    def _counts(self, scope: Scope) -> Array:
        return self._products(np.ones((1, scope.size)), scope)[0]

    def value(self, sample: Sample) -> Array:
        return self._products(sample.w, sample.scope).sum(axis=1) / max(1, sample.scope.cached(self._counts).sum())

    def searches_for(self, scope: Scope) -> str:
        return "correlated pixels"

    def sentence(self, tension: Tension) -> str:
        scope = tension.sample.scope
        r = self._products(tension.sample.w, scope)[0] / np.maximum(1, scope.cached(self._counts))
        sizes = ", ".join(f"{r[item.axis or 0]:.2f} along {item.name}" for item in scope.dataset.coordinates)
        if tension.high:
            return f"neighbouring pixels agree (r = {sizes}): correlated noise, or structure that the model misses"
        return f"neighbouring pixels alternate (r = {sizes}): over-fitting, or differenced data"

    def repair(self, tension: Tension) -> Repair:
        """Take off what the preceding pixel along each axis predicts."""
        scope = tension.sample.scope
        image, shifted = _maps(tension.z, scope), []
        for axis in range(image.ndim):
            shifted.append(np.roll(image, 1, axis))
            _part(shifted[-1], axis, slice(1))[...] = 0
        return tension.subtract(scope.dataset.grid.flatten(np.array(shifted)), cost=1 + image.ndim)
