import copy

import arviz
import dynesty
import emcee
import lmfit
import numpy as np
import pandas as pd
import pytest
import zeus
from astropy.table import Table
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from ppc_widgets import Draws, Normal
from tests.helpers import quick

FLAT = np.random.default_rng(0).normal(size=(300, 2))


def gaussian(theta):
    return -0.5 * np.sum(np.square(theta))


def run(log_prob=gaussian, steps=300, ndim=2, store=True, **options):
    sampler = emcee.EnsembleSampler(12, ndim, log_prob, **options)
    sampler.random_state = np.random.RandomState(0).get_state()
    sampler.run_mcmc(np.random.default_rng(0).normal(size=(12, ndim)), steps, store=store)
    return sampler


def test_a_sampler_is_left_untouched():
    class Pool:
        map = staticmethod(map)

    sampler = run(pool=Pool())
    chain, state, pool = sampler.get_chain().copy(), copy.deepcopy(sampler.random_state), sampler.pool
    result = quick(sampler, [0.0], lambda theta: Normal(theta[0], 1), workers=2)
    assert sampler.pool is pool
    assert_array_equal(sampler.get_chain(), chain)
    np.testing.assert_equal(sampler.random_state, state)
    assert not np.shares_memory(result.draws.values, sampler.get_chain())


def test_every_form_of_one_run_gives_the_same_draws(sampler, tmp_path):
    chain, expected = sampler.get_chain(), Draws(sampler).values
    np.save(tmp_path / "chain.npy", chain)
    named = {"a": chain[..., 0], "b": chain[..., 1]}
    for form in (
        sampler.backend,
        chain,
        chain.swapaxes(0, 1),
        chain.tolist(),
        chain.astype(">f8"),
        tmp_path / "chain.npy",
        named,
    ):
        assert_array_equal(Draws(form).values, expected)


def test_an_array_whose_values_do_not_show_its_layout():
    independent = np.random.default_rng(0).normal(size=(40, 100, 2))
    with pytest.raises(ValueError, match='layout="steps"'):
        Draws(independent)
    assert_array_equal(
        Draws(independent, layout="walkers", discard=90).values, independent.swapaxes(0, 1)[90:].reshape(-1, 2)
    )


@given(st.integers(-3, 2100), st.integers(-1, 300))
def test_discard_and_thin_mean_what_they_do_in_emcee(sampler, discard, thin):
    if discard < 0 or thin < 1 or discard + thin > 2000:
        with pytest.raises(ValueError, match=r"discard|thin"):
            Draws(sampler, discard=discard, thin=thin)
    else:
        assert_array_equal(
            Draws(sampler, discard=discard, thin=thin).values, sampler.get_chain(discard=discard, thin=thin, flat=True)
        )


def test_flat_chains_lose_no_burn_in_and_columns_give_names():
    frame = pd.DataFrame(FLAT, columns=["m", "b"])
    for form in (frame, Table.from_pandas(frame), frame.to_records(index=False), frame.to_dict("list")):
        assert Draws(form).names == ("m", "b")
        assert_array_equal(Draws(form).values, FLAT)
    for form in (FLAT[:, 0], list(FLAT[:, 0]), frame["m"]):
        assert_array_equal(Draws(form).values, FLAT[:, :1])


def test_index_and_weight_columns_are_not_parameters(tmp_path):
    pd.DataFrame({"m": FLAT[:, 0], "index": FLAT[:, 1], "weight": np.arange(300)}).to_csv(tmp_path / "chain.csv")
    draws = Draws(pd.read_csv(tmp_path / "chain.csv"))
    assert draws.names == ("m", "index")  # A spectral index is a parameter.
    np.testing.assert_allclose(draws.weights, np.arange(300) / np.arange(300).sum())
    assert_array_equal(Draws(np.column_stack([np.arange(300), FLAT])).values, FLAT)


@pytest.mark.parametrize("names", [["a", "b", "c"], {"a": 2, "rest": [0, 1]}])
def test_named_parameters_come_as_in_the_fit_and_blobs_are_ignored(names):
    in_fit, in_check = [], []
    sampler = run(
        lambda theta: (in_fit.append(theta) or gaussian(np.hstack(list(theta.values()))), 7.0),
        50,
        3,
        parameter_names=names,
    )
    result = quick(sampler, [0.0], lambda theta: in_check.append(theta) or Normal(theta["a"], 1), workers=1)
    assert {key: np.shape(value) for key, value in in_check[0].items()} == {
        key: np.shape(value) for key, value in in_fit[0].items()
    }
    assert in_check[0]["a"] == result.theta[0, result.draws.names.index("a")]


def test_a_transposed_flat_chain_is_refused():
    with pytest.raises(ValueError, match="2 draws of 300 parameters"):
        Draws(FLAT.T)


def test_no_stored_chain():
    for sampler in (
        run(steps=5, store=False),
        emcee.EnsembleSampler(8, 2, gaussian),
        zeus.EnsembleSampler(8, 2, gaussian),
    ):
        with pytest.raises(ValueError, match="no stored chain"):
            Draws(sampler)


def test_zeus():
    np.random.seed(0)
    sampler = zeus.EnsembleSampler(8, 2, gaussian, verbose=False)
    sampler.run_mcmc(FLAT[:8], 120, progress=False)
    assert_array_equal(Draws(sampler, discard=20).values, sampler.get_chain()[20:].reshape(-1, 2))


def test_lmfit_is_not_burned_twice():
    parameters = lmfit.create_params(a=0.5, b=0.5, fixed={"value": 1, "vary": False})
    options = {"steps": 400, "burn": 200, "nwalkers": 10, "seed": 0, "progress": False}
    result = lmfit.minimize(
        lambda values: np.array([values["a"], values["b"], 0]), parameters, method="emcee", **options
    )
    assert Draws(result).names == ("a", "b")
    assert_array_equal(Draws(result).values, result.flatchain.to_numpy())


def test_nested_samplers_weights_are_honoured():
    sampler = dynesty.NestedSampler(
        gaussian, lambda cube: 20 * cube - 10, 2, nlive=200, rstate=np.random.default_rng(0)
    )
    sampler.run_nested(print_progress=False)
    found = sampler.results
    ultranest = {"samples": FLAT, "weighted_samples": {"points": found.samples, "weights": found.importance_weights()}}
    for form in (sampler, found, ultranest, (found.samples, found.logwt, found.logl)):
        np.testing.assert_allclose(Draws(form).weights, found.importance_weights(), atol=1e-12)
    assert quick(found, [0.0], lambda theta: Normal(0, 1), n_replicates=2000).theta.std() == pytest.approx(1, abs=0.12)


def test_arviz_is_read_by_dimension_name(sampler):
    chain = sampler.get_chain(discard=500)
    variables = {"a": chain[..., 0].T, "pair": chain.swapaxes(0, 1)}
    tree = (
        arviz.from_dict(posterior=variables) if arviz.__version__ < "1" else arviz.from_dict({"posterior": variables})
    )
    posterior = getattr(tree.posterior, "dataset", tree.posterior)
    for form in (tree, posterior.transpose("draw", "chain", ...)):
        assert Draws(form).names == ("a", "pair[0]", "pair[1]")
        assert_array_equal(Draws(form).values, chain.reshape(-1, 2)[:, [0, 0, 1]])


def test_other_files_get_the_line_that_loads_them(tmp_path):
    np.savetxt(tmp_path / "chain.txt", FLAT)
    np.save(tmp_path / "objects.npy", np.array([{}]))
    with pytest.raises(ValueError, match=r"np\.loadtxt"):
        Draws(tmp_path / "chain.txt")
    with pytest.raises(ValueError, match="without pickle"):
        Draws(tmp_path / "objects.npy")


def test_ten_million_draws_are_sampled_evenly():
    draws = Draws(np.linspace(0, 1, 10_000_000))
    assert len(draws) <= 2_000_000
    np.testing.assert_allclose(np.quantile(draws.values, [0, 0.3, 1]), [0, 0.3, 1], atol=0.01)


@given(st.lists(st.integers(0, 6), max_size=4), st.sampled_from(["f4", ">f8", "i2", "c8", "U2", "?"]))
def test_any_array_gives_its_own_numbers_or_a_clear_error(shape, dtype):
    array = np.random.default_rng(0).normal(0, 3, shape).astype(dtype)
    try:
        draws = Draws(array, layout="steps", discard=0)
    except (TypeError, ValueError) as error:
        assert "xpected" in str(error)
    else:
        assert_array_equal(draws.values.ravel(), array.astype(float).ravel())


@pytest.mark.parametrize(("discard", "thin"), [(None, 16), (10, None), (7, 3), (None, None)])
def test_discard_and_thin_count_the_steps_of_a_draws(sampler, discard, thin):
    first = Draws(sampler, discard=100, thin=2)
    again = Draws(first, discard=discard, thin=thin)
    kept = {"discard": 100 + 2 * (discard or 0), "thin": 2 * (thin or 1), "flat": True}
    assert_array_equal(again.values, sampler.get_chain(**kept))
    assert_array_equal(again.log_prob, sampler.get_log_prob(**kept))
    assert_array_equal(again.strands, np.arange(len(again)) % 16)
    assert again.notes == first.notes


def test_a_draws_with_missing_rows_and_weights_keeps_its_steps(sampler):
    chain = sampler.get_chain()[:200].copy()
    chain[3, 5] = chain[:, 2] = np.nan
    weights = np.random.default_rng(0).uniform(size=(200, 16))
    again = Draws(Draws(chain, weights=weights, layout="steps"), thin=4)
    finite = np.isfinite(chain[3::4, :, 0])
    assert_array_equal(again.values, chain[3::4][finite])
    np.testing.assert_allclose(again.weights, weights[3::4][finite] / weights[3::4][finite].sum())
    assert_array_equal(Draws(Draws(FLAT), discard=5, thin=4).values, FLAT[8::4])


def test_paths_may_start_at_home(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    chain = run(steps=20, backend=emcee.backends.HDFBackend(tmp_path / "chain.h5")).get_chain(flat=True)
    np.save(tmp_path / "chain.npy", chain)
    for path in ("~/chain.h5", "~/chain.npy"):
        assert_array_equal(Draws(path, discard=0).values, chain)
