"""Work that was already done: blobs, ready replicates and ArviZ trees."""

import emcee
import numpy as np
import pytest
import xarray as xr
import zeus

from benchmarks.misfit_cases import line_fit
from ppc_widgets import Draws, Normal, check
from tests.helpers import assert_same, quick, whole_blocks

X = np.linspace(-1, 1, 30)
Y = np.random.default_rng(0).normal(2 * X + 1)
CALLS = []


def log_prob(theta):
    CALLS.append(1)
    mean = theta[0] * X + theta[1]
    return -0.5 * np.sum((Y - mean) ** 2), mean


def line(theta):
    return Normal(theta[0] * X + theta[1], 1)


def run(function=log_prob, **options):
    sampler = emcee.EnsembleSampler(8, 2, function, **options)
    sampler.random_state = np.random.RandomState(0).get_state()
    sampler.run_mcmc(np.random.default_rng(0).normal(5, 1, (8, 2)), 300)
    return sampler


@pytest.mark.parametrize("options", [{}, {"discard": 101, "thin": 7}, {"workers": 2}, {"vectorize": True}])
def test_blobs_follow_their_draws(options, tmp_path):
    sampler = run()
    expected = whole_blocks(sampler.get_chain(), Y, line, **options | {"vectorize": False})
    chains = [sampler, sampler.backend]
    if "thin" in options:
        run(backend=emcee.backends.HDFBackend(tmp_path / "chain.h5"))
        chains.append(tmp_path / "chain.h5")
    CALLS.clear()
    for chain in chains:
        assert_same(whole_blocks(chain, Y, lambda theta, blobs: Normal(blobs, 1), **options), expected, 1e-12)
    assert not CALLS


def test_blobs_of_a_second_selection_a_long_chain_and_named_fields(monkeypatch):
    sampler = run(lambda theta: (*log_prob(theta), theta[0]), blobs_dtype=[("mean", float, 30), ("slope", float)])
    monkeypatch.setattr("ppc_widgets.inputs.selection.MAX_NUMBERS", 1)
    monkeypatch.setattr("ppc_widgets.inputs.selection.MIN_DRAWS", 1100)
    for draws in (Draws(sampler, discard=20), Draws(Draws(sampler), discard=11, thin=3)):
        np.testing.assert_array_equal(draws.blobs.at(np.arange(len(draws)))["slope"], draws.values[:, 0])
        assert_same(quick(draws, Y, lambda theta, blobs: Normal(blobs["mean"], 1)), quick(draws, Y, line), 1e-12)


def test_zeus_blobs_and_a_simulator_that_takes_them():
    sampler = zeus.EnsembleSampler(8, 2, log_prob, verbose=False)
    sampler.run_mcmc(np.random.default_rng(0).normal([2, 1], 0.1, (8, 2)), 60, progress=False)
    given = quick(sampler, Y, simulate=lambda theta, rng, blobs: rng.normal(blobs))
    assert_same(given, quick(Draws(sampler), Y, simulate=lambda theta, rng: rng.normal(theta[0] * X + theta[1])), 1e-9)


def test_missing_blobs_and_a_rewritten_file_are_named(tmp_path):
    with pytest.raises(TypeError, match="blobs, but this chain has none"):
        quick(run().get_chain(), Y, lambda theta, blobs: Normal(blobs, 1))
    backend = emcee.backends.HDFBackend(tmp_path / "chain.h5")
    sampler = emcee.EnsembleSampler(8, 2, log_prob, backend=backend)
    sampler.run_mcmc(np.random.default_rng(0).normal(size=(8, 2)), 10)
    draws = Draws(sampler)
    sampler.reset()
    sampler.run_mcmc(np.random.default_rng(1).normal(size=(8, 2)), 10)
    with pytest.raises(ValueError, match="now holds another run"):
        quick(draws, Y, lambda theta, blobs: Normal(blobs, 1))


def made(misfit="none", count=600):
    rng = np.random.default_rng(1)
    fit = line_fit(rng, misfit)
    chain, x = fit.chain[:count], fit.options["x"]
    return chain, x, fit.data, rng.normal(chain[:, :1] * x + chain[:, 1:])


def test_every_replicate_counts_in_its_own_order():
    chain, x, y, replicates = made()
    options = {"x": x, "statistics": ["default", lambda data: data[3]], "n_replicates": None}
    result = quick(None, y, replicates=replicates, workers=1, **options)
    np.testing.assert_allclose(result["mean"].synthetic, replicates.mean(axis=1))
    np.testing.assert_array_equal(result["<lambda>"].synthetic, replicates[:, 3])
    assert_same(result, quick(None, y, replicates=replicates.reshape(3, 200, -1), workers=2, **options), 1e-12)
    np.testing.assert_array_equal(quick(chain, y, replicates=replicates, **options).theta, chain)
    with pytest.raises(ValueError, match="only 600 were given"):
        check(None, y, replicates=replicates, background=True).extend(1)


@pytest.mark.parametrize(
    ("replicates", "words"),
    [
        (np.ones((100, 600)), "Pass replicates.T"),
        (np.ones(100), "expected one replicate per row"),
        (np.ones((5, 100)), "There are 5 replicates"),
        ({"y": np.ones((50, 100))}, "expected one array"),
        (np.full((50, 100), np.nan), "is nan at data"),
    ],
)
def test_bad_replicates(replicates, words):
    with pytest.raises(ValueError, match=words):
        check(None, made()[2], replicates=replicates)


def tree_of(observed, predicted, chain, **others):
    def draws(values, *dims):
        return ("chain", "draw", *dims), values.reshape(2, -1, *values.shape[1:])

    coords = others.pop("coords", {})
    groups = {
        "posterior": xr.Dataset({"slope": draws(chain[:, 0]), "level": draws(chain[:, 1])}),
        "observed_data": xr.Dataset({name: ("point", values) for name, values in observed.items()}, coords),
        "posterior_predictive": xr.Dataset(
            {name: draws(values, "point") for name, values in predicted.items()}, coords
        ),
    }
    return xr.DataTree.from_dict(groups | others)


def test_a_tree_brings_its_data_replicates_draws_and_coordinates(tmp_path):
    import arviz

    chain, x, y, replicates = made("sinusoid of 0.65")
    pymc = tree_of({"y": y}, {"y": replicates}, chain, coords={"point": x})
    pymc.to_netcdf(tmp_path / "fit.nc")
    trees = [
        pymc,
        tmp_path / "fit.nc",
        arviz.from_netcdf(tmp_path / "fit.nc"),
        tree_of({"y": y}, {"y": replicates}, chain, constant_data=xr.Dataset({"time": ("time_dim_0", x)})),
        tree_of({"y": y, "x": x}, {"y_rep": replicates}, chain, coords={"point": np.arange(1, 101)}),
    ]
    for tree in trees:
        result = check(tree, rng=0, progress=False)
        assert result.findings[0].startswith("periodogram")
        np.testing.assert_array_equal(result.observed.order.values, x)
        rows = np.argsort(chain[:, 0])[np.argsort(np.argsort(result.theta[:, 0]))]
        np.testing.assert_allclose(result["mean"].synthetic, replicates[rows].mean(axis=1))
    assert_same(check(pymc, y, rng=0), check(pymc, rng=0))


def test_a_tree_of_two_variables_is_a_joint_check_and_an_empty_one_says_what_is_missing():
    chain, _, y, replicates = made()
    result = check(tree_of({"a": y, "b": y / 3}, {"b": replicates, "a": replicates}, chain), rng=0)
    assert result.findings[0].startswith("b: ")
    with pytest.raises(ValueError, match="no posterior_predictive group"):
        check(tree_of({"y": y}, {}, chain))
