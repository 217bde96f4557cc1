"""A saved refinement in plain words."""

from typing import Any

import numpy as np

from ...arrays import Array
from .text import number_text, report_tree

_LEAST_EFFECTIVE_SHARE = 0.25


def _effective_size(draws: dict[str, Any]) -> float:
    weights = draws["weights"]
    return float(len(draws["values"]) if weights is None else 1 / (weights @ weights))


def _names(draws: dict[str, Any]) -> list[str]:
    names = [f"theta[{column}]" for column in range(draws["values"].shape[1])]
    for name, columns in draws["fields"].items():
        for index, column in np.ndenumerate(columns):
            names[column] = f"{name}[{', '.join(map(str, index))}]" if index else name
    return names


def _interval(values: Array, weights: Array | None) -> str:
    low, middle, high = np.quantile(values, [0.05, 0.5, 0.95], weights=weights, method="inverted_cdf")
    return "{} ({} to {})".format(*(number_text(value, (high - low) / 4) for value in (middle, low, high)))


def doubts(saved: dict[str, Any]) -> list[str]:
    draws, observed, summaries, found = saved["draws"], saved["observed"], saved["summaries"], []
    if _effective_size(draws) < _LEAST_EFFECTIVE_SHARE * len(draws["values"]):
        found.append("A few draws hold most of the weight: run more simulations, or use fewer summaries.")
    missed = (observed < summaries.min(axis=0)) | (observed > summaries.max(axis=0))
    if missed.any():
        found.append(
            f"No kept simulation reaches the real value of summary {np.flatnonzero(missed).tolist()}: the search "
            "has not arrived, or the model and prior cannot produce these data."
        )
    return found


def report(saved: dict[str, Any]) -> dict[str, Any]:
    draws, found = saved["draws"], doubts(saved)
    rows = [
        (name, _interval(prior, None), _interval(refined, draws["weights"]), "")
        for name, prior, refined in zip(_names(draws), saved["prior_draws"].T, draws["values"].T)
    ]
    kept, size = f"{len(draws['values']):,} of {saved['n_simulations']:,}", _effective_size(draws)
    headline = f"Kept {kept} simulations; effective sample size {size:.0f}."
    approximate = (
        f"The effective sample size is {size:.0f}. The draws are approximate: wider than the "
        "posterior, and blind to whatever the summaries leave out."
    )
    header = ("parameter", "prior: median (90%)", "refined: median (90%)", "")
    return report_tree(headline, (), bool(found), header, rows, [*saved["run_notes"], *found, approximate])
