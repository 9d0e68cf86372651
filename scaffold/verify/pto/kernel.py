"""Runs a project's kernel on PTO's CPU simulator, with its flags checked, and compares it with NumPy."""

from __future__ import annotations

import hashlib
import os
import re
from pathlib import Path

from scaffold.errors import Location
from scaffold.model.dtypes import INT8
from scaffold.model.pto.gemm import Gemm, PtoGemm
from scaffold.verify.data.files import CaseData
from scaffold.verify.pto import tools
from scaffold.verify.pto.contract import GemmContract
from scaffold.verify.results import Fault

_SOURCES = Path(__file__).with_name("cpp")
_UNWRITTEN = {"i": b"\x80", "f": b"\xff"}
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


def run(gemm: Gemm, program: Path, folder: Path, seed: int, timeout: float, dump: Path | None = None) -> Fault | None:
    """`dump` is the folder for its arrays."""
    contract = GemmContract(gemm)
    data = CaseData(contract, contract.trial, seed, folder)
    files = [folder / tensor.file(0) for tensor in contract.tensors]
    files[-1].write_bytes(_UNWRITTEN["i" if gemm.dtype == INT8 else "f"] * data.size(contract.tensors[-1]))
    try:
        tools.run_step("crash", [program, *files], folder, timeout, folder)
        faults = data.check_example()
    except tools.StepFailed as error:
        faults = [_reported_fault(error.log) or error.fault]
    if dump:
        data.dump(dump)
    return faults[0] if faults else None


def unchecked_instructions(op: PtoGemm, project: Path) -> list[str]:
    """What hand edits have brought in that the hazard check cannot see."""
    checked = set(re.findall(r"^#define (T\w+) ", (_SOURCES / "interpose.h").read_text(), re.MULTILINE))
    source = (project / op.kernel_file).read_text(errors="replace")
    code = re.sub(r"//.*?$|/\*.*?\*/", "", source, flags=re.MULTILINE | re.DOTALL)
    return sorted(set(re.findall(r"\b(T[A-Z][A-Z0-9_]+)\s*[(<]", code)) - checked)


def _reported_fault(log: str) -> Fault | None:
    fault = re.search(r"^coc-fault\t(\w+)\t(.*)$", log, re.MULTILINE)
    if fault is None:
        return None
    sites = re.findall(r"^coc-site\t(\d+)\t(.*)$", log, re.MULTILINE)
    return Fault(fault[1], fault[2], sites=tuple(Location(os.path.normpath(file), int(line)) for line, file in sites))
