"""False alarms and power on the same data: the default check, its simulator, the log-likelihood alone, and ArviZ."""

from functools import partial

import numpy as np

from .common import on_all_cores, table
from .misfit_cases import KINDS, SETTINGS, as_simulator, checked

CORRECT_SETS, MISFIT_SETS = 1000, 200


def arviz_pvalue(result):
    """The test that `plot_ppc_pit` draws, on the same replicates."""
    import arviz
    from arviz_plots.plots.utils_ppc import get_ppc_pit

    tree = arviz.from_dict(
        {"posterior_predictive": {"y": result.replicates[None]}, "observed_data": {"y": result.observed.values}}
    )
    pit = get_ppc_pit(tree.posterior_predictive.dataset, tree.observed_data.dataset, ["chain", "draw"], "pot_c")
    values = pit.ecdf_pit.dataset
    return float(values.azstats.uniformity_test(dim=list(values.dims), method="pot_c")[0]["y"])


def score(setting, misfit, index):
    """Whether each method raises an alarm; then whether the first finding names the misfit, and how many there are."""
    fit = SETTINGS[setting][0](np.random.default_rng([len(setting), len(misfit), index]), misfit)
    result = checked(fit, index)
    pvalues = result["log_likelihood"].pvalue, arviz_pvalue(result), result.uniformity.pvalue
    alarms = result.report().alert, checked(as_simulator(fit), index).report().alert, *np.less(pvalues, 0.05)
    first = "".join(result.findings[:1]).partition(":")[0].partition("[")[0]
    return [*alarms, first in KINDS.get(misfit, ()), len(result.findings)]


def main():
    row = table(
        "setting", "misfit", "ours", "as a simulator", "log-likelihood", "ArviZ", "KS plot", "named", "findings"
    )

    def summarise(*labels, scores):
        row(*labels, *scores[:, :5].mean(axis=0), *scores[scores[:, 0] > 0, 5:].mean(axis=0))

    everything = []
    for setting, (_, misfits) in SETTINGS.items():
        scores = [
            on_all_cores(partial(score, setting, misfit), CORRECT_SETS if misfit == "none" else MISFIT_SETS)
            for misfit in misfits
        ]
        for misfit, each in zip(misfits, scores):
            summarise(setting, misfit, scores=each)
        summarise(setting, "**all misfits**", scores=np.vstack(scores[1:]))
        everything += scores[1:]
    summarise("all", "**all misfits**", scores=np.vstack(everything))
