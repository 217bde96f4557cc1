"""A dict of priors names its parameters, and each function takes them in the form that it was written for."""

import numpy as np
import pytest
from scipy import stats

from ppc_widgets import Normal, UserFunctionError, calibrate, refine

PRIOR = {"a": stats.norm(), "b": stats.norm()}
VECTOR_PRIOR = {"w": stats.multivariate_normal([10, 20], [[1, 0.5], [0.5, 1]]), "c": stats.norm(-30)}
QUIET = {"rng": 0, "workers": 1, "progress": False}


def by_array(theta):
    assert type(theta) is np.ndarray
    return theta


FORMS = {
    "by name": lambda theta: np.stack([theta["a"], theta["b"]], axis=-1),
    "unpacked": lambda theta: (lambda a, b: np.stack([a, b], axis=-1))(**theta),
    "values": lambda theta: np.stack(list(theta.values()), axis=-1),
}


def outputs(vector, vectorize, workers=1):
    def simulate(theta, rng):
        noise = rng.normal(size=2)  # Drawn before the wrong form can fail.
        return vector(theta) + (rng.normal(size=vector(theta).shape) if vectorize else noise)

    def log_prob(theta, data):
        return -0.5 * (np.square(data - vector(theta)) + np.square(vector(theta))).sum(axis=-1)

    options = QUIET | {"simulate": simulate, "vectorize": vectorize, "workers": workers}
    calibration = calibrate(PRIOR, log_prob=log_prob, n_mocks=2, walkers=6, steps=30, **options)
    refinement = refine(PRIOR, [1.0, 2.0], summary=np.ravel, n_simulations=200, keep=20, **options)
    return calibration.quantiles, refinement.draws.values


@pytest.mark.parametrize("vectorize", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_a_dict_function_gives_the_numbers_of_an_array_function(form, vectorize):
    np.testing.assert_equal(outputs(FORMS[form], vectorize), outputs(by_array, vectorize))


def test_each_function_has_its_own_form_even_if_it_hides_its_errors():
    def log_prob(theta, data):
        try:
            return -0.5 * ((data[0] - theta["b"]) ** 2 + theta["b"] ** 2)
        except IndexError:
            return -np.inf

    options = {"parameters": "b", "n_mocks": 2, "walkers": 16, **QUIET}
    result = calibrate(PRIOR, lambda theta: Normal(by_array(theta)[1], 1), log_prob=log_prob, **options)
    np.testing.assert_allclose(np.ptp(result.quantiles, axis=1), 2 * 0.5**0.5, rtol=0.3)


def test_a_vectorized_log_prob_may_return_blobs_as_in_emcee():
    def log_prob(theta, data):
        return [(value, "blob") for value in -0.5 * (np.square(data - theta) + np.square(theta)).sum(axis=1)]

    result = calibrate(PRIOR, lambda theta: Normal(theta, 1), log_prob=log_prob, vectorize=True, n_mocks=2, **QUIET)
    np.testing.assert_allclose(np.ptp(result.quantiles, axis=1), 2 * 0.5**0.5, rtol=0.3)


@pytest.mark.parametrize(
    ("model", "message"), [(lambda theta: theta["typo"], "KeyError: 'typo'"), (lambda theta: theta[2], "out of bounds")]
)
def test_the_error_shown_is_that_of_the_intended_form(model, message):
    with pytest.raises(UserFunctionError, match=message):
        calibrate(PRIOR, model, fit=lambda data, rng: data, **QUIET)


def test_a_multivariate_entry_shifts_no_name():
    def model(theta):
        return Normal(np.append(theta["w"], theta["c"]), 1)

    refined = refine(VECTOR_PRIOR, [10, 20, -30], model, summary=np.ravel, n_simulations=2000, keep=50, **QUIET)
    assert np.corrcoef(refined.prior_draws.T)[0, 1] == pytest.approx(0.5, abs=0.15)
    for truths in (VECTOR_PRIOR, refined):
        result = calibrate(
            truths, model, fit=lambda data, rng: rng.normal(data[2], 1, 50), parameters="c", n_mocks=30, **QUIET
        )
        assert (result.names, result.fitted) == (("w[0]", "w[1]", "c"), (2,))
        np.testing.assert_allclose(result.truths.mean(axis=0), [10, 20, -30], atol=0.7)
