"""From a version 1 tree to a version 2 tree."""

from typing import Any

import numpy as np

from . import calibration_reading, check_reading, refinement_reading
from .calibration import Calibration
from .check import Check, Observed

Tree = dict[str, Any]


def _untagged(node: Any) -> Any:
    """Version 1 wraps each record as {"class": …, "fields": …}, and each other value as {"plain": …}."""
    if isinstance(node, list):
        return [_untagged(item) for item in node]
    if isinstance(node, np.ndarray):
        return node
    return node["plain"] if "plain" in node else {name: _untagged(item) for name, item in node["fields"].items()}


def _unchanged(saved: Tree, *names: str) -> Tree:
    return {name: saved[name] for name in names}


def _coordinates(observed: Observed) -> list[Tree]:
    if observed.x is None:
        return []
    name, _, unit = observed.x_name.partition(" [")  # It is "index", "x" or "x [unit]".
    return [
        {
            "name": name,
            "values": observed.x,
            "unit_name": unit.removesuffix("]"),
            "is_row_order": name == "index",
            "axis": None,
        }
    ]


def _groupings(observed: Tree) -> list[Tree]:
    codes = observed["group_codes"]
    return [] if codes is None else [{"name": "", "codes": codes, "labels": observed["group_names"]}]


def _check(saved: Tree) -> Tree:
    check = Check(saved)
    return {
        **_unchanged(saved, "draws", "seed", "family", "is_discrete", "run_notes"),
        **_unchanged(saved, "draw_index", "replicates", "pointwise", "fit_log_likelihood"),
        "reading": check_reading.report(check),
        "observed": {
            **_unchanged(saved["observed"], "values", "shape", "present", "unit_name"),
            "groupings": _groupings(saved["observed"]),
            "column_names": [],
            "coordinates": _coordinates(check.observed),
        },
        "settings": {**saved["settings"], "fitted": True},
        "comparisons": [
            {
                **vars(check.comparisons[column.key]),
                "key": column.key,
                "label": column.label,
                "group": column.group,
                "along": None,
                "remark": check_reading.verdict(check, column.key),
            }
            for column in check.columns
        ],
        "pvalue": check.pvalue,
        "tensions": check.tensions,
        "uniformity": vars(check.uniformity),
        "mean_residuals": check.profile.mean,
        "fitted_values": check.profile.mean[:0],
        "per_draw": 1,
        "kept_per_draw": 1,
    }


def _calibration(saved: Tree) -> Tree:
    calibration = Calibration(saved)
    reading = calibration_reading.report(calibration)
    return {
        **_unchanged(saved, "names", "fitted", "truths", "status", "scores", "quantiles"),
        **_unchanged(saved, "has_likelihood", "truths_are_draws", "first_error", "seed", "settings"),
        "reading": reading,
        "truths_doubt": "",
        "uniformities": {key: vars(test) for key, test in calibration.tests.items()},
        "pvalue": calibration.pvalue,
        "tensions": [row[0] for row in reading["rows"] if row[-1] == "tension"],
    }


def _refinement(saved: Tree) -> Tree:
    return {
        **_unchanged(saved, "draws", "prior_draws", "observed", "summaries"),
        **_unchanged(saved, "tolerance", "n_simulations", "seed", "settings"),
        "reading": refinement_reading.report(saved),
        "doubts": refinement_reading.doubts(saved),
    }


_UPGRADES = {"CheckResult": _check, "CalibrationResult": _calibration, "RefinementResult": _refinement}


def to_version_2(tree: Tree) -> Tree:
    return {"record": tree["class"], **_UPGRADES[tree["class"]](_untagged(tree))}
