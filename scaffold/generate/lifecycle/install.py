"""Puts an operator into a tree for the first time: its files, its blocks and its lock."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from scaffold.checkout import Block, TouchPoints
from scaffold.errors import BadInput, Location, Problem
from scaffold.generate.tracking.committed import with_ignore_warnings
from scaffold.generate.tracking.lock import LOCK, OperatorLock, stored_names, whole_digest
from scaffold.generate.tracking.work_tree import WorkTree, file_bytes
from scaffold.model.names import Names
from scaffold.plan import Plan
from scaffold.render.rendered import RenderedFile


def install(
    points: TouchPoints,
    names: Names,
    files: Sequence[RenderedFile],
    blocks: Sequence[Block],
    origin: str,
    notes: Iterable[str] = (),
    spec: str = "",
) -> Plan:
    """For a fork, whose `spec` only describes it. `remove` undoes it, and `sync` leaves it alone."""
    tree = WorkTree(points.checkout.root, points)
    if spec:
        tree.draft.write(names.spec_file, spec.encode())
    put(tree, OperatorLock(origin, stored_names(names), whole_digest(spec) if spec else None, {}, {}), files, blocks)
    return with_ignore_warnings(tree.draft.plan(notes))


def repeated(points: TouchPoints, names: Names, origin: str) -> Plan | None:
    """A plan that changes nothing, if `install` has already been applied with these names and this origin."""
    tree = WorkTree(points.checkout.root, points)
    lock = tree.lock_at(f"{names.example_dir}/{LOCK}")
    same = lock and lock.origin == origin and lock.names == stored_names(names)
    return unchanged(tree, lock) if lock and same else None


def unchanged(tree: WorkTree, lock: OperatorLock, *notes: str) -> Plan:
    for path in (*lock.files, *map(lock.beside, (LOCK, *(lock.reference or ())[:1]))):
        if (data := tree.own_file(path)) is not None:
            tree.draft.write(path, data)
    return tree.draft.plan([f"{lock.name} is here already, so nothing changed.", *notes])


def put(tree: WorkTree, lock: OperatorLock, files: Sequence[RenderedFile], blocks: Sequence[Block]) -> None:
    """`lock` brings the origin and the names."""
    if taken := [in_the_way(file.path) for file in files if tree.draft.read(file.path) is not None]:
        raise BadInput(*taken)
    for file in files:
        tree.draft.write(file.path, file_bytes(file), file.executable)
    tree.add_blocks(blocks)
    tree.draft.write(lock.beside(LOCK), tree.describe(lock, files, blocks).encode())


def in_the_way(path: str) -> Problem:
    cause = "The operator needs a file of this name, but one that coc-scaffold did not make is here."
    return Problem(cause, "Move it away, or choose another name or folder.", Location(path))
