"""A model may fill one container again at each draw, and a run keeps nothing once it is over."""

import array
import gc
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from astropy import units
from scipy import linalg, stats

import ppc_widgets as ppc
from tests.helpers import assert_same, quick

CHAIN, COUNTS, SHARES = np.linspace(1, 2, 40), [1, 2, 3], [0.2, 0.3, 0.5]
CONTAINERS = {
    "ndarray": np.array,
    "list": list,
    "Series": pd.Series,
    "DataArray": xr.DataArray,
    "array": lambda values: array.array("d", values),
}
MODELS = {
    "Normal": lambda v: ppc.Normal(v, v),
    "StudentT": lambda v: ppc.StudentT(v, v, v),
    "MultivariateNormal": lambda v: ppc.MultivariateNormal(v, np.eye(3)),
    "Poisson": ppc.Poisson,
    "NegativeBinomial": lambda v: ppc.NegativeBinomial(v, v),
    "Binomial": lambda v: ppc.Binomial(5, v),
    "Multinomial": lambda v: ppc.Multinomial(6, v),
    "PowerSpectrum": ppc.PowerSpectrum,
    "norm": stats.norm,
    "gamma": stats.gamma,
    "vonmises": stats.vonmises,
    "poisson_binom": lambda v: stats.poisson_binom(np.asarray(v)),
    "histogram": lambda v: stats.rv_histogram(([1, 3, 2], [0.0, 0.7, 2, 3]), density=True)(loc=v),
    "Uniform": lambda v: stats.Uniform(a=v, b=5),
    "truncate": lambda v: stats.truncate(stats.Normal(mu=v), 0, 5),
    "multivariate_t": stats.multivariate_t,
    "dirichlet_multinomial": lambda v: stats.dirichlet_multinomial(v, 6),
}


def values_at(theta):
    return [0.2 * theta[0], 0.5 - 0.2 * theta[0], 0.5]


def refilled(buffer, values):
    for index, value in enumerate(values):
        buffer[index] = value
    return buffer


def assert_each_draw_has_its_own_values(model, buffer, values_at=values_at, data=COUNTS):
    options = {"workers": 1, "n_replicates": 48}
    reused = quick(CHAIN, data, lambda theta: model(refilled(buffer, values_at(theta))), **options)
    assert_same(reused, quick(CHAIN, data, lambda theta: model(np.array(values_at(theta))), **options))
    assert len(np.unique(reused["log_likelihood"].real)) > 1


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("name", MODELS)
def test_a_refilled_parameter(name, container):
    assert_each_draw_has_its_own_values(MODELS[name], CONTAINERS[container](SHARES))


def test_a_refilled_urn():
    assert_each_draw_has_its_own_values(
        lambda m: stats.multivariate_hypergeom(m, 6), np.zeros(3, int), lambda theta: [int(20 * theta[0]), 9, 9]
    )


def test_a_refilled_list_keeps_its_unit():
    buffer = [0 * units.mJy] * 3

    def model(theta):
        return ppc.Normal(refilled(buffer, [1000 * theta[0] * units.mJy] * 3), 1)

    result = quick(CHAIN, COUNTS * units.Jy, model, workers=1)
    np.testing.assert_allclose(result["log_likelihood"].real, stats.norm.logpdf(COUNTS, result.theta).sum(axis=1))


@pytest.mark.parametrize("container", CONTAINERS)
def test_a_simulator_that_refills_its_output(container):
    buffer = CONTAINERS[container](SHARES)
    result = quick(CHAIN, COUNTS, simulate=lambda theta, rng: refilled(buffer, rng.normal(size=3)), workers=1)
    assert_same(result, quick(CHAIN, COUNTS, simulate=lambda theta, rng: rng.normal(size=3), workers=1))


@pytest.mark.parametrize("family", [ppc.MultivariateNormal, stats.multivariate_normal])
def test_a_covariance_is_factorised_once_and_freed_with_the_run(family, monkeypatch):
    calls, cholesky = [], linalg.cholesky
    monkeypatch.setattr(linalg, "cholesky", lambda *args, **options: calls.append(1) or cholesky(*args, **options))

    def run(cov):
        quick(CHAIN, np.ones(len(cov)), lambda t: family(np.full(len(cov), t[0]), cov), workers=1, n_replicates=48)

    run(np.eye(200))  # Imports and the KS plot's reference sets are not to be counted.
    cov = np.eye(200) + 0.1
    tracemalloc.start()
    try:
        run(cov)
        gc.collect()
        held = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert len(calls) == 2
    assert held < cov.nbytes / 2
