"""`torch: true` on CATCCOS operators, and both kinds of NPU host code against the headers of torch-npu."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scaffold.checkout import Checkout
from scaffold.model.patterns import PATTERNS
from scaffold.render.operator import render
from scaffold.sim.compiler import find_compiler
from scaffold.spec.load import parse_spec
from tests.pto.projects import assert_formatted, operator, spec_text, write_project

BINDINGS = "examples/torch_binding/src/torch_bindings.cpp"
STANDIN_NPU = Path(__file__).with_name("standin_npu")
TORCH = (found := importlib.util.find_spec("torch")) and Path(found.origin).parent
needs_torch = pytest.mark.skipif(not TORCH, reason="needs the torch extra")
VARIANTS = (
    {"dtypes": "int8", "epilogue": ["dequant", "bias", "scale", "residual"], "transposes": "tt"},
    {"dtypes": ["fp16", "bf16"]},
    {"dtypes": "bf16", "epilogue": ["residual", "silu"], "language": "zh"},
)
# Names that the binding's own code has too, and tensors of every shape.
WITH_STATEMENTS = {
    "dtypes": "fp16",
    "scalars": {"input": 0.5, "eps": 1e-5},
    "prologue": ["swiglu"],
    "epilogue": ["m = x * input + result[row]", "rmsnorm", "quant"],
    "outputs": ["m"],
    "requires": ["n % 8 == 0 or k > 64 and m > 1"],
}


def spec(name="myop", pattern="matmul_allreduce", **keys):
    return spec_text(name=name, abbr="myop", pattern=pattern, torch=True, **keys)


def write_bindings(root, folder, variants, prefix="op"):
    """Renders each pattern with each variant, under names of many lengths, and returns the bindings' files."""
    paths = []
    for index, (pattern, keys) in enumerate((pattern, keys) for keys in variants for pattern in PATTERNS):
        name = f"{prefix}{index}".ljust(48 - index * 2, "x")
        text = spec(name, pattern, gather_output=pattern == "allgather_matmul", **keys)
        for file in render(parse_spec(text, "spec.yaml").operator, Checkout.find(root)).files:
            if any(word in file.path for word in ("torch", "wrapper", "python")):
                paths.append(folder / file.path)
                paths[-1].parent.mkdir(parents=True, exist_ok=True)
                paths[-1].write_text(file.text, encoding="utf-8")
    return paths


@pytest.fixture
def new(cli, sandbox, tmp_path):
    def run(text):
        (tmp_path / "spec.yaml").write_text(text)
        return cli("new", "--spec", tmp_path / "spec.yaml", "--root", sandbox)

    return run


def test_generated_code_is_formatted(sandbox, tmp_path):
    write_bindings(sandbox, tmp_path / "out", (*VARIANTS, WITH_STATEMENTS))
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
@pytest.mark.skipif(not (shutil.which("cmake") and shutil.which("c++")), reason="needs cmake and c++")
def test_the_generated_scripts_pass_on_the_simulator(cli, new, sandbox, tmp_path):
    """An operator with the most kinds of tensor, through torch.ops, on two ranks."""
    keys = {**WITH_STATEMENTS, "dtypes": "int8", "epilogue": ["dequant", "bias", *WITH_STATEMENTS["epilogue"]]}
    keys |= {"transposes": "nt", "test": {"shapes": {"m": 40, "k": 96, "n": 72}, "ranks": 2}}
    assert new(spec(pattern="alltoallv_grouped_matmul", **keys)).returncode == 0
    (sandbox / "examples/myop/scripts/test_shapes.csv").write_text("M, K, N\r\n40, 96, 72\r\n,,\r\n")
    script = """
        c++ -shared -xc++ /dev/null -o "$2/libtorch_npu.so"
        CXXFLAGS="-I$1" LDFLAGS="-L$2" bash examples/myop/scripts/build_python.sh
        PYTHONPATH="$1" LD_LIBRARY_PATH="$2:$LD_LIBRARY_PATH" python3 examples/myop/scripts/test_torch.py 0,1
    """
    env = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    result = cli("sim", "--", "bash", "-ec", script, "bash", STANDIN_NPU, tmp_path, cwd=sandbox, env=env)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "[PASS] all 2 ranks match" in result.stdout


@needs_torch
@pytest.mark.skipif(not os.environ.get("TORCH_NPU_DIR"), reason="TORCH_NPU_DIR does not name an unpacked torch_npu")
def test_npu_host_code_compiles_against_torch_npu(sandbox, tmp_path):
    """All in one translation unit, because PyTorch's headers take most of the time."""
    write_project(operator(shape={"m": 1, "k": 2, "n": 3}, epilogue="bias"), tmp_path)
    (tmp_path / "aclrtlaunch_g_custom.h").write_text(
        "#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel\n"
        "uint32_t aclrtlaunch_g_custom(uint32_t, aclrtStream, void *, void *, void *, void *);\n"
    )
    # There are seven patterns, so every third is each pattern once, and some of each variant.
    headers = [path for path in write_bindings(sandbox, tmp_path, VARIANTS) if path.name.endswith("_torch.h")][::3]
    headers += [
        path
        for path in write_bindings(sandbox, tmp_path / "more", [WITH_STATEMENTS], "q")
        if path.name.endswith("_torch.h")
    ][:1]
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
