import emcee
import numpy as np
import pytest
from scipy import stats

from benchmarks import calibration_cases as cases
from ppc_widgets import Normal, UserFunctionError, calibrate
from ppc_widgets.calibration import ensembles, scores
from tests.helpers import wait_until


def run(truths=cases.PRIOR, model=cases.line, **options):
    return calibrate(truths, model, **({"n_mocks": 200, "rng": 0, "progress": False} | options))


def line_rows(theta):
    return Normal(theta[:, :1] * cases.X + theta[:, 1:], 1)


def honest_draws(data, rng):
    return cases.faulty_fit("none")(data, rng).rvs(200, rng)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("sd × 0.8", "Too narrow"),
        ("bias of 0.3σ", "Biased in theta[0]"),
        ("posterior = prior", "Not using the data"),
        ("half the data dropped", "Not using the data"),
        ("correlation dropped", "dropped correlation"),
        ("prior omitted", "prior"),
    ],
)
def test_each_fault_is_found_and_named(fault, words):
    result = run(fit=cases.faulty_fit(fault), n_mocks=500)
    assert result.pvalue < 0.01
    assert words in " ".join(result.report().findings)


def test_honest_fits_raise_few_alarms():
    fits = [{"fit": honest_draws}, *({"model": None} | case for case in cases.AWKWARD.values())]
    # Sampling each mock is slow, so those fits get fewer runs.
    seeds = [range(12 if "log_prob" in options else 100) for options in fits]
    alarms = [
        [run(**fit, n_mocks=60, rng=seed, workers=1).pvalue < 0.05 for seed in own] for fit, own in zip(fits, seeds)
    ]
    assert all(sum(own) <= 2 + 0.07 * len(own) for own in alarms)
    assert 0.01 <= np.mean(np.concatenate(alarms)) <= 0.075


def test_the_stretch_move_agrees_with_emcee():
    def banana(theta):
        return -0.5 * (theta[:, 0] ** 2 + 4 * (theta[:, 1] - 0.4 * theta[:, 0] ** 2) ** 2 + theta[:, 2] ** 2)

    rng = np.random.default_rng(0)
    theirs = emcee.EnsembleSampler(32, 3, banana, vectorize=True)
    theirs.random_state = np.random.RandomState(0).get_state()
    theirs.run_mcmc(rng.normal(size=(32, 3)), 8000)
    ours = ensembles.Ensembles(lambda mocks, copies: banana, np.arange(200), rng.normal(size=(200, 32, 3)), rng)
    ours.advance(500)
    positions = ours.record(48)[0]
    levels = [0.05, 0.3, 0.5, 0.7, 0.95]
    np.testing.assert_allclose(
        np.quantile(positions.reshape(-1, 3), levels, axis=0),
        np.quantile(theirs.get_chain(discard=500, flat=True), levels, axis=0),
        atol=0.1,
    )
    assert (np.diff(positions, axis=1) != 0).mean() == pytest.approx(theirs.acceptance_fraction.mean(), abs=0.01)


def test_the_tarp_score_is_the_share_of_draws_nearer_the_reference():
    points = np.array([[1.0, 1], *np.random.default_rng(0).normal(size=(4000, 2))])
    score = scores.rank_of_first(scores.tarp_distances(points, np.zeros(2), np.ones(2)), np.random.default_rng(0))
    assert score == pytest.approx(stats.chi2.cdf(2, 2), abs=0.02)


def test_log_prob_alone_one_row_at_a_time():
    assert run(log_prob=cases.line_log_prob, n_mocks=24).pvalue > 0.01
    assert run(log_prob=lambda theta, data: 6 * cases.line_log_prob(theta, data), n_mocks=24).pvalue < 0.01


def test_a_start_near_the_truth_does_not_hide_a_better_wrong_mode():
    def mirrored(theta, data):
        return np.logaddexp(-50 * (theta[:, 0] - data[:, 0]) ** 2, 40 - 50 * (theta[:, 0] + data[:, 0]) ** 2)

    result = run([stats.norm(0, 5)], lambda theta: Normal(theta, 0.1), log_prob=mirrored, vectorize=True)
    assert result.pvalue < 1e-6


def test_a_posterior_far_narrower_than_the_prior():
    sd = np.array([1e-6, 1])

    def log_prob(theta, data):
        return -0.5 * (np.square((data - theta) / sd) + np.square(theta / 100)).sum(axis=1)

    result = run([stats.norm(0, 100)] * 2, lambda theta: Normal(theta, sd), log_prob=log_prob, vectorize=True)
    assert result.scored.mean() > 0.95
    assert result.pvalue > 0.01


@pytest.mark.parametrize("flat", [False, True])
def test_a_fit_that_returns_a_short_emcee_run(flat):
    def fit(data, rng):
        sampler = emcee.EnsembleSampler(16, 2, cases.line_log_prob, args=[data], vectorize=True)
        sampler.run_mcmc(honest_draws(data, rng)[:16], 30)
        return sampler.get_chain(flat=True) if flat else sampler

    result = run(fit=fit, n_mocks=600)
    assert result.pvalue > 0.01
    assert "short chains" in str(result)


def test_failed_mocks_are_counted_and_shown():
    def fussy(theta, data):
        return cases.line_log_prob(theta, data) * np.where(data[:, 0] > 1.5, np.nan, 1)

    for result in (
        run(fit=lambda data, rng: honest_draws(data, rng) / int(data[0] < 1.5) if data[0] < 1.5 else 1 / 0),
        run(model=line_rows, log_prob=fussy, vectorize=True, n_mocks=100),
    ):
        assert 0.03 < result.n_failed / result.n_mocks < 0.25
        assert len(result["mass"].values) == result.n_mocks - result.n_failed
        assert f"{result.n_failed} of {result.n_mocks} mocks failed" in str(result)


def test_mocks_that_never_mix_are_counted():
    def two_modes(theta, data):
        return -0.5 * ((abs(theta[:, 0]) - abs(data[:, 0])) / 1e-3) ** 2 - 0.5 * (theta[:, 1] - data[:, 1]) ** 2

    result = run(
        [stats.norm(0, 5)] * 2, lambda theta: Normal(theta, [1e-3, 1]), log_prob=two_modes, vectorize=True, n_mocks=50
    )
    assert result.n_unconverged > 0
    assert "did not converge" in str(result)


def test_truths_that_are_draws_are_fair_to_a_flat_prior():
    truths = np.random.default_rng(0).normal(1, 0.2, (500, 2))
    result = run(truths, fit=cases.faulty_fit("prior omitted"), n_mocks=500)
    assert result.pvalue > 0.01
    assert "unless that prior is flat" in str(result)


def test_a_parameter_may_be_called_mass():
    assert list(run(dict(zip(["mass", "b"], cases.PRIOR)), fit=honest_draws, n_mocks=5))[-2:] == ["rank of mass", "b"]


def test_a_fits_columns_are_matched_by_name():
    truths = dict(zip("ab", cases.PRIOR))
    in_order = run(truths, fit=honest_draws)
    swapped = run(truths, fit=lambda data, rng: dict(zip("ba", honest_draws(data, rng).T[::-1])))
    assert swapped.pvalue > 0.01
    np.testing.assert_allclose(swapped.quantiles, in_order.quantiles)


def test_one_seed_gives_one_result():
    options = {
        "truths": lambda rng: rng.normal(0, 0.7, 2),
        "model": line_rows,
        "log_prob": cases.line_log_prob,
        "vectorize": True,
    }
    job = run(**options, n_mocks=70, background=True)
    wait_until(job.done)
    np.testing.assert_array_equal(job.extend(130).result().scores, run(**options, workers=1).scores)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"fit": honest_draws, "truths": [(-5, 5), (-3, 3)]}, TypeError, "For bounds"),
        ({}, TypeError, "Neither log_prob nor fit"),
        ({"fit": lambda data, rng: 1 / 0}, UserFunctionError, "ZeroDivisionError"),
        ({"fit": lambda data, rng: rng.normal(size=50)}, ValueError, "parameters="),
        ({"fit": honest_draws, "parameters": [0, 5]}, ValueError, "indices below 2"),
        ({"log_prob": cases.line_log_prob, "walkers": 4}, ValueError, "at least 6"),
        (
            {
                "model": line_rows,
                "log_prob": lambda theta, data: cases.line_log_prob(theta, data[0]),
                "vectorize": True,
            },
            ValueError,
            "together than alone",
        ),
    ],
)
def test_mistakes_are_named(options, error, message):
    with pytest.raises(error, match=message):
        run(**options)
