"""A covariance for each row, and the Gaussian processes of celerite2 and george."""

import celerite2
import george
import numpy as np
import pytest
from scipy import stats

from benchmarks.likelihood_cases import fitted_kernel
from ppc_widgets import MultivariateNormal
from tests.helpers import assert_same, quick, whole_blocks

RNG = np.random.default_rng(0)
T, ERRORS, Y = np.sort(RNG.uniform(0, 20, 60)), RNG.uniform(0.2, 0.5, 60), RNG.normal(1, 1, 60)
CHAIN = RNG.normal(1, 0.03, (200, 2))
WITH_GAPS = np.where(np.arange(60) % 7 == 3, np.nan, Y)


def celerite(theta, t=T, errors=ERRORS, process=None):
    process = process or celerite2.GaussianProcess(None)
    process.kernel, process.mean = celerite2.terms.RealTerm(a=theta[0], c=0.5), theta[1]
    process.compute(t, yerr=errors)
    return process


def georges(theta, t=T, errors=ERRORS):
    process = george.GP(theta[0] * george.kernels.ExpKernel(4.0), mean=theta[1], white_noise=-60)
    process.compute(t, errors)
    return process


def dense(theta):
    return MultivariateNormal(theta[1], theta[0] * np.exp(-abs(T - T[:, None]) / 2) + np.diag(ERRORS**2))


@pytest.mark.parametrize("model", [celerite, georges])
@pytest.mark.parametrize("data", [Y, WITH_GAPS], ids=["whole", "gaps"])
def test_a_process_is_its_dense_covariance(model, data):
    """With no `x`, the process's own times serve."""
    assert_same(quick(CHAIN, data, model), quick(CHAIN, data, dense, x=T), 1e-4)


@pytest.mark.parametrize("model", [celerite, georges])
def test_the_likelihood_and_the_prediction_are_the_librarys_own(model):
    present = ~np.isnan(WITH_GAPS)
    process = model([1, 1], T[present], ERRORS[present])
    result = quick(None, WITH_GAPS, lambda theta: process)
    assert result["log_likelihood"].real[0] == pytest.approx(process.log_likelihood(Y[present]))
    np.testing.assert_allclose(result.signal, process.predict(Y[present], T[present], return_cov=False), atol=1e-8)


def test_one_process_may_be_computed_again_at_each_draw():
    shared = celerite([1, 1])
    assert_same(quick(CHAIN, Y, lambda theta: celerite(theta, process=shared)), quick(CHAIN, Y, celerite, workers=2))


def test_a_flare_is_placed_among_many_points():
    fit = fitted_kernel(np.random.default_rng(0), 12_000, flare=10)
    finding = quick(fit.chain, fit.data, fit.model).findings[0]
    assert float(finding.split("x = ")[1].split()[0]) == pytest.approx(720, abs=0.5)


def test_a_process_that_does_not_fit_the_data_is_refused():
    with pytest.raises(ValueError, match="not computed"):
        quick(None, Y, lambda theta: celerite2.GaussianProcess(celerite2.terms.RealTerm(a=1, c=1)))
    with pytest.raises(ValueError, match="computed at 60 points, but the data have 50"):
        quick(CHAIN, Y[:50], celerite)


def test_one_covariance_per_row():
    roots = RNG.normal(size=(20, 3, 3))
    covs, data = roots @ roots.mT + np.eye(3), RNG.normal(size=(20, 3)) * [1, 1, 300]
    data[2, 1] = data[5, :2] = np.nan
    result = whole_blocks(None, data, lambda theta: MultivariateNormal([0, 1, 2], covs), n_replicates=3200)
    terms = [
        stats.multivariate_normal(np.arange(3)[kept], cov[np.ix_(kept, kept)]).logpdf(row[kept])
        for row, cov, kept in zip(data, covs, ~np.isnan(data))
    ]
    assert result["log_likelihood"].real[0] == pytest.approx(sum(terms))
    np.testing.assert_allclose(np.cov(result.replicates[:, :3].T), covs[0], atol=0.08 * covs[0].max())

    plain = whole_blocks(CHAIN, data, lambda theta: MultivariateNormal(theta[1], theta[0] * covs))
    together = whole_blocks(
        CHAIN,
        data,
        lambda theta: MultivariateNormal(theta[:, 1:, None], theta[:, :1, None, None] * covs),
        vectorize=True,
    )
    assert_same(plain, together, 1e-9)
    covs[7] *= -1
    with pytest.raises(ValueError, match=r"cov\[7\] is not positive definite"):
        whole_blocks(None, data, lambda theta: MultivariateNormal(0, covs))
    with pytest.raises(ValueError, match=r"expected \(20, 3, 3\) for one covariance per row"):
        whole_blocks(None, data, lambda theta: MultivariateNormal(0, covs[1:]))
