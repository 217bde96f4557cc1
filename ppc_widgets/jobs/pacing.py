"""Batch sizes and time estimates, from how long earlier batches took."""

import math

from .plan import Stage
from .workers import core_count

_BATCH_SECONDS, _BRIEF_SECONDS = 0.08, 0.01
_RELIABLE_SECONDS = 0.008
_GROWTH = 16  # A batch is at most this many times the largest that has been timed.


class Pace:
    """The cost of one row of one kind of stage."""

    def __init__(self) -> None:
        self._seconds_per_row = 0.0
        self._seconds_seen = 0.0
        self._largest = 0
        self.share_for_workers = 1.0  # Of what workers would gain over one core, the part that threads do not.

    def record(self, rows: int, seconds: float, busy_cores: float) -> None:
        self._seconds_per_row = seconds / rows
        idle_cores = core_count() - max(1.0, busy_cores)
        self.share_for_workers = max(0.0, idle_cores) / max(1, core_count() - 1)
        # The first batch also pays for imports and compilation, so it counts only if it is long.
        self._seconds_seen += seconds if self._largest or seconds > 10 * _BATCH_SECONDS else 0
        self._largest = max(self._largest, rows)

    def seconds_for(self, rows: int) -> float:
        """At the latest pace; zero until enough has been timed to tell."""
        return max(0, rows) * self._seconds_per_row if self._seconds_seen > _RELIABLE_SECONDS else 0.0

    def next_rows(self, stage: Stage, start: int, width: int = 1, is_brief: bool = False) -> range:
        """Whole blocks that take about a tenth of a second, and shrink so that `width` workers finish together.

        A brief one only fills the time until workers are ready.
        """
        left = stage.stop - start
        timely = (_BRIEF_SECONDS if is_brief else _BATCH_SECONDS) / max(self._seconds_per_row, 1e-9)
        fair = left if width == 1 else max(left / (2 * width), timely / 8)
        return whole_blocks(stage, start, min(timely, fair, _GROWTH * self._largest))


def whole_blocks(stage: Stage, start: int, size: float) -> range:
    """About `size` rows from `start`: at least one block, and none wholly past the stage's end."""
    blocks = min(max(1, round(size / stage.block)), math.ceil((stage.stop - start) / stage.block))
    return range(start, (start // stage.block + blocks) * stage.block)
