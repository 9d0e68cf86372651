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
    if taken := [change.path for change in plan.changes if change.status == "update"]:
        others = f", and so are {len(taken) - 1} more of its files" if taken[1:] else ""
        cause = f"The sandbox has a file of this name, but another one is here already{others}."
        raise BadInput(Problem(cause, "Name a new or empty folder.", Location(str(folder / taken[0]))))
    return plan
