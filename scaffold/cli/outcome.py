"""What every command that writes does with its plan: preview or apply it, then report."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from scaffold.cli.options import Format, print_json, progress

if TYPE_CHECKING:
    from scaffold.model.dtypes import DType
    from scaffold.model.sizes import Tiling, Workload
    from scaffold.plan import Plan


def carry_out(root: Path, make_plan: Callable[[], Plan], *, dry_run: bool, output: Format) -> Plan:
    """`make_plan` runs under the tree's lock, so it must do all of its reading itself."""
    from scaffold.errors import Failed
    from scaffold.plan import apply, as_patch, planned

    plan = planned(root, make_plan, then=None if dry_run else apply)
    report(plan, output, applied=not dry_run, patch=as_patch(plan) if dry_run else None)
    if dry_run and not plan.writes:
        progress("Nothing would change, so the patch is empty.")
    if plan.conflicts:
        raise Failed(*plan.conflicts)
    return plan


def require_save(*, save: bool, dry_run: bool) -> None:
    from scaffold.errors import BadInput, Location, Problem

    if dry_run and not save:
        raise BadInput(Problem("It previews what --save would change.", "Add --save.", Location("--dry-run")))


def save_winners(
    root: Path, name: str, dtype: DType, winners: Sequence[tuple[Workload, Tiling]], *, dry_run: bool, output: Format
) -> str:
    """Stores tilings in an operator's spec, and returns the change as a patch. For JSON it prints nothing."""
    from scaffold.generate.lifecycle.tuned import plan_save
    from scaffold.plan import apply, as_patch, planned

    file = f"examples/{name}/operator.yaml"
    plan = planned(root, lambda: plan_save(root, file, dtype, winners), None if dry_run else apply)
    if output is Format.TEXT:
        report(plan, output, applied=not dry_run, patch=as_patch(plan) if dry_run else None)
    return as_patch(plan).decode(errors="replace")


def report(plan: Plan, output: Format, *, applied: bool, patch: bytes | None = None) -> None:
    if output is Format.JSON:
        print_json(_as_json(plan, applied, patch))
    elif patch is not None:
        sys.stdout.flush()
        sys.stdout.buffer.write(patch)
    else:
        for change in plan.changes:
            print(f"{plan.status(change):>9}  {change.path}")
        if plan.changes and plan.notes:
            print()
        for note in plan.notes:
            print(note)
    sys.stdout.flush()


def _as_json(plan: Plan, applied: bool, patch: bytes | None) -> dict[str, object]:
    return {
        "root": str(plan.root),
        "applied": applied,
        "files": [{"path": change.path, "status": plan.status(change)} for change in plan.changes],
        "conflicts": [
            {"file": where and where.file, "line": where and where.line, "message": conflict.cause}
            for conflict in plan.conflicts
            for where in [conflict.where]
        ],
        "notes": list(plan.notes),
        "patch": None if patch is None else patch.decode(errors="surrogateescape"),
    }
