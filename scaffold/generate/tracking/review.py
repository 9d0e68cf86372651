"""The operators that `check --format markdown` describes."""

from __future__ import annotations

from collections.abc import Iterator

from scaffold.check.review import example_section
from scaffold.checkout.index import TreeIndex
from scaffold.generate.tracking.edits import to_review
from scaffold.generate.tracking.lock import LOCK
from scaffold.generate.tracking.work_tree import WorkTree


def sections(index: TreeIndex, names: list[str]) -> Iterator[str]:
    """For these examples, or for all that the tool made. None if the tree cannot be read: the findings say why."""
    tree = WorkTree(index.checkout.root, index.points)
    for name in () if index.problems else names or index.examples:
        lock = tree.lock_at(f"examples/{name}/{LOCK}")
        if lock or names:
            yield example_section(index, name, to_review(tree, lock) if lock else None)
