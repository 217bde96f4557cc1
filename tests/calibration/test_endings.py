"""The verdict is fixed when the result is made, and says how the run ended."""

import numpy as np
import pytest

from ppc_widgets import Normal, UserFunctionError, calibrate, load
from ppc_widgets.calibration import evidence
from ppc_widgets.calibration.calibrate import plan_calibration
from ppc_widgets.jobs.launch import launch
from tests.helpers import texts


def prior(rng):
    return rng.normal(size=1)


def model(theta):
    return Normal(theta, 1)


def cut_short(state, bias=0.0, failing=0.0):
    """The result of 60 mocks, out of 100."""

    def fit(data, rng):
        return 1 / 0 if rng.random() < failing else rng.normal(data[0] / 2 + bias, 0.5**0.5, 100)

    plan = plan_calibration(prior, model, fit=fit, n_mocks=60, rng=0)
    launch(plan, workers=1, progress=False, background=False)
    plan.retarget(100)
    return plan.result(state, ())


@pytest.mark.parametrize(
    ("state", "ending"),
    [("running", "is not finished"), ("paused", "is not finished"), ("stopped", "was stopped")],
)
def test_an_unfinished_run_shows_no_tension_so_far(state, ending):
    result = cut_short(state)
    assert result.report().headline == (
        f"These scores show no tension so far (p = {result.pvalue:.2f}, 60 mocks; 100 were planned: the run {ending})."
    )


def test_a_failed_run_has_no_verdict_unless_it_found_a_fault():
    assert cut_short("failed").report().headline == "No verdict: the run failed after 60 of 100 mocks."
    assert cut_short("failed", bias=2).report().headline == (
        "Look harder: the fit is not honest about its parameters "
        "(p < 0.001, 60 mocks; 100 were planned: the run failed)."
    )


def test_lost_mocks_do_not_hide_the_ending():
    assert cut_short("stopped", failing=0.4).report().headline.endswith(" The run was stopped (60 of 100 mocks).")


def test_a_run_without_scores_saves_and_draws(tmp_path):
    with pytest.raises(UserFunctionError) as caught:
        calibrate(prior, model, fit=lambda data, rng: 1 / 0, n_mocks=20, rng=0, workers=1, progress=False)
    caught.value.partial.save(tmp_path / "result.npz")
    result = load(tmp_path / "result.npz")
    assert result.report().headline == (
        "No verdict: fit failed in 20 of 20 mocks, which leaves too few. The run failed (20 of 20 mocks)."
    )
    assert all("No mock has been scored." in texts(result.plot(view)) for view in result.views)


def test_a_later_change_of_method_alters_no_saved_result(tmp_path, monkeypatch):
    result = cut_short("stopped", bias=2)
    result.save(tmp_path / "result.npz")
    monkeypatch.setattr(evidence, "textbook_test", None)
    again = load(tmp_path / "result.npz")
    assert (again.report(), again.pvalue, again.tensions) == (result.report(), result.pvalue, result.tensions)
    assert again.tensions[-1] == "theta[0]"
    np.testing.assert_equal(vars(again["mass"]), vars(result["mass"]))
    assert again.plot().axes
