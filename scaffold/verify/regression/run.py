"""Runs every example that has a spec or a description. What goes wrong with one does not stop the others."""

from __future__ import annotations

import contextlib
import os
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

from scaffold.checkout import Checkout
from scaffold.checkout.example import examples, find_example
from scaffold.checkout.index import TreeIndex
from scaffold.counting import Counted
from scaffold.errors import BadInput, CannotRun, Location, Problem, ScaffoldError
from scaffold.library.descriptions import description_of
from scaffold.library.spec import NoSpec
from scaffold.verify import pto
from scaffold.verify.backends import Backend, choose_backend
from scaffold.verify.backends.sim import SimBackend
from scaffold.verify.cases.case import Case
from scaffold.verify.launch.execution import Execution
from scaffold.verify.regression import baseline
from scaffold.verify.report import tally
from scaffold.verify.request import Request
from scaffold.verify.results import Fault, OperatorResult, RunEnvironment, Verdict, VerifyReport
from scaffold.verify.run import verify_operator
from scaffold.verify.selection import plan_cases
from scaffold.verify.under_test import OperatorUnderTest, missing_catlass, with_description, with_own_spec

_MOST_WORKERS = 8
_WITH_OR_WITHOUT_CHECKS = {"mismatch", "output", "deadlock", "timeout", "crash", "gap", "wiring", "refused"}
"""Kinds of fault that a second run without the simulator's checks would only show again."""


class _Job(NamedTuple):
    tested: OperatorUnderTest
    backend: Backend
    cases: list[Case]
    notes: list[str]


def _find_checkout(request: Request) -> Checkout:
    if pto.find_project(request.root):
        raise BadInput(Problem("This is not for PTO projects.", "Leave it out.", Location("--all")))
    checkout = Checkout.find(request.root)
    if problem := missing_catlass(checkout):
        raise CannotRun(problem)
    return checkout


def verify_all(names: Sequence[str], request: Request, choice: baseline.BaselineChoice) -> VerifyReport:
    """With `names`, only those examples."""
    started, checkout = time.monotonic(), _find_checkout(request)
    accepted = set() if choice.ignored or choice.update else baseline.load(checkout.root, choice.file)
    index = TreeIndex(checkout)
    chosen = dict.fromkeys(find_example(checkout, name).name for name in names) or [
        example.name for example in examples(checkout)
    ]
    left_out = {name: reason for name in chosen if (reason := _why_left_out(checkout, name))}
    hint = "If it can be built here, write examples/NAME/operator.yaml to say what it computes."
    if names and left_out:
        raise BadInput(*(Problem(f"{name} cannot be run: {reason}.", hint) for name, reason in left_out.items()))
    if len(left_out) == len(chosen):
        raise BadInput(Problem("No example of this checkout has a spec or a description.", hint))
    quiet = replace(request, progress=lambda message: None)
    planned = [_plan(index, name, quiet) for name in chosen if name not in left_out]
    backends = [each.backend for each in planned if isinstance(each, _Job)] or [SimBackend(quiet)]
    place = RunEnvironment.joined(backend.run_environment for backend in backends)

    results: list[OperatorResult] = []
    for result in _results(planned, side_by_side=place.backend == "sim"):
        results.append(result)
        line = f"{result.name}: {tally(baseline.judged(result, accepted))}"
        request.progress(Counted(len(results), len(planned), line, routine=False))
    if choice.update:
        accepted = baseline.update(checkout.root, choice.file, results)
        request.progress(f"Faults in {choice.file or baseline.DEFAULT_NAME}: {len(accepted)}.")
    judged = tuple(baseline.judged(result, accepted) for result in results)
    if request.fail_fast or not request.checks:  # Such a run does not look for every known fault.
        judged = tuple(replace(result, mended=()) for result in judged)
    gone = () if names else tuple(sorted({key.example for key in accepted} - {result.name for result in results}))
    return VerifyReport(place, request.seed, judged, time.monotonic() - started, request.narrowed_by, left_out, gone)


def _has_spec(checkout: Checkout, name: str) -> bool:
    return checkout.has(f"examples/{name}/operator.yaml")


def _why_left_out(checkout: Checkout, name: str) -> str:
    if _has_spec(checkout, name):
        return ""
    description = description_of(name)
    return description.left_out if description else "neither a spec nor a description says what it should compute"


def _plan(index: TreeIndex, name: str, request: Request) -> _Job | OperatorResult:
    checkout = index.checkout
    try:
        tested = with_own_spec(checkout, name) if _has_spec(checkout, name) else with_description(index, name)
        backend = choose_backend(request, tested.operator)
        return _Job(tested, backend, *plan_cases(tested, backend))
    except NoSpec as reason:
        message = f"The example no longer fits what coc-scaffold knows of it: {reason}."
        hint = f"Write examples/{name}/operator.yaml to say what it computes now."
        return OperatorResult(name, faults=(Fault("description", f"{message}\n{hint}"),))
    except BadInput as error:
        return OperatorResult(name, faults=tuple(Fault("description", str(each)) for each in error.problems))


def _results(planned: Sequence[_Job | OperatorResult], *, side_by_side: bool) -> Iterator[OperatorResult]:
    """Simulated ranks take turns, so one example keeps about one processor busy."""
    workers = ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), _MOST_WORKERS) if side_by_side else 1)
    # Each reference redirects standard output too, and threads may undo that in any order.
    with contextlib.redirect_stdout(sys.stderr):
        try:
            yield from workers.map(lambda each: _run(each) if isinstance(each, _Job) else each, planned)
        finally:
            workers.shutdown(cancel_futures=True)


def _run(job: _Job) -> OperatorResult:
    try:
        return _with_values_compared(job, verify_operator(*job))
    except BadInput as error:
        return OperatorResult(job.tested.name, faults=tuple(Fault("description", str(each)) for each in error.problems))
    except ScaffoldError as error:
        return OperatorResult(job.tested.name, unchecked=(str(error),))


def _with_values_compared(job: _Job, result: OperatorResult) -> OperatorResult:
    """A race ends its case. Once that race is known, it would hide every later slip in the example's arithmetic."""
    request = job.backend.request
    stopped = {
        case.id
        for case in result.cases
        if case.verdict is Verdict.FAILED and not {fault.kind for fault in case.faults} & _WITH_OR_WITHOUT_CHECKS
    }
    if not (stopped and request.checks and isinstance(job.backend, SimBackend)) or request.fail_fast:
        return result
    unchecked = SimBackend(replace(request, checks=False))
    again = Execution(job.tested, unchecked, inspects=False).run([case for case in job.cases if case.id in stopped])
    second = {case.id: case for case in again.cases}
    cases = []
    for case in result.cases:
        kinds = {fault.kind for fault in case.faults}
        more = [fault for fault in second[case.id].faults if fault.kind not in kinds] if case.id in second else []
        labelled = (replace(fault, message=f"With --no-checks: {fault.message}") for fault in more)
        cases.append(replace(case, faults=(*case.faults, *labelled)))
    matching = f"{again.count(Verdict.PASSED)} of {len(stopped)}"
    note = f"Of the cases that the simulator's checks stopped, {matching} match NumPy with --no-checks."
    return replace(result, cases=tuple(cases), notes=(*result.notes, note))
