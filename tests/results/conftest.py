import numpy as np
import pytest

from benchmarks import calibration_cases as cases
from ppc_widgets import Censored, Normal, Poisson, calibrate, refine
from tests.helpers import quick


@pytest.fixture(scope="session")
def results(sampler):
    """One of each kind, small enough to keep on file."""
    rng, quiet = np.random.default_rng(0), {"rng": 0, "workers": 1, "progress": False}
    data = np.where(np.arange(20) == 3, np.nan, rng.normal(1, 3, 20))
    return {
        "check": quick(
            sampler, data, lambda theta: Normal(theta[0], 1), groups=np.arange(20) % 2, thin=100, n_replicates=64
        ),
        "counts": quick(None, rng.poisson(2, 12), simulate=lambda theta, rng: rng.poisson(2, 12), n_replicates=64),
        "joint": quick(
            sampler,
            {"flux": data, "counts": [3, 0, 5, 2, 2, 4]},
            lambda theta: {"flux": Censored(Normal(theta[0], 1), data < -2), "counts": Poisson(3)},
            x={"flux": np.arange(20)},
            thin=100,
            n_replicates=64,
        ),
        "calibration": calibrate(
            cases.T_PRIOR, cases.student_t, fit=cases.normal_fit, parameters=[0], n_mocks=60, **quiet
        ),
        "refinement": refine(
            [cases.T_PRIOR["df"]],
            [5.0, 7],
            lambda theta: Poisson(theta[0]),
            summary=np.mean,
            n_simulations=500,
            keep=20,
            **quiet,
        ),
    }
