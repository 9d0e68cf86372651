"""`verify` on an example that has only a description, and `verify --all` with its baseline."""

import json
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from scaffold.checkout import Checkout
from scaffold.errors import Location
from scaffold.verify.regression import baseline
from scaffold.verify.report import as_junit, as_text
from scaffold.verify.results import CaseResult, Fault, OperatorResult, RunEnvironment, Verdict, VerifyReport
from scaffold.verify.under_test import find_operators
from tests.generate.test_fork_and_wire import PARENT, edit

HOST = f"{PARENT}/allgather_matmul_host.h"
SIM = ("--backend", "sim")


def copy_example(root, name):
    """Outside the harness, and with no line in examples/CMakeLists.txt."""
    shutil.copytree(root / PARENT, root / "examples" / name)


def test_an_untouched_example_gets_its_spec_from_its_description_and_its_code(sandbox):
    (tested,) = find_operators(Checkout(sandbox), ["examples/allgather_matmul/"])
    operator = tested.operator
    assert (operator.names.abbr, operator.pattern.name, tested.uses_harness) == ("agmm", "allgather_matmul", True)
    assert (len(operator.dtypes), len(operator.tiles), len(operator.transposes)) == (2, 2, 4)


def test_an_example_that_no_longer_fits_is_told_why(cli, sandbox):
    copy_example(sandbox, "dispatch_gmm")
    refused = cli("verify", "dispatch_gmm", cwd=sandbox)
    assert (refused.returncode, "needs topK to be 4" in refused.stderr) == (2, True)
    edit(sandbox, "examples/dispatch_gmm/main.cpp", "int main", r"int topK = 4;\n\g<0>")
    assert "has the tensors a, b, expert_ids, d" in cli("verify", "dispatch_gmm", cwd=sandbox).stderr


def test_the_regression_run_tells_known_faults_from_new_and_mended_ones(cli, sandbox):
    """The example leaves the harness, so that only its main.cpp is compiled."""
    edit(sandbox, "tests/dynamic_tiling/include/operator_host.h", r'#include "allgather_matmul/.*', "")
    copy_example(sandbox, "dispatch_gmm")  # It does not fit its description.
    copy_example(sandbox, "matmul_alltoall")  # It cannot be built.
    copy_example(sandbox, "mine")  # Nothing describes it.

    def run(*flags):
        done = cli("verify", "--all", *flags, *SIM, "--format", "json", cwd=sandbox)
        report = json.loads(done.stdout)
        return done.returncode, report, {each["name"]: each for each in report["operators"]}

    code, report, examples = run("--update-baseline")
    assert (code, report["verdict"], list(report["left_out"])) == (0, "known_fault", ["mine"])
    assert [case["verdict"] for case in examples["allgather_matmul"]["cases"]] == ["passed"] * 3
    assert [(each["kind"], each["known"]) for each in examples["dispatch_gmm"]["faults"]] == [("description", True)]
    assert "build" in {fault["kind"] for fault in examples["matmul_alltoall"]["faults"]}
    assert run("dispatch_gmm", "matmul_alltoall")[0] == 0
    assert run("dispatch_gmm", "--no-baseline")[0] == 1

    edit(sandbox, "examples/dispatch_gmm/main.cpp", "int main", r"int topK = 4;\n\g<0>")
    code, _, examples = run("dispatch_gmm")
    assert (code, [fault["known"] for fault in examples["dispatch_gmm"]["faults"]]) == (1, [False])


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        (["--update-baseline"], "Add --all"),
        (["--all", "--quick"], "cases of its own"),
        (["--all", "allgather_matmul", "--update-baseline"], "the whole tree"),
        (["--all", "--baseline", "README.md"], "README.md:1: This is not a baseline"),
        (["--all", "allgather_matmull"], "Did you mean allgather_matmul?"),
    ],
)
def test_bad_flags_are_refused_before_any_build(cli, sandbox, flags, told):
    done = cli("verify", *flags, cwd=sandbox)
    assert (done.returncode, told in done.stderr) == (2, True), done.stderr


def race(line, file="kernel.hpp"):
    return Fault("race", f"two cores use the same bytes\n{file}:{line}", 0, (Location(file, line),))


def result(*faults, verdict=None):
    verdict = verdict or (Verdict.FAILED if faults else Verdict.PASSED)
    return OperatorResult("op", (CaseResult("small", Verdict.PASSED), CaseResult("deep", verdict, faults=faults)))


def report_of(judged):
    return VerifyReport(RunEnvironment("sim", True, "the simulator", ""), 0, (judged,), narrowed_by=("--all",))


@pytest.fixture
def accepted(tmp_path):
    baseline.update(tmp_path, None, [result(race(10))])
    return baseline.load(tmp_path, None)


def test_a_known_fault_survives_an_edit_and_is_never_a_pass(accepted):
    report = report_of(baseline.judged(result(race(25)), accepted))
    assert (report.exit_code, report.verdict, report.operators[0].count(Verdict.PASSED)) == (0, Verdict.KNOWN, 1)
    assert "PASSED" not in as_text(report)
    (suite,) = ElementTree.fromstring(as_junit(report))
    assert (suite.get("failures"), suite.get("skipped")) == ("0", "1")
    assert suite.find("testcase[@name='deep']/skipped").get("message").startswith("Known fault: two cores")


@pytest.mark.parametrize("new", [race(10, "other.hpp"), Fault("mismatch", "D is wrong")])
def test_a_new_fault_beside_a_known_one_fails(accepted, new):
    judged = baseline.judged(result(race(10), new), accepted)
    assert (report_of(judged).exit_code, judged.mended) == (1, ())


def test_the_same_fault_in_another_case_or_example_is_new(accepted):
    failing = result(race(10))
    for other in (replace(failing, name="other"), replace(failing, cases=(replace(failing.cases[1], id="small"),))):
        assert baseline.judged(other, accepted).verdict is Verdict.FAILED


def test_a_fault_is_mended_only_if_its_case_ran(accepted):
    report = report_of(baseline.judged(result(), accepted))
    assert (report.verdict, report.operators[0].mended) == (Verdict.PASSED, ("race in deep (kernel.hpp)",))
    assert "1 in the baseline can go" in as_text(report)
    stopped = baseline.judged(result(verdict=Verdict.NOT_RUN), accepted)
    assert (report_of(stopped).exit_code, stopped.mended) == (3, ())


def test_another_compile_error_is_new(tmp_path):
    def broken(line, error):
        return OperatorResult("op", faults=(Fault("build", f"It does not build:\nk.hpp:{line}:3: error: {error}"),))

    accepted = baseline.update(tmp_path, None, [broken(7, "no member named 'A'")])
    assert baseline.judged(broken(9, "no member named 'A'"), accepted).verdict is Verdict.KNOWN
    assert baseline.judged(broken(7, "expected ';'"), accepted).verdict is Verdict.FAILED
