"""A fault gets its own name and size."""

import numpy as np
import pytest

from benchmarks import calibration_faults as faults
from ppc_widgets import Normal, calibrate

SD = 0.5**0.5


def run(distort, ndim=1, n_mocks=300, draws=100):
    """One datum per parameter. `distort(offsets, rng)` changes the exact posterior's draws, in σ about its mean."""

    def fit(data, rng):
        return data / 2 + SD * distort(rng.normal(size=(draws, ndim)), rng)

    options = {"n_mocks": n_mocks, "vectorize": True, "rng": 0, "workers": 1, "progress": False}
    return calibrate(lambda rng: rng.normal(size=ndim), lambda theta: Normal(theta, 1), fit=fit, **options).report()


def test_the_first_finding_names_and_sizes_twenty_faults():
    named, _, right = np.array([faults.first_finding(fault, seed) for seed, fault in enumerate(faults.FAULTS)]).T
    assert named.sum() >= 18
    np.testing.assert_array_equal(right, named)


@pytest.mark.parametrize(("bias", "draws"), [(2, 100), (-5, 100), (10, 100), (10, 12)])
def test_a_large_bias_is_one_finding_at_its_size(bias, draws):
    (finding,) = run(lambda offsets, rng: offsets + bias, draws=draws).findings
    assert faults.quoted_size(finding) == pytest.approx(bias, rel=0.15)


def test_the_noise_of_few_draws_does_not_hide_a_great_width():
    (finding,) = run(lambda offsets, rng: 10 * offsets).findings
    assert faults.quoted_size(finding) == pytest.approx(10, rel=0.2)


def test_each_parameter_quotes_its_own_coverage_as_the_table_does():
    report = run(lambda offsets, rng: offsets * [0.5, 2], ndim=2)
    rows = {row[0]: dict(zip(report.columns, row)) for row in report.rows}
    expected = [("narrow", 0.5, 38), ("wide", 2, 95)]  # 2Φ(width) − 1
    for index, (finding, (word, width, coverage)) in enumerate(zip(report.findings, expected, strict=True)):
        row = rows[f"theta[{index}]"]
        assert finding.startswith(f"Too {word} in theta[{index}]")
        assert f"in {row['68% holds']} of mocks" in finding
        assert float(row["68% holds"][:-1]) == pytest.approx(coverage, abs=6)
        assert faults.quoted_size(finding) == float(row["width"][1:]) == pytest.approx(width, rel=0.15)


def test_a_slight_fault_of_many_parameters_is_one_finding():
    (finding,) = run(lambda offsets, rng: 0.9 * offsets, ndim=16, draws=50).findings
    assert finding.startswith("Too narrow in the parameters together")
    assert faults.quoted_size(finding) == pytest.approx(0.9, abs=0.03)


def test_a_fit_that_is_sometimes_far_off_is_neither_biased_nor_narrow():
    (finding,) = run(lambda offsets, rng: offsets + 50 * (rng.random() < 0.15)).findings
    assert finding.startswith("Sometimes far off")
    assert int(finding.split("%")[0].split()[-1]) == pytest.approx(15, abs=5)
