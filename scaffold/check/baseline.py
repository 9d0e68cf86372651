"""The findings that a tree has accepted for now, so that only new ones stop a commit."""

from __future__ import annotations

from pathlib import Path

from scaffold.check.baseline_file import BaselineFile
from scaffold.check.findings import Finding
from scaffold.check.run import check_tree
from scaffold.checkout import Checkout
from scaffold.checkout.index import TreeIndex
from scaffold.errors import BadInput, Location, Problem
from scaffold.plan import Plan

DEFAULT_NAME = ".coc-scaffold-baseline.json"
_FILE = BaselineFile("check", "findings", ("rule", "severity", "file", "symbol"))

FindingKey = tuple[str, ...]
"""It has no line number, so it outlives edits to the file."""


def key(finding: Finding) -> FindingKey:
    return tuple(getattr(finding, field) for field in _FILE.fields)


def load(path: Path) -> set[FindingKey]:
    return _FILE.load(path)


def plan_update(checkout: Checkout, path: Path) -> Plan:
    """Refuses a tree that cannot be read: accepting that would switch every rule off."""
    findings = check_tree(TreeIndex(checkout))
    if unreadable := [finding for finding in findings if finding.rule == "unreadable"]:
        raise BadInput(*(Problem(each.message, each.hint, Location(each.file, each.line)) for each in unreadable))
    return _FILE.plan_write(checkout.root, path, (key(each) for each in findings if each.severity != "note"))
