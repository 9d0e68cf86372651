"""The files of `torch: true`, and both kinds of NPU host code against the headers of torch-npu."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scaffold.sim.compiler import find_compiler
from tests.pto.projects import assert_formatted, operator, write_project
from tests.pytorch.bindings import TORCH, VARIANTS, needs_torch, spec, write_examples

BINDINGS = "examples/torch_binding/src/torch_bindings.cpp"


@pytest.fixture
def new(cli, sandbox, tmp_path):
    def run(text):
        (tmp_path / "spec.yaml").write_text(text)
        return cli("new", "--spec", tmp_path / "spec.yaml", "--root", sandbox)

    return run


def test_generated_code_is_formatted(sandbox, tmp_path):
    for example in write_examples(sandbox, tmp_path / "out"):
        for script in example.glob("scripts/*"):
            if script.name not in ("test_torch.py", "unfused.py"):
                script.unlink()
    assert_formatted(tmp_path / "out")


def test_sync_and_remove_undo_the_binding(cli, git, new, sandbox):
    path = sandbox / BINDINGS
    original = path.read_bytes().rstrip().replace(b"\n", b"\r\n")  # CRLF, with no final newline.
    path.write_bytes(original)
    before = git(sandbox, "status", "--porcelain")
    assert new(spec()).returncode == 0
    assert b'\r\n#include "myop/myop_torch.h"' in path.read_bytes()
    assert "set(CATCCOS_TORCH_SUPPORTED\n    myop\n)" in (sandbox / "examples/CMakeLists.txt").read_text()
    assert cli("check", cwd=sandbox).returncode == 0

    saved = sandbox / "examples/myop/operator.yaml"
    for old, value in (("true", "false"), ("false", "true")):
        saved.write_text(saved.read_text().replace(f"torch: {old}", f"torch: {value}"))
        assert cli("sync", cwd=sandbox).returncode == 0
        assert (path.read_bytes() != original) == (sandbox / "examples/myop/myop_torch.h").exists() == (value == "true")

    assert cli("remove", "myop", cwd=sandbox).returncode == 0
    assert path.read_bytes() == original
    assert git(sandbox, "status", "--porcelain") == before


def test_refuses_what_cannot_work(git, new, sandbox):
    def refusal(text):
        before = git(sandbox, "status", "--porcelain")
        result = new(text)
        assert (result.returncode, git(sandbox, "status", "--porcelain")) == (2, before)
        return result.stderr

    assert "built for Atlas A2" in refusal(spec(arch="ascend950"))
    assert "torch.ops.catccos.finalize exists already" in refusal(spec("finalize"))
    (sandbox / BINDINGS).write_text("class Manager : torch::CustomClassHolder {};\n")
    assert "needs get_catccos_state" in refusal(spec())
    shutil.rmtree(sandbox / "examples/torch_binding")
    assert "no PyTorch binding to join" in refusal(spec())


@needs_torch
def test_the_unfused_code_gives_what_numpy_does(sandbox, tmp_path):
    """And the comparison with it notices one wrong value."""
    command = [sys.executable, "-B", Path(__file__).with_name("unfused_rank.py")]
    arguments = [tmp_path / "meeting", *write_examples(sandbox, tmp_path)]
    options = {"env": {**os.environ, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}, "text": True}
    options |= {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    ranks = [subprocess.Popen([*command, rank, *arguments], **options) for rank in "01"]
    outputs = [each.communicate(timeout=600)[0] for each in ranks]
    assert [each.returncode for each in ranks] == [0, 0], "\n".join(outputs)
    assert outputs[0].count("[PASS] all 2 ranks match") == len(VARIANTS)


@needs_torch
@pytest.mark.skipif(not os.environ.get("TORCH_NPU_DIR"), reason="TORCH_NPU_DIR does not name an unpacked torch_npu")
def test_npu_host_code_compiles_against_torch_npu(sandbox, tmp_path):
    """All in one translation unit, because PyTorch's headers take most of the time."""
    write_project(operator(shape={"m": 1, "k": 2, "n": 3}, epilogue="bias"), tmp_path)
    (tmp_path / "aclrtlaunch_g_custom.h").write_text(
        "#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel\n"
        "uint32_t aclrtlaunch_g_custom(uint32_t, aclrtStream, void *, void *, void *, void *);\n"
    )
    headers = [next(example.glob("*_torch.h")) for example in write_examples(sandbox, tmp_path)]
    (tmp_path / "all.cpp").write_text(
        '#include "csrc/host/g_op.cpp"\n'
        "struct State { bool initialized; int64_t rankSize; }; State &get_catccos_state();\n"
        "void *get_catccos_symm_ptr(size_t);\n"
        "uint64_t get_catccos_ffts();\n" + "".join(f'#include "{path}"\n' for path in headers)
    )
    folders = (TORCH / "include", Path(os.environ["TORCH_NPU_DIR"], "include"), sandbox / "utils")
    flags = ["-std=c++20", "-Wall", "-Werror", "-I.", *(f"-isystem{folder}" for folder in folders)]
    compiler = find_compiler()
    command = [*compiler.command, *flags, "-c" if compiler.is_zig else "-fsyntax-only", "all.cpp"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
