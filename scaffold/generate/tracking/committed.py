"""Whether an operator's files will reach, or have reached, everyone who checks the tree out."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from scaffold.errors import Location, Problem
from scaffold.generate.tracking.lock import LOCK, SPEC, OperatorLock
from scaffold.plan import Plan

_SIGNS = {
    "README.md": b"`coc-scaffold sync`",
    "scripts/run.sh": b'gen_data.py" generate "${CASE[@]}"',
}
"""Text that is in every generated operator. A spec proves nothing, since a hand-written example may have one."""


def has_lost_its_lock(folder: Path) -> bool:
    if not os.path.isfile(folder / SPEC) or os.path.exists(folder / LOCK):
        return False
    return any(os.path.isfile(folder / file) and sign in (folder / file).read_bytes() for file, sign in _SIGNS.items())


def lost_lock(path: str) -> Problem:
    cause = f"This file is missing, so the generated code beside it cannot be compared with {SPEC} or regenerated."
    hint = "Restore it with git. If it was never committed, its author must add it: a rule such as *.lock may hide it."
    return Problem(cause, hint, Location(path))


def ignored_locks(root: Path, locks: Iterable[OperatorLock]) -> list[Problem]:
    """Such an operator is in order here, but cannot be synced in any other clone."""
    paths = [lock.beside(file) for lock in locks for file in (LOCK, SPEC, *(lock.reference or ())[:1])]
    return [
        Problem(
            f"git ignores this file, through {rule}, so no other clone can sync the operator.",
            f"Commit it: git add --force {path}",
            Location(path),
        )
        for path, rule in _ignored(root, paths).items()
    ]


def with_ignore_warnings(plan: Plan) -> Plan:
    """Adds a note for each rule by which git would leave new files of the plan out of a commit."""
    by_rule: dict[str, list[str]] = {}
    for path, rule in _ignored(plan.root, [each.path for each in plan.changes if each.before is None]).items():
        by_rule.setdefault(rule, []).append(path)
    warnings = (
        f"Warning: git ignores {', '.join(paths)}, through {rule}. Commit with `git add --force`, or change the rule."
        for rule, paths in by_rule.items()
    )
    return plan._replace(notes=(*warnings, *plan.notes))


def _ignored(root: Path, paths: Sequence[str]) -> dict[str, str]:
    """The rule that hides each untracked path. Nothing if no repository keeps the tree, or if git is missing."""
    top = next((folder for folder in (root, *root.parents) if os.path.exists(folder / ".git")), None)
    if top is None or not paths:
        return {}
    import subprocess

    asked = {os.fsencode((root / path).relative_to(top)): path for path in (paths if top == root else ["", *paths])}
    command = ["git", "-c", "core.fsmonitor=false", "check-ignore", "--verbose", "-z", "--stdin"]
    try:
        output = subprocess.run(command, cwd=top, input=b"\0".join(asked), capture_output=True, check=False).stdout
    except OSError:
        return {}
    fields = iter(output.split(b"\0"))
    rules = {
        asked[path]: os.fsdecode(b"`%b` at %b:%b" % (pattern, source, line))
        for source, line, pattern, path in zip(fields, fields, fields, fields, strict=False)
        if path in asked and not pattern.startswith(b"!")
    }
    # A scratch tree in an ignored folder of some other repository is not meant to be committed there.
    return {} if "" in rules else rules
