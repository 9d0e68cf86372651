"""`init`: a sandbox checkout, from a copier template."""

import shlex
import tempfile
from pathlib import Path

from scaffold import __version__
from scaffold.errors import BadInput, Location, Problem
from scaffold.plan import Draft, Plan
from scaffold.resources import templates_dir


def plan_init(folder: Path) -> Plan:
    import copier

    draft = Draft(folder)
    # copier leaves files behind when it fails, so it never sees the user's folder.
    with tempfile.TemporaryDirectory() as scratch:
        copier.run_copy(str(templates_dir() / "sandbox"), scratch, data={"tool_version": __version__}, quiet=True)
        for file in Path(scratch).rglob("*"):
            if file.is_file():
                draft.write(file.relative_to(scratch).as_posix(), file.read_bytes(), executable=file.suffix == ".sh")
    plan = draft.plan(
        notes=(
            "This sandbox is a stand-in for a CATCCOS checkout, for the CPU simulator only.",
            f"Next: cd {shlex.quote(str(folder))} && coc-scaffold new myop --abbr myop && coc-scaffold verify",
        )
    )
    statuses = {change.status for change in plan.changes}
    # Hidden files are no obstacle: the folder may be a new git repository.
    if "update" in statuses or ("identical" not in statuses and any(draft.root.glob("[!.]*"))):
        cause = "This folder holds other files than those of a fresh sandbox."
        raise BadInput(Problem(cause, "Name a new or empty folder.", Location(str(folder))))
    return plan
