"""The type and the workloads that `estimate` times."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from scaffold.errors import BadInput, Location, Problem
from scaffold.estimate.timer import Timer
from scaffold.model import limits
from scaffold.model.arch import SERVER_RANKS
from scaffold.model.dtypes import DType
from scaffold.model.limits import HARNESS_EXPERTS
from scaffold.model.operator import TRANSPOSE_NAMES
from scaffold.model.sizes import Tiling, Workload
from scaffold.model.tilings import tiling_for
from scaffold.spec.shapes import ShapeRow, read_shapes

EXPERT_LIMIT = re.compile(rb"(\bLOCAL_EXPERT_NUM_LIMITS\s*=\s*)(\d+)")
"""It sizes the tables in upstream's grouped kernels. Their checks accept more experts, and the tables then overflow."""
_LAYER = (4096, 8192, 4096)
"""M, N and K. A kernel needs several rounds to overlap anything, and the usual test shapes take only one."""


def choose_dtype(name: str, dtypes: Sequence[DType], asked: str | None) -> DType:
    """By name, or by its number as the harness's run.sh takes it."""
    for dtype in dtypes:
        if asked is None or asked.lower() in (dtype.name, dtype.numpy_name, str(dtype.code)):
            return dtype
    hint = f"Choose from: {', '.join(dtype.name for dtype in dtypes)}."
    raise BadInput(Problem(f"{name} has no dtype {asked!r}.", hint, Location("--dtype")))


def plan_workloads(
    timer: Timer,
    shapes: Path | None,
    rank_counts: Sequence[int],
    experts: int | None,
    dtype: DType,
    given: Tiling | None,
) -> tuple[list[Workload], list[str]]:
    """The workloads, and a note on each row that cannot run. Such a row does not hold up the others."""
    operator = timer.operator
    if experts and timer.pattern and not timer.pattern.grouped:
        raise BadInput(Problem(f"{timer.example.name} has no experts.", "Leave it out.", Location("--experts")))
    workloads, problems = [], []
    hint = f"Change {'--tiling, ' * bool(given)}the shape or the number of ranks."
    for ranks in dict.fromkeys(rank_counts or [max(operator.test_ranks) if operator else SERVER_RANKS]):
        for row in read_shapes(shapes, needs_k=_needs_k(timer)) if shapes else _own_rows(timer):
            layout = (row.trans_a, row.trans_b)
            if operator and not any(layout) and layout not in operator.transposes:
                layout = operator.transposes[0]  # Most files have no columns for the layout.
            workload = Workload(row.m, row.n, row.k, ranks, *layout, experts or _usual_experts(timer, ranks))
            if objections := objections_to(timer, workload, dtype, given):
                cause = f"Not estimated on {ranks} ranks: {'; '.join(objections)}."
                problems.append(Problem(cause, hint, row.where))
            else:
                workloads.append(workload)
    if not workloads:
        raise BadInput(*problems)
    return list(dict.fromkeys(workloads)), [f"{problem.where}: {problem.cause}" for problem in problems]


def layer_workload(timer: Timer, rank_counts: Sequence[int], dtype: DType) -> Workload | None:
    """A layer of a large model, for a spec that names no shapes of its own. None if the operator refuses it."""
    operator, ranks = timer.operator, max(rank_counts, default=SERVER_RANKS)
    if not operator or operator.test_shapes:
        return None
    m, n, k = _LAYER
    workload = Workload(m, n, k if _needs_k(timer) else 1, ranks, *operator.transposes[0], _usual_experts(timer, ranks))
    return None if objections_to(timer, workload, dtype) else workload


def objections_to(timer: Timer, workload: Workload, dtype: DType, given: Tiling | None = None) -> list[str]:
    """Without a spec, only the pattern's conditions are known here. The example's own check is asked later."""
    operator, cores, layout = timer.operator, timer.chip.cores, (workload.trans_a, workload.trans_b)
    if operator and layout not in operator.transposes:
        return [f"{timer.example.name} has no {TRANSPOSE_NAMES[layout]} layout"]
    if operator and timer.example.is_generated:
        broken = limits.broken(operator, workload, given or tiling_for(operator, workload, dtype, cores), cores)
        return [each.message for each in broken]
    for source in timer.example.sources:
        if (limit := EXPERT_LIMIT.search(source.code)) and workload.experts > int(limit[2]) * workload.ranks:
            return [f"{source.path} has room for {int(limit[2])} experts on a rank"]
    conditions = operator.shape_conditions if operator else timer.pattern.conditions if timer.pattern else ()
    return [each.message for each in conditions if not each.formula.evaluate(workload.variables)]


def _needs_k(timer: Timer) -> bool:
    return not timer.pattern or timer.pattern.multiplies


def _own_rows(timer: Timer) -> Sequence[ShapeRow]:
    """The example's file has no layouts, and it runs its first."""
    example, operator = timer.example, timer.operator
    path = f"{example.folder}/scripts/test_shapes.csv"
    if operator and operator.test_shapes:
        where = Location(operator.names.spec_file)
        return [ShapeRow(*shape, *operator.transposes[0], where) for shape in operator.test_shapes]
    if not example.checkout.has(path):
        raise BadInput(Problem(f"{example.name} has no shapes of its own.", "Give --shapes.", Location(path)))
    rows = read_shapes(example.checkout.root / path, needs_k=_needs_k(timer))
    return (
        [row._replace(trans_a=a, trans_b=b) for row in rows for a, b in operator.transposes[:1]] if operator else rows
    )


def _usual_experts(timer: Timer, ranks: int) -> int:
    if timer.pattern and not timer.pattern.grouped:
        return 0
    return ranks * timer.operator.experts_per_rank if timer.operator else HARNESS_EXPERTS
