"""Every SciPy distribution either works as a model, or is refused by name."""

from functools import cache

import numpy as np
import pytest
from scipy import special, stats
from scipy.stats._distr_params import distcont, distdiscrete
from scipy.stats._multivariate import multi_rv_generic

from ppc_widgets import UserFunctionError
from tests.helpers import quick


def names_of(kind):
    return [name for name in dir(stats) if isinstance(getattr(stats, name), kind)]


def run(chain, data, distribution_at, **options):
    """A small check of a model of one parameter. Building a distribution is slow, so each is built once."""
    built = cache(distribution_at)
    return quick(chain, data, lambda theta: built(theta[0]), **({"workers": 1, "n_replicates": 32} | options))


def assert_log_likelihood(result, log_likelihood_at):
    expected = cache(log_likelihood_at)
    assert len(np.unique(result.theta)) > 1
    np.testing.assert_allclose(result["log_likelihood"].real, [expected(t) for t in result.theta[:, 0]], rtol=1e-8)


# Draws this close together leave the PIT values at the CDF, yet give log-likelihoods that tell them apart.
CHAIN = np.array([1, 1.0001] * 10)
SHAPES = {name: shapes for name, shapes in [*distcont, *distdiscrete] if isinstance(name, str)}
SHAPES["trapz"] = SHAPES["trapezoid"]  # Its other name, in SciPy 1.15.
CIRCULAR = {"vonmises": 4.0, "wrapcauchy": 0.6}
# SciPy integrates these numerically, point by point, and samples some by inverting that integral.
SLOW = {"studentized_range": 1, "levy_stable": 3, "gausshyper": 3, "genhyperbolic": 3, "kstwo": 3, "ksone": 3}


def frozen(name, t):
    generic = getattr(stats, name)
    shapes = [np.multiply(shape, t).tolist() if np.any(np.mod(shape, 1)) else shape for shape in SHAPES[name]]
    return generic(*shapes, loc=2) if isinstance(generic, stats.rv_discrete) else generic(*shapes, loc=t, scale=2 * t)


def assert_univariate(distribution_at, data, is_discrete=False, test_sampler=True):
    result, first = run(CHAIN, data, distribution_at), distribution_at(1.0)
    density = "logpmf" if is_discrete else "logpdf"
    assert_log_likelihood(result, lambda t: getattr(distribution_at(t), density)(data).sum())
    upper = first.cdf(data)
    lower = upper - first.pmf(data) if is_discrete else upper
    assert (result.uniformity.values > lower - 0.01).all()
    assert (result.uniformity.values < upper + 0.01).all()
    if test_sampler:
        uniform = first.cdf(result.replicates)
        if is_discrete:
            uniform -= np.random.default_rng(1).random(uniform.shape) * first.pmf(result.replicates)
        assert stats.kstest(uniform.ravel(), "uniform").pvalue > 1e-5


@pytest.mark.parametrize("name", sorted(set(names_of(stats.rv_continuous)) - set(CIRCULAR)))
def test_continuous(name):
    data = frozen(name, 1.0).rvs(SLOW.get(name, 10), random_state=0)
    assert_univariate(lambda t: frozen(name, t), data, test_sampler=name not in SLOW)


@pytest.mark.parametrize("name", names_of(stats.rv_discrete))
def test_discrete(name):
    assert_univariate(lambda t: frozen(name, t), frozen(name, 1.0).rvs(20, random_state=0), is_discrete=True)


SIZES = np.arange(8, 20)
BY_POINT = {
    "hypergeom": lambda t, n: stats.hypergeom(40, 15 + (t > 1), n),
    "nhypergeom": lambda t, n: stats.nhypergeom(40, 15 + (t > 1), n),
    "betabinom": lambda t, n: stats.betabinom(n, 2 * t, 3),
    "betanbinom": lambda t, n: stats.betanbinom(n, 9 * t, 3),
    "nchypergeom_fisher": lambda t, n: stats.nchypergeom_fisher(40, 15, n, 2 * t),
    "nchypergeom_wallenius": lambda t, n: stats.nchypergeom_wallenius(40, 15, n, 2 * t),
    "randint": lambda t, n: stats.randint(0, n + (t > 1)),
    "zipfian": lambda t, n: stats.zipfian(1.5 * t, n),
    "binom": lambda t, n: stats.binom(n, 0.4 * t, loc=0),
    "poisson_binom": lambda t, n: stats.poisson_binom(np.outer(n / 20, [0.2, 0.9, 0.5 * t])),
}


@pytest.mark.parametrize("name", BY_POINT)
def test_counts_as_parameters_vary_by_point_and_may_have_rounding_error(name):
    data = BY_POINT[name](1.0, SIZES).rvs(len(SIZES), random_state=0)
    result = run(CHAIN, data, lambda t: BY_POINT[name](t, np.nextafter(SIZES, 0)))
    assert_log_likelihood(result, lambda t: BY_POINT[name](t, SIZES).logpmf(data).sum())
    assert np.isfinite(result["log_likelihood"].synthetic).all()


def test_a_fraction_is_kept_where_scipy_takes_one():
    result = run([1e-8, 2.5] * 10, [0, 1, 3], lambda t: stats.nbinom(t, 0.5))
    assert_log_likelihood(result, lambda t: stats.nbinom(t, 0.5).logpmf([0, 1, 3]).sum())


NEW_STYLE = {
    "Normal": lambda t: stats.Normal(mu=t, sigma=2),
    "Uniform": lambda t: stats.Uniform(a=-t, b=t),
    "Logistic": lambda t: stats.Logistic() * t,
    "Binomial": lambda t: stats.Binomial(n=12, p=0.3 * t),
    "Mixture": lambda t: stats.Mixture([stats.Normal(mu=t), stats.Normal(mu=5.0)], weights=[0.3, 0.7]),
    "make_distribution": lambda t: stats.make_distribution(stats.gamma)(a=2 * t),
    "truncate": lambda t: stats.truncate(stats.Normal(mu=t), 0, 3),
    "order_statistic": lambda t: stats.order_statistic(stats.Normal(mu=t), r=2, n=5),
    "exp": lambda t: stats.exp(stats.Normal(mu=t)),
    "log": lambda t: stats.log(stats.Uniform(a=t, b=4)),
    "abs": lambda t: stats.abs(stats.Normal(mu=t)),
}
NEW_CLASSES = {name for name in names_of(type) if hasattr(getattr(stats, name), "icdf")}


@pytest.mark.parametrize("name", sorted(NEW_CLASSES | set(NEW_STYLE) & set(dir(stats))))
def test_new_style(name):
    data = NEW_STYLE[name](1.0).sample(10, rng=np.random.default_rng(0))
    assert_univariate(NEW_STYLE[name], data, is_discrete=name == "Binomial")


COV = np.array([[2, 0.5, 0], [0.5, 1, 0.2], [0, 0.2, 1]])
MULTIVARIATE = {
    "dirichlet": lambda t: stats.dirichlet([2 * t, 3, 4]),
    "dirichlet_multinomial": lambda t: stats.dirichlet_multinomial([2 * t, 3, 4], 12),
    "invwishart": lambda t: stats.invwishart(9, t * COV),
    "matrix_normal": lambda t: stats.matrix_normal(np.full((3, 1), t), COV),
    "matrix_t": lambda t: stats.matrix_t(np.full((3, 2), t), COV, df=7),
    "multinomial": lambda t: stats.multinomial(12, [0.25 * t, 0.5 - 0.25 * t, 0.5]),
    "multivariate_hypergeom": lambda t: stats.multivariate_hypergeom([8 + (t > 1), 9, 10], 12),
    "multivariate_normal": lambda t: stats.multivariate_normal([t, 0, 1], t * COV),
    "multivariate_t": lambda t: stats.multivariate_t([t, 0, 1], COV, df=5),
    "random_table": lambda t: stats.random_table([6, 9], [4, 5, 6]),
    "vonmises_fisher": lambda t: stats.vonmises_fisher([0, 0.6, 0.8], 5 * t),
    "wishart": lambda t: stats.wishart(5, t * COV),
}
REFUSED = {
    "normal_inverse_gamma": (),
    "ortho_group": (3,),
    "random_correlation": ([0.5, 1, 1.5],),
    "special_ortho_group": (3,),
    "uniform_direction": (3,),
    "unitary_group": (3,),
}


@pytest.mark.parametrize("name", names_of(multi_rv_generic))
def test_multivariate(name):
    if name in REFUSED:
        with pytest.raises(UserFunctionError, match=rf"scipy\.stats\.{name} .*Use simulate="):
            run(CHAIN, np.eye(3), lambda t: getattr(stats, name)(*REFUSED[name]))
        return
    at = MULTIVARIATE[name]
    data = (at(1.0) if hasattr(at(1.0), "rvs") else MULTIVARIATE["multinomial"](1.0)).rvs(size=3, random_state=0)
    density = "logpmf" if hasattr(at(1.0), "logpmf") else "logpdf"
    result = run(CHAIN, data, at)
    assert_log_likelihood(result, lambda t: sum(map(getattr(at(t), density), data)))
    assert np.isfinite(result["log_likelihood"].synthetic).all()


@pytest.mark.parametrize(
    "at",
    [
        lambda t: stats.dirichlet_multinomial([2 * t, 3, 4], [6, 20]),
        lambda t: stats.dirichlet_multinomial([[2 * t, 3, 4], [0.5, 1, 1]], [6, 20]),
        lambda t: stats.multivariate_hypergeom([[8 + (t > 1), 9, 10], [5, 20, 9]], [6, 20]),
    ],
)
def test_rows_of_counts_may_have_their_own_totals(at):
    data = np.array([[1, 2, 3], [4, 10, 6]])
    result = run(CHAIN, data, at, n_replicates=1000)
    assert_log_likelihood(result, lambda t: at(t).logpmf(data).sum())
    replicates = result.replicates.reshape(-1, 2, 3)
    assert (replicates.sum(axis=-1) == [6, 20]).all()
    np.testing.assert_allclose(replicates.mean(axis=0), at(1.0).mean(), rtol=0.15)
    np.testing.assert_allclose(replicates.var(axis=0), at(1.0).var(), rtol=0.25)


@pytest.mark.parametrize("name", ["gamma", "dirichlet"])
def test_a_distribution_without_its_parameters_is_named(name):
    with pytest.raises(UserFunctionError, match=rf"scipy\.stats\.{name} itself"):
        run(CHAIN, [0.2, 0.8], lambda t: getattr(stats, name))


def test_impossible_multivariate_data_name_the_distribution():
    with pytest.raises(ValueError, match=r"scipy\.stats\.dirichlet cannot have given"):
        run(CHAIN, [0.5, 0.5, 0.5], MULTIVARIATE["dirichlet"])


def offsets_from_peak(name, size, rng):
    return (getattr(stats, name).rvs(CIRCULAR[name], size=size, random_state=rng) + np.pi) % (2 * np.pi) - np.pi


def circular_log_density(name, offsets):
    shape = CIRCULAR[name]
    if name == "vonmises":
        return shape * np.cos(offsets) - np.log(2 * np.pi * special.i0(shape))
    return np.log((1 - shape**2) / (2 * np.pi * (1 + shape**2 - 2 * shape * np.cos(offsets))))


@pytest.mark.parametrize("name", CIRCULAR)
@pytest.mark.parametrize(
    ("loc", "start", "scale"), [(3, -np.pi, 1), (0.2, 0, 1), (-9, 4 * np.pi, 1), (350, 0, 180 / np.pi)]
)
def test_angles_may_be_written_in_any_turn(name, loc, start, scale):
    offsets, turn = offsets_from_peak(name, 60, 0), 2 * np.pi * scale
    data = start + (loc + scale * offsets - start) % turn
    result = run(CHAIN, data, lambda t: getattr(stats, name)(CIRCULAR[name], loc + t - 1, scale))
    assert_log_likelihood(
        result, lambda t: np.sum(circular_log_density(name, offsets - (t - 1) / scale) - np.log(scale))
    )
    circle = np.linspace(-np.pi, np.pi, 20_001)
    mass = np.exp(circular_log_density(name, circle)).cumsum()
    np.testing.assert_allclose(result.uniformity.values, np.interp(offsets, circle, mass / mass[-1]), atol=1e-3)
    assert start <= result.replicates.min() < result.replicates.max() <= start + turn
    drawn = ((result.replicates.ravel() - loc) / scale + np.pi) % (2 * np.pi) - np.pi
    assert stats.ks_2samp(drawn, offsets_from_peak(name, 2000, 1)).pvalue > 1e-4


@pytest.mark.parametrize("name", CIRCULAR)
def test_fitted_angles_raise_few_false_alarms(name):
    rng, circle, alarms = np.random.default_rng(0), np.linspace(-np.pi, np.pi, 300, endpoint=False), 0
    at = cache(lambda loc: getattr(stats, name)(CIRCULAR[name], loc))
    for seed in range(150):
        data = (rng.uniform(-np.pi, np.pi) + offsets_from_peak(name, 40, rng)) % (2 * np.pi)
        posterior = special.softmax(circular_log_density(name, data - circle[:, None]).sum(axis=1))
        alarms += run(rng.choice(circle, 200, p=posterior), data, at, n_replicates=200, rng=seed).pvalue < 0.05
    assert 0.01 <= alarms / 150 <= 0.095
