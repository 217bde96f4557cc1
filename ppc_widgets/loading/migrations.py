"""Bring a file's tree up to the current version, one version at a time."""

from collections.abc import Callable

import numpy as np

from ..results import schema
from ..results.entry_types import Tree
from .version1.upgrade import to_version_2


def _to_version_3(tree: Tree) -> Tree:
    """A check's sentences open with their statistic's key. Their pictures all use the mean residuals."""
    if tree["record"] == "CalibrationResult":
        return tree | {"sizes": {}, "subjects": [""] * len(tree["reading"]["findings"])}
    if tree["record"] != "CheckResult":
        return tree
    keys = [*(item["key"] for item in tree["comparisons"]), "KS plot"]
    faults = [
        {
            "key": next((key for key in keys if sentence.startswith(f"{key}: ")), ""),
            "residuals": tree["mean_residuals"],
            "data_set": "",
        }
        for sentence in tree["reading"]["findings"]
    ]
    new: Tree = {"faults": faults, "limits": np.empty(0, np.int8), "signal": np.empty(0)}
    new["is_normal"] = tree["family"] in ("Normal", "MultivariateNormal")
    new["fits_means"] = new["is_normal"] or tree["family"] in ("Poisson", "NegativeBinomial", "StudentT")
    coordinates = [item | {"title": ""} for item in tree["observed"]["coordinates"]]
    return tree | new | {"observed": tree["observed"] | {"name": "", "coordinates": coordinates}}


# Each takes a tree of the version that is its key, and returns a tree of the next.
MIGRATIONS: dict[int, Callable[[Tree], Tree]] = {
    1: to_version_2,
    2: _to_version_3,
}


def migrate(tree: Tree, version: int) -> Tree:
    for step in range(version, schema.VERSION):
        tree = MIGRATIONS[step](tree)
    return tree
