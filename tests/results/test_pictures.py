"""Each finding's picture shows its fault, the data view picks its scales, and both go into a user's figure."""

import astropy.units as u
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from ppc_widgets import Binomial, Censored, Normal, Poisson, load
from tests.helpers import quick, texts

X = np.linspace(0, 100, 400)
LABELS = np.arange(400) % 8


def noise(shape=400):
    return np.random.default_rng(0).normal(size=shape)


def of_residuals(z, **options):
    return quick(None, z, lambda theta: Normal(0, 1), **{"x": X, "n_replicates": 320} | options)


def drawn_points(axes):
    return np.vstack([line.get_xydata() for line in axes.lines if line.get_linestyle() == "None"])


ROWS, COLUMNS = np.indices((40, 40))
FAULTS = {
    "outlier": (noise() + 9 * (np.arange(400) == 250), {}, "the worst point among its neighbours"),
    "bump": (noise() + 3 * (abs(X - 70) < 1.5), {}, "close-up of the feature"),
    "trend": (noise() + ((X - 50) / 40) ** 2, {}, "the trend through the residuals"),
    "spread": (noise() * (0.4 + X / 90), {}, "the scatter of the residuals"),
    "periodogram": (noise() + np.sin(2 * np.pi * X / 7), {}, "the residuals folded at"),
    "autocorrelation": (np.convolve(noise(401), [0.7, 0.7], "valid"), {}, "each residual against the one before"),
    "chi2": (1.6 * noise(), {}, "the residuals against the model's noise"),
    "groups": (noise() + LABELS % 2, {"groups": LABELS}, "each group's mean residual"),
    "slopes": (noise() + (LABELS % 2 - 0.5) * (X - 50) / 20, {"groups": LABELS}, "each group's own slope"),
    "interaction": (
        noise() + (X - 50) / 30 * np.cos(9 * X),
        {"x": {"a": X, "b": np.cos(9 * X)}},
        "the residuals along a product",
    ),
    "dependence": (noise((400, 3)) + noise((400, 1)) * [1, 1, 0], {"x": None}, "the residuals of two columns"),
    "source": (noise((40, 40)) + 4 * (np.hypot(ROWS - 9, COLUMNS - 30) < 2), {"x": None}, "close-up of the residuals"),
    "neighbours": (noise((40, 41))[:, 1:] + noise((40, 41))[:, :-1], {"x": None}, "pixel by pixel"),
}


def picture_of(name):
    z, options, _ = FAULTS[name]
    return of_residuals(z, statistics=[name], **options).plot(finding=0)


@pytest.mark.parametrize("name", FAULTS)
def test_each_kind_of_finding_has_its_own_picture(name):
    assert FAULTS[name][2] in " ".join(texts(picture_of(name)))


@pytest.mark.parametrize(("name", "place"), [("outlier", X[250]), ("bump", 70)])
def test_a_close_up_is_around_the_fault(name, place):
    low, high = picture_of(name).axes[0].get_xlim()
    assert low < place < high < low + 40


def test_the_fold_lines_the_period_up():
    phase, z = drawn_points(picture_of("periodogram").axes[0]).T
    assert np.corrcoef(np.sin(2 * np.pi * phase), z)[0, 1] > 0.5


def test_a_second_finding_is_drawn_without_the_first_and_survives_saving(tmp_path):
    result = of_residuals(FAULTS["periodogram"][0] + 30 * (np.arange(400) == 250))
    result.save(tmp_path / "two.npz")
    for copy in (result, load(tmp_path / "two.npz")):
        assert [sentence.split(":")[0] for sentence in copy.findings] == ["outlier", "periodogram"]
        assert abs(drawn_points(copy.plot(finding=1).axes[0])[:, 1]).max() < 6
    with pytest.raises(ValueError, match="has 2, counted from 0"):
        result.plot(finding=2)


def test_a_spectrum_over_decades_has_log_axes_its_units_and_its_limits():
    energy = np.geomspace(0.3, 100, 30)
    flux, is_limit = 1e-11 * energy**-2, energy > 90
    data = flux * (1 + 0.1 * noise(30) + is_limit) / u.cm**2
    result = quick(None, data, lambda theta: Censored(Normal(flux, flux / 10), is_limit), x=energy * u.TeV)
    figure = result.plot("data")
    assert (figure.axes[0].get_xscale(), figure.axes[0].get_yscale()) == ("log", "log")
    assert all(word in " ".join(texts(figure)) for word in ("TeV", "cm", "upper limit"))


def test_ticks_of_a_normalised_flux_are_the_values_themselves():
    table = pd.DataFrame({"bjd": 2458000 + X / 100, "flux": 1 + 1e-5 * noise()})
    figure = quick(None, table["flux"], lambda theta: Normal(1, 1e-5), x=table["bjd"]).plot("data")
    figure.canvas.draw()
    for axis in (figure.axes[0].yaxis, figure.axes[1].xaxis):
        ticks = [(tick.get_loc(), tick.label1.get_text()) for tick in axis.get_major_ticks() if tick.label1.get_text()]
        assert len(ticks) > 2
        assert all(float(text) == pytest.approx(place, rel=1e-12) for place, text in ticks)
    assert {"bjd", "flux"} <= set(texts(figure))


def test_binary_data_and_many_points_are_binned():
    rates = quick(None, (noise() > 0) * 1, lambda theta: Binomial(1, 0.5), x=X).plot("data")
    assert "share of ones" in texts(rates)
    assert (abs(drawn_points(rates.axes[0])[:, 1] - 0.5) < 0.4).all()
    many = of_residuals(noise(30_000), x=np.arange(30_000), n_replicates=64)
    assert len(drawn_points(many.plot("data").axes[0])) == 300
    assert len(drawn_points(many.plot(xlim=(1000, 1049)).axes[0])) == 50


@pytest.mark.parametrize(("options", "words"), [({"xlim": (200, None)}, "runs from 0 to 100"), ({"ax": 1}, "Axes")])
def test_a_bad_range_or_host_is_named(options, words):
    with pytest.raises((ValueError, TypeError), match=words):
        of_residuals(noise()).plot("data", **options)


@pytest.mark.parametrize("layout", [None, "constrained"])
def test_every_view_stays_within_the_users_axes_or_subfigure(results, layout):
    for result in results.values():
        for view in result.views:
            figure = Figure((20, 9), layout=layout)
            left, right = figure.subfigures(1, 2)
            mine, other = left.subplots(1, 2, width_ratios=[5, 1])
            assert result.plot(view, ax=mine) is figure is result.plot(view, fig=right)
            figure.draw_without_rendering()
            assert mine.get_visible()
            assert not other.has_data()
            for side, low, high in ((left, 0, other.bbox.x0), (right, right.bbox.x0, figure.bbox.x1)):
                made = [axes for axes in side.axes if axes is not other and axes.get_visible()]
                assert any(axes.has_data() or axes.texts for axes in made), view
                assert all(low <= axes.bbox.x0 and axes.bbox.x1 <= high for axes in made), view


def test_tables_are_columns_that_pandas_takes(results):
    for result in results.values():
        assert len(pd.DataFrame(result.table))
    check, calibration = results["check"], results["calibration"]
    row = pd.DataFrame(check.table).set_index("statistic").loc["chi2"]
    assert (row.pvalue, row.below) == (check["chi2"].pvalue, check["chi2"].below)
    assert list(calibration.table["pvalue"]) == [item.pvalue for _, item in calibration.items()]
    assert set(results["joint"].table["data_set"]) == {"flux", "counts"}


def test_severity_ranks_objects_whose_pvalues_are_all_at_the_floor():
    checks = [of_residuals(noise() + size * np.sin(X)) for size in (0, 0.8, 1.2, 1.6, 2)]
    assert len({result.pvalue for result in checks[1:]}) == 1
    severities = [result.severity for result in checks]
    assert severities == sorted(set(severities))
    assert severities[0] < 2 < 3 < severities[1]


def test_a_joint_fits_finding_is_its_data_sets():
    data = {"counts": np.random.default_rng(0).poisson(3, 20), "rv": FAULTS["periodogram"][0]}
    result = quick(None, data, lambda theta: {"counts": Poisson(3), "rv": Normal(0, 1)}, x={"rv": X})
    shown = " ".join(texts(result.plot(finding=0)))
    assert "rv: periodogram" in shown
    assert "folded at" in shown
    assert {"counts", "rv"} <= set(texts(result.plot("data")))
