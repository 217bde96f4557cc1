import numpy as np
import pytest
from IPython.core.error import UsageError
from scipy import stats

from ppc_widgets import Normal, calibrate, refine
from ppc_widgets.notebook.arguments import CALIBRATE, start_cell

PRIOR = {"slope": stats.norm(), "intercept": stats.norm(5)}
NAMES = {"prior": PRIOR, "fit": lambda data, rng: rng.normal(data[0], 1, 50), "intercept": 0}


def run(line, body="Normal(intercept, 1)", **names):
    return start_cell(CALIBRATE, f"{line} --fit fit -n 25 --seed 0 --workers 1", body, NAMES | names).job.result()


@pytest.mark.parametrize("text", ["intercept", "'intercept'", "['intercept']", "[intercept]", "1", "chosen"])
def test_parameters_are_given_by_name_or_index(text):
    assert run(f"prior --parameters {text}", chosen=[1]).fitted == (1,)


def test_an_unknown_parameter_lists_the_names():
    with pytest.raises(UsageError, match="'intercep'; expected one of slope, intercept"):
        run("prior --parameters intercep")


def test_a_body_may_use_names_and_hand_theta_to_a_dict_function():
    by_name = run(
        "prior --parameters 1", "Normal(0 * slope + offset(**theta), 1)", offset=lambda slope, intercept: intercept
    )
    np.testing.assert_array_equal(by_name.scores, run("prior --parameters 1").scores)


def test_a_job_serves_as_truths_and_the_advice_fits_the_case():
    def model(theta):
        return Normal(theta[1], 1)

    job = refine(PRIOR, [5.0], model, summary=np.mean, n_simulations=400, keep=40, rng=0, workers=1, background=True)
    in_magic = run("job --parameters 1", job=job)
    called = calibrate(job, model, fit=NAMES["fit"], parameters=[1], n_mocks=25, rng=0, workers=1, progress=False)
    np.testing.assert_array_equal(in_magic.truths, called.truths)
    assert np.isin(called.truths, job.result().draws.values).all()
    assert "Give --log-likelihood." in str(in_magic)
    assert "Give log_likelihood=." in str(called)
    assert "refine()" not in str(in_magic)
    assert "refine()" in str(run("prior --parameters 1"))
