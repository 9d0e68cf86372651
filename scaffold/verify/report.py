"""A report in each of the four formats."""

from __future__ import annotations

import json
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from xml.etree import ElementTree

from scaffold.markup import markdown
from scaffold.markup.junit import as_document
from scaffold.verify.results import (
    BINDING_CASE,
    CaseResult,
    Fault,
    OperatorResult,
    RunEnvironment,
    Verdict,
    VerifyReport,
)

_WORDS = {
    Verdict.PASSED: "passed",
    Verdict.FAILED: "failed",
    Verdict.REFUSED: "refused by the operator's own check",
    Verdict.NOT_RUN: "not run",
    Verdict.KNOWN: "known to fail",
}
_TAGS = {Verdict.FAILED: "failure", Verdict.NOT_RUN: "error", Verdict.REFUSED: "skipped", Verdict.KNOWN: "skipped"}
"""In JUnit. A case that could not run is an error, because CI dashboards show a skipped one as green."""
_CASES_IN_FULL = 5
_FAULTS_IN_FULL = 4


def as_text(report: VerifyReport) -> str:
    lines: list[str] = []
    for operator in report.operators:
        lines += failure_lines(operator)
        lines += [f"note: {note}" for note in _notes(operator)]
        lines += [f"WARNING {operator.name}: {_one_line(warning)}" for warning in operator.warnings]
        lines += [f"MENDED {operator.name}: {each}" for each in operator.mended]
        lines.append(f"{operator.name}: {tally(operator)}")
    return "\n".join([*lines, *_totals(report), closing_line(report)])


def as_markdown(report: VerifyReport) -> str:
    blocks = []
    for operator in report.operators:
        blocks.append(f"## `{operator.name}`: {_WORDS[operator.verdict]}")
        blocks += [f"> **Warning:** {markdown.message(_one_line(warning))}" for warning in operator.warnings]
        blocks += [f"> **Mended:** {markdown.message(each)}" for each in operator.mended]
        blocks.append(operator.review.strip())
        run_environment = report.environment_of(operator)
        blocks += ["### What ran", f"{tally(operator)}, on {run_environment.description}, with seed {report.seed}."]
        blocks.append("\n".join(f"- {markdown.message(note)}" for note in _notes(operator)))
        if told := "\n".join(failure_lines(operator)).rstrip():
            blocks.append(markdown.code_block(told, "text"))
        rows = [f"| `{case.id}` | {_WORDS[case.verdict]} |" for case in operator.cases]
        rows += [f"| `{BINDING_CASE}` | {_WORDS[Verdict.NOT_RUN]} |"] * bool(operator.binding_left_out)
        table = "\n".join(["| Case | Result |", "|---|---|", *rows])
        blocks.append(f"<details><summary>Cases</summary>\n\n{table}\n\n</details>")
        blocks += ["### Estimated time", operator.estimate] * bool(operator.estimate)
    return "\n\n".join([*filter(None, blocks), *map(markdown.message, _totals(report)), closing_line(report)])


def as_json(report: VerifyReport) -> str:
    return json.dumps(
        {
            "verdict": report.verdict.value,
            **_environment_json(report.run_environment),
            "caveat": report.run_environment.caveat,
            "seed": report.seed,
            "narrowed_by": report.narrowed_by,
            "left_out": report.left_out,
            "seconds": round(report.seconds, 3),
            "operators": [
                {
                    "name": operator.name,
                    "verdict": operator.verdict.value,
                    **_environment_json(report.environment_of(operator)),
                    "spec": operator.spec,
                    "compiled": operator.compiled,
                    "notes": [*_notes(operator), *map(_one_line, operator.warnings)],
                    "warnings": [_fault_json(warning) for warning in operator.warnings],
                    "unchecked": operator.unchecked,
                    "mended": operator.mended,
                    "binding": _binding_json(operator),
                    "faults": [_fault_json(fault) for fault in operator.faults],
                    "cases": [case_json(case) for case in operator.cases],
                }
                for operator in report.operators
            ],
        },
        indent=2,
    )


def as_junit(report: VerifyReport) -> str:
    suites = ElementTree.Element("testsuites", name="coc-scaffold verify", time=f"{report.seconds:.3f}")
    for operator in report.operators:
        cases = list(operator.cases)
        if known := tuple(fault for fault in operator.faults if fault.known):
            cases.insert(0, CaseResult("wiring and build: known faults", Verdict.KNOWN, faults=known))
        if new := tuple(fault for fault in operator.faults if not fault.known):
            cases.insert(0, CaseResult("wiring and build", Verdict.FAILED, faults=new))
        if operator.unchecked:
            gaps = tuple(Fault("gap", reason) for reason in operator.unchecked)
            cases.insert(0, CaseResult("checks", Verdict.NOT_RUN, faults=gaps))
        if operator.binding_left_out:
            why = Fault("left out", _binding_note(operator))
            cases.append(CaseResult(BINDING_CASE, Verdict.REFUSED, faults=(why,)))
        # JUnit has no warnings, and a skipped test is the nearest thing that a dashboard shows.
        cases[:0] = [CaseResult(f"warning: {each.kind}", Verdict.REFUSED, faults=(each,)) for each in operator.warnings]
        suite = ElementTree.SubElement(suites, "testsuite", name=operator.name, tests=str(len(cases)))
        for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            suite.set(attribute, str(sum(_TAGS.get(case.verdict) == tag for case in cases)))
        properties = ElementTree.SubElement(suite, "properties")
        run_environment = report.environment_of(operator)
        for name, value in (("backend", run_environment.backend), ("simulated", run_environment.simulated)):
            ElementTree.SubElement(properties, "property", name=name, value=str(value).lower())
        ElementTree.SubElement(properties, "property", name="seed", value=str(report.seed))
        for case in cases:
            test = ElementTree.SubElement(
                suite, "testcase", classname=operator.name, name=case.id, time=f"{case.seconds:.3f}"
            )
            if case.verdict in _TAGS:
                message = case.faults[0].message.partition("\n")[0] if case.faults else _WORDS[case.verdict]
                message = "Known fault: " * (case.verdict is Verdict.KNOWN) + message
                ElementTree.SubElement(test, _TAGS[case.verdict], message=message).text = "\n".join(details(case))
        output = [*_notes(operator), *(f"Mended: {each}" for each in operator.mended), closing_line(report)]
        ElementTree.SubElement(suite, "system-out").text = "\n".join(output)
    for name, reason in report.left_out.items():
        suite = ElementTree.SubElement(suites, "testsuite", name=name, tests="1", failures="0", errors="0", skipped="1")
        test = ElementTree.SubElement(suite, "testcase", classname=name, name="description", time="0")
        ElementTree.SubElement(test, "skipped", message=f"Left out: {reason}.")
    return as_document(suites)


FORMATS = {"text": as_text, "json": as_json, "markdown": as_markdown, "junit": as_junit}


def closing_line(report: VerifyReport) -> str:
    words = {Verdict.PASSED: "PASSED", Verdict.FAILED: "FAILED", Verdict.KNOWN: "ONLY KNOWN FAULTS"}
    verdict = words.get(report.verdict, "COULD NOT RUN")
    place = report.run_environment
    return f"{verdict} on {place.description} (seed {report.seed}, {report.seconds:.0f} s). {place.caveat}"


def _totals(report: VerifyReport) -> Iterator[str]:
    """The summary lines that end a report of --all."""
    if "--all" not in report.narrowed_by:
        return
    for verdict, word in _WORDS.items():
        if names := [operator.name for operator in report.operators if operator.verdict is verdict]:
            yield f"{len(names)} {word}: {', '.join(names)}"
    yield from (f"Left out: {name}, because {reason}." for name, reason in report.left_out.items())
    if report.gone:
        yield f"The baseline has faults of {', '.join(report.gone)}, which did not run. --update-baseline drops them."
    if mended := sum(len(operator.mended) for operator in report.operators):
        yield f"{mended} in the baseline can go: run with --update-baseline."


def tally(operator: OperatorResult) -> str:
    parts = [f"{operator.count(Verdict.PASSED)} of {len(operator.cases)} cases passed"]
    others = (verdict for verdict in Verdict if verdict is not Verdict.PASSED and operator.count(verdict))
    parts += [f"{operator.count(verdict)} {_WORDS[verdict]}" for verdict in others]
    new = Counter(fault.kind for fault in operator.faults if not fault.known)
    on_device, in_script = new.pop("device", 0), new.pop("script", 0)
    if new.pop("description", 0):
        parts.append("its description does not fit")
    if known := sum(fault.known for fault in operator.faults):
        parts.append(f"{known} known in the wiring, the build or the device code")
    if elsewhere := new.total():
        parts.append(f"{elsewhere} in the wiring or the build to fix")
    if in_script:
        parts.append("the data script is wrong")
    if on_device:
        parts.append(f"{on_device} in the device code to fix")
    if binding := _binding_verdict(operator):
        parts.append(f"PyTorch binding {_WORDS[binding]}")
    if operator.unchecked:
        parts.append("not every check could run")
    if count := len(operator.warnings):
        parts.append(f"{count} warning{'s' * (count > 1)}")
    return ", ".join(parts)


def details(case: CaseResult) -> Iterator[str]:
    yield from _fault_lines(sorted(case.faults, key=lambda fault: fault.known)[:_FAULTS_IN_FULL])
    if len(case.faults) > _FAULTS_IN_FULL:
        yield f"... and {len(case.faults) - _FAULTS_IN_FULL} more, which --format json lists."
    if case.logs:
        yield f"logs:  {case.logs}"
    if case.rerun:
        yield f"rerun: {case.rerun}"
    if case.dump:
        yield f"dump:  {case.dump}"
    elif case.rerun and any(fault.kind == "mismatch" for fault in case.faults):
        yield "       Add --dump DIR to that command to save the inputs, the outputs and the expected values."


def case_json(case: CaseResult) -> dict[str, object]:
    return {
        "id": case.id,
        "verdict": case.verdict.value,
        "parameters": case.parameters,
        "seconds": round(case.seconds, 3),
        "counters": case.counters,
        "faults": [_fault_json(fault) for fault in case.faults],
        "rerun": case.rerun,
        "logs": case.logs and str(case.logs),
        "dump": case.dump and str(case.dump),
    }


def _binding_verdict(operator: OperatorResult) -> Verdict | None:
    """None if it has no binding. A PTO project's wheel is a case of the same name, and no binding."""
    tried = (case.verdict for case in operator.cases if case.parameters.get("program") == "binding")
    return Verdict.NOT_RUN if operator.binding_left_out else next(tried, None)


def _binding_json(operator: OperatorResult) -> dict[str, object] | None:
    verdict = _binding_verdict(operator)
    return {"verdict": verdict.value, "reason": operator.binding_left_out} if verdict else None


def _binding_note(operator: OperatorResult) -> str:
    return f"Not run: the PyTorch binding. {operator.binding_left_out}"


def _notes(operator: OperatorResult) -> list[str]:
    notes = [*operator.notes, *[_binding_note(operator)] * bool(operator.binding_left_out)]
    dumps = [case.dump for case in operator.cases if case.dump]
    if not dumps:
        return notes
    place = f"{dumps[0].parent}, in a folder for each of {len(dumps)} cases" if dumps[1:] else dumps[0]
    return [*notes, f"The arrays are in {place}."]


def _environment_json(run_environment: RunEnvironment) -> dict[str, object]:
    return {
        "backend": run_environment.backend,
        "simulated": run_environment.simulated,
        "ran_on": run_environment.description,
    }


def _fault_json(fault: Fault) -> dict[str, object]:
    sites = [{"file": site.file, "line": site.line} for site in fault.sites]
    return {"kind": fault.kind, "rank": fault.rank, "message": fault.message, "sites": sites, "known": fault.known}


def failure_lines(operator: OperatorResult) -> Iterator[str]:
    """One slip tends to fail every case, so each kind and place of trouble is told in full only once."""
    if new := [fault for fault in operator.faults if not fault.known]:
        yield from (f"FAILED {operator.name}", *(textwrap.indent(line, "  ") for line in _fault_lines(new)), "")
    if known := [fault.kind for fault in operator.faults if fault.known]:
        yield f"{_WORDS[Verdict.KNOWN].upper()} {operator.name}: {', '.join(dict.fromkeys(known))}"
    for reason in operator.unchecked:
        yield from (f"NOT CHECKED {operator.name}", textwrap.indent(reason, "  "), "")
    told: set[frozenset[object]] = set()
    for case in operator.cases:
        heading = f"{_WORDS[case.verdict].upper()} {operator.name} {case.id}"
        trouble = frozenset((re.split("[:\n]", fault.message)[0], frozenset(fault.sites)) for fault in case.faults)
        if trouble and case.verdict is not Verdict.KNOWN and trouble not in told and len(told) < _CASES_IN_FULL:
            told.add(trouble)
            yield from (heading, *(textwrap.indent(line, "  ") for line in details(case)), "")
        elif trouble:
            yield f"{heading}: {', '.join(dict.fromkeys(fault.kind for fault in case.faults))}"


def _fault_lines(faults: Iterable[Fault]) -> Iterator[str]:
    for fault in faults:
        label = fault.kind if fault.rank is None else f"{fault.kind} on rank {fault.rank}"
        label = "known " * fault.known + label
        places = [f"at {site}" for site in fault.sites if str(site) not in fault.message]
        yield f"{label}: " + "\n".join([fault.message, *places]).replace("\n", "\n  ")


def _one_line(fault: Fault) -> str:
    return f"{fault.kind}: {fault.message}" + (f" ({', '.join(map(str, fault.sites))})" if fault.sites else "")
