import numpy as np
import pytest

from ppc_widgets.uniformity.combine import Pool


def test_a_value_beyond_a_lumpy_pool_is_as_rare_as_a_member_would_be_there():
    """Counts pile up at a few values, so the tail's scale within the top pile says nothing of the next."""
    rng = np.random.default_rng(0)
    lumps = rng.binomial(3, 0.3, 1000) + rng.normal(0, 1e-3, 1000)
    outside = Pool(lumps).tails(np.array([4.0]))[0]
    member = Pool(np.append(lumps, 4.0)).own_tails()[0, -1]
    assert outside == pytest.approx(member, rel=0.05)


def test_tails_fall_all_the_way():
    values = np.array([*np.linspace(-1, 50, 500), 1e308, np.inf])
    above, _ = Pool(np.random.default_rng(1).normal(size=1000)).tails(values)
    assert (np.diff(above) <= 1e-20).all()
    assert 0 < above[-1] < 1e-6
