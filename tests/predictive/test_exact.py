"""Cases whose answers are known."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from ppc_widgets import Binomial, Multinomial, Normal, UserFunctionError
from tests.helpers import assert_same, quick

LIGHT = 299_792.458


def fair_die(theta):
    return Multinomial(10, [1 / 6] * 6)


def test_an_ordinary_die():
    item = quick(None, [1, 2, 1, 0, 5, 1], fair_die, statistics="log_likelihood", n_replicates=100_000)[
        "log_likelihood"
    ]
    assert item.below == pytest.approx(0.151389, abs=3 * item.error)
    assert item.equal == pytest.approx(0.030007, abs=0.0017)


def test_a_loaded_die():
    result = quick(None, [9, 0, 0, 0, 1, 0], fair_die, n_replicates=4000)
    assert result["log_likelihood"].below == result["log_likelihood"].equal == 0
    assert 0 < result.pvalue < 0.01
    assert "data[0]" in result.findings[0]


@pytest.fixture(scope="module")
def velocities():
    return np.random.default_rng(0).normal(0, 8, 100_000)


def test_a_flat_model_ties_with_any_data(velocities):
    result = quick(
        None, velocities, lambda theta: stats.uniform(-LIGHT, 2 * LIGHT), statistics=["log_likelihood", "std"]
    )
    assert result["log_likelihood"].equal == 1
    assert not result["log_likelihood"].informative
    assert result["std"].real[0] == pytest.approx(8, rel=0.01)
    assert result["std"].synthetic.mean() == pytest.approx(173_085, rel=0.001)
    assert result.tensions == ("std",)


def test_a_wide_model_makes_the_data_too_probable(velocities):
    item = quick(None, velocities, lambda theta: Normal(0, 1e4), statistics="log_likelihood", n_replicates=1000)[
        "log_likelihood"
    ]
    assert (item.real[0] - item.synthetic.mean()) / item.synthetic.std() == pytest.approx(224, rel=0.07)
    assert item.below == 1


def test_switches_against_an_enumeration():
    def switches(data):
        return np.count_nonzero(np.diff(data))

    data = np.array([0, 0, 0, 1, 1, 1, 1, 0, 0, 0])
    sets = np.array(list(itertools.product([0, 1], repeat=10)))
    chances = np.exp(special.betaln(5 + sets.sum(axis=1), 17 - sets.sum(axis=1)) - special.betaln(5, 7))
    counts = np.count_nonzero(np.diff(sets), axis=1)
    chain = np.random.default_rng(0).beta(5, 7, 20_000)
    item = quick(chain, data, lambda theta: Binomial(1, theta[0]), statistics=switches, n_replicates=20_000)["switches"]
    assert item.below == pytest.approx(chances[counts < 2].sum(), abs=0.004)
    assert item.equal == pytest.approx(chances[counts == 2].sum(), abs=0.006)


@given(st.sampled_from([1e-25, 0.1, 3.7, 1e20]), st.sampled_from([0, -0.3, 2_459_000.1]))
def test_ties_do_not_depend_on_scale_or_offset(scale, offset):
    def shares(scale, offset):
        data = (np.array([0, 1, 1, 0, 2, 2, 1, 1, 0, 2]) * 0.3 + offset) * scale
        result = quick(
            None, data, simulate=lambda theta, rng: (rng.integers(3, size=10) * 0.3 + offset) * scale, statistics="mean"
        )
        return result["mean"].below, result["mean"].equal

    assert shares(scale, offset) == shares(1, 0)


def test_the_pairs_are_the_statistics_of_the_replicates(line):
    def misfit(data, theta):
        return abs(data - theta[0] * line.options["x"] - theta[1]).max()

    result = quick(line.chain, line.data, line.model, statistics=["log_likelihood", "chi2", "median", "var", misfit])
    means = result.theta @ np.vander(line.options["x"], 2).T
    for data, side in ((np.tile(line.data, (200, 1)), "real"), (result.replicates, "synthetic")):
        expected = {
            "log_likelihood": stats.norm.logpdf(data, means).sum(axis=1),
            "chi2": np.mean((data - means) ** 2, axis=1),
            "median": np.median(data, axis=1),
            "var": data.var(axis=1),
            "misfit": abs(data - means).max(axis=1),
        }
        for name, values in expected.items():
            np.testing.assert_allclose(getattr(result[name], side), values)


def test_without_a_fit_the_ks_plot_is_the_textbook_test():
    data = np.random.default_rng(1).normal(0.05, 1, 700)
    uniformity, textbook = (quick(None, data, lambda theta: Normal(0, 1)).uniformity, stats.kstest(data, "norm"))
    np.testing.assert_allclose(uniformity.values, stats.norm.cdf(data))
    assert uniformity.distance == pytest.approx(textbook.statistic)
    assert uniformity.pvalue == pytest.approx(textbook.pvalue, abs=0.03)


def test_a_simulators_pit_values_are_ranks():
    data = np.random.default_rng(1).normal(size=50)
    result = quick(None, data, simulate=lambda theta, rng: rng.normal(size=50), n_replicates=4000)
    np.testing.assert_allclose(result.uniformity.values, stats.norm.cdf(data), atol=0.03)


def test_the_error_allows_for_walkers_that_disagree():
    rng = np.random.default_rng(0)
    chain = rng.normal(size=(1, 16, 1)) + 0.01 * rng.normal(size=(500, 16, 1)).cumsum(axis=0)
    item = quick(
        chain, np.zeros(100), lambda theta: Normal(theta[0], 1), statistics="mean", discard=0, n_replicates=4000
    )["mean"]
    assert item.error > 5 * np.sqrt(0.25 / 4000)


def test_the_model_is_called_once_per_draw(line):
    calls = []
    quick(line.chain, line.data, lambda theta: calls.append(1) or line.model(theta), n_replicates=320, workers=1)
    assert len(calls) == 20


def test_functions_may_change_their_arguments(line):
    def careless_model(theta):
        family = line.model(theta)
        theta[:] = np.nan
        return family

    def careless(data, theta):
        data.sort()
        return data[0] + theta[0]

    tidy = {"careless": lambda data, theta: data.min() + theta[0], "default": "default"}
    assert_same(
        quick(line.chain, line.data, careless_model, statistics=[careless, "default"]),
        quick(line.chain, line.data, line.model, statistics=tidy),
    )


@pytest.mark.parametrize("points", [100, 256, 5])
def test_vectorize_gives_the_same_pairs(points):
    rng = np.random.default_rng(0)
    chain, data = rng.normal([0, 1], 0.1, (300, 2)), rng.normal(size=points)
    alone = quick(chain, data, lambda theta: Normal(theta[0], theta[1]), n_replicates=256)
    assert_same(
        quick(chain, data, lambda theta: Normal(theta[:, 0], theta[:, [1]]), vectorize=True, n_replicates=256),
        alone,
        1e-12,
    )


def test_vectorize_is_not_trusted_blindly(line):
    x = line.options["x"]
    with pytest.raises(UserFunctionError, match="together than alone"):
        quick(line.chain, line.data, lambda theta: Normal(theta[:, :1].mean() * x + theta[:, 1:], 1), vectorize=True)
    with pytest.raises(UserFunctionError, match="its own noise"):
        quick(
            line.chain, line.data, simulate=lambda theta, rng: theta[:, :1] * x + rng.normal(size=100), vectorize=True
        )


def test_a_simulator_with_its_own_likelihood(line):
    def log_likelihood(theta, data):
        return -0.5 * np.sum((data - line.model(theta).parameters[0]) ** 2)

    result = quick(
        line.chain,
        line.data,
        simulate=lambda theta, rng: rng.normal(*line.model(theta).parameters),
        log_likelihood=log_likelihood,
    )
    assert result["log_likelihood"].real[3] == pytest.approx(log_likelihood(result.theta[3], line.data))
    assert result["log_likelihood"].synthetic.mean() == pytest.approx(-50, abs=2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"statistics": "meen"}, "no statistic 'meen'"),
        ({"statistics": [lambda a, b, c: 0]}, "requires 3 arguments"),
        ({"statistics": [np.sort]}, "expected a single number"),
        ({"n_replicates": 0}, "n_replicates is 0"),
        ({"n_replicates": 10**9}, "the limit"),
        ({"rng": "abc"}, "rng is 'abc'"),
        ({"workers": -1}, "workers"),
        ({"model": None}, "A model is needed"),
        ({"model": Normal(0, 1)}, "expected a function"),
        ({"model": lambda theta, x: 0}, r"expected model\(theta\)"),
        ({"model": None, "simulate": lambda theta, rng: np.zeros(7)}, r"shape \(7,\); expected \(100,\)"),
    ],
)
def test_mistakes_are_named(line, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        quick(line.chain, line.data, **({"model": line.model} | options))
