"""The findings that a tree has accepted for now, so that only new ones stop a commit."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path

from scaffold.check.findings import Finding
from scaffold.check.run import check_tree
from scaffold.checkout import Checkout
from scaffold.checkout.index import Index
from scaffold.errors import BadInput, Location, Problem
from scaffold.plan import Draft, Plan

DEFAULT_NAME = ".coc-scaffold-baseline.json"
_VERSION = 1
_FIELDS = ("rule", "severity", "file", "symbol")

FindingKey = tuple[str, ...]
"""Has no line number, so it outlives edits to the file."""


def key(finding: Finding) -> FindingKey:
    return tuple(getattr(finding, field) for field in _FIELDS)


def load(path: Path) -> set[FindingKey]:
    hint = "Write it again with `coc-scaffold check --update-baseline`."
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] != _VERSION:
            cause = f"This baseline has format {stored['version']}, and this tool reads format {_VERSION}."
            raise BadInput(Problem(cause, "Upgrade coc-scaffold.", Location(str(path))))
        return {tuple(str(each[field]) for field in _FIELDS) for each in stored["findings"]}
    except OSError as error:
        raise BadInput(Problem(f"Cannot read the baseline: {error.strerror}.", hint, Location(str(path)))) from None
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        where = Location(str(path), getattr(error, "lineno", None))
        raise BadInput(Problem("This is not a baseline.", hint, where)) from None


def _dump(findings: Iterable[Finding]) -> bytes:
    """One finding to a line, sorted, so that changes to it merge and review well."""
    keys = sorted({key(finding) for finding in findings if finding.severity != "note"})
    lines = ",\n".join(f"  {json.dumps(dict(zip(_FIELDS, each, strict=True)))}" for each in keys)
    return f'{{"version": {_VERSION}, "findings": [\n{lines}\n]}}\n'.encode()


def plan_update(checkout: Checkout, path: Path) -> Plan:
    """Refuses a tree that cannot be read: accepting that would switch every rule off."""
    findings = check_tree(Index(checkout))
    if unreadable := [finding for finding in findings if finding.rule == "unreadable"]:
        raise BadInput(*(Problem(each.message, each.hint, Location(each.file, each.line)) for each in unreadable))
    path = path.resolve()
    root = checkout.root if path.is_relative_to(checkout.root) else path.parent
    draft = Draft(root)
    draft.write(path.relative_to(root).as_posix(), _dump(findings))
    return draft.plan()
