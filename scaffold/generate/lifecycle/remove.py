"""`remove`: takes out what the lock lists, and nothing else."""

from __future__ import annotations

from pathlib import Path

from scaffold.errors import Failed, Location, Problem
from scaffold.generate.merge.text import FileText
from scaffold.generate.tracking.edits import edits_of
from scaffold.generate.tracking.lock import LOCK, PROJECT, SPEC, OperatorLock, whole_digest
from scaffold.generate.tracking.neighbours import stale_uses, without_lost_blocks
from scaffold.generate.tracking.work_tree import WorkTree
from scaffold.plan import Plan

_HINT = "Nothing was removed. Save the change elsewhere if you need it, then pass --force."


def plan_remove(root: Path, name: str, *, force: bool = False) -> Plan:
    tree = WorkTree(root)
    (lock,) = tree.locks([name])
    lock = without_lost_blocks(tree, lock)
    if not force and (losses := _losses(tree, lock)):
        raise Failed(*losses)
    for place in lock.blocks:
        if tree.own_block(place) is not None:
            tree.remove_block(place)
    for path in (*lock.files, lock.beside(LOCK), *_copies(lock)):
        if tree.own_file(path) is not None:
            tree.draft.delete(path)
    folder = "" if lock.origin == PROJECT else f"examples/{lock.name}"
    notes = [f"Removed {lock.name}.", *tree.leftovers(folder), *tree.lock_notes.values()]
    return tree.draft.plan([*notes, *stale_uses(tree, [(lock, None)])])


def _copies(lock: OperatorLock) -> dict[str, str]:
    """The user's files that `new` put into the tree, each with the digest of a text that may be deleted unasked."""
    digests = dict([(SPEC, lock.spec), *([lock.reference] if lock.reference else [])])
    return {lock.beside(name): digest for name, digest in digests.items() if digest}


def _losses(tree: WorkTree, lock: OperatorLock) -> list[Problem]:
    losses = []
    for path, first, last in edits_of(tree, lock):
        lines = "This line was" if first == last else f"Lines {first} to {last} were"
        losses.append(Problem(f"{lines} edited by hand.", _HINT, Location(path, first)))
    for path, digest in _copies(lock).items():
        if (data := tree.own_file(path)) is not None and whole_digest(FileText.of(data).body) != digest:
            is_spec = path == lock.beside(SPEC)
            cause = (
                "The spec was edited after the last sync."
                if is_spec
                else "The reference was edited after `new` copied it."
            )
            losses.append(Problem(cause, _HINT, Location(path)))
    return losses
