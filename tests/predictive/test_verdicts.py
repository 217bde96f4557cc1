"""No alarm of our own making, and no blind "no tension"."""

import re
import time

import astropy.units as u
import numpy as np
import pytest
from scipy import stats

from benchmarks import correct_cases, hard_cases
from benchmarks.misfit_cases import checked, line_fit, linear_draws
from ppc_widgets import Normal, Poisson, Statistic, StudentT, UserFunctionError, load
from tests.helpers import assert_same, quick, texts, wait_until

X = np.linspace(0, 100, 400)
NOISE = np.random.default_rng(0).normal(size=400)


def unit(data, **options):
    return quick(None, data, lambda theta: Normal(0, 1), **({"x": X, "n_replicates": 1000} | options))


def keys(result):
    return [finding.partition(":")[0] for finding in result.findings]


@pytest.mark.parametrize("case", ["a prior", "a forecast"])
def test_draws_that_are_plainly_no_posterior_get_no_verdict(case):
    for seed in range(15):
        fit = correct_cases.CASES[case](rng := np.random.default_rng(seed))
        chain = np.column_stack([item.rvs(2000, rng) for item in fit.chain]) if case == "a prior" else fit.chain
        result = quick(chain, fit.data, fit.model, x=fit.options["x"], n_replicates=500)
        assert str(result).startswith("No verdict: these draws are not a posterior")
        assert "fitted=False" in result.findings[0]
        assert not result.tensions


def test_errors_stated_too_small_are_not_taken_for_a_prior(line):
    result = quick(line.chain, line.data, lambda theta: Normal(line.model(theta).mean, 0.25), n_replicates=1000)
    assert keys(result) == ["chi2"]


def test_a_prior_that_cannot_produce_the_data_is_found():
    priors = {"level": stats.norm(0, 1), "sd": stats.lognorm(0.2)}
    result = quick(priors, NOISE + 8, lambda theta: Normal(theta["level"], theta["sd"]), n_replicates=1000)
    assert result.report().alert
    assert result["log_likelihood"].remark == "needs a fit"


def test_held_out_data_show_a_misfit():
    fit = correct_cases.forecast(np.random.default_rng(0))
    fit.data[30] += 7
    assert "data[30]" in checked(fit, 0).findings[0]


def test_row_order_stays_outside_the_verdict_and_gives_a_hint():
    data = NOISE * 0.9 + 0.6 * np.sin(X)
    result = unit(data, x=None)
    assert (result["periodogram"].remark, result.findings) == ("row order", ())
    assert any("x=np.arange(len(data))" in note and "period 25.0 rows" in note for note in result.notes)
    assert "patterns along a coordinate (no x)" in result.report().coverage
    assert keys(unit(data, x=np.arange(400))) == ["periodogram"]


@pytest.mark.parametrize("huge", [1e10, np.inf, 999.0])
@pytest.mark.parametrize("family", [Normal, lambda mean, sd: StudentT(5, mean, sd), stats.laplace])
def test_weightless_points_are_as_gaps(family, huge):
    is_off = (X > 20) & (X < 30)
    result = quick(None, np.where(is_off, -3.0, NOISE), lambda theta: family(0, np.where(is_off, huge, 1)), x=X)
    assert_same(result, quick(None, np.where(is_off, np.nan, NOISE), lambda theta: family(0, np.ones(400)), x=X))
    assert "40 of 400 points have such huge errors" in result.notes[0]


@pytest.mark.parametrize("sd", [np.geomspace(1e-12, 1e3, 400), np.where(X > 50, 1e6, 1)], ids=["decades", "a leap"])
def test_errors_that_the_data_follow_are_untouched(sd):
    assert len(quick(None, sd * NOISE, lambda theta: Normal(0, sd)).uniformity.values) == 400


def test_rounded_data_have_rounded_replicates():
    result = unit(np.rint(NOISE * 4) / 4)
    assert not (result.replicates * 4 % 1).any()
    assert "rounded to steps of 0.25" in result.notes[0]
    assert (unit(NOISE.round(6)).replicates * 1e6 % 1).any()


@pytest.mark.parametrize("source", ["normal", "scipy", "simulate"])
def test_significant_figures_raise_no_alarm(source):
    options = {
        "normal": {"model": lambda theta: Normal(10, 1)},
        "scipy": {"model": lambda theta: stats.norm(10, 1)},
        "simulate": {"simulate": lambda theta, rng: rng.normal(10, 1, 400)},
    }[source]
    sets = np.random.default_rng(0).normal(10, 1, (80, 400))
    results = [quick(None, [float(f"{value:.2g}") for value in data], **options) for data in sets]
    assert all("rounded to 2 significant figures" in "".join(result.notes) for result in results)
    assert sum(result.report().alert for result in results) <= 8


@pytest.mark.parametrize(("mean", "step"), [(0, 0.1), (10, 0.1), (10, 0.5), (100, 1), (0.3, 0.25)])
def test_a_fixed_step_is_not_taken_for_significant_figures(mean, step):
    result = quick(None, np.rint((mean + NOISE) / step) * step, lambda theta: Normal(mean, 1))
    assert f"steps of {step}," in result.notes[0]


def test_an_exact_zero_under_expon_is_no_outlier():
    data = np.append(np.random.default_rng(0).exponential(1, 60).round(2), 0)
    result = quick(None, data, lambda theta: stats.expon())
    assert result.mean_residuals[-1] == pytest.approx(stats.truncnorm.mean(-np.inf, stats.norm.ppf(-np.expm1(-0.005))))


def test_the_real_counts_statistics_do_not_depend_on_the_seed():
    counts = np.random.default_rng(0).poisson(0.7, 400)
    first, second = (quick(None, counts, lambda theta: Poisson(0.7), x=X, rng=seed) for seed in (1, 2))
    np.testing.assert_array_equal(first.real, second.real)
    np.testing.assert_array_equal(first.uniformity.values, second.uniformity.values)


def test_a_replicates_statistics_come_from_that_replicate():
    result = quick(None, NOISE[:50], lambda theta: StudentT(4, 0, 1))
    z = stats.norm.ppf(stats.t.cdf(result.replicates, 4))
    np.testing.assert_allclose(result["chi2"].synthetic, np.mean(z**2, axis=1))


@pytest.mark.parametrize("case", hard_cases.POWER)
def test_hard_misfits(case):
    fits = (hard_cases.POWER[case](np.random.default_rng([1, seed])) for seed in range(25))
    assert sum(checked(fit, seed, 500).report().alert for seed, fit in enumerate(fits)) >= 18


def test_a_hot_jupiter_is_named():
    named = []
    for seed in range(10):
        findings = checked(hard_cases.hot_jupiter(np.random.default_rng(seed), 4.23), seed, 500).findings
        named += map(float, re.findall(r"period ([\d.]+)", "".join(findings[:1])))
    assert np.isclose(named, 4.23, atol=0.01).sum() >= 9


def test_no_tension_says_what_was_searched():
    time_ = np.sort(np.random.default_rng(0).uniform(0, 3652.5, 400)) * u.day
    result = quick(
        linear_draws(np.random.default_rng(0), np.ones((400, 1)), NOISE, True),
        NOISE,
        lambda t: Normal(t[0], np.exp(t[1])),
        x=time_,
        n_replicates=1000,
    )
    assert re.search(r"periods from 0\.8\d\d to 36\d\d d", result.report().coverage)
    assert "Not searched: the size of the scatter (absorbed by the fit)" in result.report().coverage


def test_errors_too_large_are_one_finding():
    found = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        data = rng.normal(size=400)
        result = quick(rng.normal(data.mean(), 0.15, 500), data, lambda t: Normal(t[0], 3), x=X, n_replicates=500)
        found += [keys(result)]
    assert {first for first, *_ in found} == {"chi2"}
    assert sum(map(len, found)) <= 13  # Each of the other nine statistics fires by chance once in 80.


@pytest.mark.parametrize(
    ("signal", "expected"),
    [
        (4 * np.exp(-0.5 * ((X - 40) / 4) ** 2), ["bump"]),
        (((X - 50) / 25) ** 2 - 4 / 3, ["trend"]),
        (30.0 * (np.arange(400) == 7), ["outlier"]),
        (np.sin(X) + 9.0 * (np.arange(400) == 7), ["periodogram", "outlier"]),
    ],
    ids=["a broad bump", "curvature", "a gross outlier", "two faults"],
)
def test_each_fault_is_one_finding_and_its_echoes_go(signal, expected):
    result = unit(NOISE + signal)
    assert keys(result) == expected
    assert len(result.tensions) > len(expected)


def test_places_have_the_digits_and_units_that_find_them():
    days = (2_459_012 + np.arange(400) / 1440) * u.day
    assert "x = 2459012.1389 d (data[200])" in unit(NOISE + 8.0 * (np.arange(400) == 200), x=days).findings[0]
    assert "period 6.28 s" in unit(NOISE + 5 * np.sin(X), x=X * u.s).findings[0]


def test_pairs_are_quoted_only_where_they_support_the_claim():
    for seed in range(20):
        for finding in checked(line_fit(np.random.default_rng(seed), "skewness 1", True), seed, 500).findings:
            assert all(int(count) < 25 for count in re.findall(r"(\d+) of 500 replicates", finding))


def test_a_partial_run_says_so_in_its_headline(line, tmp_path):
    unlucky = quick(line.chain, line.data, line.model, n_replicates=400).theta[256]
    with pytest.raises(UserFunctionError) as caught:
        quick(line.chain, line.data, lambda t: 1 / 0 if (t == unlucky).all() else line.model(t), n_replicates=4000)
    assert re.match(r"No verdict: the run failed after \d+ of 4,000", str(caught.value.partial))
    job = quick(line.chain, line.data, lambda t: time.sleep(0.01) or line.model(t), n_replicates=10**5, background=True)
    wait_until(lambda: job.progress().completed > 100)
    job.partial().save(tmp_path / "partial.npz")
    job.cancel()
    assert "of 100,000 replicates: the run is not finished" in load(tmp_path / "partial.npz").report().headline
    assert "the run was stopped" in job.result().report().headline


class Kurtosis(Statistic):
    label = "mean w⁴"

    def value(self, sample):
        return np.mean((sample.w - sample.w.mean(axis=1, keepdims=True)) ** 4, axis=1)

    def sentence(self, tension):
        return f"the tails are too {'heavy' if tension.high else 'light'}"


def test_a_users_statistic_is_as_a_built_in(tmp_path):
    result = unit(np.random.default_rng(0).uniform(-(3**0.5), 3**0.5, 400), statistics=["default", Kurtosis], workers=2)
    result.save(tmp_path / "result.npz")
    again = load(tmp_path / "result.npz")
    assert any(finding.startswith("kurtosis: the tails are too light") for finding in again.findings)
    assert {"kurtosis", "mean w⁴"} <= set(texts(again.plot()))


def test_a_users_statistic_is_calibrated_where_the_fit_absorbs_half_of_it():
    class FirstHalf(Statistic):
        def value(self, sample):
            return sample.z[:, :10].sum(axis=1)

    pvalues = []
    for seed in range(400):
        rng = np.random.default_rng(seed)
        data = rng.normal(size=20)
        chain = rng.normal(data.mean(), 20**-0.5, 1000)
        pvalues.append(quick(chain, data, lambda t: Normal(t[0], 1), statistics=FirstHalf(), n_replicates=800).pvalue)
    assert 0.02 <= np.mean(np.array(pvalues) < 0.05) <= 0.08  # The pairs alone give 0.006.


def test_a_mistake_in_a_users_statistic_is_named():
    class Total(Statistic):
        def value(self, sample):
            return sample.z.sum()

    with pytest.raises(UserFunctionError, match=r"(?s)'total' failed.*one value for each"):
        unit(NOISE, statistics=Total)
