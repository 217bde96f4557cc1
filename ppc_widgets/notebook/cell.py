"""A magic's body, as a function of `theta` and `rng`."""

import ast
import keyword
import linecache
import textwrap
from collections.abc import Callable, Mapping
from typing import Any

from IPython.core.error import UsageError
from IPython.core.getipython import get_ipython

from ..families import BUILT_IN as FAMILIES
from ..inputs.chains import Fields
from ..jobs.variables import names_read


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


def compile_body(body: str, namespace: Mapping[str, Any], fields: Fields, vectorize: bool) -> Callable[..., Any]:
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
        module = ast.parse("def cell(theta, rng): pass")
        prologue = ast.parse(_parameter_lines(fields, used, vectorize)).body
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
