"""One look for every figure. The colours are Okabe and Ito's, which colour-blind readers can tell apart."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FixedFormatter, FixedLocator, MaxNLocator, NullLocator

from ..arrays import Array

REAL = "#D55E00"
SYNTHETIC = "#0072B2"
SYNTHETIC_FILL = "#9CC8E4"
BAND = "#DCECF6"
INK = "#1A1A1A"
MUTED = "#666666"
ALERT = "#A03C00"
TINT = "#FDF1E7"  # Behind what is in tension.
SMALL = 8.5
_BOLD_WIDTH, _PLAIN_WIDTH = 0.081, 0.075  # Inches per character of a heading.

RC: dict[Any, Any] = {
    "axes.edgecolor": MUTED,
    "axes.facecolor": "white",
    "axes.grid": False,
    "axes.labelcolor": INK,
    "axes.labelsize": SMALL,
    "axes.linewidth": 0.7,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "font.family": "DejaVu Sans",
    "font.size": SMALL,
    "legend.fontsize": SMALL,
    "legend.frameon": False,
    "text.color": INK,
    "text.hinting": "no_hinting",  # A quarter faster to draw.
    "text.usetex": False,
    "xtick.color": MUTED,
    "xtick.labelsize": 8,
    "ytick.color": MUTED,
    "ytick.labelsize": 8,
}


def arrow(side: int) -> list[tuple[float, float]]:
    """A marker for a limit: a bar, and an arrow down for −1 or up for +1."""
    return [
        (-0.25, 0),
        (0.25, 0),
        (0, 0),
        (0, side),
        (-0.2, 0.65 * side),
        (0, side),
        (0.2, 0.65 * side),
        (0, side),
        (0, 0),
    ]


def shorten(text: str, most: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most - most // 2 - 1) :]}"


def write(axes: Axes, x: float, y: float, text: str, **style: Any) -> None:
    """Text at a place in the axes' box, never read as mathematics."""
    axes.text(x, y, text, transform=axes.transAxes, parse_math=False, **style)


def label(axes: Axes, x: str = "", y: str = "") -> None:
    axes.set_xlabel(x, parse_math=False)
    axes.set_ylabel(y, parse_math=False)


def heading(axes: Axes, name: str, verdict: str = "", alert: bool = False) -> None:
    """A name on the left and a verdict on the right or, below a long name, inside the axes."""
    inches = axes.get_position().width * axes.figure.bbox.width / axes.figure.dpi
    crowded = _BOLD_WIDTH * len(name) + _PLAIN_WIDTH * len(verdict) > inches
    size = 9 if _BOLD_WIDTH * len(name) < inches else 7.5
    name = shorten(name, int(inches / _BOLD_WIDTH * 9 / size))
    # A given height spares matplotlib a costly search for one.
    axes.set_title(name, loc="left", y=1.0, pad=5, size=size, weight="bold", parse_math=False)
    look: dict[str, Any] = {"size": 8, "color": ALERT if alert else MUTED, "weight": "bold" if alert else "normal"}
    axes.set_title("" if crowded else verdict, loc="right", y=1.0, pad=5, parse_math=False, **look)
    if crowded:
        bottom, top = axes.get_ylim()
        axes.set_ylim(bottom, top + 0.12 * (top - bottom))
        write(axes, 0.01, 0.99, verdict, va="top", **look)


def round_ticks(low: float, high: float, count: int) -> Array:
    scale = 10.0 ** np.floor(np.log10(high - low))
    locator = MaxNLocator(count, steps=[1, 2, 5, 10], min_n_ticks=2)
    ticks = np.array(
        [float(f"{tick * scale:.15g}") for tick in np.round(locator.tick_values(low / scale, high / scale), 6)]
    )
    return ticks[(ticks >= low) & (ticks <= high)]


def log_ticks(low: float, high: float) -> Array:
    """Powers of ten; with 2 and 5 times them if they are few, and evenly spaced ticks within a decade."""
    if high < 8 * low:
        return round_ticks(low, high, 4)
    powers = range(int(np.floor(np.log10(low))), int(np.ceil(np.log10(high))) + 1)
    ticks = np.array(
        [float(f"{digit}e{power}") for power in powers for digit in ((1, 2, 5) if high < 300 * low else (1,))]
    )
    ticks = ticks[(ticks >= low) & (ticks <= high)]
    return ticks[:: 1 + len(ticks) // 9]


def set_ticks(axis: Any, ticks: Array, room: int = 26) -> None:
    """Label `ticks` in full, with no offset in the corner, and thin them to `room` characters."""
    gap = np.diff(ticks).min(initial=np.inf)
    for digits in range(3, 17):
        labels = [f"{tick:.{max(digits, 7) if 1 <= abs(tick) < 1e7 else digits}g}" for tick in ticks + 0.0]
        if all(abs(float(text) - tick) <= gap / 20 for text, tick in zip(labels, ticks)):
            break
    stride = 1
    while len(labels[::stride]) > 2 and len(labels[::stride]) * (max(map(len, labels)) + 1) > room:
        stride += 1
    axis.set_major_locator(FixedLocator(ticks[::stride].tolist()))
    axis.set_major_formatter(FixedFormatter(list(map(_typeset, labels[::stride]))))
    axis.set_minor_locator(NullLocator())


def _typeset(number: str) -> str:
    """With a true minus sign, and 2e-09 as 2×10⁻⁹."""
    mantissa, _, exponent = number.partition("e")
    if exponent:
        power = "10" + str(int(exponent)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
        mantissa = power if mantissa == "1" else f"{mantissa}×{power}"
    return mantissa.replace("-", "−")
