"""`remove`: takes out what the lock lists, and nothing else."""

from __future__ import annotations

from pathlib import Path

from scaffold.errors import Failed, Location, Problem
from scaffold.generate.merge.text import Text
from scaffold.generate.tracking.edits import edits_of
from scaffold.generate.tracking.lock import LOCK, PROJECT, SPEC, OperatorLock, whole_digest
from scaffold.generate.tracking.neighbours import stale_uses, without_lost_blocks
from scaffold.generate.tracking.work_tree import WorkTree
from scaffold.plan import Plan

_CURE = "Nothing was removed. Save the change elsewhere if you need it, then pass --force."


def plan_remove(root: Path, name: str, *, force: bool = False) -> Plan:
    tree = WorkTree(root)
    (lock,) = tree.locks([name])
    lock = without_lost_blocks(tree, lock)
    if not force and (losses := _losses(tree, lock)):
        raise Failed(*losses)
    for place in lock.blocks:
        if tree.own_block(place) is not None:
            tree.remove_block(place)
    for path in (*lock.files, lock.beside(LOCK), *([lock.beside(SPEC)] if lock.spec else [])):
        if tree.own_file(path) is not None:
            tree.draft.delete(path)
    folder = "" if lock.origin == PROJECT else f"examples/{lock.name}"
    return tree.draft.plan([f"Removed {lock.name}.", *tree.leftovers(folder), *stale_uses(tree, [(lock, None)])])


def _losses(tree: WorkTree, lock: OperatorLock) -> list[Problem]:
    losses = []
    for path, first, last in edits_of(tree, lock):
        lines = "This line was" if first == last else f"Lines {first} to {last} were"
        losses.append(Problem(f"{lines} edited by hand.", _CURE, Location(path, first)))
    spec = tree.own_file(lock.beside(SPEC))
    if lock.spec and spec is not None and whole_digest(Text.of(spec).body) != lock.spec:
        losses.append(Problem("The spec was edited after the last sync.", _CURE, Location(lock.beside(SPEC))))
    return losses
