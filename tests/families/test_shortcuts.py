"""The short cuts for many points give what the families' own formulas give."""

import numpy as np
import pytest
from scipy import special, stats

from ppc_widgets import (
    Binomial,
    Mixture,
    Multinomial,
    NegativeBinomial,
    Poisson,
    PowerSpectrum,
    StudentT,
    Truncated,
    check,
)
from ppc_widgets.families.base import stack
from ppc_widgets.families.count_table import CountTable
from ppc_widgets.families.tabulated import low_points, tabulated
from ppc_widgets.inputs.grid import Grid

MEANS = np.geomspace(0.01, 30, 600)
WILD = np.where(np.arange(600) % 100, MEANS, 5000)
TRIALS = np.arange(600) % 9


def stacked(family, points=600):
    return stack([family], Grid((points,)))


def table_of(family):
    return CountTable(family, family.count_probabilities(), 1, 600)


def exact_residuals(family, y):
    """Flat data never take a short cut."""
    return family.at_points(np.ones(y.shape, bool)).residuals(y.ravel()).reshape(y.shape)


@pytest.mark.parametrize(
    ("family", "reference"),
    [
        (Poisson(MEANS), stats.poisson(MEANS)),
        (Poisson(MEANS / 30), stats.poisson(MEANS / 30)),
        (Poisson(MEANS * (TRIALS > 0)), stats.poisson(MEANS * (TRIALS > 0))),
        (Poisson(WILD), stats.poisson(WILD)),
        (NegativeBinomial(MEANS, 0.7), stats.nbinom(0.7, 0.7 / (0.7 + MEANS))),
        (Binomial(TRIALS, MEANS / 30), stats.binom(TRIALS, MEANS / 30)),
        (Binomial(200, 1 - MEANS / 30), stats.binom(200, 1 - MEANS / 30)),
        (Binomial(1e9, MEANS / 1e9), stats.poisson(MEANS)),
    ],
)
def test_a_table_inverts_the_cdf(family, reference):
    table = table_of(family := stacked(family))
    for uniform in np.random.default_rng(0).random((2, 1, 8, 600)):
        counts = table.quantiles(uniform)
        # Beyond the table, a tail may be read from either end.
        assert ((counts == reference.ppf(uniform)) | (counts > 255) & (counts == reference.isf(uniform))).all()
        np.testing.assert_allclose(table.log_density(counts), reference.logpmf(counts), atol=1e-6)
        np.testing.assert_allclose(table.residuals(counts), exact_residuals(family, counts), atol=2e-4)


def test_a_table_scores_real_counts_however_unlikely():
    family, counts = stacked(Binomial(300 * (TRIALS > 0), MEANS / 300)), np.arange(600.0)[None, None] % 302
    np.testing.assert_allclose(table_of(family).residuals(counts), exact_residuals(family, counts), atol=0.02)
    np.testing.assert_allclose(table_of(family).log_density(counts), family.log_density(counts), atol=1e-9)


@pytest.mark.parametrize(
    "family", [Mixture([Poisson(MEANS), Poisson(0)], [0.7, 0.3]), Truncated(Poisson(MEANS), 1, 25)]
)
def test_a_table_of_wrapped_counts(family):
    family, uniform = stacked(family), np.random.default_rng(4).random((1, 16, 600))
    assert len(low_points(family, np.ones(600))) == 600
    counts = table_of(family).quantiles(uniform)
    assert ((family.cdf(counts) - family.atom(counts) <= uniform) & (uniform < family.cdf(counts))).all()
    np.testing.assert_allclose(table_of(family).residuals(counts), family.residuals(counts), atol=2e-3)


def test_a_subclass_of_the_users_takes_no_short_cut():
    class Shifted(Poisson):
        def cdf(self, y):
            return super().cdf(y + 50)

    family, counts = stacked(Shifted(10 * MEANS)), np.rint(10 * MEANS)[None, None]
    assert low_points(family, counts[0, 0]) is None
    np.testing.assert_array_equal(family.residuals(counts), exact_residuals(family, counts))


@pytest.mark.parametrize("total", [30, 3000, 8000])
def test_many_categories_are_drawn_as_a_multinomial(total):
    p = np.r_[0.3, 0, 0.7 * MEANS[2:] / MEANS[2:].sum()]
    family, generators = stacked(Multinomial(total, p)), [np.random.default_rng(total)]
    quick = tabulated(family, low_points(family, np.ones(600)), 1, 600)
    counts = quick.sample_each(generators, 4000, 600)[0]
    assert (counts.sum(axis=1) == total).all()
    assert not counts[:, 1].any()
    assert stats.chisquare(counts.sum(axis=0)[p > 0], 4000 * total * p[p > 0]).pvalue > 0.001
    assert counts[:, 0].var() == pytest.approx(total * 0.3 * 0.7, rel=0.08)  # Poisson counts would have 0.3.
    marginal = Binomial(total, np.tile(p, 3)).residuals(counts[:3].ravel())
    np.testing.assert_allclose(quick.residuals(counts[None, :3]).ravel(), marginal, atol=0.02)


@pytest.mark.parametrize(
    "model",
    [
        lambda theta: Poisson(theta[0] * MEANS * 5),
        lambda theta: NegativeBinomial(MEANS * 5, 4 * theta[0]),
        lambda theta: Multinomial(2000, MEANS ** theta[0] / np.sum(MEANS ** theta[0])),
    ],
)
def test_short_cuts_do_not_depend_on_how_batches_are_cut(model):
    rng = np.random.default_rng(1)
    y, chain = stacked(model([0.5])).sample(rng, (1, 1, 600))[0, 0], rng.normal(0.5, 0.003, 500)
    extended = check(chain, y, model, n_replicates=48, rng=0, background=True)
    extended.wait()
    found, expected = extended.extend(1552).result(), check(chain, y, model, n_replicates=1600, rng=0)
    np.testing.assert_array_equal(found.synthetic, expected.synthetic)
    np.testing.assert_array_equal(found.real, expected.real)


@pytest.mark.parametrize("df", [0.3, 1, 4, 30, 1e3, 1e8])
def test_student_residuals_of_many_points(df):
    t = np.r_[np.random.default_rng(2).standard_t(df, 5000), 0, 12, -25]
    found = StudentT(np.full((1, 1, 1), df), 1.0, 2.0).residuals(1 + 2 * t[None, None])[0, 0]
    np.testing.assert_allclose(found, -np.sign(t) * special.ndtri(special.stdtr(df, -abs(t))), atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize("segments", [0.2, 1, 2, 8, 1e4])
def test_power_spectrum_residuals_of_many_points(segments):
    y = np.r_[np.random.default_rng(2).gamma(segments, 3 / segments, 5000), 0, 1e-30, 1e4][None, None]
    family = stacked(PowerSpectrum(3.0, segments), y.size)
    np.testing.assert_allclose(family.residuals(y), exact_residuals(family, y), atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize(
    ("make", "typical"),
    [
        (Poisson, 0.001),
        (lambda mean: NegativeBinomial(mean, 0.2), 0),
        (lambda mean: NegativeBinomial(mean, 0.5), 0.02),
        (lambda mean: NegativeBinomial(mean, 5), 0.002),
        (lambda mean: Binomial(np.ceil(3 * mean), 0.4), 0.001),
        (lambda mean: Binomial(np.ceil(mean), 0.97), 0.002),
    ],
)
def test_residuals_of_many_high_counts(make, typical):
    family = stacked(make(np.geomspace(1, 1e7, 3000)), 3000)
    counts = family.sample(np.random.default_rng(3), (1, 4, 3000)).astype(float)
    gaps = family.residuals(counts) - exact_residuals(family, counts)
    assert abs(gaps).max() < 0.05
    assert gaps.std() <= typical
    outliers = np.floor(counts * 0.3)
    np.testing.assert_allclose(family.residuals(outliers), exact_residuals(family, outliers), atol=0.05, rtol=0.02)
