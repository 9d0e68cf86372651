"""`sync`: regenerates operators from their specs, and keeps what was edited by hand."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from scaffold.checkout import collisions
from scaffold.checkout.collisions import epilogue_collisions
from scaffold.checkout.source import first_marker
from scaffold.errors import BadInput, Failed, Location, Problem
from scaffold.generate.committed import ignored_records
from scaffold.generate.install import in_the_way
from scaffold.generate.neighbours import abbreviation_rival, stale_uses, without_lost_blocks
from scaffold.generate.ownership import owns_file
from scaffold.generate.product import blank_record, produce
from scaffold.generate.record import PROJECT, RECORD, SPEC, Record, whole_digest
from scaffold.generate.rename import Renaming
from scaffold.generate.site import Site
from scaffold.generate.text import Text
from scaffold.generate.update import SETTLE, Update
from scaffold.model.operator import Operator
from scaffold.plan import Plan
from scaffold.spec.load import load_spec


def plan_sync(root: Path, names: Sequence[str] = ()) -> Plan:
    site = Site(root)
    found = site.records(names)
    records = [record for record in found if record.has_spec]
    notes = [f"{each.name} has no spec to sync from ({each.origin})." for each in found if names and not each.has_spec]
    if unsettled := _unsettled(site, records):
        raise Failed(*unsettled)

    update, claimed = Update(site), set[tuple[str, str]]()
    problems: list[Problem] = []
    synced: list[tuple[Record, Record]] = []
    for record in records:
        try:
            synced.append((record, _sync(update, record, claimed)))
        except BadInput as error:
            problems += [_attributed(problem, record) for problem in error.problems]
    if problems:
        raise BadInput(*problems)
    update.finish()
    for old, new in synced:
        if new.name != old.name and old.origin != PROJECT:
            notes += [f"Renamed {old.name} to {new.name}.", *site.leftovers(f"examples/{old.name}")]
    notes += stale_uses(site, synced)

    conflicts = [*update.conflicts, *([] if names else site.lost_records())]
    if not records and not notes and not conflicts:
        notes.append("There is no operator with a spec here. Add one with `coc-scaffold new`.")
    elif records and not conflicts and not site.draft.plan().writes:
        notes.append(
            f"{records[0].name} is up to date." if len(records) == 1 else f"{len(records)} operators are up to date."
        )
    return site.draft.plan(notes, conflicts)


def uncommittable(root: Path, names: Sequence[str] = ()) -> list[Problem]:
    """What would make `sync --check` fail in a fresh clone, although it passes in this one."""
    site = Site(root)
    return ignored_records(site.root, [record for record in site.records(names) if record.has_spec])


def out_of_date(plan: Plan) -> Plan:
    """A sync's plan without what only refreshes a record, as a new comment in the spec does."""
    return plan._replace(changes=tuple(each for each in plan.writes if each.path.rpartition("/")[2] != RECORD))


def _attributed(problem: Problem, record: Record) -> Problem:
    """A problem with a shared file has to say whose spec ran into it."""
    in_spec = problem.where and problem.where.file == record.beside(SPEC)
    return problem if in_spec else Problem(f"For {record.name}: {problem.cause}", problem.cure, problem.where)


def _unsettled(site: Site, records: list[Record]) -> list[Problem]:
    point_ids = {place.point for record in records for place in record.blocks}
    paths = {point.path for point_id in point_ids if (point := site.points.get(point_id))}
    paths.update(path for record in records for path in (*record.files, record.beside(SPEC)))
    problems = []
    for path in sorted(paths):
        if line := first_marker(site.own_file(path) or b""):
            problems.append(Problem("This file has unresolved merge markers.", SETTLE, Location(path, line)))
    return problems


def _sync(update: Update, old: Record, claimed: set[tuple[str, str]]) -> Record:
    site, spec_path = update.site, old.beside(SPEC)
    operator = load_spec(site.root / spec_path, spec_path).operator
    new = blank_record(operator)
    if new.origin != old.origin:
        cause = "A standalone project and an operator of a checkout cannot become one another."
        raise BadInput(Problem(cause, "Restore the pattern, and make the other with `new`.", Location(spec_path)))
    if new.names.get("abbr") == old.names.get("abbr") and (rival := abbreviation_rival(site, old)):
        cause = f"The abbreviation {old.names['abbr']} stands for {rival} in this tree."
        raise BadInput(Problem(cause, "Choose another in the spec.", Location(spec_path)))
    if new.names != old.names:
        _check_names(site, old, new, claimed)
    if isinstance(operator, Operator) and (problems := epilogue_collisions(site.points.checkout, operator)):
        raise BadInput(*problems)

    files, blocks = produce(site, operator, old)
    renaming = Renaming(old.names, new.names, (each.text for group in (files, blocks) for each in group))
    staying = update.files(old, files, renaming)
    update.blocks(without_lost_blocks(site, old), blocks, renaming)

    spec = site.draft.read(spec_path) or b""
    new = site.describe(new._replace(files=old.files, blocks=old.blocks), files, blocks)
    # After a rename, an edited file that is no longer generated stays behind under the old name, as the user's.
    staying = {path: mark for path, mark in staying.items() if owns_file(site, new, path)}
    new = new._replace(files=new.files | staying, spec=old.spec and whole_digest(Text.of(spec).body))
    if new != old:
        site.draft.write(new.beside(RECORD), new.encode())
    if new.beside(SPEC) == spec_path:
        return new
    if site.draft.read(new.beside(SPEC)) is not None:
        raise BadInput(in_the_way(new.beside(SPEC)))
    site.draft.write(new.beside(SPEC), spec)
    site.draft.delete(old.beside(RECORD))
    if site.own_file(spec_path) is not None:
        site.draft.delete(spec_path)
    return new


def _check_names(site: Site, old: Record, new: Record, claimed: set[tuple[str, str]]) -> None:
    """`claimed` holds the names that other operators are taking in this same run."""
    if new.origin == PROJECT:
        return
    problems = collisions(site.points, new.tree_names(), own=old.tree_names())
    wanted = new.names.items() - old.names.items()
    for _, name in sorted(wanted & claimed):
        problems.append(Problem(f"Another spec asks for {name} too.", "Choose another.", Location(old.beside(SPEC))))
    claimed |= wanted
    if problems:
        raise BadInput(*problems)
