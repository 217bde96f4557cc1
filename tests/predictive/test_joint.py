"""Several data sets in one fit."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.likelihood_cases import bad_band, three_data_sets
from ppc_widgets import Censored, Mixture, Normal, Poisson, Truncated, calibrate, check, load, refine
from tests.helpers import assert_same, quick, whole_blocks

RNG = np.random.default_rng(0)
DATA = {"flux": RNG.normal(3, 1, 40), "counts": RNG.poisson(3, (6, 5))}
CHAIN = RNG.normal(3, 0.13, (500, 1))


def model(theta):
    return {"counts": Poisson(theta[0] * np.ones((6, 5))), "flux": Normal(theta[0], np.ones(40))}


def test_each_data_set_has_its_own_result_from_one_call_of_the_model():
    calls = []
    x, groups = {"flux": np.arange(40.0)}, {"flux": ["a", "b"] * 20}
    result = quick(
        CHAIN, DATA, lambda theta: calls.append(1) or model(theta), x=x, groups=groups, n_replicates=320, workers=1
    )
    assert len(calls) == 20
    assert list(result) == ["flux", "counts"]
    alone = quick(
        CHAIN, DATA["flux"], lambda theta: model(theta)["flux"], x=x["flux"], groups=groups["flux"], n_replicates=320
    )
    assert_same(result["flux"], alone)
    assert "source" in result["counts"]
    expected = [stats.poisson(theta[0]).logpmf(DATA["counts"]).sum() for theta in result.theta]
    np.testing.assert_allclose(result["counts"]["log_likelihood"].real, expected)
    assert result.pvalue == pytest.approx(1 - (1 - min(result[name].pvalue for name in result)) ** 2)
    assert len(pd.DataFrame(result.table)) == len(result["flux"].keys()) + len(result["counts"].keys())


def test_workers_vectorising_and_extending_change_nothing():
    plain = whole_blocks(CHAIN, DATA, model, workers=1)
    others = [
        whole_blocks(CHAIN, DATA, model, workers=2),
        whole_blocks(
            CHAIN, DATA, lambda theta: {"flux": Normal(theta, 1), "counts": Poisson(theta[..., None])}, vectorize=True
        ),
        check(CHAIN, DATA, model, n_replicates=80, rng=0, background=True).extend(176).result(),
    ]
    for other in others:
        for name in DATA:
            assert_same(plain[name], other[name], 1e-12)


def test_a_small_data_set_is_not_drowned_by_a_large_one():
    for band in range(4):
        fit = bad_band(np.random.default_rng([9, band]), band)
        result = quick(fit.chain, fit.data, fit.model, n_replicates=800, **fit.options)
        assert "in bands" in result.report().headline
        assert result.findings[0].startswith("bands: ")
        assert f"data[{band}]" in result.findings[0]
        assert result["bands: chi2"].pvalue < 0.01


def test_many_data_sets_do_not_hide_a_gross_fault_behind_the_floor_of_its_pvalue():
    data = {f"star {index}": RNG.normal(size=10) + 9 * (index == 7) for index in range(30)}
    assert quick(None, data, lambda theta: dict.fromkeys(data, Normal(0, 1))).findings[0].startswith("star 7: ")


def test_simulators_are_called_once_for_all_and_may_be_mixed_with_families():
    calls = []

    def simulate(theta, rng):
        calls.append(1)
        return {"flux": rng.normal(theta[0], 3, 40), "counts": rng.poisson(theta[0], (6, 5))}

    result = quick(CHAIN, DATA, simulate=simulate, n_replicates=320, workers=1)
    assert len(calls) < 512 + 320 + 20
    assert result.findings[0].startswith("flux: chi2")
    mixed = quick(CHAIN, DATA, simulate=lambda theta, rng: simulate(theta, rng) | {"flux": Normal(theta[0], 1)})
    assert (mixed["flux"].family, mixed["counts"].family) == ("Normal", "Simulated")


def test_a_function_gets_the_dict_if_it_can_take_it_and_otherwise_each_data_set():
    def gap(data):
        return data["flux"].mean() - data["counts"].mean()

    def own_likelihood(theta, data):
        return -np.sum((data["flux"] - theta[0]) ** 2)

    result = quick(CHAIN, DATA, model, statistics=[gap, np.ptp, "mean"], log_likelihood=own_likelihood)
    np.testing.assert_allclose(result["gap"].real, gap(DATA))
    np.testing.assert_allclose(
        result["gap"].synthetic, result["flux"]["mean"].synthetic - result["counts"]["mean"].synthetic
    )
    assert result["log_likelihood"].real[0] == pytest.approx(own_likelihood(result.theta[0], DATA))
    assert result["counts"]["ptp"].real[0] == np.ptp(DATA["counts"])
    assert quick(CHAIN, DATA | {"flux": DATA["flux"] + 3}, model, statistics=gap).findings[0].startswith("gap: ")
    with pytest.raises(ValueError, match="KeyError: 'flx'"):
        quick(CHAIN, DATA, model, statistics=lambda data: data["flx"].sum())


def test_saving_and_exporting(tmp_path):
    fit = three_data_sets(np.random.default_rng(0))
    result = quick(fit.chain, fit.data | {"bands": fit.data["bands"] + 2}, fit.model, **fit.options)
    result.save(tmp_path / "joint.npz")
    again = load(tmp_path / "joint.npz")
    assert (str(again), again.severity, again.tensions) == (str(result), result.severity, result.tensions)
    assert_same(again["counts"], result["counts"])
    assert set(again.to_arviz().log_likelihood.data_vars) == set(fit.data)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"model": lambda theta: {"flux": Normal(3, 1)}}, "the data set 'counts' is missing"),
        ({"model": lambda theta: model(theta) | {"rv": Normal(0, 1)}}, "'rv'.*the data have no such data sets"),
        ({"model": lambda theta: Normal(3, 1)}, "expected a dict with the same keys"),
        ({"data": DATA["flux"]}, "the data are one array"),
        ({"model": lambda theta: model(theta) | {"flux": np.ones(40)}}, "'flux': It returned a ndarray"),
        (
            {"model": lambda theta: model(theta) | {"flux": Censored(Normal(3, 1), [1, 0])}},
            "'flux'.*upper_limits has shape",
        ),
        ({"model": lambda theta: model(theta) | {"counts": Mixture([Poisson(3)], [0.9])}}, "'counts'.*sum to 0.9"),
        (
            {"model": lambda theta: model(theta) | {"flux": Truncated(Normal(3, 1), 3)}},
            "'flux'.*outside the truncation",
        ),
        ({"data": DATA | {"counts": DATA["counts"] + 0.5}}, "'counts'.*expects a whole number"),
        ({"x": {"flux": np.arange(7)}}, r"'flux': x has shape \(7,\)"),
        ({"x": {"flux": np.arange(40), "count": 1}}, "x has the key 'count'"),
        ({"groups": {"flx": np.arange(40)}}, "groups has the key 'flx'"),
        ({"data": {}}, "expected a different name for each"),
    ],
)
def test_bad_input_names_the_data_set_and_the_cause(options, words):
    with pytest.raises(ValueError, match=words):
        quick(CHAIN, **{"data": DATA, "model": model} | options)


@pytest.mark.parametrize("vectorize", [False, True])
def test_calibrate_takes_the_same_models(vectorize):
    def two(theta):
        return {"a": Normal(theta[..., :1], np.ones(5)), "b": Normal(2 * theta[..., :1], np.ones(3))}

    def log_prob(theta, data, uses_b=1):
        first, second = data["a"] - theta[..., :1], data["b"] - 2 * theta[..., :1]
        return -0.5 * (np.sum(first**2, -1) + uses_b * np.sum(second**2, -1) + theta[..., 0] ** 2)

    options = {"n_mocks": 120, "walkers": 8, "steps": 150, "rng": 0, "progress": False, "vectorize": vectorize}
    assert not calibrate([stats.norm()], two, log_prob=log_prob, **options).report().alert
    partial = calibrate([stats.norm()], two, log_prob=lambda theta, data: log_prob(theta, data, 0), **options)
    assert "log_likelihood" in partial.tensions


def test_refine_takes_the_same_models():
    def summary(data):
        return [data["flux"].mean(), data["counts"].mean(axis=0).mean()]

    draws = refine(
        [stats.uniform(0.1, 20)], DATA, model, summary=summary, n_simulations=2000, rng=0, progress=False
    ).draws
    assert draws.weights @ draws.values[:, 0] == pytest.approx(
        0.8 * DATA["flux"].mean() + 0.2 * DATA["counts"].mean(), abs=0.08
    )


def test_one_data_sets_fault_does_not_get_anothers_chance_blamed():
    rng, level = np.random.default_rng(0), {"model": lambda theta: dict.fromkeys(range(13), Normal(0, 1))}
    results = [
        quick(None, dict(enumerate([rng.normal(3, 1, 30), *rng.normal(size=(12, 30))])), **level) for _ in range(12)
    ]
    blamed = [{key.partition(":")[0] for key in result.tensions} for result in results]
    assert all("0" in names for names in blamed)
    assert sum(len(names) > 1 for names in blamed) <= 2  # Each at 5% by itself would give about six.
    assert any("may well be chance" in note for result in results for note in result.notes)


def test_a_list_of_data_sets_is_told_to_be_a_dict():
    with pytest.raises(TypeError, match="pass a dict"):
        quick(None, [np.zeros(3), np.zeros(5)], lambda theta: Normal(0, 1))
