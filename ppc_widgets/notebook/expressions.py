"""The values on a magic's line, which are Python expressions, and the names that they give to things."""

import ast
import inspect
import os
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from IPython.core.error import UsageError

from ..families.convention import required_arguments
from ..inputs.chains import FILE_SUFFIXES
from ..inputs.draws import Draws
from ..inputs.joint import Key
from ..statistics import BUILT_IN
from .variables import THETA_NAMES, Namespace

_BARE = ("values", "value", "data")  # Attributes that only strip a column of its labels or its unit.


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] in "'\"" and text[0] not in text[1:-1] else text


def _tree(text: str) -> ast.expr:
    return ast.parse(_unquoted(text).strip(), mode="eval").body


def evaluate(text: str, what: str, namespace: Namespace) -> Any:
    source = _unquoted(text)
    try:
        return eval(source, {"Draws": Draws, **namespace})
    except Exception as error:
        if what in ("chain", "truths") and (os.path.isfile(source) or source.endswith(FILE_SUFFIXES)):
            return source
        flag = what.upper() if what in ("chain", "truths") else "--" + what.replace("_", "-")
        raise UsageError(f"Cannot evaluate {flag} {text}: {type(error).__name__}: {error}") from None


def _name(node: ast.expr) -> str:
    """As it is written; but `table["age"]` by its column, and `flux.value` or `flux[good]` as flux."""
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant) and isinstance(node.slice.value, str):
        return node.slice.value
    if (isinstance(node, ast.Attribute) and node.attr in _BARE) or (
        isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Name | ast.Slice)
    ):
        return _name(node.value)
    return ast.unparse(node)


def covariates(text: str, what: str, namespace: Namespace) -> Any:
    """Several, with commas between, are named as they are written."""
    value, tree = evaluate(text, what, namespace), _tree(text)
    if not isinstance(tree, ast.Tuple | ast.List) or len(value) != len(tree.elts) or not all(map(np.ndim, value)):
        return value
    if any(isinstance(node, ast.List | ast.Tuple) for node in tree.elts):
        return value
    names = list(map(_name, tree.elts))
    return dict(zip(names if len(set(names)) == len(names) else map(ast.unparse, tree.elts), value))


def titles(data_text: str, x_text: str, data: Any) -> dict[Key, tuple[str, str]]:
    """What the line calls each data set and its x, for the pictures' axes."""

    def title(text: str, key: Key) -> str:
        node = _tree(text) if text else None
        if isinstance(node, ast.Dict):
            node = next(
                (item for name, item in zip(node.keys, node.values) if getattr(name, "value", None) == key), None
            )
        elif key is not None:
            return ""
        return "" if node is None or isinstance(node, ast.List | ast.Tuple | ast.Constant) else _name(node)

    return {key: (title(data_text, key), title(x_text, key)) for key in (data if isinstance(data, Mapping) else [None])}


def _is_own_statistic(name: str, function: Any) -> bool:
    """A notebook's function outranks a built-in of its name, unless it is plainly part of the fit."""
    if not inspect.isfunction(function) or function.__module__ != "__main__" or name == "log_likelihood":
        return False
    return required_arguments(function) in (1, 2) and function.__code__.co_varnames[0] not in THETA_NAMES


def statistics(text: str, what: str, namespace: Namespace) -> dict[str, Any]:
    """Names and expressions with commas between, in brackets or not; or a dict."""
    try:
        tree = _tree(text) if _unquoted(text).strip() else ast.List([])
    except SyntaxError:
        raise UsageError(
            f"Cannot read --stats {text}; expected names with commas between, as in default,max."
        ) from None
    chosen: dict[str, Any] = {}
    for node in tree.elts if isinstance(tree, ast.Tuple | ast.List | ast.Set) else [tree]:
        name = node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ast.unparse(node)
        is_built_in = name in (*BUILT_IN, "default") and not _is_own_statistic(name, namespace.get(name))
        # An unknown name is passed on, for the message that lists the built-in ones.
        value = (
            name if is_built_in or (name.isidentifier() and name not in namespace) else evaluate(name, what, namespace)
        )
        if isinstance(value, list | tuple):
            value = {
                item if isinstance(item, str) else getattr(item, "__name__", f"{name}[{at}]"): item
                for at, item in enumerate(value)
            }
        chosen |= value if isinstance(value, Mapping) else {name: value}
    return chosen


def parameters(text: str, known: Collection[str], namespace: Namespace) -> Any:
    """The truths' names outrank the notebook's, as they do in the body."""
    words = [word.strip() for word in _unquoted(text).split(",")]
    if all(word in known or word.isdigit() or (word.isidentifier() and word not in namespace) for word in words):
        return [int(word) if word.isdigit() and word not in known else word for word in words]
    return evaluate(text, "parameters", {**namespace, **{name: name for name in known}})
