"""`init`: a sandbox checkout, from a copier template."""

import shlex
from pathlib import Path

from scaffold import __version__
from scaffold.errors import BadInput, Location, Problem
from scaffold.plan import Draft, Plan
from scaffold.render.project import project_files


def plan_init(folder: Path) -> Plan:
    draft = Draft(folder)
    for file in project_files("sandbox", {"tool_version": __version__}):
        draft.write(file.path, file.text.encode(), executable=file.executable)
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
