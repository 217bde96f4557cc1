"""One seed gives one result, wherever and in whatever batches it is computed."""

import random
import time

import loky
import numpy as np
import pytest
from dask.distributed import Client, LocalCluster
from numpy.random import normal
from scipy import stats

from ppc_widgets import MultivariateNormal, Normal, Poisson
from tests.helpers import assert_same, quick, wait_until

X = np.linspace(0, 1, 301)
COV = np.eye(301) + 0.5
CHAIN = np.random.default_rng(0).normal(9, 0.2, 500)
DATA = np.random.default_rng(1).poisson(9, 301)
GLOBAL_GENERATOR = np.random.default_rng(0)
GLOBAL_STATE = np.random.RandomState(0)
SOURCES = {
    "normal": {"model": lambda theta: Normal(theta[0] + 0 * X, 3 + X), "groups": X > 0.3},
    "counts on uneven x": {"model": lambda theta: Poisson(theta[0]), "x": X**2},
    "correlated": {"model": lambda theta: MultivariateNormal(theta[0], COV)},
    "vectorised": {"model": lambda theta: Normal(theta, 3), "vectorize": True},
    "simulator": {
        "simulate": lambda theta, rng: rng.poisson(theta[0], 301),
        "statistics": ["default", lambda data: np.random.choice(data)],
    },
}
CARELESS = {
    "a global Generator": lambda theta, rng: GLOBAL_GENERATOR.normal(size=301),
    "a global RandomState": lambda theta, rng: GLOBAL_STATE.normal(size=301),
    "an imported function": lambda theta, rng: normal(size=301),
    "scipy": lambda theta, rng: stats.norm.rvs(size=301),
    "the standard library": lambda theta, rng: X + random.gauss(0, 1),
}


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as made,
    ):
        yield made


@pytest.mark.parametrize("name", SOURCES)
def test_here_on_workers_on_dask_and_in_pieces(name, client):
    def run(**options):
        return quick(CHAIN, DATA, **SOURCES[name], **({"n_replicates": 1500} | options))

    expected = run(workers=1)
    assert_same(run(workers=2), expected)
    assert_same(run(workers=client.get_executor()), expected)
    job = run(n_replicates=333, background=True)
    job.result()
    assert_same(job.extend(1500 - 333).result(), expected)


def test_stopped_and_extended():
    def slow(theta):
        time.sleep(0.003)
        return Normal(theta[0], 3)

    job = quick(CHAIN, DATA, slow, n_replicates=1000, background=True)
    wait_until(job.partial)
    job.cancel()
    done = job.result().n_replicates
    assert 0 < done < 1000
    assert f"Stopped after {done} of 1,000" in job.result().notes[0]
    assert_same(
        job.extend(1000 - done).result(), quick(CHAIN, DATA, lambda theta: Normal(theta[0], 3), n_replicates=1000)
    )


@pytest.mark.parametrize("name", CARELESS)
def test_a_simulator_with_its_own_generator(name):
    before = GLOBAL_GENERATOR.bit_generator.state, np.random.get_state(), random.getstate()
    here, there = (
        quick(CHAIN, DATA + X / 3.7, simulate=CARELESS[name], n_replicates=600, workers=count) for count in (1, 2)
    )
    assert len(set(there["mean"].synthetic)) == 600
    assert_same(here, there)
    np.testing.assert_equal((GLOBAL_GENERATOR.bit_generator.state, np.random.get_state(), random.getstate()), before)


def test_the_seed_of_a_result_repeats_it():
    first = quick(CHAIN, DATA, **SOURCES["normal"], rng=np.random.default_rng(3))
    assert_same(quick(CHAIN, DATA, **SOURCES["normal"], rng=first.seed), first)
    assert quick(CHAIN, DATA, **SOURCES["normal"], rng=None).seed != first.seed


class Tracer:
    """A model that leaves a line in a file whenever a copy of it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __setstate__(self, state):
        self.path = state["path"]
        with self.path.open("a") as file:
            file.write("arrived\n")

    def __call__(self, theta):
        time.sleep(0.001)
        return Normal(theta[0], 3)


def test_the_data_travel_once_per_worker(client, tmp_path):
    expected = quick(CHAIN, DATA, lambda theta: Normal(theta[0], 3), n_replicates=1000)
    with loky.ProcessPoolExecutor(2) as processes:
        for index, executor in enumerate((client, processes, 2)):
            tracer = Tracer(tmp_path / str(index))
            assert_same(quick(CHAIN, DATA, tracer, n_replicates=1000, workers=executor), expected)
            assert len(tracer.path.read_text().split()) <= 2
