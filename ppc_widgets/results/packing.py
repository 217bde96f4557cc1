"""Part a tree into JSON and the arrays that it refers to, and join them again."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..arrays import Array
from .entry_types import Tree


def split_arrays(tree: Tree) -> tuple[Tree, dict[str, Array]]:
    """The tree with a reference in place of each array, and the arrays by name.

    Like arrays from the items of a list are stacked, since thousands of small zip members are slow. An array that
    stands in several places is written once.
    """
    references: dict[int, Tree] = {}
    stacks: dict[tuple[Any, ...], list[tuple[Array, Tree]]] = {}

    def visit(node: Any, path: tuple[str, ...]) -> Any:
        if isinstance(node, dict):
            return {name: visit(item, (*path, name)) for name, item in node.items()}
        if isinstance(node, list):
            return [visit(item, path) for item in node]
        if isinstance(node, np.ndarray):
            if id(node) not in references:
                reference = references[id(node)] = {}
                stacks.setdefault((path[-1], path, node.shape, node.dtype), []).append((node, reference))
            return references[id(node)]
        return node

    referring, arrays = visit(tree, ()), {}
    for number, ((entry, *_), stack) in enumerate(stacks.items()):
        name = f"{number}.{entry}"
        arrays[name] = np.stack([array for array, _ in stack]) if len(stack) > 1 else stack[0][0]
        for row, (_, reference) in enumerate(stack):
            reference.update({"array": name, "row": row} if len(stack) > 1 else {"array": name})
    return referring, arrays


def join_arrays(node: Any, arrays: Mapping[str, Array]) -> Any:
    """`node` with each reference replaced by its array."""
    if isinstance(node, list):
        return [join_arrays(item, arrays) for item in node]
    if not isinstance(node, dict):
        return node
    # A parameter may be called "array" too, but its columns are never text.
    if isinstance(node.get("array"), str):
        return arrays[node["array"]][node["row"], ...] if "row" in node else arrays[node["array"]]
    return {name: join_arrays(item, arrays) for name, item in node.items()}
