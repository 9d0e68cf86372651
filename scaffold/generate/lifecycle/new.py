"""`new`: an operator from its spec."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable
from pathlib import Path

from scaffold.checkout import Checkout, TouchPoints, collisions
from scaffold.checkout.collisions import epilogue_collisions
from scaffold.errors import BadInput, Location, Problem
from scaffold.generate.lifecycle.generated import Generated, blank_lock, produce
from scaffold.generate.lifecycle.install import in_the_way, put, unchanged
from scaffold.generate.lifecycle.reference import copy_reference, has_same_reference
from scaffold.generate.tracking.committed import with_ignore_warnings
from scaffold.generate.tracking.lock import LOCK, SPEC, OperatorLock, whole_digest
from scaffold.generate.tracking.work_tree import WorkTree
from scaffold.model.operator import Operator
from scaffold.plan import Plan
from scaffold.spec.catccos.explain import notes
from scaffold.spec.load import AnyOperator, Check, LoadedSpec
from scaffold.spec.naming import names_problems


def root_for(operator: AnyOperator, root: Path | None) -> Path:
    """A standalone project goes into the folder itself, which need not exist."""
    if isinstance(operator, Operator):
        return Checkout.find(root).root
    folder = (root or Path.cwd()).resolve()
    if os.path.isdir(folder / "include/catccos"):
        cause = "This is a CATCCOS checkout, and a PTO project needs a folder of its own."
        raise BadInput(Problem(cause, f"Pass one, such as --root ../{operator.name}.", Location(str(folder))))
    return folder


def tree_check(root: Path | None) -> Check:
    """Adds what the tree has against a spec to the report on a spec that is wrong in itself."""

    def check(operator: AnyOperator, where: Callable[[str], Location]) -> list[Problem]:
        if not isinstance(operator, Operator):
            return []
        try:
            checkout = Checkout.find(root)
            return [] if any(names_problems(operator.names, where)) else _collisions(TouchPoints(checkout), operator)
        except BadInput as error:
            return list(error.problems)

    return check


def _collisions(points: TouchPoints, operator: Operator) -> list[Problem]:
    problems = collisions(points, operator.names, reference=operator.reference)
    return problems or epilogue_collisions(points.checkout, operator)


def plan_new(root: Path, spec: LoadedSpec, source: Path | None = None) -> Plan:
    """`source` is the file that the spec was read from. If that is where the spec belongs, it stays the user's."""
    tree, lock = WorkTree(root), blank_lock(spec.operator)
    spec_path = lock.beside(SPEC)
    if present := tree.lock_at(lock.beside(LOCK)):
        return _again(tree, spec, source, present)

    problems = []
    try:
        product = produce(tree, spec.operator)
    except BadInput as error:
        problems, product = list(error.problems), Generated((), [])
    if isinstance(spec.operator, Operator):
        try:
            problems += _collisions(tree.points, spec.operator)
        except BadInput as error:
            problems += error.problems
    if tree.draft.read(spec_path) is None:
        tree.draft.write(spec_path, spec.text.encode())
        lock = lock._replace(spec=whole_digest(spec.text))
    elif not (source and os.path.samefile(source, tree.root / spec_path)):
        problems.append(in_the_way(spec_path))
    try:
        lock = lock._replace(reference=copy_reference(tree, lock, spec, source, product.files))
    except BadInput as error:
        problems += error.problems
    if problems:
        raise BadInput(*dict.fromkeys(problems))

    put(tree, lock, *product)
    plan = tree.draft.plan(
        [
            *(notes(spec.operator) if isinstance(spec.operator, Operator) else ()),
            f"Added {lock.name}. To change it, edit {spec_path} and run `coc-scaffold sync`.",
            f"Next: coc-scaffold verify {lock.name}{root_flag(tree.root)}",
        ]
    )
    return with_ignore_warnings(plan)


def _again(tree: WorkTree, spec: LoadedSpec, source: Path | None, present: OperatorLock) -> Plan:
    spec_path = present.beside(SPEC)
    same_names = present.has_spec and blank_lock(spec.operator).names == present.names
    if same_names and has_same_reference(tree, present, spec, source):
        if tree.describe(present, *produce(tree, spec.operator, present)) == present:
            return unchanged(tree, present)
        if whole_digest(spec.text) == present.spec:
            return unchanged(tree, present, "It would be generated differently today: run `coc-scaffold sync`.")
    cause = f"{present.name} is here already, and differs from what you asked for."
    change = f"edit {spec_path} and run `coc-scaffold sync`" if present.has_spec else "edit its files"
    if present.reference:
        change = f"edit {present.beside(present.reference.name)}, or {change}"
    hint = f"To change it, {change}. To start again, run `coc-scaffold remove {present.name}` first."
    raise BadInput(Problem(cause, hint, Location(present.beside(LOCK))))


def root_flag(root: Path) -> str:
    """What a suggested command needs in order to find the tree from the working directory."""
    here = Path.cwd().resolve()
    return "" if root in (here, *here.parents) else f" --root {shlex.quote(str(root))}"
