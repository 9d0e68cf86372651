import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from scaffold.errors import Exit, Location
from scaffold.verify.report import as_json, as_junit, as_markdown, as_text
from scaffold.verify.results import CaseResult, Fault, OperatorResult, RunEnvironment, Verdict, VerifyReport

PASSED, FAILED, REFUSED, NOT_RUN, _ = Verdict
AWKWARD = Fault("crash", "<b> & ``` \x1b[31m 中文", 1, (Location("k.hpp", 7),))


def report(*verdicts, faults=()):
    cases = [
        CaseResult(f"c{number}", verdict, faults=(AWKWARD,) * (verdict is FAILED), rerun=f"again c{number}")
        for number, verdict in enumerate(verdicts)
    ]
    return VerifyReport(
        RunEnvironment("sim", True, "a model", "Not an NPU."), 5, (OperatorResult("op", tuple(cases), faults),)
    )


@pytest.mark.parametrize(
    ("verdicts", "code"),
    [
        ([PASSED, REFUSED], Exit.OK),
        ([PASSED, NOT_RUN, FAILED], Exit.FAILED),
        ([PASSED, NOT_RUN], Exit.CANNOT_RUN),
        ([REFUSED], Exit.CANNOT_RUN),
        ([], Exit.CANNOT_RUN),
    ],
)
def test_only_cases_that_ran_make_a_pass(verdicts, code):
    assert report(*verdicts).exit_code is code


def test_a_wiring_fault_fails_whatever_the_cases_did():
    assert report(PASSED, faults=(AWKWARD,)).exit_code is Exit.FAILED


def test_a_check_that_could_not_run_is_no_pass():
    operator = OperatorResult("op", (CaseResult("c", PASSED),), unchecked=("No compiler.",))
    found = VerifyReport(report().run_environment, 5, (operator,))
    assert found.exit_code is Exit.CANNOT_RUN
    assert all("No compiler." in form(found) for form in (as_text, as_json, as_markdown, as_junit))


def test_text_tells_the_place_the_rerun_and_last_the_backend():
    text = as_text(report(PASSED, FAILED))
    assert all(part in text for part in ("FAILED op c1", "crash on rank 1", "at k.hpp:7", "rerun: again c1"))
    assert text.splitlines()[-1] == "FAILED on a model (seed 5, 0 s). Not an NPU."


def test_a_log_stays_text_in_every_format():
    found = report(PASSED, FAILED, REFUSED, NOT_RUN)
    suite = ElementTree.fromstring(as_junit(found).encode("ascii")).find("testsuite")
    assert [[child.tag for child in case] for case in suite.iter("testcase")] == [
        [],
        ["failure"],
        ["skipped"],
        ["error"],
    ]
    assert "<b> & ``` ?[31m 中文" in suite.find("testcase/failure").text
    assert json.loads(as_json(found))["operators"][0]["cases"][1]["faults"][0]["message"] == AWKWARD.message
    assert AWKWARD.message in as_markdown(found).split("````")[1]


def test_a_warning_stands_out_in_every_format_and_fails_nothing():
    warning = Fault("flag-left-set", "a <flag> stays set", sites=(Location("k.hpp", 7),))
    found = report(PASSED)
    found = replace(found, operators=(replace(found.operators[0], warnings=(warning,)),))
    assert found.exit_code is Exit.OK
    assert as_text(found).splitlines()[-3:-1] == [
        "WARNING op: flag-left-set: a <flag> stays set (k.hpp:7)",
        "op: 1 of 1 cases passed, 1 warning",
    ]
    assert as_markdown(found).split("\n\n")[1] == r"> **Warning:** flag-left-set: a \<flag\> stays set (k.hpp:7)"
    assert json.loads(as_json(found))["operators"][0]["warnings"][0]["sites"] == [{"file": "k.hpp", "line": 7}]
    first = ElementTree.fromstring(as_junit(found).encode("ascii")).find("testsuite/testcase")
    assert (first.get("name"), first.find("skipped").get("message")) == ("warning: flag-left-set", warning.message)
