"""What a default run covers beyond the planner's basic cases, and notes on all that any run leaves out."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

from scaffold.errors import BadInput, Location
from scaffold.model.arch import MAX_RANKS, SERVER_RANKS
from scaffold.model.operator import Operator
from scaffold.model.sizes import Workload
from scaffold.spec.shapes import read_shapes
from scaffold.verify.cases.case import Case
from scaffold.verify.cases.planner import Planner
from scaffold.verify.checks.data_script import script_path
from scaffold.verify.under_test import OperatorUnderTest

SIMULATED_RANKS = (1, 7, SERVER_RANKS, MAX_RANKS)
"""No peer, a count that divides no power of two, a whole server, and the most."""
_PRODUCTS_BUDGET = 12 * 10**9
_ELEMENTS_BUDGET = 40 * 10**6
"""For all of an example's own shapes together, over all ranks. Those of a new operator fit on two ranks."""


def example_cases(
    tested: OperatorUnderTest, planner: Planner, rank_counts: Sequence[int], planned: Sequence[Case]
) -> tuple[list[Case], list[str]]:
    """The rows of the example's test_shapes.csv as run.sh runs them, each on the fewest ranks that suit it."""
    op, path = tested.operator, f"{tested.operator.names.example_dir}/scripts/test_shapes.csv"
    if not tested.checkout.has(path):
        return [], []
    try:
        rows = read_shapes(tested.checkout.root / path, needs_k=op.pattern.multiplies)
    except BadInput as error:
        return [], [f"{path}: Not run: {error.problems[0].cause}"]
    cases: list[Case] = []
    notes, too_large = [], []
    products = elements = 0
    covered = {case.workload for case in planned}
    for row in rows:
        workloads = [op.workload(row.m, row.n, row.k, ranks) for ranks in sorted(rank_counts)]
        options = [Case(workload, op.dtypes[0], False) for workload in workloads]
        case = next((each for each in options if not planner.objections(each)), None)
        if case is None:
            notes.append(f"{Location(path, row.where.line)}: Not run: {'; '.join(planner.objections(options[0]))}.")
        elif case.workload not in covered:
            covered.add(case.workload)
            more_products, more_elements = _cost(op, case.workload)
            if products + more_products > _PRODUCTS_BUDGET or elements + more_elements > _ELEMENTS_BUDGET:
                too_large.append(row.where.line)
                continue
            products, elements = products + more_products, elements + more_elements
            tiling = None if tested.arguments else planner.chosen(case.workload, case.dtype)
            cases.append(case._replace(tiling=tiling))
    if too_large:
        lines = f"line{'s' * (len(too_large) > 1)} {_listed(too_large)}"
        notes.append(f"Not run, being too large for a default run: {lines} of {path}. Give that file to --shapes.")
    return cases, notes


def left_out(tested: OperatorUnderTest, cases: Sequence[Case], *, default: bool) -> Iterator[str]:
    """`default` is false where --quick, --shapes or --case has replaced the default cases."""
    op = tested.operator
    if not default:
        yield "Not exercised: the default cases for long sides, swizzle bands and the like, and the example's scripts."
        return
    if unused := sorted(set(range(1, tested.most_ranks + 1)) - {case.workload.ranks for case in cases}):
        yield f"Not exercised: {_listed(_runs(unused))} ranks. --ranks chooses the rank counts."
    if all(math.prod(tensor.dims(case.workload)) < 2**31 for case in cases for tensor in op.tensors):
        yield "Not exercised: tensors of 2^31 elements or more. --large checks their addresses."
    run = {(case.workload, case.dtype) for case in cases if not case.tiling}
    if tuned := [each for each in op.tuned if (each.workload, each.dtype) not in run]:
        tilings = {case.tiling for case in cases}
        small = sum(each.tiling in tilings for each in tuned)
        yield f"Not exercised: {len(tuned)} of the spec's tuned shapes. The tilings of {small} ran on a small shape."
    if tested.generated:
        yield "Not run: the example's build.sh and run.sh, which need CANN."
    else:
        own = script_path(tested)
        script = own if tested.checkout.has(own) else "the data script that its run.sh calls"
        yield f"Not run: the example's scripts. The golden result of {script} was not compared with ours."


def _cost(op: Operator, workload: Workload) -> tuple[int, int]:
    """Multiplications and tensor elements, over all ranks."""
    rows = workload.m if op.pattern.grouped else max(workload.m, op.outputs[0].dims(workload)[0])
    rows *= op.pattern.top_k or 1
    elements = sum(math.prod(tensor.dims(workload)) for tensor in op.tensors)
    return workload.ranks * rows * workload.n * workload.k, workload.ranks * elements


def _runs(numbers: Sequence[int]) -> list[str]:
    """More than three numbers in a row are written as a range."""
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    return [text for run in runs for text in ([f"{run[0]} to {run[-1]}"] if len(run) > 3 else map(str, run))]


def _listed(numbers: Sequence[object]) -> str:
    *others, last = map(str, numbers)
    return f"{', '.join(others)} and {last}" if others else last
