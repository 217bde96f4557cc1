"""What a check from the sampler alone says, costs and leaves alone; and a written model against the sampler's."""

import pickle
import sys
from types import ModuleType

import numpy as np
import pytest
import zeus
from scipy import stats

from ppc_widgets import Normal, Poisson, StudentT, check
from tests.helpers import assert_same, quick
from tests.tracing.corpus import READABLE, TRAPS, Case, counts, err, good, line, normal, plain, x, x2, y
from tests.tracing.test_corpus import run


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("args", ["Read from plain: independent Normal, 40 points; sd is fixed."]),
        ("emcee's tutorial", ["independent Normal, 40 points; sd varies with θ."]),
        ("a mask", ["32 points", "8 points do not enter masked"]),
        ("no half", ["0.707 times args[2]: the ½ in −χ²/2 is missing"]),
        ("a mean for a sum", ["6.32 times err: χ² is divided by the number of points"]),
        (
            "a covariance with no half",
            ["MultivariateNormal, 40 points; the covariance is fixed", "0.707 times the errors in icov"],
        ),
        ("cross-entropy", ["independent Bernoulli"]),
        ("limits", ["40 points (limits: 8)"]),
        ("celerite2", ["celerite2 process, 40 points"]),
    ],
)
def test_the_result_says_what_was_read(name, words):
    notes = " ".join(quick(run(READABLE[name]), READABLE[name].data, n_replicates=16).notes)
    assert [item for item in words if item not in notes] == []
    assert ("times" in notes.replace("autocorrelation times", "")) == ("times" in words[-1])


def test_it_calls_the_function_little_and_gives_the_same_everywhere():
    calls = []
    sampler = run(Case(lambda theta, note=calls.append: note(1) or plain(theta, x, y, err)))
    calls.clear()
    alone = check(sampler, y, x=x, rng=0, workers=1, progress=False)
    assert 250 < len(calls) <= 290
    sampler = run(READABLE["a DataFrame"])
    for other in (check(sampler, y, x=x, rng=0, workers=2), check(sampler, y, x=x, rng=0, background=True).result()):
        assert_same(alone, other, 1e-12)
        assert not other.run_notes


@pytest.mark.parametrize("name", ["self", "a DataFrame", "george", "in place", "an astropy table"])
def test_the_users_objects_and_random_state_are_left_alone(name):
    case = READABLE[name]
    sampler = run(case)

    def state():
        function = sampler.log_prob_fn
        own = function.args[0].get_parameter_vector() if name == "george" else (function.f, function.args)
        return pickle.dumps((own, sampler.get_chain(), sampler.random_state, np.random.get_state(), y))

    before = state()
    quick(sampler, case.data)
    quick(sampler, case.data, case.model)
    assert state() == before
    assert sys.modules["tests.tracing.corpus"].np is np


def test_data_in_a_module_of_the_users_and_a_zeus_sampler():
    mine = ModuleType("my_data")
    mine.flux = y
    sampler = zeus.EnsembleSampler(8, 2, lambda theta: plain(theta, x, mine.flux, err), verbose=False)
    sampler.run_mcmc(np.random.default_rng(0).normal([2, 1], 0.1, (8, 2)), 40, progress=False)
    assert_same(quick(sampler, y, workers=1), quick(sampler, y, normal, workers=1), 1e-9)
    assert mine.flux is y


def test_a_variable_that_changed_since_the_fit_is_not_taken_for_the_fit():
    errors = err.copy()
    sampler = run(Case(plain, options={"args": (x, y, errors)}))
    errors *= 2
    with pytest.raises(ValueError, match=r"(?s)has changed since the fit.*m, b = theta"):
        quick(sampler, y)
    assert not quick(sampler, y, normal).is_objected_to


def test_without_a_sampler_a_model_is_needed():
    with pytest.raises(TypeError, match="only an emcee or zeus sampler"):
        quick(run(READABLE["args"]).get_chain(), y)


@pytest.mark.parametrize(
    ("name", "model", "words"),
    [
        ("args", lambda theta: Normal(line(theta), err**2), "the sd, and not the variance"),
        ("args", lambda theta: Normal(2.02 * x + theta[1], err), "mistyped name"),
        ("args", lambda theta: Normal(2 * x + 1, err), "mistyped name"),
        (
            "args",
            lambda theta: StudentT(3, line(theta), err),
            "it is StudentT, and that function reads as independent Normal",
        ),
        ("no half", normal, "1.41 times the fitted one, as if that function lacked the ½"),
        ("inverse variance and a prior", lambda theta: Normal(line(theta), 0.45), "times the fitted one"),
        ("Cash", lambda theta: Poisson(1.2 * line(theta)), "its mean is up to"),
        ("solve", normal, "reads as MultivariateNormal"),
        ("absolute residuals", normal, "weigh the same data differently"),
        (
            "two data sets",
            lambda theta: {"first": normal(theta), "second": Normal(line(theta, x2), 0.16)},
            "second: This model",
        ),
    ],
)
def test_a_real_disagreement_leads_the_reading(name, model, words):
    case = (READABLE | TRAPS)[name]
    result = quick(run(case), case.data, model)
    assert "not the one that the sampler fitted" in result.report().headline
    assert words in result.findings[0]


@pytest.mark.parametrize(
    ("case", "model"),
    [
        *(
            (TRAPS[name], normal)
            for name in TRAPS
            if "prior" in name or name in ("random numbers", "only a derived copy")
        ),
        (Case(lambda t: plain(t, x, y, err) - 0.5 * ((t[0] - 1.8) / 0.01) ** 2), normal),
        (Case(lambda t: plain(t, x, y, err) if y.min() - 3 < t[1] < y.max() else -np.inf), normal),
        (Case(lambda t: plain(t, x[good], y[good], err[good]) - t @ t), normal),
        (TRAPS["errors from the data"], lambda theta: Normal(line(theta), 0.1 * y)),
        (TRAPS["absolute residuals"], lambda theta: stats.laplace(line(theta), err)),
        (TRAPS["logs of the data"], lambda theta: stats.lognorm(0.1, scale=line(theta))),
        (
            Case(lambda t: counts @ np.log(abs(line(t))) - (abs(line(t)).sum() + t @ t), data=counts),
            lambda theta: Poisson(abs(line(theta))),
        ),
    ],
)
def test_a_prior_a_mask_or_a_spelling_causes_no_disagreement(case, model):
    assert not quick(run(case), case.data, model).is_objected_to
