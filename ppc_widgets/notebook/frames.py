"""What the drawing process runs. matplotlib on a kernel's thread would break the user's own plots."""

import gc
import io
import time
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from ..families import Normal
from ..inputs.draws import Draws
from ..predictive.check import check
from ..results.base import Result

if TYPE_CHECKING:
    from ..plots.canvas import Canvas

_LIVE_DPI, _SHARP_DPI, _PRINT_DPI = 100, 200, 300


@dataclass(frozen=True)
class Frame:
    png: bytes
    reading: str  # HTML
    table: str  # HTML
    text: str
    views: tuple[str, ...]
    seconds: float


@lru_cache(maxsize=4)
def _canvas(*purpose: object) -> "Canvas":
    """One per view and resolution, so that neither axes nor pixel buffers are made again."""
    from ..plots.canvas import Canvas

    if _canvas.cache_info().currsize == 4:
        gc.collect()  # A dropped figure is a cycle that holds megabytes.
    return Canvas()


def frame(result: Result, view: str, statistic: str | None, live: bool) -> Frame:
    began = time.process_time()
    canvas, report = _canvas(view, result.choices, live), result.report()
    result.draw(canvas, view, statistic)
    png = canvas.png(_LIVE_DPI if live else _SHARP_DPI, quickly=live)
    words = report.reading_html(), report.table_html(), str(report)
    return Frame(png, *words, result.views, time.process_time() - began)


def figure_file(result: Result, view: str, statistic: str | None, file_format: str) -> bytes:
    buffer = io.BytesIO()
    result.plot(view, statistic if view == "statistic" else None).savefig(buffer, format=file_format, dpi=_PRINT_DPI)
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
        frame(result, "overview", None, live)
