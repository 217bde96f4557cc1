"""Each built-in statistic against an independent computation."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, signal, stats

from ppc_widgets import Normal, Poisson
from ppc_widgets.statistics import BUILT_IN
from ppc_widgets.statistics.scope import orthonormal_polynomials
from tests.helpers import quick

X = np.linspace(0, 1, 64)
Y = np.random.default_rng(0).normal(X, 1.2)
MEAN, SD = X / 2, 1 + X / 5
Z = (Y - MEAN) / SD
W = Z / np.sqrt(np.mean(Z**2))
GROUP = np.arange(64) % 5
OTHER = np.random.default_rng(1).random(64)
# As release 0.1.0 computes them.
PINNED = {
    "log_likelihood": -100.28491,
    "chi2": 1.1082555,
    "outlier": 2.4658645,
    "skew": 0.76677207,
    "ks": 0.11992987,
    "autocorrelation": 0.29704179,
    "trend": 14.329984,
    "bump": 3.8748619,
    "spread": 1.9069847,
    "periodogram": 4.7297551,
    "offset": 0.28635908,
    "mean": 0.58015574,
    "median": 0.43021194,
    "std": 1.1711972,
    "var": 1.3717029,
    "min": -2.5995607,
    "max": 3.0983417,
}


def real(key, data=Y, model=lambda theta: Normal(MEAN, SD), **options):
    result = quick(None, data, model, statistics=["default", *BUILT_IN], n_replicates=16, **options)
    return result[key].real[0]


def explained(values, x, degree):
    return np.sum(np.polynomial.Polynomial.fit(x, values, degree)(x) ** 2)


def change_in_scatter(sizes, x):
    return (explained(sizes, x, 2) - explained(sizes, x, 0)) / (1 - 2 / np.pi)


def highest_window(w):
    return max(
        abs(np.convolve(w, np.ones(width), "valid")[:: max(1, width // 4)]).max() / width**0.5
        for width in (2, 4, 8, 16)
    )


def slope_of(group):
    ramp = X[group == GROUP] - X[group == GROUP].mean()
    return (W[group == GROUP] @ ramp) ** 2 / (ramp @ ramp)


PRODUCT = stats.zscore(X) * stats.zscore(OTHER)
EXPECTED = {
    "log_likelihood": stats.norm.logpdf(Y, MEAN, SD).sum(),
    "chi2": np.mean(Z**2),
    "offset": Z.mean(),
    "outlier": abs(W).max(),
    "skew": np.mean(W**3),
    "ks": stats.kstest(W, "norm").statistic,
    "autocorrelation": np.correlate(W, W, "full")[64] / 64,
    "trend": explained(W, X, 4),
    "trend[fitted]": explained(W, MEAN, 4),
    "bump": highest_window(W),
    "spread": change_in_scatter(abs(W), X),
    "spread[fitted]": change_in_scatter(abs(W), MEAN),
    "periodogram": signal.periodogram(W, nfft=128, return_onesided=False)[1][2:65].max(),
    "groups": sum(np.sum(group == GROUP) * (W[group == GROUP].mean() - W.mean()) ** 2 for group in range(5)),
    "slopes[within groups]": sum(map(slope_of, range(5))),
    "autocorrelation[within groups]": W[5:] @ W[:-5] / 64,
    "chi2[3]": np.mean(Z[GROUP == 3] ** 2),
    "log_likelihood[3]": stats.norm.logpdf(Y, MEAN, SD)[GROUP == 3].sum(),
    "mean": Y.mean(),
    "median": np.median(Y),
    "var": Y.var(),
    "std": Y.std(),
    "min": Y.min(),
    "max": Y.max(),
}


@pytest.mark.parametrize("key", EXPECTED)
def test_a_series(key):
    assert real(key, x=X, groups=GROUP) == pytest.approx(EXPECTED[key], rel=1e-6 if key == "periodogram" else 1e-10)


def test_the_released_values_are_kept():
    assert {key: real(key, x=X) for key in PINNED} == pytest.approx(PINNED, rel=1e-6)


def test_every_built_in_is_covered():
    elsewhere = {"zeros", "interaction", "dependence", "source", "neighbours"}
    assert set(BUILT_IN) == {key.partition("[")[0] for key in EXPECTED} | elsewhere


def test_zeros():
    assert real("zeros", [0, 3, 0, 1, 0], lambda theta: Poisson(1)) == 3


def test_covariates():
    x = {"a": X, "b": OTHER, "wide": 10 ** (4 * OTHER[::-1])}
    assert real("trend[b]", x=x) == pytest.approx(explained(W, OTHER, 4))
    assert real("trend[wide]", x=x) == pytest.approx(explained(W, OTHER[::-1], 4))
    assert real("bump[b]", x=x) == pytest.approx(highest_window(W[OTHER.argsort()]))
    assert real("interaction", x=(X, OTHER)) == pytest.approx(abs(W @ stats.zscore(PRODUCT)) / 8)


def test_a_period_on_uneven_x_has_the_power_of_the_exact_sum():
    time = np.sort(np.random.default_rng(2).uniform(0, 1000, 64))
    data = Z + 3 * np.sin(2 * np.pi * time / 5.5)
    w, frequencies = data / np.sqrt(np.mean(data**2)), np.arange(1, 4000, 0.1) / np.ptp(time)
    power = abs(np.exp(2j * np.pi * np.outer(frequencies, time)) @ (w - w.mean())) ** 2 / 64
    expected = np.max(power - np.log(np.maximum(1, frequencies * np.ptp(time) / 32)))
    assert 0.8 * expected < real("periodogram", data, lambda theta: Normal(0, 1), x=time) < 1.01 * expected


def test_an_image():
    image = np.random.default_rng(3).normal(size=(12, 14))
    image[4, 5] = np.nan
    present = ~np.isnan(image)
    w = np.nan_to_num(image) / np.sqrt(np.nanmean(image**2))
    value = {key: real(key, image, lambda theta: Normal(0, 1)) for key in ("source", "neighbours", "trend[axis 1]")}
    kernel = np.outer(*[[1, 4, 6, 4, 1]] * 2)
    filtered, variance = (ndimage.convolve(a, k, mode="constant") for a, k in ((w, kernel), (1.0 * present, kernel**2)))
    assert value["source"] == pytest.approx(abs(filtered / variance**0.5).max(), rel=1e-5)
    pairs = (present[1:] & present[:-1]).sum() + (present[:, 1:] & present[:, :-1]).sum()
    assert value["neighbours"] == pytest.approx(((w[1:] * w[:-1]).sum() + (w[:, 1:] * w[:, :-1]).sum()) / pairs)
    assert value["trend[axis 1]"] == pytest.approx(explained(w.sum(0) / present.sum(0) ** 0.5, np.arange(14), 4))


@pytest.mark.parametrize("sd", [1, 2, 3, 6, 12])
def test_the_scan_loses_little_of_a_source_of_any_width(sd):
    """At any place, against the matched filter."""
    row, column = np.indices((128, 128))
    blob = np.exp(-((row - 61) ** 2 + (column - 70) ** 2) / (2 * sd**2))
    assert real("source", blob, lambda theta: Normal(0, 1)) > 0.85 * 128


def test_a_catalogue():
    table = np.random.default_rng(4).normal(size=(40, 3))
    strongest = max(abs(stats.pearsonr(table[:, i], table[:, j]).statistic) for i, j in combinations(range(3), 2))
    assert real("dependence", table, lambda theta: Normal(0, 1)) == pytest.approx(strongest * 40**0.5)


@given(st.integers(1, 9), st.sampled_from([0, 2_459_000.5]), st.sampled_from([1e-9, 1, 1e9]))
def test_polynomials_are_orthonormal_and_as_many_as_x_allows(distinct, offset, scale):
    basis = orthonormal_polynomials((np.arange(30) % distinct + offset) * scale)
    np.testing.assert_allclose(basis @ basis.T, np.diag(np.arange(5) < distinct), atol=1e-6)


@pytest.mark.parametrize("offset", [0, 90, 110, 2.45e6, 1e12])
def test_the_variance_keeps_its_digits_far_from_zero(offset):
    y = offset + np.random.default_rng(0).normal(size=100)
    result = quick(None, y, lambda theta: Normal(offset, 1), statistics="var")
    assert result["var"].real[0] == pytest.approx(y.var(), rel=1e-10)
    np.testing.assert_allclose(result["var"].synthetic, result.replicates[:200].var(axis=1), rtol=1e-10)
