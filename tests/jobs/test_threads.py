"""Threads share the package's own arithmetic. They change no number, and never run the user's code."""

import threading

import numpy as np
import pytest

from ppc_widgets import Censored, Mixture, NegativeBinomial, Normal, Poisson, StudentT, UserFunctionError, check
from ppc_widgets.jobs import pacing, runner, staffing
from ppc_widgets.jobs.streams import streams
from ppc_widgets.predictive.collectors import SyntheticValues
from tests.helpers import assert_same

X = np.linspace(1, 9, 3000)
Y = np.random.default_rng(0).poisson(X).astype(float)
CHAIN = np.random.default_rng(1).normal(1, 0.005, 500)


@pytest.fixture(autouse=True)
def computing_threads(monkeypatch):
    """On any machine, a check has four cores and long batches, and finds no worker worth its while."""
    monkeypatch.setattr(runner, "core_count", lambda: 4)
    monkeypatch.setattr(staffing, "_WORTH_WARM", np.inf)
    monkeypatch.setattr(pacing, "_BATCH_SECONDS", 100.0)
    seen, compute = set(), SyntheticValues.compute
    monkeypatch.setattr(SyntheticValues, "compute", lambda chunk: seen.add(threading.get_ident()) or compute(chunk))
    return seen


def run(**options):
    return check(CHAIN, **({"data": Y, "x": X, "n_replicates": 1000, "rng": 0, "progress": False} | options))


@pytest.mark.parametrize(
    "options",
    [
        {"model": lambda theta: Normal(theta[0] * X, X**0.5), "groups": np.arange(3000) % 2},
        {"model": lambda theta: NegativeBinomial(theta[0] * X, 50)},
        {"model": lambda theta: Censored(Mixture([Normal(theta[0] * X, 2), StudentT(4, X, 2)], [0.5, 0.5]), Y < 1)},
        {"data": {"a": Y, "b": Y}, "model": lambda theta: {"a": Normal(X, 2), "b": Poisson(theta[0] * X)}},
    ],
)
def test_threads_change_no_number(options, computing_threads):
    alone = run(workers=1, **options)
    assert len(computing_threads) == 1
    shared = run(**options)
    assert len(computing_threads) > 1
    for name in alone.data_sets or [None]:
        assert_same(*(result[name] if name else result for result in (alone, shared)))


@pytest.mark.parametrize("kind", ["model", "simulate", "family", "statistic", "log_likelihood"])
def test_the_users_code_stays_on_the_users_thread(kind):
    callers = set()

    def noted(value):
        callers.add(threading.get_ident())
        return value

    class Own(Normal):
        def residuals(self, y, place=None):
            return noted(super().residuals(y))

    options = {
        "simulate": {"model": None, "simulate": lambda theta, rng: noted(rng.poisson(theta[0] * X))},
        "family": {"model": lambda theta: Own(theta[0] * X, 2)},
        "statistic": {"statistics": ["chi2", lambda data: noted(data[0])]},
        "log_likelihood": {"log_likelihood": lambda theta, data: noted(data[0])},
    }
    run(**{"model": lambda theta: noted(Normal(theta[0] * X, 2))} | options.get(kind, {}))
    assert callers == {threading.get_ident()}


def test_the_first_error_is_the_one_that_is_raised():
    def model(theta):
        calls.append(theta)
        if len(calls) > 30:
            raise RuntimeError("later")
        return Normal(theta[0] * X, -1.0 if len(calls) == 20 else 2.0)

    calls = []
    with pytest.raises(UserFunctionError, match="sd is -1"):
        run(model=model)


def test_a_rows_stream_depends_on_its_position_alone():
    together = [rng.random() for rng in streams(5, 0, range(200))]
    assert together[60:70] == [rng.random() for rng in streams(5, 0, range(60, 70))]
    others = [rng.random() for seed, lane in ((5, 1), (6, 0)) for rng in streams(seed, lane, range(200))]
    assert len({*together, *others}) == 600


def test_a_simulator_may_spawn_from_its_generator():
    def values():
        return [child.random() for rng in streams(5, 0, range(2)) for _ in range(2) for child in rng.spawn(2)]

    assert values() == values()
    assert len(set(values())) == 8
