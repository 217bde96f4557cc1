"""Axes that make a tick only when it is drawn. matplotlib's make about a dozen first, a third of a figure's time."""

from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis, Tick, XAxis, YAxis


class _LazyAxis(Axis):
    """`majorTicks` and `minorTicks` are filled when they are first read, which each of these methods would do."""

    def get_major_ticks(self, numticks: int | None = None) -> list[Tick]:
        return [] if numticks == 0 else super().get_major_ticks(numticks)

    def get_minor_ticks(self, numticks: int | None = None) -> list[Tick]:
        return [] if numticks == 0 else super().get_minor_ticks(numticks)

    def set_clip_path(self, path: Any, transform: Any = None) -> None:
        Artist.set_clip_path(self, path, transform)  # Grid lines end at the edge of the axes anyway.

    def set_tick_params(self, *arguments: Any, **options: Any) -> None:
        unmade = {"majorTicks", "minorTicks"} - vars(self).keys()
        vars(self).update({name: [] for name in unmade})
        try:
            super().set_tick_params(*arguments, **options)  # It also keeps them for later ticks.
        finally:
            for name in unmade:
                vars(self).pop(name, None)


class _LazyXAxis(_LazyAxis, XAxis):
    pass


class _LazyYAxis(_LazyAxis, YAxis):
    pass


class LazyAxes(Axes):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for spine in self.spines.values():
            spine.get_position()  # This places it, as its first tick would. Until then it lies at 0 in the data.

    def _init_axis(self) -> None:
        """The hook that matplotlib's example of a custom projection uses."""
        self.xaxis, self.yaxis = _LazyXAxis(self, clear=False), _LazyYAxis(self, clear=False)
        for side, spine in self.spines.items():
            spine.register_axis(self.xaxis if side in ("bottom", "top") else self.yaxis)
