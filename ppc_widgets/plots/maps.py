"""Images, with a colour bar."""

import math
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LogNorm, Normalize
from matplotlib.patches import Ellipse
from scipy import ndimage

from ..arrays import Array
from . import style

GAP = "#BBBBBB"
_MOST_PIXELS = 512  # Along a side; larger images are averaged in blocks.


def block_mean(image: Array, size: tuple[int, int]) -> tuple[Array, Array]:
    """The mean of each block's values that are not NaN, and their number."""
    padding = [(0, -length % step) for length, step in zip(image.shape, size)]
    padded = np.pad(image, padding, constant_values=np.nan)
    blocks = padded.reshape(padded.shape[0] // size[0], size[0], -1, size[1])
    counts = np.count_nonzero(~np.isnan(blocks), axis=(1, 3))
    return np.nansum(blocks, axis=(1, 3)) / np.where(counts, counts, np.nan), counts


def show_image(axes: Axes, image: Array, norm: Normalize, colours: str, label: str) -> None:
    """In pixel indices, with the first row at the bottom. Gaps are grey."""
    size = math.ceil(image.shape[0] / _MOST_PIXELS), math.ceil(image.shape[1] / _MOST_PIXELS)
    shown = block_mean(image, size)[0]
    extent = -0.5, shown.shape[1] * size[1] - 0.5, -0.5, shown.shape[0] * size[0] - 0.5
    aspect: Literal["equal", "auto"] = "equal" if max(image.shape) <= 1.6 * min(image.shape) else "auto"
    drawn = axes.imshow(shown, colours, norm, aspect=aspect, interpolation="nearest", origin="lower", extent=extent)
    axes.set(xlim=(-0.5, image.shape[1] - 0.5), ylim=(-0.5, image.shape[0] - 0.5), facecolor=GAP)
    bar = axes.figure.colorbar(drawn, axes.inset_axes((1.03, 0, 0.045, 1)))
    low, high = norm.vmin or 0, norm.vmax or 0
    bar.outline.set_linewidth(0.5)
    style.set_ticks(
        bar.ax.yaxis, style.log_ticks(low, high) if isinstance(norm, LogNorm) else style.round_ticks(low, high, 5), 90
    )
    bar.ax.set_title(style.shorten(label, 12), size=style.SMALL, pad=5, loc="left", parse_math=False)


def zoom(axes: Axes, values: Array, ends: tuple[float, float]) -> None:
    """To the columns whose coordinates, `values`, lie between `ends`."""
    inside = np.flatnonzero((ends[0] <= values) & (values <= ends[1]))
    if not len(inside):
        raise ValueError(
            f"xlim is {ends}, but the columns run from {values[0]:g} to {values[-1]:g}; expected some in it."
        )
    name_ticks(axes.xaxis, values[inside[0] : inside[-1] + 1], inside[0])
    axes.set(xlim=(inside[0] - 0.5, inside[-1] + 0.5), aspect="auto")


def name_ticks(axis: Axis, values: Array, first: int = 0) -> None:
    """Label a few pixels with their coordinates, however unevenly those are spaced."""
    places = style.round_ticks(0, max(1, len(values) - 1), 4)
    places = places[places % 1 == 0].astype(int)
    step = np.ptp(values) / len(values)
    digits = int(np.clip(np.log10(abs(values).max() / (step or 1) + 1) + 1, 3, 12))
    axis.set_ticks(first + places, [f"{value:.{digits}g}".replace("-", "−") for value in values[places]])


def ring(axes: Axes, centre: tuple[int, int], radius: float) -> None:
    """Around a pixel given as (row, column)."""
    for colour, width in (("white", 2.4), (style.INK, 1.0)):
        axes.add_patch(Ellipse(centre[::-1], 2 * radius, 2 * radius, fill=False, edgecolor=colour, linewidth=width))


def smoothed_scores(z: Array, sd: float) -> Array:
    """Filtered by a Gaussian, and scaled to be standard normal again where `z` is."""
    is_present, widths = ~np.isnan(z), sd * (np.array(z.shape) >= 4)
    impulse = np.zeros(2 * int(4 * sd + 0.5) + 1)
    impulse[len(impulse) // 2] = 1
    squares = ndimage.gaussian_filter1d(impulse, sd, mode="constant") ** 2
    variance = is_present.astype(float)
    for axis in np.flatnonzero(widths):
        variance = ndimage.correlate1d(variance, squares, axis, mode="constant")
    filtered = ndimage.gaussian_filter(np.nan_to_num(z), widths, mode="constant")
    return filtered / np.sqrt(np.where(is_present, variance, np.nan))
