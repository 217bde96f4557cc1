"""A magic's body, as a function of `theta`, `rng` and perhaps `blobs`."""

import ast
import difflib
import keyword
import linecache
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from IPython.core.error import UsageError
from IPython.core.getipython import get_ipython

from ..families import BUILT_IN as FAMILIES
from ..inputs.chains import Fields
from ..jobs.variables import names_read


@dataclass(frozen=True)
class Parameters:
    """What the body's `theta` will be."""

    fields: Fields
    is_dict: bool = False  # As under emcee's `parameter_names`.
    has_chain: bool = True
    has_blobs: bool = False


def _is_theta(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and node.id == "theta"


def _refuse_slips(statements: list[ast.stmt], parameters: Parameters, namespace: Mapping[str, Any]) -> None:
    """Mistakes with `theta` that would otherwise fail on another line, or not at all."""
    nodes = [node for statement in statements for node in ast.walk(statement)]
    read, assigned = (
        {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, kind)}
        for kind in (ast.Load, ast.Store)
    )
    outside = [name for name in read - assigned - set(parameters.fields) if np.isscalar(namespace.get(name))]
    for node in nodes if "theta" not in assigned else ():
        if not isinstance(node, ast.Assign | ast.Subscript) or not _is_theta(node.value):
            continue
        targets = (
            node.targets[0].elts
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Tuple | ast.List)
            else []
        )
        if not parameters.has_chain and (targets or isinstance(node, ast.Subscript)):
            raise UsageError(
                f"Line {node.lineno} uses theta, but no CHAIN was given, as in: %%ppcheck sampler --data y"
            )
        if parameters.is_dict and targets:
            raise UsageError(
                f"Line {node.lineno} unpacks theta, which is a dict under parameter_names. The cell already has "
                f"{', '.join(parameters.fields)}: delete that line, or unpack theta.values()."
            )
        for name in (target.id for target in targets if isinstance(target, ast.Name) and target.id not in read):
            if twins := [other for other in outside if _is_slip(name, other)]:
                raise UsageError(
                    f"Line {node.lineno} sets {name}, which is never used, and the cell reads the notebook's own "
                    f"{twins[0]}. Is one of them mistyped? If not, call the unused one _{name}."
                )


def _is_slip(name: str, other: str) -> bool:
    is_close = difflib.SequenceMatcher(None, name.lower(), other.lower()).ratio() > 0.8 or sorted(name) == sorted(other)
    return is_close and not name.startswith("_")


def _parameter_lines(fields: Fields, used: set[str], vectorize: bool) -> str:
    """Assignments that give each parameter its name. Vectorised, a scalar one is a column, ready to broadcast."""
    lines = []
    for name, columns in fields.items():
        if name in used - {"theta", "rng"} and not keyword.iskeyword(name):
            # theta is a dict under emcee's parameter_names, or if the body uses it as one.
            column = f"theta[{':, ' if vectorize else ''}{columns}]"
            value = f"(theta[{name!r}] if theta.__class__ is {{}}.__class__ else {column})"
            lines.append(f"{name} = {value}{'[:, None]' if vectorize and not isinstance(columns, list) else ''}")
    return "\n".join(lines)


def _register(source: str) -> str:
    """A file name under which tracebacks find the cell's lines, and IPython its number."""
    shell = get_ipython()
    if shell is None or shell.history_manager is None:
        linecache.cache["<cell>"] = (len(source), None, source.splitlines(keepends=True), "<cell>")
        return "<cell>"
    # The count has already moved on to the next cell in IPython 9, so the history is asked.
    return shell.compile.cache(source, len(shell.history_manager.input_hist_raw) - 1)


def compile_body(
    body: str, namespace: Mapping[str, Any], parameters: Parameters, vectorize: bool
) -> Callable[..., Any]:
    """The function reads the notebook's names as they are now, and can change none of them."""
    source = "\n" + textwrap.dedent(body)  # Line 1 is the magic's own.
    filename = _register(source)
    try:
        statements = ast.parse(source, filename).body
        if not statements or not isinstance(last := statements[-1], ast.Expr | ast.Return):
            raise UsageError(
                "The cell must end with an expression: a distribution such as Normal(mean, sd), or a data set."
            )
        statements[-1] = ast.copy_location(ast.Return(last.value), last)
        used = {node.id for statement in statements for node in ast.walk(statement) if isinstance(node, ast.Name)}
        _refuse_slips(statements, parameters, namespace)
        takes_blobs = "blobs" in used and parameters.has_blobs
        module = ast.parse(f"def cell(theta, rng{', blobs' * takes_blobs}): pass")
        prologue = ast.parse(_parameter_lines(parameters.fields, used, vectorize)).body
        module.body[0].body = prologue + statements  # type: ignore[attr-defined]
        code = compile(module, filename, "exec")
    except SyntaxError as error:
        raise UsageError(f"SyntaxError in line {error.lineno} of the cell: {error.msg}.") from None
    known = FAMILIES | dict(namespace)
    scope: dict[str, Any] = {name: known[name] for name in names_read(code) if name in known} | {"__name__": "__main__"}
    shadowed = dict(scope)
    exec(code, scope)
    function = scope.pop("cell")
    scope.update(shadowed)
    function.role = "The cell"
    return function
