"""The estimate beside each measurement, so that a user with NPUs sees the timing model's error."""

from __future__ import annotations

from collections.abc import Sequence

from scaffold.bench.profile import ShapeResult
from scaffold.errors import ScaffoldError
from scaffold.estimate.output import shape_name
from scaffold.estimate.run import choose_chip
from scaffold.estimate.timer import Timer
from scaffold.estimate.validation import caveat, outside_validation
from scaffold.model.dtypes import DType
from scaffold.model.limits import HARNESS_EXPERTS
from scaffold.sim.timing.costs import Chip
from scaffold.spec.chips import cube_cores_of, is_atlas_a3
from scaffold.verify.backends import Backend
from scaffold.verify.backends.chip import read_chip
from scaffold.verify.under_test import OperatorUnderTest

Cells = dict[str, float | None]


def estimates_of(
    tested: OperatorUnderTest, backend: Backend, dtype: DType, results: Sequence[ShapeResult]
) -> tuple[list[Cells], list[str]]:
    """Two cells for the best tiling of each shape that was timed, and the lines that explain them.

    Measurements are expensive, so an estimate that cannot be made only leaves its cells empty.
    """
    timed = [result for result in results if result.timings]
    cells: list[Cells] = [{"Estimate(us)": None, "Error(%)": None} for _ in timed]
    lines = []
    try:
        timer = Timer(tested.checkout, tested.name, _chip(tested, backend), backend.request.progress)
        timer.build(dtype)
    except ScaffoldError as error:
        return cells, [f"note: There are no estimates. {error}"]
    for result, own in zip(timed, cells, strict=True):
        measured, m0, comm = result.timings[0]
        workload = result.workload._replace(experts=HARNESS_EXPERTS if result.workload.experts else 0)
        try:
            same = (each for each in timer.tilings(workload, dtype) if (each.tile.m, each.comm) == (m0, comm))
            for tiling in same:
                estimated = timer.time(workload, dtype, tiling).total_us
                own["Estimate(us)"] = round(estimated, 3)
                own["Error(%)"] = round(100 * (estimated / measured - 1), 1) if measured else None
        except ScaffoldError as error:
            lines.append(f"note: There is no estimate of {shape_name(workload)}. {error.problems[0].cause}")
    outside = list(outside_validation(timer, dtype, {result.workload.ranks for result in timed}))
    return cells, [*lines, f"Error is how far Estimate is above Time. {caveat(timer.chip, outside)}"]


def _chip(tested: OperatorUnderTest, backend: Backend) -> Chip:
    name = "" if backend.run_environment.simulated else read_chip().name
    cores = backend.request.cores or cube_cores_of(name)
    return choose_chip(tested.operator.arch, "atlas_a3" if is_atlas_a3(name) else None, cores)
