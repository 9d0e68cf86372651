"""A PTO project through the command line."""

import importlib.util
import json
import shlex
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from scaffold.verify.pto import tools
from tests.pto.projects import REPO, spec_text

SMALL = {"shape": {"m": 50, "k": 70, "n": 40}, "cores": 2, "tiling": {"baseM": 16, "baseK": 32}}


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def new(cli, tmp_path):
    def run(*flags, **keys):
        (tmp_path / "spec.yaml").write_text(spec_text(**{**SMALL, **keys}))
        root = tmp_path / "my project"
        result = cli("new", "--spec", tmp_path / "spec.yaml", "--root", root, *flags)
        assert result.returncode == 0, result.stderr
        return result.stdout if flags else root

    return run


def test_explain_gives_the_guides_table(cli):
    spec = REPO / "operators/pto_gemm_basic.yaml"
    assert json.loads(cli("explain", spec, "--format", "json").stdout)["tiling"] == {
        "singleCoreM": 128,
        "singleCoreK": 2048,
        "singleCoreN": 256,
        "baseM": 128,
        "baseK": 64,
        "baseN": 256,
    }
    assert "4 x 6, on 24 of 24 cores" in cli("explain", spec).stdout


def test_new_sync_and_remove(cli, git, new, tmp_path):
    (patched := tmp_path / "patched").mkdir()
    git(patched, "apply", stdin=new("--dry-run").encode())
    root = new()
    assert files_in(root) == files_in(patched)

    kernel, spec = root / "csrc/kernel/g_custom.cpp", root / "operator.yaml"
    kernel.write_text(kernel.read_text() + "// Mine.\n")
    spec.write_text(spec.read_text().replace('"m": 50', '"m": 60').replace("epilogue: []", "epilogue: [relu]"))
    assert cli("sync", "--check", "--root", root).returncode == 1
    assert cli("sync", cwd=root / "csrc").returncode == 0
    assert "M = 60;" in (root / "csrc/kernel/tiling.h").read_text()
    assert "NormalRelu" in kernel.read_text()
    assert kernel.read_text().endswith("// Mine.\n")

    assert cli("remove", "g", "--root", patched).returncode == 0
    assert files_in(patched) == {}


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs the torch extra")
def test_verify_builds_the_wheel_and_tests_torch_ops(cli, new):
    root = new(dtypes="bf16", output_dtype="bf16", epilogue=["bias", "relu"], package="my_ops")
    before = files_in(root)
    result = cli("verify", "--format", "json", cwd=root)
    assert result.returncode == 0, result.stdout + result.stderr
    (operator,) = json.loads(result.stdout)["operators"]
    assert {case["id"]: case["verdict"] for case in operator["cases"]} == {"kernel": "passed", "torch": "passed"}
    assert files_in(root) == before


def test_verify_dumps_a_column_major_operand_in_its_logical_shape(cli, new, tmp_path):
    root = new(dtypes="bf16", output_dtype="bf16", epilogue=["bias", "relu"])
    result = cli("verify", "--case", "kernel", "--dump", tmp_path / "arrays", cwd=root)
    assert result.returncode == 0, result.stdout + result.stderr
    assert f"The arrays are in {tmp_path / 'arrays/kernel'}." in result.stdout
    arrays = np.load(tmp_path / "arrays/kernel/rank_0.npz")
    assert sorted(arrays) == ["a", "b", "bias", "expected_out", "out"]
    want = np.maximum(arrays["a"] @ arrays["b"] + arrays["bias"], 0)
    np.testing.assert_allclose(arrays["expected_out"], want, atol=1e-5)
    np.testing.assert_allclose(arrays["out"], want, rtol=2**-7, atol=1e-5)


def test_verify_names_the_line_of_a_missing_flag(cli, new):
    root = new()
    kernel = root / "csrc/kernel/g_custom.cpp"
    lines = kernel.read_text().splitlines(keepends=True)
    index = lines.index("    set_flag(PIPE_M, PIPE_FIX, EVENT_ID0);\n")
    kernel.write_text("".join(lines[:index] + lines[index + 1 :]))
    (root / "operator.yaml").write_text((root / "operator.yaml").read_text() + "language: zh\n")
    result = cli("verify", "--root", root, "--format", "junit")
    assert "not in step with operator.yaml" in result.stdout
    assert result.returncode == 1
    (failure,) = ElementTree.fromstring(result.stdout).iter("failure")
    assert f"csrc/kernel/g_custom.cpp:{index + 1}" in failure.text


def test_verify_says_what_it_cannot_do(cli, new, tmp_path):
    root = new()
    for flags, env, code, message in (
        ([], {"PTO_LIB_PATH": ""}, 3, "PTO_LIB_PATH is not set"),
        ([], {"PTO_LIB_PATH": str(tmp_path)}, 3, "has no include/pto/pto-inst.hpp"),
        (["--backend", "npu"], {}, 3, "CANN was not found"),
        (["other", "--ranks", "2"], {}, 2, "runs on one device"),
        (["--case", "nope"], {}, 2, "kernel, torch"),
    ):
        result = cli("verify", "--root", root, *flags, env=env)
        assert (result.returncode, result.stdout) == (code, "")
        assert message in result.stderr


def test_verify_refuses_a_shape_that_the_host_cannot_hold(cli, new):
    result = cli("verify", cwd=new(shape={"m": 2**24, "k": 64, "n": 2**24}))
    assert (result.returncode, result.stdout) == (3, "")
    assert "GiB of memory" in result.stderr


@pytest.mark.parametrize(
    ("extra", "able"), [("other.py", False), ("wheel.py", True), ("setuptools/command/bdist_wheel.py", True)]
)
def test_a_setuptools_without_bdist_wheel_is_a_missing_need(extra, able, monkeypatch, tmp_path):
    """A fresh environment of Python 3.10 or 3.11 has one, and its failure to build is no fault of the operator's."""
    (tmp_path / "setuptools/command").mkdir(parents=True)
    for path in ("torch.py", "setuptools/__init__.py", "setuptools/command/__init__.py", extra):
        (tmp_path / path).touch()
    python = tmp_path / "python3"
    python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -S "$@"\n')
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    for variable in ("PATH", "PYTHONPATH"):
        monkeypatch.setenv(variable, str(tmp_path))
    assert tools.wheel_builder("torch") == (str(python) if able else None)
