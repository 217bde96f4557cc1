"""What the drawing process runs. matplotlib on a kernel's thread would break the user's own plots."""

import gc
import io
import time
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

from ..families import Normal
from ..inputs.draws import Draws
from ..predictive.check import check
from ..results.base import Result
from ..results.report import Report
from ..results.views import Focus

if TYPE_CHECKING:
    from ..plots.canvas import Canvas

_LIVE_DPI, _SHARP_DPI, _PRINT_DPI = 100, 200, 300


@dataclass(frozen=True)
class Selection:
    view: str = "overview"
    focus: Focus = field(default_factory=Focus)


@dataclass(frozen=True)
class Frame:
    png: bytes
    report: Report
    views: tuple[str, ...]
    seconds: float


@lru_cache(maxsize=4)
def _canvas(*purpose: object) -> "Canvas":
    """One per view and resolution, so that neither axes nor pixel buffers are made again."""
    from ..plots.canvas import Canvas

    if _canvas.cache_info().currsize == 4:
        gc.collect()  # A dropped figure is a cycle that holds megabytes.
    return Canvas()


def _drawable(result: Result, selection: Selection) -> Selection:
    """The overview, if the view is another data set's or the finding has gone since it was chosen."""
    is_gone = selection.view == "finding" and selection.focus.finding >= len(result.findings)
    return Selection() if is_gone or selection.view not in result.views else selection


def frame(result: Result, selection: Selection, live: bool) -> Frame:
    began, selection = time.process_time(), _drawable(result, selection)
    canvas = _canvas(selection.view, result.choices, live)
    result.draw(canvas, selection.view, selection.focus)
    png = canvas.png(_LIVE_DPI if live else _SHARP_DPI, quickly=True)
    return Frame(png, result.report(), result.views, time.process_time() - began)


def figure_file(result: Result, selection: Selection, file_format: str) -> bytes:
    from ..plots.canvas import Canvas

    buffer, canvas, selection = io.BytesIO(), Canvas(), _drawable(result, selection)
    result.draw(canvas, selection.view, selection.focus)
    canvas.savefig(buffer, format=file_format, dpi=_PRINT_DPI)
    return buffer.getvalue()


def trace(draws: Draws) -> bytes:
    import matplotlib

    from ..plots.style import RC
    from ..results.chain_figure import draw_chain

    canvas = _canvas("trace")
    with matplotlib.rc_context(RC):
        draw_chain(canvas, draws, most=2)
    return canvas.png(_SHARP_DPI)


def rehearse() -> None:
    """Load fonts and build the usual axes before the first real frame is due."""
    result = check(None, [0.1, -1, 2] * 4, lambda theta: Normal(0, 1), n_replicates=64, workers=1)
    for live in (True, False):
        frame(result, Selection(), live)
