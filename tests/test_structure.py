"""Rules for the package's source that the linters do not cover."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[1]
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "ppc_widgets").rglob("*.py")
}
# Each of these looks into an object of another library.
FOREIGN_PACKAGE = "ppc_widgets.tracing."  # It stands in for arrays, tables and modules, and so passes any name on.
FOREIGN_LOOKUPS = {
    ("ppc_widgets.families.scipy_adapter", "sys.modules['scipy.stats']"),
    ("ppc_widgets.inputs.chains", "type(chain)"),
    ("ppc_widgets.jobs.frozen", "self._copy(value.__self__)"),
    ("ppc_widgets.jobs.task", "self._sink if threading.current_thread() is self._thread else self._stream"),
}


def nodes(module):
    """All of them, inside functions and under TYPE_CHECKING too."""
    return ast.walk(ast.parse(FILES[module].read_text(encoding="utf-8")))


def imports(module):
    package = module if FILES[module].name == "__init__.py" else module.rpartition(".")[0]
    found = set()
    for node in nodes(module):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            found |= {name if (name := f"{source}.{alias.name}") in FILES else source for alias in node.names}
    return found & FILES.keys()


def test_no_modules_import_each_other_in_a_circle():
    graph = {module: imports(module) for module in FILES}
    assert "ppc_widgets.predictive.figures" in graph["ppc_widgets.predictive.result"]  # It is inside a function.
    TopologicalSorter(graph).prepare()  # Its error lists the circle.


def test_only_the_migrations_use_the_frozen_reader():
    frozen = {module for module in FILES if module.startswith("ppc_widgets.loading.version1")}
    assert [module for module in FILES.keys() - frozen if imports(module) & frozen] == [
        "ppc_widgets.loading.migrations"
    ]


def test_nothing_is_dispatched_by_a_computed_name():
    computed = {
        (module, ast.unparse(node.args[0]))
        for module in FILES
        if not module.startswith(FOREIGN_PACKAGE)
        for node in nodes(module)
        if isinstance(node, ast.Call)
        and ast.unparse(node.func) == "getattr"
        and not isinstance(node.args[1], ast.Constant)
    }
    assert computed - FOREIGN_LOOKUPS == set()
