"""Runs a project's kernel on PTO's CPU simulator, with its flags checked, and compares it with NumPy."""

from __future__ import annotations

import hashlib
import os
import re
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from scaffold.errors import Location
from scaffold.model.dtypes import INT8
from scaffold.model.pto import Gemm, PtoGemm, Tensor
from scaffold.verify.compare import compare
from scaffold.verify.pto import tools
from scaffold.verify.results import Fault

_SOURCES = Path(__file__).with_name("cpp")
_SUM_ERROR = 2.0**-18
"""Of the sum of the products' magnitudes: room for adding in fp32, in any order."""
_UNWRITTEN = {"i": 0x80, "f": 0xFF}
"""A byte that, repeated, gives NaN or an integer far from any result."""


def build(op: PtoGemm, project: Path, folder: Path, *, checks: bool) -> Path:
    """Raises StepFailed."""
    program = folder / "kernel"
    command = [
        *tools.simulator_compiler().command,
        *("-std=c++20", "-O2", "-w", "-pthread", "-D__CPU_SIM", *tools.half_precision_flags()),
        *(["-DCOC_CHECKS"] if checks else []),
        *(f"-DCOC_KERNEL={op.kernel}", f'-DCOC_KERNEL_FILE="{op.kernel_file}"'),
        # ziglang caches by command line, which would otherwise be the same in every project of this name.
        f"-DCOC_PROJECT=0x{hashlib.sha256(os.fsencode(project.resolve())).hexdigest()[:8]}",
        *("-iquote", ".", "-Icsrc/cpu", f"-I{tools.pto_checkout()}/include"),
        *(_SOURCES / "main.cpp", "-ldl", "-o", program),
    ]
    tools.run_step("build", command, folder, tools.BUILD_SECONDS, project)
    return program


def run(gemm: Gemm, program: Path, folder: Path, seed: int, timeout: float) -> Fault | None:
    generator = np.random.default_rng(seed % 2**64)
    inputs = [_random(tensor, gemm, generator) for tensor in gemm.inputs]
    files = [folder / f"{tensor.name}.bin" for tensor in (*gemm.inputs, gemm.output)]
    for values, file in zip(inputs, files, strict=False):
        values.tofile(file)
    m, _, n = gemm.shape
    files[-1].write_bytes(bytes([_UNWRITTEN["i" if gemm.dtype == INT8 else "f"]]) * (m * n * gemm.out_dtype.size))
    try:
        tools.run_step("crash", [program, *files], folder, timeout, folder)
    except tools.StepFailed as error:
        return _reported_fault(error.log) or error.fault
    got = np.fromfile(files[-1], gemm.out_dtype.numpy).reshape(m, n)
    return compare("out", None, got, *reference(gemm, inputs))


def reference(gemm: Gemm, inputs: list[NDArray[Any]]) -> tuple[NDArray[Any], float | NDArray[Any]]:
    """The exact result, and how far from it a right kernel may be."""
    a, b, *bias = (
        (values.T if tensor.transposed else values).astype(np.float64)
        for tensor, values in zip(gemm.inputs, inputs, strict=True)
    )
    want = a @ b + sum(bias)
    if gemm.relu:
        want = np.maximum(want, 0)
    if gemm.dtype == INT8:
        return want, 0.0
    limits = ml_dtypes.finfo(gemm.out_dtype.numpy)  # type: ignore[no-untyped-call]
    rounding = float(limits.eps) * np.maximum(np.abs(want), float(limits.tiny))
    return want, rounding + _SUM_ERROR * (np.abs(a) @ np.abs(b) + sum(map(np.abs, bias)))


def unchecked_instructions(op: PtoGemm, project: Path) -> list[str]:
    """What hand edits have brought in that the hazard check cannot see."""
    checked = set(re.findall(r"^#define (T\w+) ", (_SOURCES / "interpose.h").read_text(), re.MULTILINE))
    source = (project / op.kernel_file).read_text(errors="replace")
    code = re.sub(r"//.*?$|/\*.*?\*/", "", source, flags=re.MULTILINE | re.DOTALL)
    return sorted(set(re.findall(r"\b(T[A-Z][A-Z0-9_]+)\s*[(<]", code)) - checked)


def _random(tensor: Tensor, gemm: Gemm, generator: np.random.Generator) -> NDArray[Any]:
    values = (
        generator.integers(-128, 128, tensor.shape) if gemm.dtype == INT8 else generator.uniform(-1, 1, tensor.shape)
    )
    return values.astype(tensor.dtype.numpy)


def _reported_fault(log: str) -> Fault | None:
    fault = re.search(r"^coc-fault\t(\w+)\t(.*)$", log, re.MULTILINE)
    if fault is None:
        return None
    sites = re.findall(r"^coc-site\t(\d+)\t(.*)$", log, re.MULTILINE)
    return Fault(fault[1], fault[2], sites=tuple(Location(os.path.normpath(file), int(line)) for line, file in sites))
