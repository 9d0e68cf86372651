"""Findings as text, JSON, Markdown and JUnit XML."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from scaffold.check.findings import RULES, SEVERITIES, Finding
from scaffold.check.outcome import CheckOutcome
from scaffold.markup.markdown import code, escape

_MANY = 8
"""So many findings get a summary before them."""
_ONLY_NEW_ONES = (
    "To fail only on new findings, run `coc-scaffold check --update-baseline` once, and commit the file that it writes."
)


def as_text(outcome: CheckOutcome, notes: bool) -> str:
    shown = outcome.shown(notes)
    hint = " --notes shows the notes." if len(shown) < len(outcome.findings) else ""
    if len(shown) < _MANY:
        return "\n".join([*map(str, shown), outcome.summary + hint])
    # With a baseline these findings are the new ones, and writing it again would hide them.
    advice = [] if outcome.accepted else [_ONLY_NEW_ONES]
    return "\n".join([*_by_rule(shown), "", *map(str, shown), "", outcome.summary + hint, *advice])


def _by_rule(findings: list[Finding]) -> Iterator[str]:
    counts = Counter((finding.severity, finding.rule) for finding in findings)
    width = max(len(rule) for _, rule in counts)
    for (severity, rule), count in sorted(counts.items(), key=lambda item: (SEVERITIES.index(item[0][0]), -item[1])):
        yield f"{count:>4}  {severity:<7}  {rule:<{width}}  {RULES[rule].meaning}"


def as_json(outcome: CheckOutcome) -> dict[str, object]:
    fields = ("rule", "severity", "symbol", "file", "line", "message")
    return {"findings": [{field: getattr(finding, field) for field in fields} for finding in outcome.findings]}


def as_markdown(outcome: CheckOutcome, notes: bool, sections: Iterable[str]) -> str:
    lines = [f"## Wiring check: {'passed' if outcome.passed else 'failed'}", "", *sections, "### Findings", ""]
    if shown := outcome.shown(notes):
        lines += ["| Severity | Rule | Place | Finding |", "|---|---|---|---|"]
        for each in shown:
            where = code(f"{each.file}:{each.line}")
            lines.append(f"| {each.severity} | {each.rule} | {where} | {escape(each.message)} {escape(each.hint)} |")
        lines.append("")
    return "\n".join(
        [*lines, outcome.summary, "", "`coc-scaffold check` reads the files. It compiled and ran nothing."]
    )


def as_junit(outcome: CheckOutcome) -> str:
    """One test for each rule. Errors fail it; other findings are its output."""
    from xml.etree.ElementTree import Element, SubElement

    from scaffold.markup.junit import as_document

    by_rule = {rule: [finding for finding in outcome.findings if finding.rule == rule] for rule in RULES}
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="coc-scaffold check", tests=str(len(RULES)), errors="0")
    for rule, findings in by_rule.items():
        case = SubElement(suite, "testcase", classname="check", name=rule)
        if errors := [finding for finding in findings if finding.severity == "error"]:
            SubElement(case, "failure", message=errors[0].message).text = "\n".join(map(str, findings))
        elif findings:
            SubElement(case, "system-out").text = "\n".join(map(str, findings))
        elif by_rule["unreadable"]:
            SubElement(case, "skipped", message="A file is unreadable.")
    suite.set("failures", str(len(suite.findall("*/failure"))))
    suite.set("skipped", str(len(suite.findall("*/skipped"))))
    return as_document(root)
