"""What the project claims comes from runs: the marks of docs/support.md, and tests that CI may not skip."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from scaffold.model.arch import ARCHS
from scaffold.model.dtypes import INPUT_DTYPES
from scaffold.model.maths.steps import DEQUANT, STEPS
from scaffold.model.patterns import PATTERNS
from tools import results, support, support_tables
from tools.matrix import ROOT, covering_set, operator_of

SPEC = "name: op\nabbr: op\nepilogue: [bias]\n"
ALL = {"fp16", "bf16", "bias"}


def report(verdict="passed", cases=(("fp16", "passed"), ("bf16", "passed")), narrowed_by=(), backend="sim"):
    spec = {"pattern": "matmul_allreduce", "arch": "atlas_a2", "dtypes": ["fp16", "bf16"], "epilogue": ["bias"]}
    listed = [{"verdict": outcome, "parameters": {"dtype": dtype}} for dtype, outcome in cases]
    operator = {"name": "op", "verdict": verdict, "backend": backend, "spec": spec, "cases": listed}
    return {"narrowed_by": narrowed_by, "operators": [operator]}


@pytest.mark.parametrize(
    ("reports", "marked"),
    [
        ([report()], ALL),
        ([], set()),
        ([report(cases=[("fp16", "passed")])], ALL - {"bf16"}),
        ([report(cases=[("fp16", "passed"), ("bf16", "refused")])], set()),
        ([report(cases=[])], set()),
        ([report("failed")], set()),
        ([report("not_run")], set()),
        ([report(narrowed_by=["--quick"])], set()),
        ([report(backend="npu")], set()),
        ([report(), report("failed")], set()),
    ],
)
def test_only_a_whole_run_that_passed_earns_marks(reports, marked):
    runs = [results.reduce(each, operator_of(SPEC)) for each in reports]
    assert results.marks(runs) == {("matmul_allreduce", "atlas_a2", feature) for feature in marked}


def test_a_report_of_another_spec_is_refused():
    with pytest.raises(ValueError, match="not for the spec"):
        results.reduce(report(), operator_of(SPEC.replace("bias", "relu")))


def test_the_table_has_an_r_for_each_result_and_no_other(monkeypatch):
    run = {**results.reduce(report(), operator_of(SPEC)), "commit": "0" * 8}
    monkeypatch.setattr(results, "load", lambda: ({}, [run]))
    for name, marks in (("support of types", 2), ("support of steps", 1)):
        rows = support_tables.sections()[name].splitlines()[2:]
        assert [row.count("R") for row in rows] == [marks] + [0] * (len(rows) - 1)


def test_a_spec_with_no_run_is_not_shown_as_passed(monkeypatch):
    monkeypatch.setattr(results, "load", lambda: ({}, []))
    for name in ("shipped", "upstream"):
        rows = [row for row in support_tables.sections()[name].splitlines() if ".yaml" in row]
        assert rows
        assert all(row.endswith("| Not run |") for row in rows)


def test_the_first_half_of_the_covering_set_has_everything_once():
    operators = [operator_of(text) for text in covering_set().values()]
    half = operators[: len(operators) // 2]
    assert len({(op.pattern.name, op.arch.name) for op in half}) == len(half) == len(PATTERNS) * len(ARCHS)
    assert {dtype.name for op in half for dtype in op.dtypes} == set(INPUT_DTYPES)
    assert {step for op in half for step in op.epilogue} == {DEQUANT.name, *STEPS}


def test_a_second_run_repeats_only_what_failed_or_changed(monkeypatch, tmp_path):
    answers = [json.dumps(report("failed")), "", json.dumps(report()), json.dumps(report())]
    monkeypatch.setattr(support, "verify", lambda *_: answers.pop(0))
    specs = [SPEC] * 4 + [f"{SPEC}transposes: [nt]\n"]
    seen = [(support.run_missing(None, {"op": spec}, tmp_path, 60), len(answers)) for spec in specs]
    assert seen == [(False, 3), (False, 2), (True, 1), (True, 1), (True, 0)]


def test_a_sandbox_earns_no_r(sandbox):
    with pytest.raises(SystemExit, match="name a real checkout"):
        support.find_sources(sandbox, sandbox)


@pytest.mark.parametrize(("ci", "summary"), [("", "3 skipped"), ("true", "1 failed, 2 errors")])
def test_a_skipped_test_fails_in_ci(tmp_path, ci, summary):
    shutil.copy(ROOT / "tests/conftest.py", tmp_path)
    (tmp_path / "test_module.py").write_text("import pytest\npytest.importorskip('no_such_module')\n")
    tests = "import pytest\n@pytest.mark.skip\ndef test_marked(): ...\ndef test_inside(): pytest.skip()\n"
    (tmp_path / "test_two.py").write_text(tests)
    command = [sys.executable, "-m", "pytest", "-q", "--continue-on-collection-errors"]
    done = subprocess.run(command, cwd=tmp_path, env={**os.environ, "CI": ci}, capture_output=True, text=True)
    assert (done.returncode, summary in done.stdout) == (int(bool(ci)), True)
