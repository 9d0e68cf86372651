"""Builds an operator's PyTorch binding for the simulator, and runs the example's own test of it."""

from __future__ import annotations

import re
import shutil
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from scaffold.checkout import TouchPoints
from scaffold.checkout.points.torch import BINDINGS, TorchIncludes, TorchKernels
from scaffold.errors import BadInput, CannotRun, Failed, Location, Problem
from scaffold.sim.build import Built, build
from scaffold.sim.device import check_device_code
from scaffold.sim.report import read_report
from scaffold.sim.toolchain import install_toolchain, with_torch_npu
from scaffold.sim.torch_library import Binding, PyTorch, build_library, find_pytorch, host_compiler
from scaffold.verify.backends import Backend
from scaffold.verify.backends.sim_programs import Recipe
from scaffold.verify.cases.case import Case
from scaffold.verify.cases.planner import Planner
from scaffold.verify.launch.ranks import Ranks, RanksFailed
from scaffold.verify.launch.runner import fault_of
from scaffold.verify.request import Request
from scaffold.verify.results import BINDING_CASE, CaseResult, Fault, OperatorResult, Verdict
from scaffold.verify.scratch import scratch_folder, scratch_space
from scaffold.verify.under_test import OperatorUnderTest

_OWN_HEADERS = "examples/torch_binding/include"
_ERROR = re.compile(r"^\[ERROR\] (?:rank (\d+): )?(.*(?:\n(?!\[|NumPy with ).*){0,8})", re.MULTILINE)
"""A line of the test's, with the first lines of PyTorch's message."""


def check_request(tested: OperatorUnderTest, request: Request) -> None:
    """Raises BadInput unless `--case torch` can run with this operator and these flags."""
    if not tested.operator.torch:
        hint = "Add `torch: true` to its spec and run `coc-scaffold sync`, or name another case."
        raise BadInput(Problem(f"{tested.name} has no PyTorch binding.", hint, Location("--case")))
    for flag, given in (("--large", request.large), ("--dump", request.dump), ("--trace", request.trace)):
        if given:
            raise BadInput(Problem(f"This is not for the case {BINDING_CASE}.", "Leave it out.", Location(flag)))


def with_binding(result: OperatorResult, tested: OperatorUnderTest, backend: Backend, ranks: int) -> OperatorResult:
    """`result`, with the binding's case or with the reason why it did not run."""
    try:
        _require_wanted(result, tested, backend)
        run = _BindingRun(tested, backend, ranks)
    except CannotRun as error:
        problem = error.problems[0]
        return replace(result, binding_left_out=f"{problem.cause} {problem.hint}")
    case = run.run()
    return replace(
        result, cases=(*result.cases, case), notes=(*result.notes, *run.notes), compiled=result.compiled + run.compiled
    )


def _script(tested: OperatorUnderTest) -> str:
    return f"{tested.operator.names.example_dir}/scripts/test_torch.py"


def _require_wanted(result: OperatorResult, tested: OperatorUnderTest, backend: Backend) -> None:
    request, script = backend.request, _script(tested)
    alone = f"`coc-scaffold verify {tested.name} --backend sim --case {BINDING_CASE}` runs it alone."
    if not request.has_default_cases and request.case != BINDING_CASE:
        raise CannotRun(Problem(f"{request.narrowed_by[0]} leaves it out.", alone))
    if backend.run_environment.backend != "sim":
        hint = f"On NPUs, run build_python.sh and {script}."
        raise CannotRun(Problem("`verify` builds it only for the simulator.", hint))
    if result.verdict is Verdict.FAILED and not request.case:
        raise CannotRun(Problem("The operator has failed without it.", alone))
    if not tested.checkout.has(script) or b"--shape" not in tested.checkout.read(script):
        cause = f"{script} is missing, or is from an earlier release."
        raise CannotRun(Problem(cause, f"Run `coc-scaffold sync {tested.name}`."))


class _BindingRun:
    def __init__(self, tested: OperatorUnderTest, backend: Backend, ranks: int) -> None:
        """Raises CannotRun if something that it needs is missing."""
        self.notes: list[str] = []
        self.compiled = 0
        self._tested, self._backend, self._request = tested, backend, backend.request
        self._case = self._ragged(ranks)
        host_compiler()
        self._toolchain = install_toolchain(self._request.progress)
        self._torch: PyTorch = find_pytorch(self._environment(self._toolchain))

    def run(self) -> CaseResult:
        started, request, name = time.monotonic(), self._request, self._tested.name
        parameters = {**self._case.parameters, "program": "binding", "torch": self._torch.version}
        result = CaseResult(BINDING_CASE, Verdict.FAILED, parameters, rerun=request.rerun(name, "sim", BINDING_CASE))
        try:
            request.progress(f"{name}: building the PyTorch binding")
            if findings := check_device_code([self._kernel(name)]):
                result = replace(
                    result, faults=tuple(Fault("device", str(each), sites=each.sites) for each in findings)
                )
            else:
                result = self._test(self._build(), result)
        except (Failed, BadInput) as error:
            result = replace(result, faults=tuple(Fault("build", str(problem)) for problem in error.problems))
        except CannotRun as error:
            result = replace(result, verdict=Verdict.NOT_RUN, faults=(Fault("gap", str(error)),))
        request.progress(f"{name}: PyTorch binding {result.verdict.value.replace('_', ' ')}")
        return replace(result, seconds=time.monotonic() - started)

    def _ragged(self, ranks: int) -> Case:
        op = self._tested.operator
        planner = Planner(op, self._backend.cores(op.arch))
        case = Case(planner.ragged(ranks, op.tiles[0]), op.dtypes[0], False)
        if objections := planner.objections(case):
            cause = f"No small shape suits it on {ranks} ranks: {'; '.join(objections)}."
            raise CannotRun(Problem(cause, f"Run {_script(self._tested)} under `coc-scaffold sim`."))
        return case

    def _environment(self, reports: Path) -> dict[str, str]:
        """The test writes nothing into the checkout. Its ranks take turns, so more threads would only spin."""
        own = {"PYTHONDONTWRITEBYTECODE": "1", "OMP_NUM_THREADS": "1"}
        return with_torch_npu(self._toolchain, {**self._backend.environment(reports), **own})

    def _build(self) -> Path:
        """The tree's library, without the other operators that have a header of their own in it."""
        checkout, points = self._tested.checkout, TouchPoints(self._tested.checkout)
        if not checkout.has(BINDINGS):
            raise Failed(Problem("This file is missing.", "Restore it.", Location(BINDINGS)))
        others = [each for each in points.one(TorchIncludes).entries() if _folder(each.key) != self._tested.name]
        text = bytearray(checkout.read(BINDINGS))
        for each in others:
            text[each.span.start : each.span.end] = re.sub(rb"[^\n]", b" ", text[each.span.start : each.span.end])
        names = {each.key for each in points.one(TorchKernels).entries()} - {_folder(each.key) for each in others}
        kernels = tuple(self._kernel(name).executable for name in sorted(names))
        folders = (_OWN_HEADERS, *checkout.include_dirs)
        binding = Binding(checkout.root, BINDINGS, text.decode(errors="replace"), folders, kernels)
        library, made = build_library(binding, self._torch, self._request.progress)
        self.compiled += made
        return library

    def _kernel(self, name: str) -> Built:
        example = self._tested.example()
        recipe = Recipe(replace(example, names=example.names._replace(snake=name), library=True))
        built = build(recipe.program, self._request.progress)
        self.compiled += built.compiled
        return built

    def _test(self, library: Path, result: CaseResult) -> CaseResult:
        w, timeout = self._case.workload, self._request.timeout
        script = self._tested.checkout.root / _script(self._tested)
        self._request.progress(f"{self._tested.name}: running {_script(self._tested)}")
        command = [self._torch.python, script, ",".join(map(str, range(w.ranks))), "--library", library]
        command += ["--shape", str(w.m), str(w.n), str(w.k), "--timeout", str(timeout)]
        with scratch_space():
            folder = Path(tempfile.mkdtemp(prefix=f"{self._tested.name}-torch-", dir=scratch_folder("runs")))
        ended: list[Fault] = []
        try:
            with Ranks(1, lambda *_: command, folder, {**self._environment(folder), "TMPDIR": str(folder)}) as test:
                test.finish(timeout)
        except RanksFailed as failure:
            ended = [replace(fault, rank=None) for fault in failure.faults]
        log = (folder / "rank0.log").rename(folder / "test_torch.log").read_text(errors="replace")
        self.notes += (f"PyTorch binding: {note}" for note in re.findall(r"(?m)^\[NOTE\] (.*)", log))
        if self._tested.operator.reference:
            self.notes.append("PyTorch binding: it has no unfused code, so only your reference judged its results.")
        observed = read_report(folder)
        told = [Fault("binding", text.strip(), int(rank) if rank else None) for rank, text in _ERROR.findall(log)]
        faults = [*map(fault_of, observed.findings), *(told or ([] if observed.errors else ended))]
        if not faults and not observed.launches:
            faults = [Fault("binding", "The test ended without launching a kernel.")]
        if not faults:
            shutil.rmtree(folder, ignore_errors=True)
            return replace(result, verdict=Verdict.PASSED)
        verdict = Verdict.NOT_RUN if observed.gaps else Verdict.FAILED
        return replace(result, verdict=verdict, faults=tuple(faults), logs=folder)


def _folder(header: str) -> str:
    return header.partition("/")[0]
