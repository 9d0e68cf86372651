"""Which lines of an operator are not as they were generated. Formatting is no edit."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from scaffold.generate.merge.text import FileText
from scaffold.generate.merge.three_way import edited_lines
from scaffold.generate.tracking.lock import LOCK, BlockPlace, Fingerprints, OperatorLock, whole_digest
from scaffold.generate.tracking.work_tree import WorkTree


class HandEdit(NamedTuple):
    path: str
    first_line: int
    last_line: int
    """Inclusive. Deleted lines count as the line that follows them."""


def hand_edits(root: Path, name: str) -> list[HandEdit] | None:
    """In the operator's own files and in its blocks of shared ones. None if the tool did not make the operator."""
    tree = WorkTree(root)
    lock = tree.lock_at(f"examples/{name}/{LOCK}") or tree.lock_at(LOCK)
    return None if lock is None else to_review(tree, lock)


def to_review(tree: WorkTree, lock: OperatorLock) -> list[HandEdit]:
    """The hand edits, and the whole of the user's reference, since no line of that was generated."""
    edits = edits_of(tree, lock)
    if lock.reference and os.path.isfile(tree.root / (path := lock.beside(lock.reference.name))):
        edits.append(HandEdit(path, 1, len((tree.own_file(path) or b"").splitlines()) or 1))
    return sorted(edits)


def edits_of(tree: WorkTree, lock: OperatorLock) -> list[HandEdit]:
    in_files = (edit for path, base in lock.files.items() for edit in edits_in_file(tree, path, base))
    in_blocks = (edit for place, base in lock.blocks.items() for edit in edits_in_block(tree, place, base))
    return sorted([*in_files, *in_blocks])


def edits_in_file(tree: WorkTree, path: str, base: Fingerprints) -> list[HandEdit]:
    data = tree.own_file(path)
    return [] if data is None else _edits(base, FileText.of(data).body, path, 0)


def edits_in_block(tree: WorkTree, place: BlockPlace, base: Fingerprints) -> list[HandEdit]:
    text = tree.own_block(place)
    if text is None:
        return []
    point, data = tree.points[place.point], tree.shared_file(place.point)
    span = point.span(data, place.key)
    return _edits(base, text, point.path, data.count(b"\n", 0, span.start if span else 0))


def _edits(base: Fingerprints, text: str, path: str, lines_above: int) -> list[HandEdit]:
    ranges = [] if whole_digest(text) == base.whole else edited_lines(base.chunks, text, path)
    return [HandEdit(path, lines_above + first, lines_above + last) for first, last in ranges]
