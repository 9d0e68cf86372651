"""Bindings on the simulator: the manual's example under `sim`, and the case `torch` of `verify`."""

import json
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from scaffold.checkout import Checkout
from scaffold.verify.backends import choose_backend
from scaffold.verify.checks.binding import with_binding
from scaffold.verify.report import FORMATS
from scaffold.verify.request import Request
from scaffold.verify.results import CaseResult, OperatorResult, Verdict, VerifyReport
from scaffold.verify.under_test import find_operators
from tests.pytorch.bindings import WITH_STATEMENTS, needs_torch, spec
from tests.test_docs import blocks, specs
from tools.matrix import ROOT

PAGE = ROOT / "docs/pytorch.md"
SCRIPT = "examples/myop/scripts/test_torch.py"


@pytest.fixture
def tree(cli, sandbox, tmp_path):
    """With an operator that has the most kinds of tensor."""
    keys = {**WITH_STATEMENTS, "prologue": ["swiglu", "quant"], "top_k": 2, "capacity": "m * top_k"}
    keys |= {"weights": {"layout": "nz"}, "transposes": "nt", "tiles": {"m": 128, "n": 256}}
    (tmp_path / "spec.yaml").write_text(spec(pattern="alltoallv_grouped_matmul", **keys))
    made = cli("new", "--spec", tmp_path / "spec.yaml", "--root", sandbox)
    assert made.returncode == 0, made.stderr
    return sandbox


def verify(cli, tree, **env):
    done = cli("verify", "myop", "--backend", "sim", "--case", "torch", "--format", "json", cwd=tree, env=env)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)["operators"][0]


@needs_torch
@pytest.mark.skipif(not (shutil.which("cmake") and shutil.which("c++")), reason="needs cmake and c++")
def test_the_manuals_block_runs_as_printed(sandbox):
    for text in specs(PAGE):
        (sandbox / f"{text.split()[1]}.yaml").write_text(text)
    (sandbox / "block.py").write_text(blocks(PAGE, "python")[0][1])
    done = subprocess.run(["bash", "-ec", blocks(PAGE, "bash")[0][1]], cwd=sandbox, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("the fused block matches") == 2


@needs_torch
def test_verify_runs_the_generated_test_and_heeds_its_verdict(cli, git, tree):
    before = git(tree, "status", "--porcelain", "--ignored", "-uall")
    code, report = verify(cli, tree)
    assert (code, report["binding"]) == (0, {"verdict": "passed", "reason": ""}), report
    assert git(tree, "status", "--porcelain", "--ignored", "-uall") == before

    for text, fault in (
        ("print('[ERROR] rank 1: opcheck: it aliases'); exit(1)", (1, "opcheck: it aliases")),
        ("pass", (None, "The test ended without launching a kernel.")),
    ):
        (tree / SCRIPT).write_text(f"{text}  # It takes --shape.\n")
        code, report = verify(cli, tree)
        assert (code, report["binding"]["verdict"]) == (1, "failed")
        assert [(each["rank"], each["message"]) for each in report["cases"][0]["faults"]] == [fault]


def test_the_case_alone_cannot_run_without_pytorch(cli, tree, tmp_path):
    (tmp_path / "torch.py").write_text("raise ModuleNotFoundError(\"No module named 'torch'\")")
    code, report = verify(cli, tree, PYTHONPATH=f"{tmp_path}:{ROOT}")
    assert (code, report["verdict"], report["binding"]["verdict"]) == (3, "not_run", "not_run")
    assert report["binding"]["reason"].startswith("PyTorch is not installed.")


def test_every_report_says_why_the_binding_did_not_run(tree):
    (tested,) = find_operators(Checkout.find(tree), ["myop"])
    (tree / SCRIPT).write_text("# An earlier release's.\n")
    for options, verdict, reason in (
        ({"quick": True}, Verdict.PASSED, "--quick leaves it out"),
        ({}, Verdict.FAILED, "has failed without it"),
        ({}, Verdict.PASSED, "is from an earlier release"),
    ):
        backend = choose_backend(Request(backend="sim", **options), tested.operator)
        result = with_binding(OperatorResult("myop", (CaseResult("other", verdict),)), tested, backend, 2)
        told = {name: write(VerifyReport(backend.run_environment, 0, (result,))) for name, write in FORMATS.items()}
        assert all(reason in text for text in told.values())
        assert "PyTorch binding not run" in told["text"] and "| `torch` | not run |" in told["markdown"]
        assert json.loads(told["json"])["operators"][0]["binding"]["verdict"] == "not_run"
        assert ElementTree.fromstring(told["junit"]).find(".//testcase[@name='torch']/skipped") is not None
