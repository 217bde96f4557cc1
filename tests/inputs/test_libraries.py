"""The objects of other libraries, made by the libraries themselves."""

import sys

import anesthetic
import arviz
import bilby
import cobaya
import getdist
import jax
import nautilus
import numpy as np
import numpyro
import pandas as pd
import ptemcee
import pytest
import ultranest
import xarray
import zeus
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp

from ppc_widgets import Draws

POINTS = np.random.default_rng(0).normal(size=(300, 2))
WEIGHTS = np.random.default_rng(1).dirichlet(np.ones(300))
LOG_L = -0.5 * (POINTS**2).sum(axis=1)


def gaussian(theta):
    return -0.5 * np.sum(np.square(theta), axis=-1)


def assert_read(chain, names, values, weights=None):
    draws = Draws(chain)
    assert draws.names == names
    assert_array_equal(draws.values, values)
    if weights is None:
        assert draws.weights is None
    else:
        assert_allclose(draws.weights, weights / np.sum(weights), atol=1e-12)


def test_zeus_run_twice():
    np.random.seed(0)
    sampler = zeus.EnsembleSampler(8, 2, gaussian, verbose=False)
    sampler.run_mcmc(POINTS[:8], 60, progress=False)
    sampler.run_mcmc(None, 20, progress=False)
    chain = sampler.get_chain()
    for form in (sampler, {"a": chain[..., 0], "b": chain[..., 1]}, {"a": chain[..., 0].T, "b": chain[..., 1].T}):
        assert_array_equal(Draws(form, discard=0).values, chain.reshape(640, 2))


def test_anesthetic():
    labelled = {"columns": ["a", "weight"], "labels": ["$a$", "$w$"]}
    samples = anesthetic.MCMCSamples(POINTS, weights=WEIGHTS, logL=LOG_L, **labelled)
    assert_read(samples, ("a", "weight"), POINTS, WEIGHTS)
    assert_read(samples["a"], ("theta[0]",), POINTS[:, :1], WEIGHTS)
    order = np.argsort(LOG_L)
    nested = anesthetic.NestedSamples(POINTS[order], logL=LOG_L[order], logL_birth=30, **labelled)
    assert_read(nested, ("a", "weight"), POINTS[order], nested.get_weights())


def test_a_tuple_is_read_by_its_values():
    # pocoMC's posterior() gives (samples, weights, logl, logp), then blobs; with resample=True, no weights.
    log_prior, unnamed = np.full(300, -3.0), ("theta[0]", "theta[1]")
    for rest in ((), (LOG_L,), (LOG_L, log_prior), (LOG_L, log_prior, POINTS)):
        assert_read((POINTS, WEIGHTS, *rest), unnamed, POINTS, WEIGHTS)
        assert_read((POINTS, np.log(WEIGHTS), *rest), unnamed, POINTS, WEIGHTS)
    for second in (LOG_L, LOG_L + 50, np.sort(LOG_L)):
        with pytest.raises(ValueError, match=r"Pass chain\[0\] if the points are equally weighted"):
            Draws((POINTS, second, log_prior))

    class Sampler:
        results = property(lambda self: {"x": POINTS.reshape(3, 100, 2), "u": 0, "logdetj": 0, "logw": np.log(WEIGHTS)})

        def posterior(self):
            return POINTS, WEIGHTS, LOG_L, log_prior

    assert_read(Sampler(), unnamed, POINTS, WEIGHTS)
    assert_read(Sampler().results, unnamed, POINTS, WEIGHTS)


@pytest.mark.parametrize(("temperatures", "ndim", "thin"), [(2, 2, 1), (5, 2, 5), (3, 8, 1)])
def test_ptemcee(monkeypatch, temperatures, ndim, thin):
    monkeypatch.setattr(np, "float", float, raising=False)  # ptemcee's last release predates NumPy 1.24.
    sampler = ptemcee.Sampler(
        16, ndim, gaussian, lambda theta: gaussian(theta / 10), ntemps=temperatures, random=np.random.RandomState(0)
    )
    with pytest.raises(ValueError, match="no stored chain"):
        Draws(sampler)
    sampler.run_mcmc(np.random.default_rng(0).normal(size=(temperatures, 16, ndim)), 100, thin=thin)
    for pooled in (sampler.flatchain, sampler.flatchain.copy(), sampler.chain):
        with pytest.raises(ValueError, match=r"temperatures.*pass chain\[0\]"):
            Draws(pooled)
    cold = sampler.chain[0].swapaxes(0, 1).reshape(-1, ndim)
    assert_array_equal(Draws(sampler.chain[0], discard=0, layout="walkers").values, cold)
    next(sampler.sample(iterations=50, thin=50))  # Interrupted before it stores a step.
    assert_array_equal(Draws(sampler, discard=0).values, cold)


def test_ptemcee_before_its_hot_walkers_have_spread(monkeypatch):
    monkeypatch.setattr(np, "float", float, raising=False)
    sampler = ptemcee.Sampler(12, 5, gaussian, lambda theta: 0.0, ntemps=2, random=np.random.RandomState(0))
    sampler.run_mcmc(np.random.default_rng(0).normal(3, 1e-3, (2, 12, 5)), 40)
    with pytest.raises(ValueError, match="ptemcee's flatchain"):
        Draws(sampler.flatchain)


def test_numpyro():
    def model():
        numpyro.sample("a", numpyro.distributions.Normal(np.arange(3.0), 1))
        numpyro.sample("b", numpyro.distributions.Normal(0, np.array([1.0, 3, 9])))

    mcmc = numpyro.infer.MCMC(numpyro.infer.NUTS(model), num_warmup=50, num_samples=300, progress_bar=False)
    mcmc.run(jax.random.PRNGKey(0))
    sites = mcmc.get_samples()
    for form in (mcmc, sites, {name: np.asarray(values) for name, values in sites.items()}):
        assert_read(form, ("a[0]", "a[1]", "a[2]", "b[0]", "b[1]", "b[2]"), np.hstack([sites["a"], sites["b"]]))


def test_ultranest(tmp_path):
    np.random.seed(0)
    sampler = ultranest.ReactiveNestedSampler(
        ["a", "b"], gaussian, lambda cube: 6 * cube - 3, vectorized=True, log_dir=str(tmp_path), resume="overwrite"
    )
    with pytest.raises(ValueError, match="no stored chain"):
        Draws(sampler)
    results = sampler.run(min_num_live_points=64, min_ess=0, dlogz=2, show_status=False, viz_callback=False)
    points, weights = results["weighted_samples"]["points"], results["weighted_samples"]["weights"]
    path = tmp_path / "chains" / "weighted_post.txt"
    table = pd.read_csv(path, sep=" ", float_precision="round_trip")
    for form in (sampler, results, table, np.genfromtxt(path, names=True)):
        assert_read(form, ("a", "b"), points, weights)
    assert_read(results["weighted_samples"], ("theta[0]", "theta[1]"), points, weights)
    with pytest.raises(ValueError, match=r"np\.genfromtxt\(.*names=True\)"):
        Draws(path)


@pytest.mark.parametrize("prior_is_function", [False, True])
def test_nautilus(prior_is_function):
    prior = nautilus.Prior()
    for key, distribution in {"a": (-3, 3), "fixed": 1.0, "weight": (0, 1), "tied": "a"}.items():
        prior.add_parameter(key, distribution)
    options = {"n_live": 100, "n_networks": 0, "pass_dict": True, "seed": 0}
    if prior_is_function:
        prior, options["n_dim"] = lambda cube: {"a": 6 * cube[0] - 3, "weight": cube[1]}, 2
    sampler = nautilus.Sampler(prior, lambda theta: -0.5 * theta["a"] ** 2, vectorized=not prior_is_function, **options)
    with pytest.raises(ValueError, match="no stored chain"):
        Draws(sampler)
    sampler.run(n_eff=100, f_live=0.5)
    points, log_weights, _ = sampler.posterior()
    assert logsumexp(log_weights) == pytest.approx(0)
    values = [list(point.values()) for point in points] if prior_is_function else points
    assert_read(sampler, ("a", "weight"), values, np.exp(log_weights))
    assert_allclose(Draws(sampler.posterior()).weights, np.exp(log_weights))
    assert "weight" in Draws(sampler.posterior(return_as_dict=True)).names
    equal = sampler.posterior(equal_weight=True)
    assert Draws(equal).effective_size == pytest.approx(len(equal[0]))


def test_getdist():
    samples = getdist.MCSamples(samples=POINTS, weights=WEIGHTS, loglikes=-LOG_L, names=["a", "weight"])
    samples.addDerived(POINTS.sum(axis=1), "total")
    assert_read(samples, ("a", "weight"), POINTS, WEIGHTS)


def test_bilby():
    table = pd.DataFrame({"a": POINTS[:, 0], "b": POINTS[:, 1], "log_likelihood": LOG_L, "log_prior": -3.0})
    result = bilby.result.Result(search_parameter_keys=["a", "b"], posterior=table.assign(fixed=2.0, snr=1j))
    for form in (result, table):
        assert_read(form, ("a", "b"), POINTS)
    with pytest.raises(ValueError, match="no stored chain"):
        Draws(bilby.result.Result(search_parameter_keys=["a", "b"]))


@pytest.mark.parametrize("temperature", [1, 2])
def test_cobaya(monkeypatch, temperature):
    monkeypatch.setitem(sys.modules, "numba", None)  # cobaya would spend seconds compiling.
    parameter = {"prior": {"min": -5, "max": 5}, "ref": 0, "proposal": 1}
    run = cobaya.run(
        {
            "likelihood": {"unit": lambda a, b: gaussian([a, b])},
            "params": {"a": parameter, "b": dict(parameter)},
            "sampler": {"mcmc": {"max_samples": 60, "seed": 0, "temperature": temperature, "measure_speeds": False}},
        }
    )
    products = run[1].products()
    posterior = products["sample"].copy()
    posterior.reset_temperature()
    table = posterior.data
    for form in (run, run[1], products, products["sample"], table):
        assert_read(form, ("a", "b"), table[["a", "b"]], table["weight"])
    assert products["sample"].temperature == temperature


def tree_of(**variables):
    return (
        arviz.from_dict(posterior=variables) if arviz.__version__ < "1" else arviz.from_dict({"posterior": variables})
    )


def test_a_netcdf_file_and_a_data_array(tmp_path):
    chain = POINTS.reshape(150, 2, 2)
    tree = tree_of(pair=chain.swapaxes(0, 1))
    tree.to_netcdf(str(tmp_path / "tree.nc"))
    array = tree.posterior["pair"]
    array.to_netcdf(tmp_path / "bare.nc")
    for form in (tmp_path / "tree.nc", tmp_path / "bare.nc", array, array.T):
        assert_read(form, ("pair[0]", "pair[1]"), POINTS)
    assert_read(array.isel(chain=0), ("pair[0]", "pair[1]"), chain[:, 0])
    labelled = xarray.DataArray(chain, dims=["draw", "chain", "parameter"], coords={"parameter": ["a", "b"]})
    assert_read(labelled, ("a", "b"), POINTS)
    (tmp_path / "text.nc").write_text("1 2")
    with pytest.raises(ValueError, match=r"arviz\.from_netcdf"):
        Draws(tmp_path / "text.nc")


@pytest.mark.parametrize("above", [0, -np.inf])
def test_a_deterministic_with_nan_costs_no_draws(above):
    a, b = POINTS.reshape(150, 2, 2).T
    tree = tree_of(a=a, root=np.where(a > above, np.nan, a), b=b)
    assert_read(tree, ("a", "b"), POINTS)
    assert "'root'" in Draws(tree).notes[0]


def test_an_unknown_object_is_told_the_attribute_to_pass():
    class Fit:
        samples = POINTS

    with pytest.raises(TypeError, match=r"If chain\.samples holds the draws"):
        Draws(Fit())
