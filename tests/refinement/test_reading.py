"""What a refinement says of itself, and what a calibration says of it as truths."""

from itertools import count

import numpy as np
import pytest
from scipy import stats

from ppc_widgets import Normal, calibrate, load, refine
from tests.helpers import texts

QUIET = {"rng": 0, "workers": 1, "progress": False}


def interrupted(prior, after):
    calls = count()

    def simulate(theta, rng):
        if next(calls) == after:
            raise RuntimeError
        return rng.normal(theta, 1)

    with pytest.raises(ValueError, match="RuntimeError") as caught:
        refine([prior], [3.0], simulate=simulate, summary=np.mean, n_simulations=20000, keep=50, **QUIET)
    return caught.value.partial


def calibration_on(truths):
    def flat_fit(data, rng):
        return rng.normal(data[0], 1, 100)

    return calibrate(truths, lambda theta: Normal(theta[0], 1), fit=flat_fit, n_mocks=60, **QUIET).report().headline


def test_a_search_that_was_cut_short_says_so_in_both_headlines(tmp_path):
    interrupted(stats.norm(0, 1000), 1500).save(tmp_path / "result.npz")
    result = load(tmp_path / "result.npz")
    assert result.doubts == result.findings == result.notes[: len(result.doubts)]
    assert "simulations: the run failed." in result.report().headline
    assert result.draws.values.std() > 10  # The posterior's is 1.
    assert result.report().headline.startswith("No verdict: the search has not arrived")
    assert calibration_on(result).startswith("No verdict: the truths come from a refinement that has not arrived")


def test_one_that_had_arrived_is_only_called_unfinished():
    result = interrupted(stats.norm(0, 3), 1500)
    assert result.report().headline.startswith(
        f"The search is unfinished, at {result.n_simulations:,} of 20,000 simulations: the run failed. Kept 50"
    )
    assert "refinement" not in calibration_on(result)


def test_the_figure_and_the_table_share_one_median_with_its_digits():
    date = 2459012.3456
    prior = {"t0": stats.uniform(2459000, 30)}
    result = refine(prior, [date], lambda theta: Normal(theta[0], 0.01), summary=np.mean, n_simulations=4000, **QUIET)
    median, figure = result.report().rows[0][2].split()[0], result.plot()
    assert float(median) == pytest.approx(date, abs=0.004, rel=0)
    assert f"refined median {median}" in texts(figure)
    assert np.ptp(figure.axes[0].get_xlim()) < 0.3
