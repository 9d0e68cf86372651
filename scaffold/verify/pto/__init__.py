"""Verifies a PTO GEMM project, on PTO's own CPU simulator or on an NPU."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from scaffold.errors import BadInput, CannotRun, Location, Problem, ScaffoldError
from scaffold.generate.lifecycle.sync import out_of_date, plan_sync
from scaffold.generate.tracking.lock import LOCK
from scaffold.generate.tracking.work_tree import find_root
from scaffold.model.arch import ATLAS_A2
from scaffold.model.pto.gemm import SPEC_FILE, PtoGemm
from scaffold.spec.load import load_spec
from scaffold.verify.backends.chip import objection_to
from scaffold.verify.backends.npu import find_devices
from scaffold.verify.pto import cases, tools
from scaffold.verify.pto.contract import GemmContract
from scaffold.verify.request import Request
from scaffold.verify.results import RunEnvironment, VerifyReport


def find_project(root: Path | None) -> Path | None:
    """None for a checkout. Raises BadInput if there is neither."""
    folder = find_root(root)
    return folder if (folder / LOCK).is_file() else None


def verify_project(project: Path, names: Sequence[str], request: Request) -> VerifyReport:
    start = time.monotonic()
    op = load_spec(project / SPEC_FILE, SPEC_FILE).operator
    if not isinstance(op, PtoGemm):
        raise BadInput(Problem("This is not a pto_gemm spec.", "Set its pattern.", Location(SPEC_FILE)))
    _check_request(op, names, request)
    if not (project / op.kernel_file).is_file():
        hint = "Run `coc-scaffold sync` after a change to the spec."
        raise BadInput(Problem(f"The project has no {op.kernel_file}.", hint, Location(SPEC_FILE)))
    _check_memory(op)

    has_npu = os.environ.get("ASCEND_HOME_PATH") and find_devices() and tools.python_with("torch_npu")
    on_npu, notes = request.backend == "npu" or (request.backend == "auto" and has_npu), _staleness(project)
    if on_npu and request.backend == "auto" and (objection := objection_to(ATLAS_A2, op.name)):
        request.progress(f"Using the simulator. {objection.cause}")
        on_npu, notes = False, [f"The simulator was used. {objection.cause}", *notes]
    if on_npu:
        result = cases.on_npu(op, project, request)
        run_environment = RunEnvironment(
            "npu", False, "an NPU", "A missing flag shows only now and then: --backend sim looks for those."
        )
    else:
        result = cases.on_simulator(op, project, request)
        caveat = "That says nothing about speed, and the kernel has not been through the NPU's compiler."
        run_environment = RunEnvironment("sim", True, f"the CPU simulator in {tools.pto_checkout()}", caveat)
    result = replace(result, review=_review(op), notes=(*notes, *result.notes))
    return VerifyReport(run_environment, request.seed, (result,), time.monotonic() - start, request.narrowed_by)


def _check_memory(op: PtoGemm) -> None:
    contract = GemmContract(op.gemm)
    needed = contract.memory_needed(contract.trial)
    available = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if needed > available:
        cause = f"Checking this shape takes over {needed >> 30} GiB of memory, and this machine has {available >> 30}."
        hint = "Use a larger machine, or verify a project with a smaller shape and the same baseM, baseK and baseN."
        raise CannotRun(Problem(cause, hint, Location(SPEC_FILE)))


def _staleness(project: Path) -> list[str]:
    """The data follows the spec and the kernel does not, so an edit that is not synced looks like a kernel's fault."""
    try:
        if not out_of_date(plan_sync(project)).changes:
            return []
    except ScaffoldError as error:
        return [f"The files could not be compared with {SPEC_FILE}: {error.problems[0].cause}"]
    return [f"The files are not in step with {SPEC_FILE}. Run `coc-scaffold sync`."]


def _check_request(op: PtoGemm, names: Sequence[str], request: Request) -> None:
    problems = [
        Problem(f"This project has no operator {name!r}.", f"Its operator is {op.name}.")
        for name in names
        if name != op.name
    ]
    for flag, given, cause in (
        ("--ranks", set(request.ranks) - {1}, "A PTO GEMM runs on one device."),
        ("--shapes", request.shapes, f"A PTO GEMM is compiled for the one shape in {SPEC_FILE}."),
        ("--cores", request.cores, f"A PTO GEMM is compiled for the cores in {SPEC_FILE}."),
        ("--trace", request.trace, "A PTO GEMM runs on PTO's simulator, from which no trace is taken."),
        ("--spec", request.spec, f"A PTO project's spec is its {SPEC_FILE}."),
    ):
        if given:
            problems.append(Problem(cause, "Leave it out.", Location(flag)))
    if problems:
        raise BadInput(*problems)


def _review(op: PtoGemm) -> str:
    table = op.tiling.table()
    rows = (table, ["---"] * len(table), table.values())
    heading = f"`torch.ops.npu.{op.name}`: `out = {op.gemm.formula}`, on {op.block_dim} of {op.cores} cores."
    return "\n".join([heading, "", *(f"| {' | '.join(map(str, row))} |" for row in rows)])


def doctor_lines() -> list[tuple[str, bool, str]]:
    """What, whether it was found, and a detail."""
    lines = []
    for title, find in (("PTO headers", tools.pto_checkout), ("PTO compiler", tools.simulator_compiler)):
        try:
            lines.append((title, True, str(find())))
        except CannotRun as error:
            lines.append((title, False, error.problems[0].hint))
    for module, python, hint in (
        ("torch", tools.wheel_builder("torch"), tools.INSTALL_TORCH),
        ("torch_npu", tools.python_with("torch_npu"), "Needed only on an NPU."),
    ):
        lines.append((module, python is not None, f"in {python}" if python else hint))
    return lines
