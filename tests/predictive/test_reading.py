import itertools

import numpy as np
import pytest
from scipy import stats

from benchmarks.misfit_cases import line_fit, linear_draws
from ppc_widgets import Normal, Poisson
from tests.helpers import quick

X = np.linspace(0, 100, 400)
NOISE = np.random.default_rng(0).normal(size=400)


def reading(data, **options):
    result = quick(None, data, lambda theta: Normal(0, 1), **({"x": X, "n_replicates": 1000} | options))
    return "\n".join([result.report().headline, *result.report().findings])


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (NOISE, "These statistics show no tension"),
        (NOISE / 3, "scatter is 0.33 of the error bars"),
        (NOISE + np.sin(2 * np.pi * X / 7.3), "repeat with period 7.30"),
        (NOISE + (X - 50) / 50, "rise along x"),
        (NOISE - ((X - 50) / 40) ** 2 + 0.5, "arch along x"),
        (NOISE * np.exp((X - 50) / 70), "scatter grows along x"),
        (np.where(np.arange(400) == 240, -7, NOISE), "7σ below the model at x = 60.15 (data[240])"),
        (NOISE + 2.5 * (abs(X - 30) < 1), "an excess over about 8 points"),
    ],
)
def test_the_reading_names_the_misfit(data, words):
    assert words in reading(data)


@pytest.mark.parametrize(
    ("noise", "words"),
    [(stats.laplace(0, 0.5**0.5), "heavier tails"), (stats.uniform(-(3**0.5), 12**0.5), "lighter tails")],
)
def test_the_reading_says_how_the_tails_differ(noise, words):
    assert f"ks: residuals have {words}" in reading(noise.rvs(3000, np.random.default_rng(0)), x=None)


def counts_findings(counts, shape):
    chain = np.random.default_rng(0).gamma(counts.sum(), 1 / shape.sum(), 1000)
    x = np.arange(len(counts))
    return quick(chain, counts, lambda theta: Poisson(theta[0] * shape), x=x, n_replicates=500).findings


@pytest.mark.parametrize("points", [200, 3000])
def test_extra_zeros_are_named_where_the_mean_varies(points):
    rng, mean = np.random.default_rng(points), np.geomspace(3, 20, points)
    leads = [counts_findings(rng.poisson(mean) * (rng.random(points) > 0.08), mean)[0] for _ in range(10)]
    assert sum(lead.startswith("zeros: ") for lead in leads) >= 9


def test_counts_have_no_errors_to_blame():
    mean = np.geomspace(3, 20, 400)
    findings = " ".join(counts_findings(np.random.default_rng(0).negative_binomial(3, 3 / (3 + mean)), mean))
    assert "the counts are overdispersed" in findings
    assert "errors" not in findings


def test_a_period_is_found_on_uneven_unsorted_julian_dates():
    days = np.random.default_rng(1).uniform(0, 3000, 400)
    assert "period 41.7" in reading(NOISE + np.sin(2 * np.pi * days / 41.7), x=days + 2_455_000)


def test_a_fault_in_one_group_is_found_there():
    groups = np.array(["a", "b", "c", "d"])[np.arange(400) % 4]
    assert "chi2[c]: scatter is 0.4" in reading(NOISE * np.where(groups == "c", 0.42, 1.14), groups=groups)


def test_own_statistics_are_given_per_group_where_they_can_be():
    own = {"range": np.ptp, "slope": lambda data: data @ X}
    result = quick(None, NOISE, lambda theta: Normal(0, 1), groups=X > 50, statistics=own)
    assert list(result) == ["range", "slope", "range[False]", "range[True]"]
    assert result["range[True]"].real[0] == np.ptp(NOISE[X > 50])
    assert any("slope is not given per group" in note for note in result.notes)


def test_a_fitted_scale_is_blind_and_known_errors_are_not():
    names = ["log_likelihood", "chi2"]
    for fitted in (False, True):
        fit = line_fit(np.random.default_rng(0), fitted_sd=fitted)
        result = quick(fit.chain, fit.data, fit.model, statistics=names, n_replicates=2000)
        assert [result[name].informative for name in names] == [not fitted] * 2
    assert str(result).startswith("No verdict")


def test_a_simulator_alone_finds_a_misfit():
    rng, data = np.random.default_rng(0), NOISE + X / 10 + np.sin(X)
    chain = linear_draws(rng, np.vander(X, 2), data)
    result = quick(chain, data, simulate=lambda theta, rng: rng.normal(theta[0] * X + theta[1]), x=X, n_replicates=1000)
    assert result.tensions[0] == "periodogram"


def test_a_simulator_that_repeats_itself_is_called_out():
    result = quick(None, NOISE, simulate=lambda theta, rng: np.random.default_rng(3).normal(size=400))
    assert "repeats itself" in result.notes[0]


def test_a_simulator_that_cycles_is_called_out():
    seeds = itertools.cycle(range(7))
    result = quick(
        None, NOISE, simulate=lambda theta, rng: np.random.default_rng(next(seeds)).normal(size=400), workers=1
    )
    assert "193 replicates repeat" in str(result)


def test_an_impossible_point_is_named():
    result = quick(None, [0.3, 0.8, 1.01, 0.5], lambda theta: stats.uniform(0, 1))
    assert result.report().findings[0].endswith("first at data[2].")


def test_a_nan_statistic_is_counted_and_is_no_tension():
    own = {"never": lambda data: np.nan, "sometimes": lambda data: data[1] if data[0] > 0 else np.nan}
    result = quick(None, NOISE, lambda theta: Normal(0, 1), statistics=own)
    assert not result["never"].informative
    assert result["sometimes"].below + result["sometimes"].above == pytest.approx(1)
    assert not result.tensions
    assert any("never is NaN in 200 of 200" in note for note in result.notes)
