"""What is read is the hand-written model, and no trap is misread."""

import emcee
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from ppc_widgets import Normal, Poisson
from tests.helpers import assert_same, quick
from tests.tracing.corpus import READABLE, TRAPS, Case, N, counts, err, good, line, x, y


def run(case, steps=60):
    sampler = emcee.EnsembleSampler(8, len(case.start), case.log_prob, **case.options)
    sampler.random_state = np.random.RandomState(0).get_state()
    sampler.run_mcmc(np.random.default_rng(0).normal(case.start, 0.02, (8, len(case.start))), steps)
    return sampler


def assert_read_rightly(case, sampler):
    options = {"n_replicates": 64, "workers": 1, "x": x if np.shape(case.data) == (N,) else None}
    read = quick(sampler, case.data, **options)
    written = quick(
        sampler, case.data if case.used is None else np.where(case.used, case.data, np.nan), case.model, **options
    )
    assert not written.findings or "differs from the sampler" not in written.findings[0]
    for ours, theirs in zip(read.data_sets.values() or [read], written.data_sets.values() or [written]):
        assert_same(ours, theirs, 1e-6)


@pytest.mark.parametrize("name", READABLE)
def test_it_is_read(name):
    assert_read_rightly(READABLE[name], run(READABLE[name], 12 if "row" in name else 60))


@pytest.mark.parametrize("name", TRAPS)
def test_a_trap_is_refused_with_a_line_and_a_cell_to_start_from(name):
    case = TRAPS[name]
    with pytest.raises(ValueError, match="could not be read") as caught:
        quick(run(case), case.data)
    for words in (case.why, 'corpus.py", line', "%%ppcheck sampler --data y"):
        assert words in str(caught.value)


# Each piece gives residuals, or their loss, and says whether that is still Gaussian.
RESIDUALS = [
    (lambda y, mean, sd: (y - mean) / sd, True),
    (lambda y, mean, sd: mean / sd - y / sd, True),
    (lambda y, mean, sd: np.subtract(y, mean) * (1 / sd), True),
    (lambda y, mean, sd: (y[::-1] - mean[::-1])[::-1] / sd, True),
    (lambda y, mean, sd: np.concatenate([y[:7] - mean[:7], y[7:] - mean[7:]]) / sd, True),
    (lambda y, mean, sd: (y - mean - np.mean(y - mean)) / sd, False),
    (lambda y, mean, sd: (y - mean) / np.hypot(sd, 0.01 * y), False),
    (lambda y, mean, sd: (y - mean) / np.std(y - mean), False),
    (lambda y, mean, sd: (np.sort(y) - mean) / sd, False),
]
LOSSES = [
    (lambda z, cut: np.sum(z**2), True),
    (lambda z, cut: z @ z, True),
    (lambda z, cut: len(z) * np.mean(np.square(z)), True),
    (lambda z, cut: sum(item * item for item in z), True),
    (lambda z, cut: float(z @ np.eye(len(z)) @ z), True),
    (lambda z, cut: np.where(z > 0, z, -z).dot(abs(z)), True),
    (lambda z, cut: np.sum(np.minimum(z**2, cut**2)), False),
    (lambda z, cut: np.sum(z[abs(z) < cut] ** 2), False),
    (lambda z, cut: 2 * special.pseudo_huber(cut, z).sum(), False),
    (lambda z, cut: np.sum(z**2) + np.sum(z**4) / cut**2, False),
    (lambda z, cut: np.sum(z**2) - np.max(z**2), False),
]


@given(
    st.sampled_from(RESIDUALS),
    st.sampled_from(LOSSES),
    st.floats(4, 200),
    st.floats(0.2, 3),
    st.booleans(),
    st.booleans(),
)
def test_a_random_likelihood_is_read_rightly_or_refused(residuals, loss, cut, weight, is_masked, is_fitted):
    used = good if is_masked else np.ones(N, bool)

    def sd(theta):
        return err * np.exp(is_fitted * theta[2] / 10)

    def log_prob(theta):
        z = residuals[0](y[used], line(theta)[used], sd(theta)[used])
        return -weight / 2 * loss[0](z, cut) - np.log(sd(theta)[used]).sum() - theta @ theta / 50

    case = Case(log_prob, lambda theta: Normal(line(theta), sd(theta) / weight**0.5), used=used, start=(2, 1, 0))
    if residuals[1] and loss[1]:
        assert_read_rightly(case, run(case, 8))
    else:
        with pytest.raises(ValueError, match="could not be read"):
            quick(run(case, 8), y)


@given(st.sampled_from([1, 1, 0.5, 2]), st.sampled_from([1, 1, 0, 1.1]), st.booleans())
def test_a_random_likelihood_of_counts_is_read_only_if_it_is_poissons(weight, normalisation, has_factorial):
    def log_prob(theta):
        rate = np.exp(theta[0] / 4 * np.log(x + 1) + theta[1])
        terms = counts * np.log(rate) - has_factorial * special.gammaln(counts + 1)
        return weight * (terms.sum() - normalisation * rate.sum()) - theta @ theta

    case = Case(log_prob, lambda theta: Poisson(np.exp(theta[0] / 4 * np.log(x + 1) + theta[1])), counts)
    if weight == normalisation == 1:
        assert_read_rightly(case, run(case, 8))
    else:
        with pytest.raises(ValueError, match="could not be read"):
            quick(run(case, 8), counts)
