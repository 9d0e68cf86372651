"""The cases of a PTO project on each backend."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from scaffold.errors import BadInput, CannotRun, Location, Problem
from scaffold.model.arch import ATLAS_A2
from scaffold.model.pto.gemm import PtoGemm
from scaffold.spec.chips import arch_called
from scaffold.verify.backends.chip import objection_to
from scaffold.verify.data.dump import prepare_folder
from scaffold.verify.pto import kernel, tools, wheel
from scaffold.verify.request import Request
from scaffold.verify.results import CaseResult, Fault, OperatorResult, Verdict
from scaffold.verify.scratch import scratch_folder, scratch_space

KERNEL = "kernel"
TORCH = "torch"

PtoCase = Callable[[Path], Fault | None]
"""Runs in an empty folder. Returns what is wrong, or raises StepFailed."""


def on_simulator(op: PtoGemm, project: Path, request: Request) -> OperatorResult:
    tools.pto_checkout()
    compiler = tools.simulator_compiler()
    wanted = _chosen(request, KERNEL, TORCH)
    cases: dict[str, PtoCase] = {}
    notes = []
    dumps: dict[str, Path] = {}

    def run_kernel(folder: Path) -> Fault | None:
        request.progress(f"Building {op.kernel_file} with {compiler}")
        program = kernel.build(op, project, folder, checks=request.checks)
        request.progress("Running the kernel")
        if request.dump:
            dumps[KERNEL] = request.dump / KERNEL
        return kernel.run(op.gemm, program, folder, request.seed, request.timeout, dumps.get(KERNEL))

    if KERNEL in wanted:
        cases[KERNEL] = run_kernel
        if not request.checks:
            notes.append("Flags and pipe hazards were not checked, because of --no-checks.")
        elif unknown := kernel.unchecked_instructions(op, project):
            notes.append(f"Pipe hazards were not checked for {', '.join(unknown)}.")
    if TORCH in wanted:
        if request.quick and not request.case:
            notes.append("The wheel and torch.ops were not tested, because of --quick.")
        elif python := tools.wheel_builder("torch"):
            env = {"PTO_BACKEND": "cpu", "PTO_SIM_CXX": shlex.join(compiler.command), "CXX": _host_compiler()}
            cases[TORCH] = lambda folder: wheel.build_install_test(project, folder, python, env, request)
        elif request.case:
            raise CannotRun(Problem("This case needs torch and a recent setuptools.", tools.INSTALL_TORCH))
        else:
            cause = "The wheel and torch.ops were not tested, because torch or a recent setuptools is missing."
            notes.append(f"{cause} {tools.INSTALL_TORCH}")
    result = _run(op, "sim", cases, notes, request)
    return replace(result, cases=tuple(replace(case, dump=dumps.get(case.id)) for case in result.cases))


def on_npu(op: PtoGemm, project: Path, request: Request) -> OperatorResult:
    _chosen(request, TORCH)
    otherwise = "or use --backend sim."
    home = os.environ.get("ASCEND_HOME_PATH")
    if not home or not Path(home).is_dir():
        cause = "CANN was not found: ASCEND_HOME_PATH does not name a folder."
        raise CannotRun(Problem(cause, f"Source CANN's set_env.sh, {otherwise}"))
    tools.pto_checkout()
    if not shutil.which("cmake"):
        raise CannotRun(Problem("The NPU build needs cmake, which is not on PATH.", f"Install it, {otherwise}"))
    python = tools.wheel_builder("torch", "torch_npu")
    if python is None:
        hint = f"Run `pip install -r requirements.txt` in the project, {otherwise}"
        raise CannotRun(Problem("The NPU build needs torch, torch_npu and a recent setuptools.", hint))
    env = {"PTO_BACKEND": "npu"}
    if request.devices:
        env["ASCEND_RT_VISIBLE_DEVICES"] = str(request.devices[0])
    probe = [python, "-c", "import sys, torch, torch_npu; sys.exit(not torch.npu.is_available())"]
    if subprocess.run(probe, env={**os.environ, **env}, capture_output=True, check=False).returncode:
        raise CannotRun(Problem("torch_npu does not load, or finds no NPU.", f"Check `npu-smi info`, {otherwise}"))
    if objection := objection_to(ATLAS_A2, op.name):
        raise CannotRun(objection)
    if (soc := os.environ.get("SOC_VERSION")) and arch_called(soc) != ATLAS_A2:
        cause = f"SOC_VERSION is {soc}, so the kernel would be built for another chip than this machine's."
        raise CannotRun(Problem(cause, f"Set it to the chip that `coc-scaffold doctor` shows, {otherwise}"))
    cases: dict[str, PtoCase] = {TORCH: lambda folder: wheel.build_install_test(project, folder, python, env, request)}
    return _run(op, "npu", cases, [], request)


def _chosen(request: Request, *known: str) -> tuple[str, ...]:
    if request.case is None:
        return known
    if request.case not in known:
        cause = f"A PTO project has no case {request.case!r} on this backend."
        raise BadInput(Problem(cause, f"Choose from: {', '.join(known)}.", Location("--case")))
    return (request.case,)


def _host_compiler() -> str:
    """One that uses the system's C++ library, as PyTorch does. The ziglang wheel brings its own."""
    if chosen := os.environ.get("CXX"):
        return chosen
    compiler = tools.simulator_compiler()
    if not compiler.is_zig:
        return shlex.join(compiler.command)
    if found := shutil.which("c++") or shutil.which("g++"):
        return shlex.quote(found)
    raise CannotRun(Problem("The CPU wheel needs g++ or clang++.", "Install one, or leave the wheel out with --quick."))


def _run(op: PtoGemm, backend: str, cases: dict[str, PtoCase], notes: list[str], request: Request) -> OperatorResult:
    gemm = op.gemm
    parameters = {**gemm.shape._asdict(), "dtype": gemm.dtype.name, "out_dtype": gemm.out_dtype.name, "cores": op.cores}
    prepare_folder(request.dump)
    if request.dump and TORCH in cases:
        notes = [*notes, f"--dump has no arrays of the case {TORCH}, since test/test.py draws and compares its own."]
    results: list[CaseResult] = []
    for name, case in cases.items():
        rerun = request.rerun(op.name, backend, name)
        if any(result.faults for result in results):
            results.append(CaseResult(name, Verdict.NOT_RUN, parameters, rerun=rerun))
            continue
        start = time.monotonic()
        fault, logs = _attempt(case)
        verdict, faults = (Verdict.FAILED, (fault,)) if fault else (Verdict.PASSED, ())
        results.append(CaseResult(name, verdict, parameters, faults, time.monotonic() - start, rerun=rerun, logs=logs))
    compiled = sum(result.verdict is not Verdict.NOT_RUN for result in results)
    return OperatorResult(op.name, tuple(results), notes=tuple(notes), compiled=compiled)


def _attempt(case: PtoCase) -> tuple[Fault | None, Path | None]:
    """A failed case's folder is kept for a week, for its logs and data."""
    with scratch_space():
        folder = Path(tempfile.mkdtemp(dir=scratch_folder("pto")))
    fault = None
    try:
        fault = case(folder)
    except tools.StepFailed as error:
        fault = error.fault
    finally:
        if fault is None:
            shutil.rmtree(folder, ignore_errors=True)
    return fault, folder if fault else None
