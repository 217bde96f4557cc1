import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ppc_widgets.uniformity.combine import Pool, simes_pvalue
from ppc_widgets.uniformity.ks import normal_ks_distance, normal_reference_test, randomised_rank, textbook_test


@given(st.integers(1, 3000), st.floats(-3, 3), st.floats(0.01, 5))
def test_the_pruned_ks_distance_is_exact(count, mean, sd):
    rows = np.sort(np.random.default_rng(count).normal(mean, sd, (3, count)))
    np.testing.assert_allclose(normal_ks_distance(rows), [stats.kstest(row, "norm").statistic for row in rows])


def test_randomised_ranks_are_uniform_despite_ties_and_few_draws():
    rng = np.random.default_rng(0)
    first, *others = rng.poisson(0.5, (4, 20_000))
    ranks = randomised_rank((others < first).sum(axis=0), (others == first).sum(axis=0), 3, rng.random(20_000))
    assert textbook_test(ranks).pvalue > 0.01


@pytest.mark.parametrize("count", [20, 500])
def test_the_band_is_where_the_pvalue_crosses_five_percent(count):
    assert stats.kstwo.sf(textbook_test(np.linspace(0, 1, count)).band, count) == pytest.approx(0.05, abs=0.002)


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=300))
def test_tails_are_monotonic_and_never_zero(pool):
    pool, values = np.sort(pool), np.linspace(-2e6, 2e6, 101)
    with np.errstate(over="ignore"):
        upper, lower = Pool(pool).tails(values)[0], Pool(pool).tails(values)[1]
    assert (np.diff(upper) <= 0).all()
    assert (np.diff(lower) >= 0).all()
    assert min(upper.min(), lower.min()) > 0


def test_simes_rule():
    assert simes_pvalue(np.array([0.5, 0.03, 0.04]), np.ones(3)) == pytest.approx(0.06)


@pytest.mark.parametrize("points", [1, 2, 7, 100])
def test_the_quick_reference_test_is_the_plain_one(points):
    rng = np.random.default_rng(points)
    ordered, values = np.sort(rng.normal(size=(4000, points))), rng.random(points)
    distances = stats.ks_1samp(ordered, stats.norm.cdf, axis=1, method="asymp").statistic
    found = normal_reference_test(values, ordered)
    assert found.pvalue == (np.sum(distances >= found.distance) + 1) / 4001
    assert found.band == pytest.approx(np.sort(distances)[-200])
