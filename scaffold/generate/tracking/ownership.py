"""What a lock may list. `remove` and `sync` delete what it lists, so it is never trusted to name anything else."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from posixpath import basename, dirname, normpath, splitext
from typing import TYPE_CHECKING

from scaffold.checkout.collisions import ABBREVIATED
from scaffold.checkout.example import is_kernel_header
from scaffold.checkout.points.info import Abbreviations
from scaffold.errors import Location, Problem
from scaffold.generate.tracking.lock import FROM_SPEC, LOCK, PROJECT, SPEC, BlockPlace, OperatorLock

if TYPE_CHECKING:
    from scaffold.generate.tracking.work_tree import WorkTree

_HINT = "Nothing was changed. Restore the lock file from version control, or delete that entry from it."
_PROJECT_FILES = (
    r"\.gitignore|CMakeLists\.txt|README\.md|requirements\.txt|setup\.py|test/test\.py"
    r"|op_extension/__init__\.py|csrc/(cpu|host|kernel)/\w+\.(h|cpp)"
)


def foreign_entries(tree: WorkTree, lock: OperatorLock) -> Iterator[Problem]:
    """A problem for each file or block that the lock lists, that is in the tree, and that is not its operator's."""
    where = Location(lock.beside(LOCK))
    for path in lock.files:
        if not owns_file(tree, lock, path) and os.path.lexists(tree.root / path):
            yield Problem(f"This lock file lists {path}, which is not a file of {lock.name}.", _HINT, where)
    for place in lock.blocks:
        if lock.origin == PROJECT or (not _owns_block(tree, lock, place) and tree.own_block(place) is not None):
            cause = f"This lock file lists the {place.point} entry {place.key!r}, which is not one of {lock.name}."
            yield Problem(cause, _HINT, where)


def left_behind(tree: WorkTree, lock: OperatorLock) -> list[str]:
    """Edited files under a name from before a rename, which earlier versions kept in the lock until they were moved.

    Nothing proves that they were ever this operator's, so they are taken as the user's, and never changed or deleted.
    """

    def may_be_left(path: str) -> bool:
        if example := re.match(r"examples/[^/]+/", path):
            folder = tree.root / example[0]
            is_hand_written = os.path.exists(folder / "CMakeLists.txt") and not os.path.exists(folder / LOCK)
            return example[0] != lock.beside("") and not is_hand_written
        return is_kernel_header(path) and path.endswith("_epilogue.hpp")

    paths = filter(may_be_left, lock.files if lock.origin == FROM_SPEC else ())
    return [path for path in paths if not owns_file(tree, lock, path) and os.path.lexists(tree.root / path)]


def owns_file(tree: WorkTree, lock: OperatorLock, path: str) -> bool:
    if path != normpath(path) or path in (lock.beside(LOCK), lock.beside(SPEC)):
        return False
    if lock.origin == PROJECT:
        return bool(re.fullmatch(_PROJECT_FILES, path))
    names = lock.tree_names()
    if path.startswith(f"{names.example_dir}/"):
        # A link among its folders could lead anywhere in the tree.
        return (tree.root / dirname(path)).resolve().is_relative_to((tree.root / names.example_dir).resolve())
    if path in (names.kernel_header, names.epilogue_header):
        return True
    stem = splitext(basename(path))[0]
    if not is_kernel_header(path) or not f"{stem}_".startswith(f"{lock.name}_"):
        return False
    # The name alone does not settle it: matmul_allreduce.hpp is not a file of an operator called matmul.
    others = (tree.own_file(other) or b"" for other in lock.files if other != path)
    return stem == lock.name or any(os.fsencode(basename(path)) in text for text in others)


def _owns_block(tree: WorkTree, lock: OperatorLock, place: BlockPlace) -> bool:
    names, key = lock.tree_names(), place.key
    first = re.split("[/ ]", key)[0]
    if first in (names.snake, names.abbr, names.enum) or re.fullmatch(
        rf"Launch{re.escape(names.pascal)}[A-Z]+\d+", key
    ):
        return True
    if lock.origin == FROM_SPEC:
        return False
    # A fork also has its parent's variants and helpers under its own name, and `wire` may give it more abbreviations.
    if names.pascal in key or names.enum in key:
        return True
    table = tree.points.one(Abbreviations)
    entry = table.find(tree.shared_file(table.id), key)
    return entry.value == names.enum if entry else isinstance(tree.points.get(place.point), ABBREVIATED)
