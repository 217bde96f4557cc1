"""The short cuts for many points give what the families' own formulas give."""

import numpy as np
import pytest
from scipy import special, stats

from ppc_widgets import Binomial, Mixture, NegativeBinomial, Poisson, StudentT, Truncated, check
from ppc_widgets.families.base import stack
from ppc_widgets.inputs.grid import Grid
from ppc_widgets.predictive.tabulated import _Table, is_worth_tabulating

MEANS = np.geomspace(0.01, 30, 600)[None, None]
WILD = np.where(np.arange(600) % 100, MEANS, 5000)


@pytest.mark.parametrize(
    ("family", "reference"),
    [
        (Poisson(MEANS), stats.poisson(MEANS)),
        (Poisson(MEANS / 30), stats.poisson(MEANS / 30)),
        (Poisson(WILD), stats.poisson(WILD)),
        (NegativeBinomial(MEANS, 0.7), stats.nbinom(0.7, 0.7 / (0.7 + MEANS))),
        (Binomial(np.arange(600.0) % 9, MEANS / 30), stats.binom(np.arange(600) % 9, MEANS / 30)),
    ],
)
def test_a_table_inverts_the_cdf(family, reference):
    table = _Table(family, (1, 1, 600), 16)
    for uniform in np.random.default_rng(0).random((2, 1, 8, 600)):
        counts, residuals, logs = table.draw(uniform)
        # Beyond the table, a tail may be read from either end.
        assert ((counts == reference.ppf(uniform)) | (counts > 255) & (counts == reference.isf(uniform))).all()
        np.testing.assert_allclose(logs, reference.logpmf(counts), atol=1e-10)
        np.testing.assert_allclose(residuals, family.residuals(counts), atol=1e-5)


def test_rounding_in_the_table_makes_no_wild_count():
    counts, *_ = _Table(Binomial(1e9, MEANS / 1e9), (1, 1, 600), 16).draw(np.full((1, 1, 600), 1 - 1e-9))
    assert counts.max() < 100


def test_tabulated_replicates_do_not_depend_on_how_batches_are_cut():
    rng = np.random.default_rng(1)
    y, chain = rng.poisson(MEANS[0, 0] / 2), rng.normal(0.5, 0.01, 500)
    assert is_worth_tabulating(Poisson(MEANS / 2), y)

    def start(count):
        return check(
            chain, y, lambda theta: Poisson(theta[0] * MEANS[0, 0]), n_replicates=count, rng=0, background=True
        )

    extended = start(48)
    extended.wait()
    np.testing.assert_array_equal(extended.extend(352).result().synthetic, start(400).result().synthetic)


@pytest.mark.parametrize("df", [0.3, 1, 4, 30, 1e3, 1e8])
def test_student_residuals_of_many_points(df):
    t = np.r_[np.random.default_rng(2).standard_t(df, 5000), 0, 12, -25]
    found = StudentT(np.full((1, 1, 1), df), 1.0, 2.0).residuals(1 + 2 * t[None, None])[0, 0]
    np.testing.assert_allclose(found, -np.sign(t) * special.ndtri(special.stdtr(df, -abs(t))), atol=1e-5, rtol=1e-5)


def test_poisson_residuals_of_many_high_counts():
    means = np.geomspace(1, 1e9, 3000)
    counts = np.random.default_rng(3).poisson(means * np.where(np.arange(3000) % 50, 1, 0.3)).astype(float)
    gaps = Poisson(means[None, None]).residuals(counts[None, None])[0, 0] - Poisson(means).residuals(counts)
    assert abs(gaps).max() < 2e-3
    assert abs(gaps).mean() < 2e-5


@pytest.mark.parametrize(
    "family", [Mixture([Poisson(MEANS[0, 0]), Poisson(0)], [0.7, 0.3]), Truncated(Poisson(MEANS[0, 0]), 1, 25)]
)
def test_a_table_of_wrapped_counts(family):
    family, uniform = stack([family], Grid((600,))), np.random.default_rng(4).random((1, 16, 600))
    assert is_worth_tabulating(family, np.ones(600))
    counts, residuals, _ = _Table(family, (1, 1, 600), 16).draw(uniform)
    assert ((family.cdf(counts) - family.atom(counts) <= uniform) & (uniform < family.cdf(counts))).all()
    np.testing.assert_allclose(residuals, family.residuals(counts), atol=1e-7)
