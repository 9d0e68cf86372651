"""Chooses the rank counts and the cases that a request asks for, with a note on each thing that is left out."""

from __future__ import annotations

from collections.abc import Sequence

from scaffold.errors import BadInput, CannotRun, Location, Problem
from scaffold.spec.shapes import read_shapes
from scaffold.verify.backends import Backend
from scaffold.verify.cases import main_only
from scaffold.verify.cases.case import Case
from scaffold.verify.cases.coverage import SIMULATED_RANKS, example_cases, left_out
from scaffold.verify.cases.full_buffer import full_buffer_cases
from scaffold.verify.cases.hazards import hazard_cases
from scaffold.verify.cases.large import large_cases
from scaffold.verify.cases.planner import Planner
from scaffold.verify.checks import binding
from scaffold.verify.data.files import refuse_if_too_large
from scaffold.verify.regression.cases import regression_cases
from scaffold.verify.request import Request
from scaffold.verify.results import BINDING_CASE
from scaffold.verify.under_test import OperatorUnderTest


def require_devices(backend: Backend, ranks: int) -> None:
    if ranks > len(backend.devices):
        cause = f"{ranks} ranks need as many devices, and there are {len(backend.devices)}."
        if backend.request.devices:
            raise BadInput(Problem(cause, "List more, or ask for fewer ranks.", Location("--devices")))
        raise CannotRun(Problem(cause, "Ask for fewer ranks, or add --backend sim."))


def rank_counts(tested: OperatorUnderTest, backend: Backend) -> tuple[list[int], list[str]]:
    """The rank counts that were asked for, or else the spec's that the devices allow, and a note on any others."""
    request, available = backend.request, len(backend.devices)
    if request.ranks:
        require_devices(backend, max(request.ranks))
        return list(dict.fromkeys(request.ranks)), []
    wanted = tested.operator.test_ranks
    counts = [count for count in wanted if count <= available]
    if request.devices or not counts:
        counts.append(available)
    if request.quick:
        return counts[-1:] if request.devices else counts[:1], []
    too_many = ", ".join(str(count) for count in wanted if count > available)
    notes = [f"Not run on {too_many} ranks, since there are {available} devices."] if too_many else []
    return list(dict.fromkeys(counts)), notes


def plan_cases(tested: OperatorUnderTest, backend: Backend) -> tuple[list[Case], list[str]]:
    request, operator = backend.request, tested.operator
    planner = Planner(operator, backend.cores(operator.arch))
    counts, notes = rank_counts(tested, backend)
    if request.case == BINDING_CASE:
        binding.check_request(tested, request)
        return [], ["Not exercised: all cases but that of the PyTorch binding."]
    if request.case:
        cases, notes = [planner.parse(request.case)], []
        require_devices(backend, cases[0].workload.ranks)
        if cases[0].large != request.large:
            hint = "Add --large." if cases[0].large else "Leave out --large."
            raise BadInput(Problem("--large is for the cases with `large` in their names.", hint, Location("--case")))
    elif request.large:
        counts = counts if request.ranks else [fewest_that_communicate(counts)]
        planned = [large_cases(planner, count) for count in counts]
        cases, notes = [case for own, _ in planned for case in own], [note for _, own in planned for note in own]
        if not cases:
            raise BadInput(Problem(" ".join(notes), "Leave it out: no tensor can be that large.", Location("--large")))
    elif request.shapes:
        cases, refusals = planner.for_rows(read_shapes(request.shapes, needs_k=operator.pattern.multiplies), counts)
        notes += refusals
    elif request.regression:
        cases = regression_cases(tested, planner, counts)
    elif request.quick:
        cases = planner.quick(counts)
        notes.append("--quick left out most combinations of dtype, tile and transpose.")
    else:
        cases, refusals = _default_cases(tested, backend, planner, counts)
        notes += refusals
    cases, unusable = _for_its_programs(tested, planner, cases, request)
    for count in () if request.case or request.regression else counts:
        if all(case.workload.ranks != count for case in cases):
            objections = "; ".join(planner.objections_to_ranks(count)) or "no shape suits them"
            if request.ranks or not cases:
                raise BadInput(Problem(f"{tested.name} cannot run on {count} ranks: {objections}.", "Choose others."))
            notes.append(f"Not run on {count} ranks: {objections}.")
    notes += unusable
    if request.regression:
        return cases, notes
    if tested.described:
        notes.append(f"It has no operator.yaml, so coc-scaffold's own description gave the spec: {tested.spec_file}")
    refuse_if_too_large(tested.contract(strict=False), [case for case in cases if not case.large])
    return cases, [*notes, *left_out(tested, cases, default=request.has_default_cases)]


def _for_its_programs(
    tested: OperatorUnderTest, planner: Planner, cases: list[Case], request: Request
) -> tuple[list[Case], list[str]]:
    """A hand-written example may run only through its main.cpp, or only through the harness."""
    unknown = "it takes arguments after M N K whose meaning is not known, or its data folder cannot be told"
    if tested.uses_harness and tested.arguments:
        return cases, []
    if tested.uses_harness:
        return [case for case in cases if case.tiling], [f"The example's main.cpp was not run: {unknown}."]
    if not tested.arguments:
        hint = "Give it the usual arguments: RANKS RANK ADDRESS M N K DATA_DIR DEVICES."
        where = Location(f"{tested.operator.names.example_dir}/main.cpp")
        raise BadInput(Problem(f"{tested.name} runs only through this file, and {unknown}.", hint, where))
    if request.large or (request.case and cases[0].tiling):
        cause = f"This needs the harness, and {tested.name} runs only through its main.cpp."
        where = Location("--large" if request.large else "--case")
        raise BadInput(Problem(cause, "Leave it out, or name a case that ends in -example.", where))
    return main_only.through_main(planner, cases), ["Not run: the harness. Only the example's main.cpp ran."]


def fewest_that_communicate(counts: Sequence[int]) -> int:
    return min((count for count in counts if count > 1), default=1)


def _default_cases(
    tested: OperatorUnderTest, backend: Backend, planner: Planner, counts: list[int]
) -> tuple[list[Case], list[str]]:
    more_ranks = not backend.request.ranks and backend.run_environment.backend == "sim"
    if tested.uses_harness:
        cases = planner.default(counts)
    else:
        cases = main_only.default_cases(planner, counts, more_ranks=more_ranks and not backend.request.devices)
    specified, notes = planner.for_rows(tested.spec_shapes(), counts, strict=False)
    if usable := sorted({case.workload.ranks for case in cases}):
        most = min(len(backend.devices), tested.most_ranks)
        more = [count for count in SIMULATED_RANKS if more_ranks and count <= most]
        ranks = fewest_that_communicate(usable)
        hazards, impossible = hazard_cases(planner, ranks, more) if tested.uses_harness else ([], [])
        own, not_run = example_cases(tested, planner, [count for count in usable if count >= ranks], specified)
        if tested.generated and backend.run_environment.backend == "sim":
            full, not_full = full_buffer_cases(planner, ranks, needs_sync=tested.needs_sync)
            own, not_run = own + full, not_run + not_full
        cases, notes = [*cases, *hazards, *own], [*notes, *impossible, *not_run]
    return list(dict.fromkeys([*cases, *specified])), notes
