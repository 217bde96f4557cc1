import pickle

import numpy as np
import pytest
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from ppc_widgets.plots.lazy_axes import LazyAxes


def pixels(kind, change):
    figure = Figure((3, 2))
    axes = figure.add_axes((0.2, 0.2, 0.7, 0.7), axes_class=kind)
    axes.plot([1, 20], [3, 400])
    change(axes)
    canvas = FigureCanvasAgg(pickle.loads(pickle.dumps(figure)))
    canvas.draw()
    return np.asarray(canvas.buffer_rgba()).astype(int)


@pytest.mark.parametrize(
    "change",
    [
        lambda axes: None,
        lambda axes: axes.set_yticks([]),
        lambda axes: (axes.yaxis.set_major_locator(NullLocator()), axes.set_ylabel("no ticks")),
        lambda axes: axes.grid(True, color="red"),
        lambda axes: (axes.set_yscale("log"), axes.tick_params(which="both", length=9, labelsize=14)),
        lambda axes: (axes.get_xticklabels(), axes.tick_params(colors="blue", top=True)),
    ],
)
def test_they_draw_as_matplotlibs_own(change):
    # A grid line's cap is not clipped, and tints the pixel beyond the edge.
    np.testing.assert_allclose(pixels(LazyAxes, change), pixels(Axes, change), atol=16)
