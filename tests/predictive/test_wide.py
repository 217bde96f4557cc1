"""Covariates, images, cubes, catalogues and repeated measures."""

import io
import re

import numpy as np
import pandas as pd
import polars
import pytest
from astropy.table import Table

from benchmarks import wide, wide_cases
from benchmarks.misfit_cases import checked
from ppc_widgets import Normal, Poisson, load
from tests.helpers import assert_same, quick, texts

RNG = np.random.default_rng(0)
COVARIATES = dict(zip("abc", RNG.uniform(-1, 1, (3, 300))))
NOISE = RNG.normal(size=300)


def unit(data, **options):
    return quick(None, data, lambda theta: Normal(0, 1), **({"n_replicates": 500} | options))


def test_every_form_of_covariates_gives_the_same_numbers():
    columns, expected = list(COVARIATES.values()), unit(NOISE, x=COVARIATES)
    frame = pd.DataFrame(COVARIATES, index=np.arange(300)[::-1])
    for x in (frame, Table(COVARIATES), polars.DataFrame(COVARIATES), frame.to_records(index=False)):
        assert_same(unit(NOISE, x=x), expected)
    for x in (tuple(columns), columns, np.array(columns), np.column_stack(columns), np.column_stack(columns).tolist()):
        result = unit(NOISE, x=x)
        np.testing.assert_array_equal(result.real, expected.real)
        assert "trend[x2]" in result
    assert list(unit(NOISE, x={"a": columns[0]})) == list(unit(NOISE, x=columns[0][:, None]))


@pytest.mark.parametrize(
    ("signal", "words"),
    [
        (2 * COVARIATES["b"] ** 2 - 2 / 3, "trend[b]: residuals sag along b"),
        (1.5 * COVARIATES["a"] * COVARIATES["c"], "the product of a and c"),
        (NOISE * (np.exp(COVARIATES["c"] / 1.5) / 1.15 - 1), "spread[c]: scatter grows along c"),
        (np.resize([0.6, -0.6, 0], 300), "groups[site]: the groups of site differ"),
    ],
    ids=["a square", "an interaction", "scatter", "a category"],
)
def test_the_reading_names_the_covariate(signal, words):
    table = pd.DataFrame(COVARIATES | {"site": np.resize(["x", "y", "z"], 300)})
    assert words in unit(NOISE + signal, x=table).findings[0]


def test_columns_that_are_no_covariates_are_left_out_with_a_note():
    gappy, names = np.where(NOISE > 2, np.nan, 1 + COVARIATES["a"]), [f"star {row}" for row in range(300)]
    result = unit(NOISE, x=COVARIATES | {"y": NOISE, "name": names, "one": np.ones(300), "gappy": gappy})
    assert_same(result, unit(NOISE, x=COVARIATES))
    assert [re.search(r"x\['(\w+)'\]", note)[1] for note in result.notes] == ["y", "name", "one", "gappy"]


def test_a_covariate_of_the_wrong_length_is_named():
    with pytest.raises(ValueError, match=r"x\['b'\] has shape \(299,\)"):
        unit(NOISE, x={"a": COVARIATES["a"], "b": COVARIATES["b"][1:]})


@pytest.mark.parametrize("simulated", [False, True])
def test_the_fitted_values_are_searched_without_any_x(simulated):
    mean = 3 * COVARIATES["a"]
    how = {"simulate": lambda theta, rng: rng.normal(mean)} if simulated else {"model": lambda theta: Normal(mean, 1)}
    result = quick(None, mean + NOISE * np.exp(mean / 4) / 1.2, n_replicates=500, **how)
    assert result.findings[0].startswith("spread[fitted]: scatter grows along the fitted values")


def test_one_x_for_each_row():
    age = COVARIATES["a"][:100]
    assert "rise along x" in unit(NOISE.reshape(100, 3) + age[:, None], x=age).findings[0]


@pytest.mark.parametrize("name", wide.NAMED)
def test_a_fault_is_named_first(name):
    assert sum(wide.NAMED[name](1000 + index) for index in range(10)) >= 7


def test_regressions_power():
    misfits = [(family, misfit) for family, each in wide_cases.REGRESSION_MISFITS.items() for misfit in each]
    assert (
        np.mean([wide.flags_regression(*misfit, 3, 1000 + index) for misfit in misfits for index in range(12)]) > 0.67
    )


IMAGE = np.random.default_rng(1).normal(size=(48, 60))
ROW, COLUMN = np.indices(IMAGE.shape)


@pytest.mark.parametrize(
    ("image", "words"),
    [
        (
            IMAGE - 0.9 * np.exp(-((ROW - 30) ** 2 + (COLUMN - 14) ** 2) / 72),
            r"source: a deficit.*data\[(29|3[01]), 1[2-6]\]",
        ),
        (IMAGE + (COLUMN - 30) / 100, "rise along axis 1: a missed gradient"),
        ((IMAGE + 0.25 * np.roll(IMAGE, 1, 0)) / 1.03, r"neighbours.*r = 0.2\d along axis 0"),
        (IMAGE + 0.8 * ((ROW == 9) | (ROW == 10)), r"bump\[axis 0\].*data\[(9|10)\]"),
        (
            np.where(COLUMN < 20, np.nan, IMAGE + 3 * np.exp(-((ROW - 5) ** 2 + (COLUMN - 21) ** 2) / 4)),
            r"source.*data\[[4-6], 2[0-2]\]",
        ),
    ],
    ids=["an extended hole", "a gradient", "correlated pixels", "a stripe", "a source beside a mask"],
)
def test_faults_of_an_image(image, words):
    assert re.search(words, unit(image).findings[0])


def test_named_axes_are_searched_with_the_others_summed():
    energy, phase = np.linspace(1, 10, 40), np.linspace(0, 1, 30, endpoint=False)
    counts = np.random.default_rng(0).poisson(np.tile(3 + 1.5 * np.exp(-(((energy[:, None] - 6.5) / 0.3) ** 2)), 30))
    named, meshed = (
        quick(None, counts, lambda theta: Poisson(3), x=dict(zip(("energy", "phase"), x)), n_replicates=500)
        for x in ((energy[:, None], phase), np.meshgrid(energy, phase, indexing="ij"))
    )
    assert_same(named, meshed)
    assert re.match(r"bump\[energy\].* energy = 6\.[35]", named.findings[0])


def test_a_tables_columns_are_named_and_each_has_its_own_shape():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=["ra", "dec", "mag"])
    assert "dec and mag are correlated" in unit(table.assign(mag=0.9 * table.mag + 0.4 * table.dec)).findings[0]
    assert "[mag]" in unit(table.assign(mag=np.random.default_rng(1).uniform(-1.73, 1.73, 300) ** 3 / 1.96)).findings[0]


def test_any_number_of_groups_is_pooled():
    noise = np.random.default_rng(0).normal(size=(3000, 3))
    data = (noise + 0.2 * np.roll(noise, 1, axis=1)).ravel() / 1.02
    result = unit(data, x=np.tile(np.arange(3), 3000), groups=np.arange(9000) // 3, n_replicates=200)
    assert "autocorrelation[within groups]" in result.tensions
    assert len(list(result)) < 20


@pytest.mark.parametrize("case", ["counts regression, 10 covariates", "an image with a mask", "a cube", "a catalogue"])
def test_it_is_saved_drawn_and_the_same_on_workers(case, tmp_path):
    fit = wide_cases.CORRECT[case](np.random.default_rng(0))
    result = checked(fit, 0, 200)
    assert_same(checked(fit, 0, 200, workers=2), result)
    result.save(tmp_path / "result.npz")
    again = load(tmp_path / "result.npz")
    assert str(again) == str(result)
    for view in again.views:
        again.lightened(view).plot(view).savefig(io.BytesIO(), format="png", dpi=50)
    assert len(again.plot().axes) <= 20


def test_users_names_stay_text_in_the_new_views():
    awkward = "<b>$x_{</b>"
    assert awkward in texts(unit(NOISE, x={awkward: COVARIATES["a"], "b": COVARIATES["b"]}).plot("covariates"))
    assert awkward in texts(unit(IMAGE, x={awkward: ROW, "b": COLUMN}).plot("data"))
    assert awkward in texts(unit(pd.DataFrame(NOISE.reshape(-1, 2), columns=[awkward, "b"])).plot("data"))
