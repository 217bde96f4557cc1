"""A few hundred model calls give the answer of thousands."""

import arviz
import emcee
import numpy as np
import pytest

from benchmarks.common import Line
from benchmarks.misfit_cases import line_fit, poisson_fit
from ppc_widgets import Draws, Normal, check, load
from ppc_widgets.predictive.spread import spread_rows
from tests.helpers import quick


@pytest.mark.parametrize("options", [{}, {"workers": 2}, {"background": True}], ids=str)
def test_the_default_check_calls_the_model_at_most_300_times(line, tmp_path, options):
    def model(theta):
        with (tmp_path / "calls").open("a") as file:
            file.write(".")
        return line.model(theta)

    result = check(line.chain, line.data, model, progress=False, **line.options, **options)
    assert (result.result() if "background" in options else result).n_replicates == 4000
    assert 250 <= len((tmp_path / "calls").read_text()) <= 300


def test_shares_scatter_little_between_seeds_and_the_error_covers_that():
    fit = line_fit(np.random.default_rng(5), fitted_sd=True)
    results = [quick(fit.chain, fit.data, fit.model, n_replicates=4000, rng=seed, **fit.options) for seed in range(24)]
    for key in (key for key, item in results[0].items() if item.informative):
        scatter = np.std([result[key].below for result in results], ddof=1)
        assert scatter < 0.02
        assert scatter < 1.45 * np.mean([result[key].error for result in results])  # Three errors of a scatter of 24.


@pytest.mark.parametrize("count", [16, 64, 256])
def test_any_first_draws_cover_the_posterior_better_than_random_ones(count):
    draws = Draws(np.random.default_rng(0).normal(size=(5000, 2)) * [1, 50])
    firsts = np.array([draws.values[spread_rows(draws, np.random.default_rng(seed))[:count]] for seed in range(100)])
    errors = (firsts.mean(axis=1) - draws.values.mean(axis=0)) / [1, 50] * count**0.5  # Random draws give an rms of 1.
    assert np.sqrt(np.mean(errors**2)) < 0.75
    assert abs(errors.mean()) < 0.15


def test_weights_are_honoured():
    draws = Draws([1.0, 2.0, 3.0], weights=[1, 0, 3])
    counts = np.bincount(spread_rows(draws, np.random.default_rng(0))[:256])
    np.testing.assert_allclose(counts, [64, 0, 192], atol=1)


def effective_parameters(tree):
    loo = arviz.loo(tree)
    return loo.p_loo if arviz.__version__ < "1" else loo.p


@pytest.mark.parametrize("points", [100, 20_000])
def test_arviz_runs_loo_on_the_export(points, tmp_path):
    line = Line(points)
    quick(line.draws, line.y, line.model, statistics="mean", n_replicates=4000).save(tmp_path / "result.npz")
    tree = load(tmp_path / "result.npz").to_arviz()
    theta = tree.posterior["theta"].values[0, 7]
    np.testing.assert_allclose(tree.log_likelihood["y"].values[0, 7], line.model(theta).log_density(line.y))
    assert tree.posterior_predictive["y"].shape == (1, 250, points)
    assert effective_parameters(tree) == pytest.approx(2, abs=0.6)


def test_the_export_has_whole_counts_and_names_that_xarray_takes():
    fit = poisson_fit(np.random.default_rng(0))
    tree = quick({"a/Rs": fit.chain}, fit.data, fit.model).to_arviz()
    assert list(tree.posterior.data_vars) == ["a_Rs"]
    assert tree.observed_data["y"].dtype.kind == tree.posterior_predictive["y"].dtype.kind == "i"


@pytest.mark.parametrize("flat", [False, True])
def test_the_export_keeps_the_chains_effective_size(flat):
    sampler = emcee.EnsembleSampler(8, 2, lambda theta: -0.5 * np.sum(theta**2))
    sampler.random_state = np.random.RandomState(0).get_state()
    sampler.run_mcmc(np.random.default_rng(0).normal(size=(8, 2)), 250)
    chain = sampler.get_chain(flat=True) if flat else sampler
    tree = quick(chain, [0.1], lambda theta: Normal(theta[0], 1), discard=0, n_replicates=4000).to_arviz()
    assert 25 < arviz.ess(tree)["theta"].values.mean() < 120  # 2,000 draws with τ near 30 are worth some 65.
