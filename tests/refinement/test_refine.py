import numpy as np
import pytest
from scipy import stats

from benchmarks import calibration_cases as cases
from ppc_widgets import Normal, calibrate, refine

QUIET = {"rng": 0, "workers": 1, "progress": False}


def simple_fit_pvalue(truths):
    return calibrate(truths, cases.student_t, fit=cases.normal_fit, parameters=[0], n_mocks=1000, **QUIET).pvalue


def refined(df, seed=0):
    data = np.random.default_rng(0).standard_t(df, 50)
    result = refine(cases.T_PRIOR, data, cases.student_t, summary=cases.tail_summary, **QUIET | {"rng": seed})
    return result, np.quantile(result.draws.values[:, 1], 0.5, weights=result.draws.weights, method="inverted_cdf")


def test_the_student_t_story():
    assert simple_fit_pvalue(lambda rng: [rng.normal(0, 10), 1]) < 1e-6
    assert simple_fit_pvalue(cases.T_PRIOR) > 0.01
    result, median_df = refined(1)
    assert median_df < 3
    assert result.effective_size >= 100
    # A search that leaves some weight at lighter tails can miss the fault, so three are judged together.
    searches = [result, refined(1, seed=1)[0], refined(1, seed=2)[0]]
    assert np.median([simple_fit_pvalue(search) for search in searches]) < 0.01


def test_light_tailed_data_bring_no_rejection():
    result, median_df = refined(100)
    assert median_df > 50
    assert simple_fit_pvalue(result) > 0.01


@pytest.mark.parametrize("scale", [1, 1e-25])
def test_sufficient_summaries_give_the_exact_posterior(scale):
    data = np.random.default_rng(0).normal(3, 1, 16) * scale

    def moments(seed):
        prior, model = [stats.Normal(sigma=scale)], lambda theta: Normal(theta[0], scale)
        draws = refine(prior, data, model, summary=np.mean, keep=500, **(QUIET | {"rng": seed})).draws
        mean = draws.weights @ draws.values[:, 0]
        return mean, np.sqrt(draws.weights @ (draws.values[:, 0] - mean) ** 2)

    # One run's width scatters by 6%.
    mean, sd = np.mean([moments(seed) for seed in range(4)], axis=0) / scale
    assert mean == pytest.approx(data.sum() / 17 / scale, abs=0.04)
    assert sd == pytest.approx(17**-0.5, rel=0.1)


def test_noisy_summaries_do_not_drown_a_sharp_one():
    data = np.random.default_rng(0).standard_t(1, 50)
    draws = refine(
        cases.T_PRIOR, data, cases.student_t, summary=lambda data: [np.median(data), *cases.tail_summary(data)], **QUIET
    ).draws
    assert draws.values[:, 0].std() < 0.7  # The prior's is 10, and the posterior's about 0.2.


def test_both_modes_are_kept_and_one_seed_gives_one_result():
    def run(workers):
        return refine(
            [stats.norm(0, 3)],
            [4.0],
            simulate=lambda theta, rng: rng.normal(theta**2, 0.1),
            summary=np.mean,
            n_simulations=6000,
            **QUIET | {"workers": workers},
        ).draws

    draws = run(1)
    assert draws.weights @ (draws.values[:, 0] > 0) == pytest.approx(0.5, abs=0.15)
    np.testing.assert_array_equal(run(2).values, draws.values)


def test_data_that_the_model_cannot_produce_are_called_out():
    result = refine(
        [stats.uniform()], [50.0] * 4, lambda theta: Normal(theta[0], 1), summary=np.mean, n_simulations=2000, **QUIET
    )
    assert "No kept simulation reaches" in str(result)


def test_mistakes_are_named():
    with pytest.raises(TypeError, match="list of univariate"):
        refine(lambda rng: 0, [1.0], cases.student_t, summary=np.mean)
    with pytest.raises(ValueError, match="expected finite"):
        refine([stats.norm()], [1.0], lambda theta: Normal(0, 1), summary=lambda data: np.nan)
