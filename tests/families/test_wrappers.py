"""Censored, Truncated and Mixture, against SciPy and direct integration."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

from ppc_widgets import (
    Binomial,
    Censored,
    Mixture,
    MultivariateNormal,
    NegativeBinomial,
    Normal,
    Poisson,
    PowerSpectrum,
    StudentT,
    Truncated,
    calibrate,
)
from tests.helpers import assert_same, quick, whole_blocks

PAIRS = {
    "Normal": (lambda: Normal(3, 2), stats.norm(3, 2)),
    "StudentT": (lambda: StudentT(4, 3, 2), stats.t(4, 3, 2)),
    "PowerSpectrum": (lambda: PowerSpectrum(3, 2), stats.gamma(2, scale=1.5)),
    "Poisson": (lambda: Poisson(3.5), stats.poisson(3.5)),
    "NegativeBinomial": (lambda: NegativeBinomial(4, 2), stats.nbinom(2, 1 / 3)),
    "Binomial": (lambda: Binomial(12, 0.3), stats.binom(12, 0.3)),
    "frozen": (lambda: stats.lognorm(0.6, scale=3), stats.lognorm(0.6, scale=3)),
    "frozen counts": (lambda: stats.geom(0.3), stats.geom(0.3)),
    "new style": (lambda: stats.make_distribution(stats.gamma)(a=3.0), stats.gamma(3)),
}


def one(family, data, **options):
    return quick(None, data, lambda theta: family, **({"workers": 1} | options))


def log_likelihood(family, data):
    return one(family, data, statistics="log_likelihood", n_replicates=16)["log_likelihood"].real[0]


def is_discrete(reference):
    return hasattr(reference, "pmf")


def density(reference, y):
    return reference.pmf(y) if is_discrete(reference) else reference.pdf(y)


def at_least(reference, y):
    return reference.sf(y - is_discrete(reference))


@pytest.mark.parametrize("name", PAIRS)
def test_a_limits_likelihood_and_pit_are_the_probability_beyond_it(name):
    make, reference = PAIRS[name]
    y = np.array([2.0, 5, 3, 4, 1]) + (0 if is_discrete(reference) else np.array([0.137, 0.4219, 0.71, 0.0333, 0.9]))
    upper, lower = np.arange(5) == 0, np.arange(5) == 1
    result = one(Censored(make(), upper, lower), y)
    expected = np.log([reference.cdf(y[0]), at_least(reference, y[1]), *density(reference, y[2:])])
    np.testing.assert_allclose(result["log_likelihood"].real, expected.sum(), rtol=1e-9)
    np.testing.assert_allclose(result.pointwise[0], expected, rtol=1e-9)
    assert result.uniformity.values[0] <= reference.cdf(y[0])
    assert result.uniformity.values[1] >= 1 - at_least(reference, y[1])
    assert result.limits.tolist() == [-1, 1, 0, 0, 0]


@pytest.mark.parametrize("name", PAIRS)
def test_a_truncated_family_has_the_right_density_and_replicates(name):
    make, reference = PAIRS[name]
    y = np.array([3.0, 5, 4]) + (0 if is_discrete(reference) else np.array([0.137, 0.4219, 0.71]))
    mass = at_least(reference, 2) - reference.sf(6)
    y = np.tile(y, 30) + (0 if is_discrete(reference) else np.linspace(0, 0.2, 90) ** 2)
    result = one(Truncated(make(), 2, 6), y, n_replicates=320, statistics="log_likelihood")
    np.testing.assert_allclose(result["log_likelihood"].real, np.log(density(reference, y) / mass).sum(), rtol=1e-9)
    assert 2 <= result.replicates.min() <= result.replicates.max() <= 6
    for edge in (2.5, 3.5, 5.5):  # 28,800 values: four binomial errors.
        assert np.mean(result.replicates < edge) == pytest.approx(
            (at_least(reference, 2) - reference.sf(edge)) / mass, abs=0.012
        )
    if not is_discrete(reference):
        np.testing.assert_allclose(result.uniformity.values, (reference.cdf(y) - reference.cdf(2)) / mass, rtol=1e-7)


@pytest.mark.parametrize("far", [8, 30, 40, 300])
@pytest.mark.parametrize("side", [1, -1])
def test_far_tails(far, side):
    beyond = {"lower_limits" if side > 0 else "upper_limits": [True]}
    assert log_likelihood(Censored(Normal(0, 1), **beyond), [side * far]) == pytest.approx(special.log_ndtr(-far))
    low, high = sorted(side * np.array([far, np.inf]))
    reference, y = stats.truncnorm(low, high), side * (far + np.array([0.1, 0.93, 2.7]) / far)
    result = one(Truncated(Normal(0, 1), low, high), y, n_replicates=800)
    assert result["log_likelihood"].real[0] == pytest.approx(reference.logpdf(y).sum())
    np.testing.assert_allclose(result.uniformity.values, reference.cdf(y), rtol=1e-6)
    assert stats.kstest(result.replicates.ravel(), reference.cdf).pvalue > 0.001


def test_far_tails_of_other_families():
    exact = special.logsumexp(stats.poisson(2).logpmf(np.arange(250, 400)))
    assert log_likelihood(Censored(Poisson(2), lower_limits=[True]), [250]) == pytest.approx(exact, rel=1e-5)
    assert log_likelihood(Censored(stats.expon(), lower_limits=[True]), [2000.5]) == pytest.approx(-2000.5)
    mixture = Mixture([Normal(0, 1), Normal(0, 2)], [0.9, 0.1])
    assert log_likelihood(mixture, [200.5]) == pytest.approx(np.log(0.1) + stats.norm(0, 2).logpdf(200.5))
    exact = np.log(0.1) + special.log_ndtr(-100.25)
    assert log_likelihood(Censored(mixture, [True]), [-200.5]) == pytest.approx(exact, rel=1e-6)
    excess = one(Truncated(stats.expon(), low=2000), [2000.3, 2001.77], n_replicates=800).replicates - 2000
    assert stats.kstest(excess.ravel(), stats.expon.cdf).pvalue > 0.001


@given(st.floats(0.05, 0.95), st.floats(-2, 1), st.floats(1.5, 4), st.permutations(["censor", "truncate"]))
def test_wrappers_nest_in_any_order(weight, low, high, order):
    def pdf(y):
        return weight * stats.norm.pdf(y) + (1 - weight) * stats.laplace.pdf(y, 1, 2)

    def mass(start, end):
        return integrate.quad(pdf, start, end, points=[1.0] if start < 1 < end else None)[0]

    family, y = Mixture([Normal(0, 1), stats.laplace(1, 2)], [weight, 1 - weight]), np.array([1.113, 1.37, 1.4519])
    for step in order:
        family = (
            Censored(Censored(family, [1, 0, 0]), None, [0, 1, 0]) if step == "censor" else Truncated(family, low, high)
        )
    expected = np.log(np.array([mass(low, y[0]), mass(y[1], high), pdf(y[2])]) / mass(low, high)).sum()
    assert log_likelihood(family, y) == pytest.approx(expected, rel=1e-7)


def test_a_mixture_of_wrappers_and_weights_that_vary_by_point():
    y, share, is_limit = np.array([0.31, 1.7, 2.93]), np.array([0.2, 0.5, 0.9]), np.array([True, False, False])
    first, second = stats.truncnorm(0, np.inf), stats.expon(scale=2)
    terms = [np.where(is_limit, item.cdf(y), item.pdf(y)) for item in (first, second)]
    parts = [Censored(Truncated(Normal(0, 1), low=0), is_limit), Censored(second, is_limit)]
    for weights in ([share, 1 - share], np.array([share, 1 - share]), np.column_stack([share, 1 - share])):
        assert log_likelihood(Mixture(parts, weights), y) == pytest.approx(
            np.log(share * terms[0] + (1 - share) * terms[1]).sum()
        )


def test_a_truncated_mixtures_replicates():
    family = Truncated(Mixture([Normal(0, 1), StudentT(3, 4, 1), Poisson(2)], [0.5, 0.3, 0.2]), 1.5, 7)

    def cdf(y):
        return 0.5 * stats.norm.cdf(y) + 0.3 * stats.t.cdf(y, 3, 4) + 0.2 * stats.poisson.cdf(y, 2)

    replicates = one(family, [2.0, 3.377, 5.1], n_replicates=1600).replicates
    for edge in (1.9, 2.1, 3.5, 5.5):
        assert np.mean(replicates <= edge) == pytest.approx((cdf(edge) - cdf(1.5)) / (cdf(7) - cdf(1.5)), abs=0.022)


def test_extra_zeros_among_counts_and_among_amounts():
    rng = np.random.default_rng(0)
    kept = rng.random(300) > 0.3
    for amounts, reference in ((rng.poisson(3, 300), stats.poisson(3)), (rng.gamma(2, size=300), stats.gamma(2))):
        y = amounts * kept
        result = one(Mixture([Poisson(0), reference], [0.3, 0.7]), y)
        assert result["log_likelihood"].real[0] == pytest.approx(
            np.log(0.3 * (y == 0) + 0.7 * density(reference, y)).sum()
        )
        assert not result.report().alert
        assert result.uniformity.pvalue > 0.01
        assert one(Mixture([Poisson(0), reference], [0.1, 0.9]), y).report().alert


def test_a_sample_truncated_at_its_own_least_value_is_no_outlier():
    y = stats.truncnorm(0, np.inf).rvs(200, random_state=0)
    assert abs(one(Truncated(Normal(0, 1), low=y.min()), y).mean_residuals).max() < 4


def test_vectorised_wrappers_with_gaps_and_units_give_the_same():
    from astropy import units

    rng = np.random.default_rng(0)
    y, chain = np.where(np.arange(30) == 4, np.nan, abs(rng.normal(2, 1, 30))), rng.normal([2, 0.2], 0.02, (100, 2))

    def model(mean, share, unit=1):
        mixture = Mixture([Normal(mean * unit, 1 * unit), StudentT(3, 2 * unit, 2 * unit)], [1 - share, share])
        return Censored(Truncated(mixture, high=9 * unit), y < 1)

    plain = whole_blocks(chain, y, lambda theta: model(*theta))
    assert_same(plain, whole_blocks(chain, y, lambda theta: model(theta[:, :1], theta[:, 1:]), vectorize=True), 1e-9)
    assert_same(plain, whole_blocks(chain, y * units.km, lambda theta: model(*theta, 1000 * units.m)), 1e-9)
    assert_same(plain, whole_blocks(chain, y, lambda theta: model(*theta), workers=2))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (
            lambda: Censored(Normal(0, 1), [True, False]),
            r"upper_limits has shape \(2,\), but the data have shape \(3,\)",
        ),
        (lambda: Censored(Normal(0, 1), [0, 2, 1]), "upper_limits is 2.0 at data.1.; expected True or False"),
        (lambda: Censored(Normal(0, 1), [1, 0, 0], [1, 0, 0]), "data.0. is both an upper and a lower limit"),
        (lambda: Censored(Normal(0, [1, 1, 0]), [0, 0, 1]), "sd is 0.0 at data.2.*a limit needs its noise"),
        (lambda: Censored(MultivariateNormal(0, np.eye(3)), [0, 0, 1]), "depend on each other"),
        (lambda: Censored(np.zeros(3), [0, 0, 1]), "got a ndarray; expected a distribution"),
        (lambda: Mixture([Normal(0, 1), Normal(0, 2)], [0.5, 0.6]), "weights sum to 1.1; expected 1"),
        (lambda: Mixture([Normal(0, 1), Normal(0, 2)], [1.0]), "one entry for each of 2 families"),
        (lambda: Mixture([Normal(0, 1), Normal(0, 2)], [1.5, -0.5]), "expected a probability"),
        (lambda: Truncated(Normal(0, 1), low=0), "data.1. is -0.7, outside the truncation, from 0 to inf"),
        (lambda: Censored(Truncated(Normal(0, 1), low=0), [0, 1, 0]), "data.1. is -0.7, outside the truncation"),
        (lambda: Truncated(Normal(0, 1), 2, 1), "no probability from low = 2 to high = 1"),
    ],
)
def test_bad_input_names_its_cause(make, words):
    with pytest.raises(ValueError, match=words):
        quick(None, [0.31, -0.7, 1.93], lambda theta: make())


def test_limits_make_no_mocks_and_need_a_fit():
    def model(theta):
        return Censored(Normal(theta[0], np.ones(3)), [True, False, False])

    with pytest.raises(ValueError, match="cannot make mocks"):
        calibrate([stats.norm()], model, fit=lambda data, rng: stats.norm(), progress=False)
    with pytest.raises(ValueError, match="only against draws that were fitted"):
        quick([stats.norm()], [0.31, -0.7, 1.93], model)
