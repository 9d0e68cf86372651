"""The cases of `verify --large`. Each has one matrix of more than 2^32 elements, and is thin in the third side."""

from __future__ import annotations

import math
from bisect import bisect_left

from scaffold.model import limits, slots, strips
from scaffold.model.sizes import Workload
from scaffold.verify.cases import Case, Planner

_ELEMENTS = 14 * 2**32 // 10
"""Neither this, nor its half or its double, is near a power of two, where the simulator looks for a wrapped offset.

Nor is (ranks - 1) / ranks of it, which is how far the last rank's copies get into A in an AllToAll.
"""
_SIDE = 2**16 + 512
_THIN = 32
_DEPTHS = range(512, 2**22, 512)


def large_cases(planner: Planner, ranks: int) -> tuple[list[Case], list[str]]:
    """The cases, and a note on each that the spec's limits rule out."""
    op = planner.operator
    dtype, cases, notes = op.dtypes[0], [], []
    # With experts, D has room for every rank's tokens, and an even routing fills M rows of it.
    rows_per_m = 1 if op.pattern.grouped else op.product.dims(op.workload(ranks, 1, 1, ranks))[0] / ranks
    experts = op.experts_per_rank if op.pattern.grouped else 1
    other_side = _ELEMENTS // _SIDE
    shapes = {
        "D": (math.ceil(other_side / rows_per_m), _SIDE, _THIN),
        "A": (other_side, _THIN, _SIDE),
        "B": (_THIN * ranks * experts, other_side // experts, _SIDE),
    }
    for name, (m, n, k) in shapes.items():
        # The first and the last transposes have both layouts of a matrix between them, if the operator has both.
        layouts = {each[name == "B"]: each for each in reversed(op.transposes)}.values()
        for transposes in op.transposes[:1] if name == "D" else sorted(layouts):
            workload = planner.near(m, n, k, ranks, transposes)
            case = Case(workload, dtype, True, planner.chosen(workload, dtype), large=True)
            if objections := planner.objections(case) or _shrunk(workload, (m, n, k)):
                notes.append(f"Not run with a large {name}: {'; '.join(objections)}.")
            else:
                cases.append(case)
    return cases, list(dict.fromkeys(notes))


def full_buffer_cases(planner: Planner, ranks: int) -> list[Case]:
    """Default cases that take the kernel to the end of the symmetric buffer."""
    op = planner.operator
    if not op.pattern.pipeline.computes_first:
        # The kernel makes room by dropping a stage in the first, and by shortening its rounds in the second.
        cases = [_longest_stages(planner, ranks, interval) for interval in (1, 4)]
    else:
        cases = [_b_too_large_to_copy(planner, ranks)] if slots.aligns_operands(op) else []
    return [case for case in cases if not planner.objections(case)]


def _longest_stages(planner: Planner, ranks: int, interval: int) -> Case:
    """The longest K that a tiling allows, with rounds enough to fill every stage."""
    op, tile = planner.operator, planner.operator.tiles[0]
    tiling = planner.tiling(tile, interval=interval, npu_split=1)

    def case(m: int, k: int) -> Case:
        return Case(planner.near(m, _THIN // 2, k, ranks), op.dtypes[0], True, tiling, large=True)

    k = _DEPTHS[max(0, bisect_left(_DEPTHS, True, key=lambda k: bool(planner.objections(case(ranks, k)))) - 1)]
    shares = 1 if op.pattern.gathered else ranks
    return case(strips.SYMMETRIC_STAGES * interval * tile.m * shares, k)


def _b_too_large_to_copy(planner: Planner, ranks: int) -> Case:
    """An unaligned B that is worth an aligned copy, at the least K for which that copy has no room."""
    op, tile = planner.operator, planner.operator.tiles[0]
    tiling = planner.tiling(tile, interval=1, npu_split=1)
    m = (slots.READERS_WORTH_A_COPY - 1) * tile.m + ranks
    n = (slots.ROUNDS_WORTH_A_COPY - 1) * planner.cores // slots.READERS_WORTH_A_COPY * tile.n + 3

    def case(k: int) -> Case:
        return Case(planner.near(m, n, k, ranks), op.dtypes[0], True, tiling, large=True)

    def copies_b(k: int) -> bool:
        return limits.buffers(op, case(k).workload, tiling, planner.cores)[-1].needed > k * n * op.dtypes[0].size

    # An odd K is unaligned too, for a B that is transposed.
    depths = range(4099, 2**20, 16)
    return case(depths[min(len(depths) - 1, bisect_left(depths, True, key=lambda k: not copies_b(k)))])


def _shrunk(workload: Workload, wanted: tuple[int, int, int]) -> list[str]:
    far = any(side > _THIN**2 and not 0.9 < now / side < 1.1 for now, side in zip(workload[:3], wanted, strict=True))
    return ["the spec's conditions allow no shape of that size"] * far
