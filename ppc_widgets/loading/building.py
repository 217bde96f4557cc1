"""Make a result from a tree of the current version."""

from dataclasses import MISSING, fields
from typing import Any, TypeAlias

from ..calibration.result import CalibrationResult
from ..inputs.coordinates import Coordinate
from ..inputs.dataset import Dataset
from ..inputs.draws import Draws
from ..inputs.groups import Grouping
from ..inputs.selection import Trace
from ..predictive.joint_result import JointResult
from ..predictive.record import Comparison, Fault
from ..predictive.result import CheckResult
from ..refinement.result import RefinementResult
from ..results import schema
from ..results.entry_types import Tree
from ..results.report import Report
from ..uniformity.ks import Uniformity

AnyResult: TypeAlias = CheckResult | JointResult | CalibrationResult | RefinementResult

# By record name. Only these are ever built, whatever a file asks for.
CLASSES: dict[str, type] = {
    "CalibrationResult": CalibrationResult,
    "CheckResult": CheckResult,
    "Comparison": Comparison,
    "Coordinate": Coordinate,
    "Dataset": Dataset,
    "Fault": Fault,
    "JointResult": JointResult,
    "Grouping": Grouping,
    "Draws": Draws,
    "RefinementResult": RefinementResult,
    "Report": Report,
    "Trace": Trace,
    "Uniformity": Uniformity,
}


def _build(name: str, entries: dict[str, Any]) -> Any:
    # No constructor runs: that of `Draws` would select from the chain again.
    built: Any = object.__new__(CLASSES[name])
    for field in fields(built):
        if field.name in entries:
            vars(built)[field.name] = entries[field.name]
        elif field.default_factory is not MISSING:
            vars(built)[field.name] = field.default_factory()
        elif field.default is not MISSING:
            vars(built)[field.name] = field.default
    return built


def build_result(tree: Tree) -> AnyResult:
    return schema.RESULTS[tree["record"]].from_node(tree, _build)
