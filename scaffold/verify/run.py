"""`verify`: wiring, cases, builds and runs, in that order."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace

from scaffold.check import check_operator
from scaffold.checkout import Checkout
from scaffold.errors import BadInput, Location, Problem
from scaffold.verify import pto
from scaffold.verify.backends import Backend, choose_backend
from scaffold.verify.cases.case import Case
from scaffold.verify.cases.planner import Planner
from scaffold.verify.checks import binding
from scaffold.verify.checks.data_script import check_script, script_path
from scaffold.verify.data.dump import prepare_folder
from scaffold.verify.launch.execution import Execution
from scaffold.verify.request import Request
from scaffold.verify.results import Fault, OperatorResult, RunEnvironment, Verdict, VerifyReport
from scaffold.verify.selection import (
    fewest_that_communicate,
    plan_cases,
)
from scaffold.verify.under_test import OperatorUnderTest, find_operators


def verify_anywhere(names: Sequence[str], request: Request, *, review: bool = False) -> VerifyReport:
    """In a CATCCOS checkout or a PTO project. `review` adds what the Markdown report shows."""
    if project := pto.find_project(request.root):
        if request.large:
            raise BadInput(Problem("This is not for PTO projects.", "Leave it out.", Location("--large")))
        return pto.verify_project(project, names, request)
    started = time.monotonic()
    operators = find_operators(Checkout.find(request.root), names, request.spec)
    for flag, given in (("--case", request.case), ("--trace", request.trace), ("--dump", request.dump)):
        if given and len(operators) > 1:
            raise BadInput(Problem("This is for one operator, and there are several.", "Name one.", Location(flag)))
    # All input is judged before anything is built.
    chosen = [(tested, choose_backend(request, tested.operator)) for tested in operators]
    plans = [(tested, backend, *plan_cases(tested, backend)) for tested, backend in chosen]
    prepare_folder(request.dump)
    results = [verify_operator(*plan) for plan in plans]
    if review:
        results = [replace(each, review=tested.review()) for each, tested in zip(results, operators, strict=True)]
    run_environment = RunEnvironment.joined([backend.run_environment for _, backend in chosen])
    return VerifyReport(run_environment, request.seed, tuple(results), time.monotonic() - started, request.narrowed_by)


def verify_operator(tested: OperatorUnderTest, backend: Backend, cases: list[Case], notes: list[str]) -> OperatorResult:
    request = backend.request
    wiring = check_operator(tested.checkout, tested.operator.names, in_harness=tested.uses_harness)
    faults = [
        Fault("wiring", f"{each.message} {each.hint} [{each.rule}]", sites=(Location(each.file, each.line),))
        for each in wiring
        if each.severity == "error"
    ]
    notes = notes + [f"{each.file}:{each.line}: {each.message}" for each in wiring if each.severity == "warning"]
    request.progress(f"{tested.name}: wiring {'FAILED' if faults else 'passed'}; cases to run: {len(cases) or 1}")
    # Some limits depend on the number of cores, which is known only on the simulator.
    probes_limits = tested.generated and request.has_default_cases and backend.run_environment.simulated
    result = Execution(tested, backend).run(cases, skip=bool(faults) and request.fail_fast, probes_limits=probes_limits)
    stopped = request.fail_fast and (faults or result.verdict is Verdict.FAILED)
    if tested.generated and request.has_default_cases and not stopped:
        request.progress(f"{tested.name}: running {script_path(tested)}")
        planner = Planner(tested.operator, backend.cores(tested.operator.arch))
        faults += check_script(tested, planner, cases[0].workload.ranks, request.timeout)
    if tested.needs_sync:
        notes.append(f"The code is not what the spec gives today. Run `coc-scaffold sync {tested.name}`.")
    result = replace(
        result,
        faults=(*faults, *result.faults),
        notes=(*backend.notes, *notes, *result.notes),
        run_environment=backend.run_environment,
        spec=tested.summary,
    )
    if not tested.operator.torch:
        return result
    counts = [case.workload.ranks for case in cases] if request.ranks else tested.operator.test_ranks
    return binding.with_binding(result, tested, backend, fewest_that_communicate(counts))
