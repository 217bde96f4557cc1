import io
import itertools

import numpy as np
import pytest
from matplotlib.axes import Axes
from matplotlib.image import imread
from matplotlib.text import Text

from ppc_widgets import Draws, Normal
from ppc_widgets.plots import canvas
from tests.helpers import quick, texts

AWKWARD = "<b>$x_{</b>"


def test_every_view_draws_with_no_text_overlapping_or_cut_off(results):
    for result in results.values():
        for view in result.views:
            figure = result.plot(view)
            figure.savefig(io.BytesIO(), format="pdf")
            figure.canvas.draw()
            shown = [text for axes in figure.axes for text in (*axes.texts, axes.xaxis.label, axes.yaxis.label)]
            shown += [
                child
                for axes in figure.axes
                for child in axes.get_children()
                if isinstance(child, Text) and child not in axes.texts
            ]
            boxes = [text.get_window_extent() for text in shown if text.get_text()]
            assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners()), view
            assert not any(first.overlaps(second) for first, second in itertools.combinations(boxes, 2)), view


def test_every_view_looks_as_it_would_on_matplotlibs_own_axes(results, monkeypatch):
    def pictures():
        for name in ("check", "joint", "calibration"):
            yield from (imread(io.BytesIO(results[name].plot(view).png(50))) for view in results[name].views)

    lazy = list(pictures())
    monkeypatch.setattr(canvas, "LazyAxes", Axes)
    for found, expected in zip(lazy, pictures(), strict=True):
        np.testing.assert_allclose(found, expected, atol=0.07)


def test_an_unknown_view_or_statistic_lists_the_known_ones(results):
    with pytest.raises(ValueError, match="'periodogram'"):
        results["check"].plot("spectrum")
    with pytest.raises(KeyError, match="chi2"):
        results["check"].plot(statistic="absent")


def test_users_text_stays_text():
    chain = Draws(np.linspace(-0.1, 0.1, 30), names=[AWKWARD])
    result = quick(
        chain,
        np.linspace(-1, 1, 30),
        lambda theta: Normal(0, 1),
        statistics={AWKWARD: np.ptp},
        groups=[AWKWARD, "b"] * 15,
    )
    assert texts(result.plot()).count(AWKWARD) == 2
    assert AWKWARD in texts(result.plot("chain"))
    assert f"{AWKWARD}[{AWKWARD}]" in texts(result.plot(statistic=f"{AWKWARD}[{AWKWARD}]"))
    assert "&lt;b&gt;$x_{&lt;/b&gt;" in result._repr_html_()
    assert AWKWARD not in result._repr_html_()


def test_the_chain_view_tells_whether_the_cell_matches_the_fit(sampler):
    def remark(sd):
        return " ".join(texts(quick(sampler, [1.0, 2.0], lambda theta: Normal(theta, sd)).plot("chain")))

    assert "constant: as under a flat prior" in remark(1)
    assert "a prior, more data or another model" in remark(2)
