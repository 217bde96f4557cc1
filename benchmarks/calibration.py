"""The fault table, agreement with the `tarp` package, and refits against a loop of emcee samplers."""

from functools import partial

import emcee
import numpy as np

import ppc_widgets

from . import calibration_cases as cases
from . import calibration_faults as faults
from .common import on_all_cores, race, table

X = np.linspace(0, 1, 50)
WALKERS, STEPS = 32, 1000


def rejections(options, index):
    result = ppc_widgets.calibrate(**options, n_mocks=200, rng=index, workers=1, progress=False)
    ranks = min(result[key].pvalue for key in result.rank_keys) * len(result.rank_keys)
    return np.array([result.pvalue, *(result[key].pvalue for key in ("mass", "log_likelihood", "tarp")), ranks]) < 0.05


def fault_table():
    row = table("fault", "runs", "overall", "mass", "log-likelihood", "TARP", "ranks")
    rows = {
        fault: {"truths": cases.PRIOR, "model": cases.line, "fit": cases.faulty_fit(fault)} for fault in cases.FAULTS
    }
    rows |= {f"none: {name}": options for name, options in cases.AWKWARD.items()}
    for name, options in rows.items():
        runs = 300 if name.startswith("none") else 100
        row(name, runs, *on_all_cores(partial(rejections, options), runs).mean(axis=0))


def naming_table(runs=5):
    row = table("model", "fault", "size", "inference", f"named, of {runs}", "and within 20%", "quoted sizes")
    for fault in faults.FAULTS:
        named, sizes, right = on_all_cores(partial(faults.first_finding, fault), runs).T
        quoted = "" if np.isnan(sizes).all() else f"{np.nanmin(sizes):g} to {np.nanmax(sizes):g}"
        inference = "log_prob" if fault.by_log_prob else "fit"
        row(fault.model, fault.kind, fault.size, inference, int(named.sum()), int(right.sum()), quoted)


def tarp_agreement():
    import tarp

    from ppc_widgets.calibration import scores

    rng = np.random.default_rng(0)
    truths, references = rng.normal(size=(2, 500, 3))
    samples = truths + rng.normal(0, 0.5, (500, 3)) + rng.normal(0, 0.3, (1000, 500, 3))
    theirs, levels = tarp.get_tarp_coverage(samples, truths, references=references, norm=False)
    points = np.concatenate([truths[None], samples]).swapaxes(0, 1)
    ours = np.array(
        [scores.rank_of_first(scores.tarp_distances(*pair, np.ones(3)), rng) for pair in zip(points, references)]
    )
    gap = abs((ours[:, None] < levels[1:-1]).mean(axis=0) - theirs[1:-1]).max()
    print(f"\nLargest gap between our TARP curve and the tarp package's, on the same samples and references: {gap:.3f}")


def log_prob_rows(theta, data):
    return -0.5 * (
        ((data - theta[:, :1] * X - theta[:, 1:]) ** 2).sum(axis=1) + (theta**2).sum(axis=1) / cases.PRIOR_SD**2
    )


def log_prob_one(theta, data):
    return -0.5 * (((data - theta[0] * X - theta[1]) ** 2).sum() + theta @ theta / cases.PRIOR_SD**2)


def emcee_loop(mocks, vectorize):
    rng = np.random.default_rng(0)
    for truth in rng.normal(0, cases.PRIOR_SD, (mocks, 2)):
        data = rng.normal(truth[0] * X + truth[1])
        log_prob = log_prob_rows if vectorize else log_prob_one
        sampler = emcee.EnsembleSampler(WALKERS, 2, log_prob, args=[data], vectorize=vectorize)
        sampler.run_mcmc(truth + 0.01 * rng.normal(size=(WALKERS, 2)), STEPS)


def ours(mocks, vectorize):
    def model(theta):
        return ppc_widgets.Normal(theta[..., :1] * X + theta[..., 1:], 1)

    log_prob = log_prob_rows if vectorize else log_prob_one
    options = {"n_mocks": mocks, "walkers": WALKERS, "steps": STEPS, "vectorize": vectorize, "progress": False}
    return ppc_widgets.calibrate(cases.PRIOR, model, log_prob=log_prob, **options).pvalue


def refit_speed():
    row = table("vectorize", "ours, 500 mocks (s)", "emcee, 25 mocks × 20 (s)", "ratio")
    for vectorize in (True, False):
        mine, theirs = race(partial(ours, 500, vectorize), partial(emcee_loop, 25, vectorize), rounds=1)
        row(vectorize, mine, 20 * theirs, 20 * theirs / mine)


def student_t_run(df, index):
    data = np.random.default_rng([df, index]).standard_t(df, 50)
    options = {"rng": index, "workers": 1, "progress": False}
    refined = ppc_widgets.refine(cases.T_PRIOR, data, cases.student_t, summary=cases.tail_summary, **options)
    median = np.quantile(refined.draws.values[:, 1], 0.5, weights=refined.draws.weights, method="inverted_cdf")
    calibrate = partial(
        ppc_widgets.calibrate, model=cases.student_t, fit=cases.normal_fit, parameters=[0], n_mocks=1000, **options
    )
    return (median, refined.effective_size, calibrate(refined).pvalue < 0.05, calibrate(cases.T_PRIOR).pvalue < 0.05)


def student_t_story():
    row = table(
        "true df",
        "refined median df (range)",
        "effective size (least, median)",
        "rejected: refined truths",
        "diffuse truths",
    )
    for df in (1, 100):
        medians, sizes, refined, diffuse = on_all_cores(partial(student_t_run, df), 40).T
        row(
            df,
            f"{medians.min():.3g} to {medians.max():.3g}",
            f"{sizes.min():.0f}, {np.median(sizes):.0f}",
            refined.mean(),
            diffuse.mean(),
        )


def main():
    refit_speed()
    tarp_agreement()
    fault_table()
    naming_table()
    student_t_story()
