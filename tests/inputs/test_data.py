import numpy as np
import pandas as pd
import pytest
from astropy import units
from astropy.table import MaskedColumn
from astropy.time import Time
from astropy.utils.masked import Masked
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from scipy import stats

from ppc_widgets import Binomial, Multinomial, MultivariateNormal, Normal, Poisson, UserFunctionError
from tests.helpers import assert_same, quick

RNG = np.random.default_rng(0)
X, Y, CHAIN = np.linspace(0, 1, 40), RNG.normal(5, 1, 40), RNG.normal(5, 0.16, 100)
COUNTS = RNG.poisson(200, 40)
GAPS = np.arange(40) % 7 == 3
ALL = {"statistics": ["default", "mean", "max", np.ptp]}


def level(theta):
    return Normal(theta[0], 1)


HIDDEN = np.where(GAPS, 1e9, Y)


@pytest.mark.parametrize(
    "data",
    [
        np.where(GAPS, np.nan, Y),
        np.ma.array(HIDDEN, mask=GAPS),
        Masked(HIDDEN, GAPS),
        Masked(HIDDEN * units.Jy, GAPS),
        MaskedColumn(HIDDEN, mask=GAPS),
        pd.Series(Y, dtype="Float64").mask(GAPS),
        [None if gap else value for gap, value in zip(GAPS, Y)],
    ],
)
def test_gaps_are_left_out_whatever_the_model_gives_there(data):
    result = quick(
        CHAIN, data, lambda theta: Normal(np.where(GAPS, np.nan, theta[0]), np.where(GAPS, -1, 1)), x=X, **ALL
    )
    assert_same(result, quick(CHAIN, Y[~GAPS], level, x=X[~GAPS], **ALL), 1e-12)
    assert "6 of 40 points" in result.notes[0]


def test_a_simulator_has_the_same_gaps():
    result = quick(
        CHAIN, np.where(GAPS, np.nan, Y), simulate=lambda theta, rng: np.where(GAPS, 1e9, rng.normal(theta[0], 1, 40))
    )
    assert result["max"].synthetic.max() < 12


@pytest.mark.parametrize(
    "model",
    [
        lambda theta: Normal(theta[0] * units.Jy, 1000 * units.mJy),
        lambda theta: Normal(theta[0], np.full(40, 1000) * units.mJy),
        lambda theta: stats.norm(1000 * theta[0] * units.mJy, 1 * units.Jy),
        lambda theta: MultivariateNormal(theta[0] * units.Jy, 1e6 * np.eye(40) * units.mJy**2),
    ],
)
def test_parameters_are_converted_to_the_datas_unit(model):
    result, plain = quick(CHAIN, Y * units.Jy, model), quick(CHAIN, Y, level)
    np.testing.assert_allclose(result.real, plain.real)


def test_a_simulators_unit_is_converted():
    result = quick(CHAIN, Y * units.Jy, simulate=lambda theta, rng: 1000 * rng.normal(theta[0], 1, 40) * units.mJy)
    assert result["mean"].synthetic.mean() == pytest.approx(5, abs=0.1)


def test_magnitudes_take_plain_magnitudes_as_errors():
    result = quick(CHAIN, Y * units.ABmag, lambda theta: Normal(theta[0] * units.ABmag, 1000 * units.mmag))
    np.testing.assert_allclose(result.real, quick(CHAIN, Y, level).real)


def test_units_that_cannot_be_reconciled():
    with pytest.raises(ValueError, match="sd is in 'm'"):
        quick(CHAIN, Y * units.Jy, lambda theta: Normal(theta[0], 1 * units.m))
    with pytest.raises(ValueError, match="the data have no unit"):
        quick(CHAIN, Y, lambda theta: Normal(theta[0] * units.Jy, 1 * units.mJy))


@pytest.mark.parametrize(("data", "mean"), [(Y[:, None], X), (Y, X[:, None])])
def test_a_column_against_a_row_gives_both_shapes(data, mean):
    with pytest.raises(ValueError, match=r"\(40, 1\)") as caught:
        quick(CHAIN, data, lambda theta: Normal(mean, 1))
    assert "(40,)" in str(caught.value)


@pytest.mark.parametrize(
    "convert",
    [
        list,
        lambda values: pd.Series(values, index=np.arange(40)[::-1]),
        *(lambda values, kind=kind: values.astype(kind) for kind in (">f8", ">i4", "i2", "u2", "f4")),
    ],
)
def test_containers_and_types_give_the_float64_result(convert):
    def run(convert):
        return quick(
            CHAIN,
            convert(COUNTS),
            lambda theta: Normal(convert(COUNTS[::-1]), convert(COUNTS)),
            x=convert(np.arange(40)),
            **ALL,
        )

    assert_same(run(convert), run(lambda values: values.astype(float)))


def test_counts_stored_as_floats():
    def model(theta):
        return Poisson(200)

    assert_same(quick(None, COUNTS.astype("f4"), model), quick(None, COUNTS, model))
    for bad in (3.5, -1):
        with pytest.raises(ValueError, match=rf"data\[2\] is {bad}"):
            quick(None, [1, 2, bad, 0.5], model)


def test_an_image_is_ordered_only_along_its_axes():
    result = quick(CHAIN, Y.reshape(5, 8), level, statistics=["default", lambda image: image[4, 7]])
    assert {"source", "trend[axis 0]", "trend[axis 1]"} <= set(result)
    assert "trend" not in result
    assert set(result["<lambda>"].real) == {Y[-1]}


def test_unsorted_x_gives_the_same_real_statistics():
    order = np.random.default_rng(0).permutation(40)
    np.testing.assert_allclose(quick(CHAIN, Y[order], level, x=X[order]).real, quick(CHAIN, Y, level, x=X).real)


def test_data_listed_by_value_are_not_taken_for_a_trend():
    assert "trend" not in quick(CHAIN, np.sort(Y), level)
    repeated = np.sort(np.random.default_rng(0).normal(5, 1, (4, 100)))
    assert not quick(None, repeated.ravel(), lambda theta: Normal(5, 1), x=np.repeat(np.arange(4), 100)).tensions


def test_dates_count_in_days():
    days = np.arange(40) * 2
    expected = quick(CHAIN, Y, level, x=days)
    for x in (Time(59_000 + days, format="mjd"), pd.date_range("2020-01-01", periods=40, freq="2D"), days * units.day):
        assert_same(quick(CHAIN, Y, level, x=x), expected, 1e-9)


def test_a_failure_at_some_draws_shows_the_draw_and_the_users_line():
    def fragile(theta):
        return Normal(theta[0], 1 / int(theta[0] != CHAIN[17]))

    with pytest.raises(UserFunctionError) as caught:
        quick(CHAIN, Y, fragile, n_replicates=4000)
    for part in (repr(float(CHAIN[17])), "1 / int(theta[0]", "ZeroDivisionError"):
        assert part in str(caught.value)


@given(st.sampled_from([1e-25, 1e-3, 1e25]), st.sampled_from([0, 2_459_000.5]))
def test_scale_and_offset_change_nothing(scale, offset):
    result = quick(
        (CHAIN + offset) * scale, (Y + offset) * scale, lambda theta: Normal(theta[0], scale), x=(X + offset) * scale
    )
    plain = quick(CHAIN, Y, level, x=X)
    np.testing.assert_allclose(result.real[:, 1:], plain.real[:, 1:], atol=1e-5)
    assert [item.below for _, item in result.items()] == [item.below for _, item in plain.items()]


@given(
    hnp.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=5),
    hnp.array_shapes(min_dims=0, max_side=5),
    st.floats(0, 1),
    st.sampled_from(["f8", "f2", ">i2", "u1"]),
)
def test_any_shape_and_mask_gives_the_right_answer_or_a_clear_error(shape, mean_shape, masked, dtype):
    rng = np.random.default_rng(0)
    data = np.ma.array(np.array(rng.uniform(0, 9, shape)).astype(dtype), mask=np.array(rng.random(shape)) < masked)
    mean = rng.normal(size=mean_shape)
    try:
        expected = stats.norm.logpdf(np.atleast_1d(data.data).astype(float), np.broadcast_to(mean, shape or (1,)), 2)[
            ~np.atleast_1d(data.mask)
        ]
    except ValueError:
        expected = []
    if len(expected):
        result = quick(None, data, lambda theta: Normal(mean, 2), n_replicates=16)
        assert result["log_likelihood"].real[0] == pytest.approx(expected.sum())
        assert "log_likelihood" in str(result)
    else:
        with pytest.raises(ValueError, match="shape"):
            quick(None, data, lambda theta: Normal(mean, 2))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data": np.broadcast_to(0.0, 10**10)}, "the limit is"),
        ({"data": ["a", "b"]}, "does not convert to real numbers"),
        ({"data": Y * 1j}, "complex"),
        ({"data": [1, np.inf]}, r"data\[1\] is infinite"),
        ({"x": X[1:]}, r"x has shape \(39,\)"),
        ({"x": np.where(GAPS, np.nan, X)}, r"x is not finite at data\[3\]"),
        ({"groups": ["a", "b"]}, r"groups has shape \(2,\)"),
    ],
)
def test_bad_data_are_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        quick(CHAIN, model=level, **({"data": Y} | options))


def test_a_million_points():
    data = np.random.default_rng(0).normal(size=1_000_000)
    result = quick(None, data, lambda theta: Normal(0, 1), n_replicates=16)
    assert result["chi2"].real[0] == pytest.approx(np.mean(data**2))
    assert result.replicates.nbytes < 20e6


TRIALS = np.arange(30, 70)
SUCCESSES = np.array([next((k for k in range(1, n) if k / n * n != k), 7) for n in TRIALS])
ROUNDED = {
    "float64": lambda k: k / TRIALS * TRIALS,
    "float32": lambda k: np.nextafter(np.float32(k), np.float32(0)),
    "float32 rates": lambda k: np.float32(k / TRIALS) * TRIALS,
}


@pytest.mark.parametrize("rounding", ROUNDED)
@pytest.mark.parametrize(
    "family",
    [
        lambda n: Poisson(15),
        lambda n: Binomial(n, 0.9),
        lambda n: stats.betabinom(n, 9, 1),
        lambda n: stats.Binomial(n=n, p=np.float64(0.9)) if hasattr(stats, "Binomial") else stats.binom(n, 0.9),
        lambda n: Multinomial(np.sum(n / len(n)) * len(n), np.full(40, 1 / 40)),
    ],
)
def test_counts_and_trials_are_whole_within_rounding(family, rounding):
    inexact = ROUNDED[rounding](SUCCESSES)
    assert (inexact != SUCCESSES).any()
    result = quick(None, inexact, lambda theta: family(inexact), workers=1, n_replicates=32)
    exact = quick(None, SUCCESSES, lambda theta: family(SUCCESSES), workers=1, n_replicates=32)
    np.testing.assert_array_equal(result["log_likelihood"].real, exact["log_likelihood"].real)


@pytest.mark.parametrize("rounding", ["float64", "float32"])
def test_simulated_counts_with_rounding_error_tie_with_the_real_ones(rounding):
    def run(convert):
        return quick(None, convert(SUCCESSES), simulate=lambda theta, rng: convert(rng.poisson(SUCCESSES)), workers=1)

    assert_same(run(ROUNDED[rounding]), run(np.array))


@pytest.mark.parametrize("fraction", [2.9999, 0.001, 1e6 + 0.5, np.float32(4e6 + 0.5), 1e12 + 0.25])
def test_a_real_fraction_is_no_count(fraction):
    with pytest.raises(ValueError, match=r"data\[1\] is .* whole number"):
        quick(None, [1, fraction], lambda theta: Poisson(3))


@pytest.mark.parametrize(("mean", "sd"), [(0, 1e-17), (1, 1e-9), (1e6 * np.arange(1, 41), 0.01)])
def test_precise_measurements_near_whole_numbers_are_not_rounded(mean, sd):
    data = mean + sd * (Y - 5)
    result = quick(None, data, lambda theta: Normal(mean, sd), workers=1)
    assert result["log_likelihood"].real[0] == pytest.approx(stats.norm.logpdf(data, mean, sd).sum())


ODD = np.arange(40) % 2
LETTERS, DAYS = np.array(["a", "b"])[ODD], np.datetime64("2020-01-01") + ODD


def with_gaps(labels, missing):
    return [missing if gap else label for gap, label in zip(GAPS, labels.tolist())]


@pytest.mark.parametrize(
    ("groups", "names"),
    [
        *[(with_gaps(LETTERS, missing), "ab") for missing in (None, np.nan, pd.NA, pd.NaT, np.ma.masked)],
        *[(pd.Series(with_gaps(LETTERS, None), dtype=kind), "ab") for kind in (object, "string", "category")],
        (np.array(with_gaps(LETTERS, None), np.dtypes.StringDType(na_object=None)), "ab"),
        (np.ma.array(LETTERS, mask=GAPS), "ab"),
        (MaskedColumn(LETTERS, mask=GAPS), "ab"),
        (Masked(ODD, GAPS), "01"),
        (with_gaps(ODD, np.nan), "01"),
        (pd.Series(ODD, dtype="Int64").mask(GAPS), "01"),
        (np.where(GAPS, np.nan, ODD), ["0.0", "1.0"]),
        (np.where(GAPS, np.datetime64("NaT"), DAYS), ["2020-01-01", "2020-01-02"]),
    ],
)
def test_a_point_without_a_label_is_in_no_group(groups, names):
    result = quick(None, Y, lambda theta: Normal(5, 1), groups=groups, statistics=["log_likelihood"], workers=1)
    assert list(result) == ["log_likelihood", *(f"log_likelihood[{name}]" for name in names)]
    density = stats.norm.logpdf(Y, 5)
    expected = [density.sum(), *(density[~GAPS & (odd == ODD)].sum() for odd in (0, 1))]
    assert [result[key].real[0] for key in result] == pytest.approx(expected)
    assert any("6 of 40 points have no group label" in note for note in result.notes)


def test_no_labels_at_all_give_no_groups():
    result = quick(CHAIN, Y, level, groups=[None] * 40, workers=1)
    assert_same(result, quick(CHAIN, Y, level, workers=1))
    assert result.plot().axes
