import numpy as np
import pandas as pd
import polars as pl
import pytest
from astropy.table import Table
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

from ppc_widgets import Draws

A, B, NOISE = np.random.default_rng(0).normal(size=(3, 400))
FRACTION = np.random.default_rng(1).beta(6, 14, 400)


def test_polars():
    frame = pl.DataFrame({"a": A, "b": B, "lp__": NOISE})
    assert Draws(frame).names == ("a", "b")
    assert_array_equal(Draws(frame).values.T, [A, B])
    assert_array_equal(Draws(frame["a"]).values.T, [A])
    with pytest.raises(TypeError, match=r"chain\.collect\(\)"):
        Draws(frame.lazy())


@pytest.mark.parametrize(
    "names",
    [
        ["logl"],
        ["minuslogpost", "minuslogprior", "minuslogprior__0", "chi2", "chi2__planck.TT"],
        ["lp__", "accept_stat__", "stepsize__", "divergent__", "log_lik[1]", "log_lik.2"],
        ["log_likelihood", "log_prior", "lnlike", "lnprior"],
    ],
)
def test_bookkeeping_is_set_aside(names):
    draws = Draws(pd.DataFrame(dict.fromkeys(names, NOISE) | {"a": A, "b": B}))
    assert draws.names == ("a", "b")
    assert_array_equal(draws.values.T, [A, B])
    assert all(repr(name) in " ".join(draws.notes) for name in names)


@pytest.mark.parametrize("name", ["logL", "lnL", "log_l", "logP"])
def test_a_short_name_is_a_log_density_only_if_it_behaves_as_one(name):
    assert Draws({"a": A, "b": B, name: -(A**2 + B**2) / 2}).names == ("a", "b")
    assert Draws({"a": A, "b": B, name: A + NOISE}).names == ("a", "b", name)


def test_parameters_that_resemble_bookkeeping_stay():
    names = ("chi1", "chi2", "chi_2", "logz", "log_like_scale")
    assert Draws(dict.fromkeys(names, A)).names == names


@pytest.mark.parametrize(
    ("name", "values"),
    [("weight", FRACTION), ("weight", np.minimum(2 * FRACTION, 1)), ("Weights", 70 + B), ("log_w", np.log(FRACTION))],
)
def test_a_column_that_may_be_a_parameter_or_weights_is_asked_about(name, values):
    table = {name: values, "a": A}
    with pytest.raises(ValueError, match=rf"weights=False.*weights='{name}'"):
        Draws(table)
    parameter = Draws(table, weights=False)
    assert (parameter.names, parameter.weights) == ((name, "a"), None)
    linear = np.exp(values) if name == "log_w" else values
    for weighted in (Draws(table, weights=name), Draws(table, weights=linear)):
        assert weighted.names == ("a",)
        assert_allclose(weighted.weights, linear / linear.sum())


@pytest.mark.parametrize(
    "weights", [np.ceil(10 * FRACTION), FRACTION / FRACTION.sum(), FRACTION / FRACTION.max(), np.exp(3 - 10 * B**2)]
)
def test_plain_weights_are_taken(weights):
    draws = Draws({"a": A, "weight": weights})
    assert draws.names == ("a",)
    assert_allclose(draws.weights, weights / weights.sum())


def test_a_mixtures_weights_beside_the_draws_weights():
    draws = Draws({"weight": FRACTION, "weights": np.column_stack([FRACTION, 1 - FRACTION]), "logwt": A})
    assert draws.names == ("weight", "weights[0]", "weights[1]")
    assert_allclose(draws.weights, np.exp(A) / np.exp(A).sum())


def test_a_name_given_as_weights_must_be_a_column():
    for chain in ({"a": A}, A, Draws(A)):
        with pytest.raises(ValueError, match="weights is 'w'"):
            Draws(chain, weights="w")


@pytest.mark.parametrize("length", [2, 8, 600])
@pytest.mark.parametrize("memory", [-0.3, 0, 0.7])
def test_vectors_are_never_read_as_walkers(length, memory):
    a, b = lfilter([1], [1, -memory], np.random.default_rng(0).normal(size=(2, 400, length)), axis=1)
    distinct = {"a": a + 3 * np.arange(length), "b": b}
    assert_array_equal(Draws(distinct).values, np.hstack(list(distinct.values())))
    assert_array_equal(Draws(Table({"a": a, "b": b})).values, np.hstack([a, b]))
    assert_array_equal(Draws({"a": a, "b": b}, layout="draws").values, np.hstack([a, b]))
    if memory == 0 or length == 2:
        with pytest.raises(ValueError, match='layout="draws"'):
            Draws({"a": a, "b": b})


def test_weights_follow_their_walkers():
    counts = np.random.default_rng(0).integers(1, 5, (4, 100))
    draws = Draws({"a": A.reshape(4, 100), "weight": counts}, layout="walkers")
    assert_allclose(draws.weights, counts.T.ravel() / counts.sum())
