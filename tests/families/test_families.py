import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, special, stats

from ppc_widgets import (
    Binomial,
    Multinomial,
    MultivariateNormal,
    NegativeBinomial,
    Normal,
    Poisson,
    PowerSpectrum,
    StudentT,
    UserFunctionError,
)
from ppc_widgets.families.base import stack
from ppc_widgets.families.scipy_adapter import from_scipy
from ppc_widgets.inputs.grid import Grid
from tests.helpers import assert_same, quick

M = np.array([0.2, 3.0, 40.0])
HISTOGRAM = stats.rv_histogram(([1, 3, 2], [0.0, 1, 2, 3]))
ELEMENTWISE = {
    "Normal": (Normal(M, 2), stats.norm(M, 2)),
    "StudentT": (StudentT(2.5, M, 2), stats.t(2.5, M, 2)),
    "PowerSpectrum": (PowerSpectrum(M), stats.expon(scale=M)),
    "PowerSpectrum, averaged": (PowerSpectrum(M, 4), stats.gamma(4, scale=M / 4)),
    "Poisson": (Poisson(M), stats.poisson(M)),
    "NegativeBinomial": (NegativeBinomial(M, 1.5), stats.nbinom(1.5, 1.5 / (1.5 + M))),
    "Binomial": (Binomial([1, 7, 90], 0.3), stats.binom([1, 7, 90], 0.3)),
    "frozen": (from_scipy(stats.lognorm(0.5, scale=M)), stats.lognorm(0.5, scale=M)),
    "frozen, discrete": (from_scipy(stats.geom(1 / (1 + M))), stats.geom(1 / (1 + M))),
    "frozen, shifted": (from_scipy(stats.poisson(M, loc=2)), stats.poisson(M, loc=2)),
    "new style": (from_scipy(stats.Uniform(a=-M, b=M)), stats.uniform(-M, 2 * M)),
    "new style, normal": (from_scipy(stats.Normal(mu=M, sigma=3)), stats.norm(M, 3)),
    "histogram": (from_scipy(HISTOGRAM), HISTOGRAM),
}


def stacked(family, shape):
    return stack([family], Grid(shape))


def sample(family, shape, rows):
    return stacked(family, shape).sample(np.random.default_rng(0), (1, rows, *shape)).astype(float)


@pytest.mark.parametrize("name", ELEMENTWISE)
def test_density_residuals_and_samples_agree_with_scipy(name):
    family, reference = ELEMENTWISE[name]
    data, jitter = sample(family, (3,), 3000), np.random.default_rng(1).random((3000, 3))
    many = stacked(family, (3,))
    if hasattr(reference, "logpmf"):
        density, uniform = reference.logpmf(data), reference.cdf(data - 1) + jitter * reference.pmf(data)
    else:
        density, uniform = reference.logpdf(data), reference.cdf(data)
    np.testing.assert_allclose(many.log_density(data), density, rtol=1e-9, atol=1e-9)
    np.testing.assert_allclose(special.ndtr(many.residuals(data, jitter)), uniform, atol=1e-9)
    assert stats.kstest(uniform[0], "uniform").pvalue.min() > 1e-4


@pytest.mark.parametrize(
    ("family", "value", "log_tail", "sign"),
    [
        (Normal(0, 1), 60, special.log_ndtr(-60), 1),
        (StudentT(4, 0, 1), 1e9, stats.t.logsf(1e9, 4), 1),
        (StudentT(1e9, 0, 1), -50, special.log_ndtr(-50), -1),
        (PowerSpectrum(1), 5000, -5000, 1),
        (PowerSpectrum(1), 1e-30, np.log(1e-30), -1),
        (Poisson(3), 400, special.logsumexp(stats.poisson.logpmf(np.arange(400, 500), 3), b=[0.5] + [1] * 99), 1),
        (Poisson(2000), 0, -2000 + np.log(0.5), -1),
        (Binomial(5000, 0.5), 5000, 5001 * np.log(0.5), 1),
        (NegativeBinomial(1, 1), 3000, 3001 * np.log(0.5) + np.log(1.5), 1),
        (from_scipy(stats.logistic()), -2000, -2000, -1),
    ],
)
def test_residuals_hold_in_far_tails(family, value, log_tail, sign):
    residual = stacked(family, (1,)).residuals(np.array([[[float(value)]]]), np.array([0.5]))
    assert residual.item() == pytest.approx(-sign * special.ndtri_exp(log_tail), rel=1e-4)


@given(st.floats(1e-3, 1e5), st.floats(0.01, 0.99))
def test_count_residuals_are_finite_and_rise_with_the_count(mean, jitter):
    counts = np.unique(np.geomspace(1, 1e7, 80).round() - 1)
    residuals = stacked(Poisson(mean), counts.shape).residuals(counts[None, None], np.full(len(counts), jitter))[0, 0]
    assert np.isfinite(residuals).all()
    assert (np.diff(residuals) > 0).all()


@pytest.mark.parametrize("name", ["Poisson", "NegativeBinomial", "Binomial", "frozen, discrete"])
def test_a_counts_residual_is_the_mean_normal_score_over_its_step(name):
    family, reference = ELEMENTWISE[name]
    data = sample(family, (3,), 60)
    expected = stats.truncnorm.mean(*special.ndtri([reference.cdf(data - 1), reference.cdf(data)]))
    np.testing.assert_allclose(stacked(family, (3,)).residuals(data), expected, atol=1e-6)


@given(st.floats(1e-3, 1e5))
def test_count_residuals_average_zero_and_rise_with_the_count(mean):
    counts = np.arange(max(0, mean - 12 * mean**0.5) // 1, mean + 12 * mean**0.5 + 30)
    residuals = Poisson(np.array([mean])).residuals(counts)
    assert (np.diff(residuals) > 0).all()
    assert stats.poisson.pmf(counts, mean) @ residuals == pytest.approx(0, abs=1e-6)


def test_multinomial():
    p = [0.1, 0.2, 0.3, 0.4]
    data, family = sample(Multinomial(12, p), (4,), 3000), stacked(Multinomial(12, p), (4,))
    np.testing.assert_allclose(family.log_likelihood(data), stats.multinomial(12, p).logpmf(data))
    residuals = family.residuals(data, np.random.default_rng(1).random(data.shape))
    np.testing.assert_allclose(np.cov(residuals[0].T), np.eye(4), atol=0.08)


def test_a_missing_category_is_marginalised():
    result = quick(None, [3, np.nan, 4], lambda theta: Multinomial(10, [0.2, np.nan, 0.5]))
    assert result["log_likelihood"].real[0] == pytest.approx(stats.multinomial(10, [0.2, 0.3, 0.5]).logpmf([3, 3, 4]))


COV = 0.7 ** abs(np.arange(5)[:, None] - np.arange(5))


def test_multivariate_normal():
    family = MultivariateNormal(np.arange(5), COV)
    data, many, reference = (
        sample(family, (5,), 4000),
        stacked(family, (5,)),
        stats.multivariate_normal(np.arange(5), COV),
    )
    np.testing.assert_allclose(many.log_likelihood(data)[0], reference.logpdf(data))
    np.testing.assert_allclose(np.cov(data[0].T), COV, atol=0.07)
    np.testing.assert_allclose(np.cov(many.residuals(data)[0].T), np.eye(5), atol=0.07)
    others = stats.multivariate_normal(np.arange(1, 5), COV[1:, 1:]).logpdf(data[0, :, 1:])
    np.testing.assert_allclose(many.log_density(data)[0, :, 0], reference.logpdf(data) - others, atol=1e-9)


def test_an_unchanged_covariance_is_factorised_once(monkeypatch):
    calls, cholesky = [], linalg.cholesky
    monkeypatch.setattr(linalg, "cholesky", lambda *args, **options: calls.append(1) or cholesky(*args, **options))
    quick(np.linspace(-1, 1, 50), np.ones(5), lambda theta: MultivariateNormal(theta[0], 1.25 * COV), workers=1)
    assert len(calls) == 1


def test_a_model_may_reuse_its_buffers():
    mean, cov = np.empty(5), np.empty((5, 5))

    def in_place(theta):
        mean[:], cov[:] = theta[0], theta[0] * COV
        return MultivariateNormal(mean, cov)

    chain, data = np.linspace(1, 2, 50), np.arange(5.0)
    result = quick(chain, data, in_place)
    expected = [stats.multivariate_normal(np.full(5, scale), scale * COV).logpdf(data) for scale in result.theta[:, 0]]
    np.testing.assert_allclose(result["log_likelihood"].real, expected)


def test_a_covariance_loses_the_rows_of_gaps_and_repeats_over_rows():
    data = np.random.default_rng(0).normal(size=(3, 5))
    whole = stats.multivariate_normal(cov=COV).logpdf(data)
    assert quick(None, data, lambda theta: MultivariateNormal(0, COV))["log_likelihood"].real[0] == pytest.approx(
        whole.sum()
    )
    data[0, 0] = np.nan
    expected = whole[1:].sum() + stats.multivariate_normal(cov=COV[1:, 1:]).logpdf(data[0, 1:])
    assert quick(None, data, lambda theta: MultivariateNormal(0, COV))["log_likelihood"].real[0] == pytest.approx(
        expected
    )


def test_scipys_normal_gives_the_same_numbers_as_ours(line):
    x = line.options["x"]
    ours = quick(line.chain, line.data, line.model)
    assert_same(quick(line.chain, line.data, lambda theta: stats.norm(theta[0] * x + theta[1], scale=1)), ours)
    assert_same(quick(line.chain, line.data, lambda theta: stats.Normal(mu=theta[0] * x + theta[1])), ours)


def test_a_multivariate_distribution_without_a_cdf():
    data = stats.multivariate_t(np.zeros(5), COV, df=4).rvs(6, random_state=0)
    result = quick(None, data, lambda theta: stats.multivariate_t(np.zeros(5), COV, df=4))
    assert result["log_likelihood"].real[0] == pytest.approx(
        stats.multivariate_t(np.zeros(5), COV, df=4).logpdf(data).sum()
    )


def test_a_new_style_distribution_broadcasts_with_independent_draws():
    result = quick(None, np.zeros((2, 3)), lambda theta: stats.Uniform(a=-np.array([[1], [9]]), b=1), n_replicates=1000)
    np.testing.assert_allclose(result.replicates.min(axis=0), [-1] * 3 + [-9] * 3, atol=0.1)
    np.testing.assert_allclose(np.corrcoef(result.replicates.T), np.eye(6), atol=0.12)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda theta: Normal(0, -1), "sd is -1.0"),
        (lambda theta: Normal([0, np.nan, 0], 1), r"mean is nan at data\[1\]"),
        (lambda theta: Binomial(5, 1.2), "p is 1.2"),
        (lambda theta: Multinomial(6, [0.5, 0.5, 0.5]), "p sums to 1.5"),
        (lambda theta: MultivariateNormal(0, np.ones((3, 3))), "not positive definite"),
        (lambda theta: MultivariateNormal(0, np.ones(3)), r"cov has shape \(3,\)"),
        (lambda theta: stats.gamma(-1), "outside their domain"),
        (lambda theta: np.zeros(3), "goes in simulate="),
    ],
)
def test_an_unusable_model_is_named(model, message):
    with pytest.raises(UserFunctionError, match=message):
        quick(None, [1, 2, 3], model)
