import time

import numpy as np
from matplotlib.text import Text

from ppc_widgets import check


def quick(*args, **options):
    """A small seeded check."""
    return check(*args, **({"n_replicates": 200, "rng": 0, "progress": False} | options))


def whole_blocks(*args, **options):
    """The same, with as many draws as one vectorised call takes, so that `vectorize` adds none."""
    return quick(*args, **({"n_replicates": 256} | options))


def assert_same(first, second, rtol=0.0):
    assert list(first) == list(second)
    pairs = [
        (first.real, second.real),
        (first.synthetic, second.synthetic),
        (first.uniformity.values, second.uniformity.values),
    ]
    for ours, theirs in pairs:
        np.testing.assert_allclose(ours, theirs, rtol=rtol, atol=rtol)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)


def texts(figure):
    """Draw the figure, and return what it says."""
    figure.canvas.draw()
    return [text.get_text() for text in figure.findobj(Text) if text.get_text()]
