"""`wire`: adds what is missing from the registration of a hand-written example."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from scaffold.checkout import Block, Checkout
from scaffold.checkout.collisions import identifier_collisions
from scaffold.checkout.example import Example, find_example
from scaffold.checkout.index import TreeIndex
from scaffold.checkout.points.docs import OperatorTable
from scaffold.checkout.points.harness import Registrations
from scaffold.checkout.points.info import Abbreviations, Enumerators
from scaffold.errors import BadInput, Location, Problem
from scaffold.generate.lifecycle.generated import produce
from scaffold.generate.tracking.lock import LOCK, SPEC
from scaffold.generate.tracking.work_tree import WorkTree
from scaffold.generate.wire.blocks import ExampleWiring, by_hand
from scaffold.generate.wire.launcher import CannotDerive
from scaffold.model.dtypes import INPUT_DTYPES
from scaffold.model.operator import Operator
from scaffold.plan import Plan
from scaffold.spec.load import load_spec
from scaffold.spec.naming import names_problems


def top_level_example(index: TreeIndex, name: str) -> Example:
    example = index.examples[find_example(index.checkout, name).name]
    if not re.fullmatch(r"[A-Za-z]\w*", example.name, re.ASCII):
        cause = f"{example.name} is not directly under examples/, or its name cannot be an enumerator."
        raise BadInput(Problem(cause, "Move it there, under a name like my_op.", Location(example.folder)))
    return example


def _problems(needs: ExampleWiring) -> Iterator[Problem]:
    index, example, names = needs.index, needs.example, needs.names
    flag = Location("--abbr")
    yield from (each for each in names_problems(names, lambda key: Location(f"--{key}")) if each.where == flag)
    taken = index.table(Abbreviations).get(names.abbr)
    if taken and taken.value not in needs.enums:
        yield Problem(f"The abbreviation {names.abbr} stands for {taken.value}.", "Choose another.", flag)
    first = index.registered[names.pascal][0]
    if first is not example:
        cause = f'{first.name} registers the name "{names.pascal}" too, so the harness could create only one of them.'
        hint = f"Rename it, or make a renamed copy with `coc-scaffold new NAME --abbr A --from {example.name}`."
        yield Problem(cause, hint, Location(needs.host.path))
    elif names.enum not in index.table(Enumerators) and all(each.name != names.enum for each in example.kernel_types):
        yield from identifier_collisions(index.checkout, {names.enum: "enumerator"})
    elif index.owners.get(names.enum, example) is not example:
        cause = f"The enumerator {names.enum} stands for {index.owners[names.enum].name}."
        yield Problem(cause, "Rename the example's folder.", Location(index.checkout.info_header))
    yield from _guard_problems(needs)


def _guard_problems(needs: ExampleWiring) -> Iterator[Problem]:
    """A guard that was copied along with a header would make the harness skip that header."""
    example = needs.example
    others = (needs.index.examples[name] for name in needs.index.hosts if name != example.name)
    taken = {
        guard.argument: path for other in others for path in other.headers if (guard := other.cpp(path).include_guard)
    }
    for source in map(example.cpp, example.headers):
        if (guard := source.include_guard) and guard.argument in taken:
            cause = f"The include guard {guard.argument} is also that of {taken[guard.argument]}."
            yield Problem(cause, "Name it after this file.", Location(source.path, source.line(guard.span.start)))


def next_steps(needs: ExampleWiring, blocks: list[Block]) -> list[str]:
    registry, checkout = needs.points.one(Registrations).id, needs.example.checkout
    dtype = next(block.key.partition(" ")[2] for block in blocks if block.point == registry)
    code = INPUT_DTYPES[dtype.lower()].code if dtype.lower() in INPUT_DTYPES else "DATA_TYPE"
    derived = [f"Read over what was derived: {'; '.join(needs.derived)}."] if needs.derived else []
    run = f"bash scripts/build.sh && bash scripts/run.sh {needs.names.abbr} {code} 0,1"
    return [*derived, f"Next: cd {checkout.harness} && {run}"]


def _from_spec(needs: ExampleWiring) -> list[Block]:
    """A generated operator that lost a block, in a merge for example, gets back exactly what it had."""
    checkout, path = needs.example.checkout, f"{needs.example.folder}/{SPEC}"
    operator = load_spec(checkout.root / path, path).operator
    if not isinstance(operator, Operator) or operator.names[:3] != needs.names[:3]:
        cause = f"{needs.example.name} is generated, and its spec gives it other names or another abbreviation."
        raise BadInput(Problem(cause, "Set them in the spec, and run `coc-scaffold sync`.", Location(path)))
    return produce(WorkTree(checkout.root, needs.points), operator).blocks


def _from_files(needs: ExampleWiring) -> list[Block]:
    example = needs.example
    try:
        blocks = [*needs.basics(), *needs.harness()]
    except CannotDerive as reason:
        cause = f"Cannot work out how the harness would run {example.name}: {reason}."
        raise BadInput(Problem(cause, by_hand(needs, example.name, example.pascal), Location(example.folder))) from None
    for point in needs.points.all(OperatorTable):
        blocks += point.row(example.name, needs.docs_cells(blocks))
    return blocks


def plan_wire(root: Path, name: str, abbr: str) -> Plan:
    index = TreeIndex.complete(Checkout(root))
    example = top_level_example(index, name)
    needs = ExampleWiring(index, example, abbr)
    if problems := list(_problems(needs)):
        raise BadInput(*problems)
    blocks = _from_spec(needs) if example.is_generated else _from_files(needs)
    missing = [block for block in blocks if not _is_present(index, block)]
    tree = WorkTree(root, index.points)
    draft = tree.draft
    for path, data in {**index.points.add(missing), needs.host.path: needs.own_host()}.items():
        if data != draft.read(path):
            draft.write(path, data)
    if not draft.plan().changes:
        return draft.plan([f"{example.name} is wired already, so nothing changed."])
    _extend_lock(tree, example, missing)
    known = [each for each in index.abbreviations.get(example.name, []) if each != abbr]
    also = [f"{example.name} keeps its other abbreviation, {', '.join(known)}."] if known else []
    return draft.plan([*also, *next_steps(needs, blocks)])


def _is_present(index: TreeIndex, block: Block) -> bool:
    return any(entry.key == block.key for entry in index.entries.get(block.point, ()))


def _extend_lock(tree: WorkTree, example: Example, added: list[Block]) -> None:
    """What is added to a fork later must leave with it too."""
    path = f"{example.folder}/{LOCK}"
    lock = tree.lock_at(path)
    if lock and added and not lock.has_spec:
        blocks = {**lock.blocks, **tree.describe(lock, (), added).blocks}
        tree.draft.write(path, lock._replace(blocks=blocks).encode())
