"""`sync`: regenerates operators from their specs, and keeps what was edited by hand."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from scaffold.checkout import collisions
from scaffold.checkout.collisions import epilogue_collisions
from scaffold.checkout.slots import with_tree_slots
from scaffold.checkout.source import first_marker
from scaffold.errors import BadInput, Failed, Location, Problem
from scaffold.generate.lifecycle.generated import blank_lock, produce
from scaffold.generate.lifecycle.install import in_the_way
from scaffold.generate.lifecycle.reference import keep_reference
from scaffold.generate.lifecycle.slots import empty_slots
from scaffold.generate.lifecycle.update import SETTLE, Update
from scaffold.generate.merge.rename import Renaming
from scaffold.generate.merge.text import FileText
from scaffold.generate.tracking.committed import ignored_locks
from scaffold.generate.tracking.lock import LOCK, PROJECT, SPEC, OperatorLock, whole_digest
from scaffold.generate.tracking.neighbours import abbreviation_rival, stale_uses, without_lost_blocks
from scaffold.generate.tracking.ownership import owns_file
from scaffold.generate.tracking.work_tree import WorkTree
from scaffold.model.operator import Operator
from scaffold.plan import Plan
from scaffold.spec.load import load_spec


def plan_sync(root: Path, names: Sequence[str] = ()) -> Plan:
    tree = WorkTree(root)
    found = tree.locks(names)
    locks = [lock for lock in found if lock.has_spec]
    notes = [
        f"{each.name} was not generated from a spec, so there is nothing to sync ({each.origin})."
        for each in found
        if names and not each.has_spec
    ]
    if unsettled := _unsettled(tree, locks):
        raise Failed(*unsettled)

    update, claimed = Update(tree), set[tuple[str, str]]()
    problems: list[Problem] = []
    synced: list[tuple[OperatorLock, OperatorLock]] = []
    for lock in locks:
        try:
            synced.append((lock, _sync(update, lock, claimed)))
        except BadInput as error:
            problems += [_attributed(problem, lock) for problem in error.problems]
    if problems:
        raise BadInput(*problems)
    update.finish()
    for old, new in synced:
        if new.name != old.name and old.origin != PROJECT:
            notes += [f"Renamed {old.name} to {new.name}.", *tree.leftovers(f"examples/{old.name}")]
    notes += [*update.notes, *stale_uses(tree, synced)]

    conflicts = [*update.conflicts, *([] if names else tree.lost_locks())]
    if not locks and not notes and not conflicts:
        notes.append("There is no generated operator here. Add one with `coc-scaffold new`.")
    elif locks and not conflicts and not tree.draft.plan().writes:
        notes.append(
            f"{locks[0].name} is up to date." if len(locks) == 1 else f"{len(locks)} operators are up to date."
        )
    return tree.draft.plan([*notes, *tree.lock_notes.values()], conflicts)


def uncommittable(root: Path, names: Sequence[str] = ()) -> list[Problem]:
    """What would make `sync --check` fail in a fresh clone, although it passes in this one."""
    tree = WorkTree(root)
    return ignored_locks(tree.root, [lock for lock in tree.locks(names) if lock.has_spec])


def out_of_date(plan: Plan) -> Plan:
    """A sync's plan without what only refreshes a lock, as a new comment in the spec does."""
    return plan._replace(changes=tuple(each for each in plan.writes if each.path.rpartition("/")[2] != LOCK))


def _attributed(problem: Problem, lock: OperatorLock) -> Problem:
    """A problem with a shared file has to say whose spec ran into it."""
    in_spec = problem.where and problem.where.file == lock.beside(SPEC)
    return problem if in_spec else Problem(f"For {lock.name}: {problem.cause}", problem.hint, problem.where)


def _unsettled(tree: WorkTree, locks: list[OperatorLock]) -> list[Problem]:
    point_ids = {place.point for lock in locks for place in lock.blocks}
    paths = {point.path for point_id in point_ids if (point := tree.points.get(point_id))}
    paths.update(path for lock in locks for path in (*lock.files, lock.beside(SPEC)))
    problems = []
    for path in sorted(paths):
        if line := first_marker(tree.own_file(path) or b""):
            problems.append(Problem("This file has unresolved merge markers.", SETTLE, Location(path, line)))
    return problems


def _sync(update: Update, old: OperatorLock, claimed: set[tuple[str, str]]) -> OperatorLock:
    tree, spec_path = update.tree, old.beside(SPEC)
    loaded = load_spec(tree.root / spec_path, spec_path)
    operator = loaded.operator
    new = blank_lock(operator)
    if new.origin != old.origin:
        cause = "A standalone project and an operator of a checkout cannot become one another."
        raise BadInput(Problem(cause, "Restore the pattern, and make the other with `new`.", Location(spec_path)))
    if new.names.get("abbr") == old.names.get("abbr") and (rival := abbreviation_rival(tree, old)):
        cause = f"The abbreviation {old.names['abbr']} stands for {rival} in this tree."
        raise BadInput(Problem(cause, "Choose another in the spec.", Location(spec_path)))
    if new.names != old.names:
        _check_names(tree, old, new, claimed)
    if isinstance(operator, Operator) and (problems := epilogue_collisions(tree.points.checkout, operator)):
        raise BadInput(*problems)

    files, blocks = produce(tree, operator, old)
    renaming = Renaming(old.names, new.names, (each.text for group in (files, blocks) for each in group))
    staying = update.files(old, files, renaming)
    update.blocks(without_lost_blocks(tree, old), blocks, renaming)

    spec = tree.draft.read(spec_path) or b""
    new = tree.describe(new._replace(files=old.files, blocks=old.blocks), files, blocks)
    # After a rename, an edited file that is no longer generated stays behind under the old name, as the user's.
    staying = {path: fingerprint for path, fingerprint in staying.items() if owns_file(tree, new, path)}
    new = new._replace(files=new.files | staying, spec=old.spec and whole_digest(FileText.of(spec).body))
    new = new._replace(reference=keep_reference(tree, old, new, loaded, files))
    if isinstance(operator, Operator):
        update.conflicts += empty_slots(tree, new, with_tree_slots(tree.points.checkout, operator, old.tree_names()))
    if new != old:
        tree.draft.write(new.beside(LOCK), new.encode())
    if new.beside(SPEC) == spec_path:
        return new
    if tree.draft.read(new.beside(SPEC)) is not None:
        raise BadInput(in_the_way(new.beside(SPEC)))
    tree.draft.write(new.beside(SPEC), spec)
    tree.draft.delete(old.beside(LOCK))
    if tree.own_file(spec_path) is not None:
        tree.draft.delete(spec_path)
    return new


def _check_names(tree: WorkTree, old: OperatorLock, new: OperatorLock, claimed: set[tuple[str, str]]) -> None:
    """`claimed` holds the names that other operators are taking in this same run."""
    if new.origin == PROJECT:
        return
    problems = collisions(tree.points, new.tree_names(), own=old.tree_names())
    wanted = new.names.items() - old.names.items()
    for _, name in sorted(wanted & claimed):
        problems.append(Problem(f"Another spec asks for {name} too.", "Choose another.", Location(old.beside(SPEC))))
    claimed |= wanted
    if problems:
        raise BadInput(*problems)
