"""Bring a file's tree up to the current version, one version at a time."""

from collections.abc import Callable

from ..results import schema
from ..results.entry_types import Tree
from .version1.upgrade import to_version_2

# Each takes a tree of the version that is its key, and returns a tree of the next.
MIGRATIONS: dict[int, Callable[[Tree], Tree]] = {
    1: to_version_2,
}


def migrate(tree: Tree, version: int) -> Tree:
    for step in range(version, schema.VERSION):
        tree = MIGRATIONS[step](tree)
    return tree
