"""Runs the rules."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable

from scaffold.check.findings import SEVERITIES, Finding
from scaffold.check.rules import completeness, copies, generators, launchers, manuals, registry, scripts
from scaffold.check.rules.base import found
from scaffold.check.rules.files import check_files
from scaffold.checkout import Checkout
from scaffold.checkout.index import TreeIndex
from scaffold.checkout.points.info import Abbreviations, Enumerators
from scaffold.model.names import Names

_RULES: tuple[Callable[[TreeIndex], Iterable[Finding]], ...] = (
    registry.duplicate_entries,
    registry.enumerators,
    registry.abbreviations,
    registry.operator_names,
    registry.kernel_types,
    registry.launch_map,
    registry.host_guards,
    registry.host_types,
    registry.paths,
    registry.kernel_paths,
    scripts.run_script,
    scripts.stale_abbreviations,
    generators.name_lists,
    generators.dtype_codes,
    launchers.transposes,
    launchers.tile_configs,
    launchers.configs_used,
    launchers.element_types,
    copies.repeated_names,
    copies.configs,
    copies.programs,
    copies.own_code,
    copies.host_classes,
    completeness.examples,
    completeness.docs,
    manuals.manuals,
)
_OF_FILES = ("unreadable", "script-syntax", "shapes-unusable")
"""In a shared file, these concern every operator."""


def check_tree(index: TreeIndex, only: Collection[str] | None = None) -> list[Finding]:
    """Sorted by severity, then place. An unreadable shared file stops the rules: all it holds would seem missing.

    `only` names the examples whose scripts are worth the time of parsing; by default all are.
    """
    findings: list[Finding] = []
    with index.reading():
        enum = index.points.one(Enumerators)
        enum.sentinel(enum.source())
    for rule in () if index.problems else _RULES:
        with index.reading():
            findings += rule(index)
    if index.broken:
        # Its entries in the shared files now seem to belong to nobody.
        findings = [finding for finding in findings if finding.example]
    of_files = list(check_files(index, only))
    marked = {finding.file for finding in of_files if finding.rule == "unreadable"}
    for problem, example in {**dict.fromkeys(index.problems, ""), **index.broken}.items():
        file, line = (problem.where.file, problem.where.line or 1) if problem.where else ("", 1)
        unreadable = found("unreadable", file, (file, line), f"{problem.cause} {problem.hint}")
        if file not in marked:
            findings.append(unreadable._replace(example=example))
    findings += of_files
    unique = {finding[:6]: finding for finding in reversed(findings)}.values()
    return sorted(unique, key=lambda finding: (SEVERITIES.index(finding.severity), *finding[3:6], finding.rule))


def concerning(findings: Iterable[Finding], examples: Iterable[str]) -> list[Finding]:
    names = set(examples)
    return [each for each in findings if each.example in names or (each.rule in _OF_FILES and not each.example)]


def check_operator(checkout: Checkout, names: Names, *, in_harness: bool = True) -> list[Finding]:
    """The findings about one operator. With `in_harness`, the harness must have it under these names."""
    index = TreeIndex(checkout)
    findings = concerning(check_tree(index, [names.snake]), [names.snake])
    entry = index.table(Abbreviations).get(names.abbr)
    known = any(finding.rule in ("unreadable", "abbreviation-missing") for finding in findings)
    if in_harness and not known and not (entry and entry.value == names.enum):
        message = f"CommTypeMap does not lead from {names.abbr} to {names.enum}."
        missing = found("abbreviation-missing", names.abbr, (checkout.info_header, 1), message)
        findings.insert(0, missing._replace(example=names.snake))
    return findings
