"""`new`: an operator from its spec."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable
from pathlib import Path

from scaffold.checkout import Checkout, TouchPoints, collisions
from scaffold.checkout.collisions import epilogue_collisions
from scaffold.errors import BadInput, Location, Problem
from scaffold.generate.committed import with_ignore_warnings
from scaffold.generate.install import in_the_way, put, unchanged
from scaffold.generate.product import Product, blank_record, produce
from scaffold.generate.record import RECORD, SPEC, Record, whole_digest
from scaffold.generate.site import Site
from scaffold.model.operator import Operator
from scaffold.plan import Plan
from scaffold.spec.explain import notes
from scaffold.spec.load import AnyOperator, Check, Spec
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
    return collisions(points, operator.names) or epilogue_collisions(points.checkout, operator)


def plan_new(root: Path, spec: Spec, source: Path | None = None) -> Plan:
    """`source` is the file that the spec was read from. If that is where the spec belongs, it stays the user's."""
    site, record = Site(root), blank_record(spec.operator)
    spec_path = record.beside(SPEC)
    if present := site.record_at(record.beside(RECORD)):
        return _again(site, spec, present)

    problems = []
    try:
        product = produce(site, spec.operator)
    except BadInput as error:
        problems, product = list(error.problems), Product((), [])
    if isinstance(spec.operator, Operator):
        try:
            problems += _collisions(site.points, spec.operator)
        except BadInput as error:
            problems += error.problems
    if site.draft.read(spec_path) is None:
        site.draft.write(spec_path, spec.text.encode())
        record = record._replace(spec=whole_digest(spec.text))
    elif not (source and os.path.samefile(source, site.root / spec_path)):
        problems.append(in_the_way(spec_path))
    if problems:
        raise BadInput(*dict.fromkeys(problems))

    put(site, record, *product)
    plan = site.draft.plan(
        [
            *(notes(spec.operator) if isinstance(spec.operator, Operator) else ()),
            f"Added {record.name}. To change it, edit {spec_path} and run `coc-scaffold sync`.",
            f"Next: coc-scaffold verify {record.name}{root_flag(site.root)}",
        ]
    )
    return with_ignore_warnings(plan)


def _again(site: Site, spec: Spec, present: Record) -> Plan:
    spec_path = present.beside(SPEC)
    if present.has_spec and blank_record(spec.operator).names == present.names:
        if site.describe(present, *produce(site, spec.operator, present)) == present:
            return unchanged(site, present)
        if whole_digest(spec.text) == present.spec:
            return unchanged(site, present, "It would be generated differently today: run `coc-scaffold sync`.")
    cause = f"{present.name} is here already, and differs from what you asked for."
    change = f"edit {spec_path} and run `coc-scaffold sync`" if present.has_spec else "edit its files"
    cure = f"To change it, {change}. To start again, run `coc-scaffold remove {present.name}` first."
    raise BadInput(Problem(cause, cure, Location(present.beside(RECORD))))


def root_flag(root: Path) -> str:
    """What a suggested command needs in order to find the tree from the working directory."""
    here = Path.cwd().resolve()
    return "" if root in (here, *here.parents) else f" --root {shlex.quote(str(root))}"
