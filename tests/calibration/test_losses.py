"""No verdict rests on a biased remainder of the mocks."""

import numpy as np
import pytest
from scipy import special

from benchmarks.calibration_faults import quoted_size
from ppc_widgets import calibrate, load

SD = 11**-0.5


def simulate(theta, rng):
    return rng.normal(theta[0], 1, 10)


def nan_above_one(theta, rng):
    return simulate(theta, rng) * (np.nan if theta[0] > 1 else 1)


def exact(data, rng):
    return rng.normal(data.sum() / 11, SD, 100)


def failing(share, fit=exact):
    return lambda data, rng: 1 / 0 if rng.random() < share else fit(data, rng)


def run(**options):
    defaults = {"simulate": simulate, "fit": exact, "n_mocks": 300, "rng": 0, "workers": 1, "progress": False}
    return calibrate(lambda rng: rng.normal(size=1), **(defaults | options))


@pytest.mark.parametrize("seed", range(3))
def test_nan_data_are_put_down_to_the_simulator(seed, tmp_path):
    result = run(simulate=nan_above_one, rng=seed)
    lost = np.count_nonzero(result.truths > 1)
    assert result.report().headline.startswith(f"No verdict: simulate gave NaN or infinite data in {lost} of 300")
    assert "fit failed" not in str(result)
    assert "their true theta[0] runs from 1" in str(result)
    result.save(tmp_path / "result.npz")
    assert str(load(tmp_path / "result.npz")) == str(result)


def test_gaps_that_the_fit_copes_with_are_not_blamed():
    result = run(
        simulate=lambda theta, rng: np.append(simulate(theta, rng), np.nan),
        fit=failing(0.3, lambda data, rng: exact(data[:-1], rng)),
    )
    assert result.report().headline.startswith(f"No verdict: fit failed in {result.n_failed} of 300")


def test_a_fault_that_the_losses_cannot_explain_is_still_named():
    (finding,) = run(simulate=nan_above_one, fit=lambda data, rng: exact(data, rng) + 3 * SD).report().findings
    assert quoted_size(finding) == pytest.approx(3, rel=0.1)


def test_many_failures_withhold_the_verdict_and_a_few_do_not():
    many = run(fit=lambda data, rng: exact(data, rng) if data.mean() > 0.5 else 1 / 0)
    assert many.report().headline.startswith(f"No verdict: fit failed in {many.n_failed} of 300")
    few = [run(fit=failing(0.02), n_mocks=150, rng=seed).report().headline for seed in range(10)]
    assert sum("no tension" in headline for headline in few) >= 8


def bounded_fit(data, rng):
    mean = data.sum() / 11
    return mean - SD * special.ndtri(rng.uniform(0, special.ndtr((mean + 0.5) / SD), 100))


def bounded_log_prob(theta, data):
    return np.where(theta[:, 0] > -0.5, -0.5 * (np.square(data - theta).sum(axis=1) + theta[:, 0] ** 2), -np.inf)


@pytest.mark.parametrize(
    "options",
    [
        {"fit": bounded_fit},
        {
            "simulate": lambda theta, rng: rng.normal(theta, 1, (len(theta), 10)),
            "fit": None,
            "log_prob": bounded_log_prob,
            "vectorize": True,
            "steps": 300,
        },
    ],
)
def test_truths_outside_the_fits_bounds_are_the_one_cause(options):
    result = run(**options)
    report, outside = result.report(), np.count_nonzero(result.truths[result.scored] < -0.5)
    assert report.headline.startswith(f"No verdict: the truth lies outside the fit's bounds in {outside} of 300")
    assert not report.findings
    assert "below theta[0] = -0.5" in str(report)
