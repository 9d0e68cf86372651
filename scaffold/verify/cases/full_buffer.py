"""The default cases that take a generated kernel to the end of the symmetric buffer. They run with no arithmetic."""

from __future__ import annotations

from bisect import bisect_left

from scaffold.model import limits
from scaffold.model.pipelines import collectives, slots, strips
from scaffold.verify.cases.case import Case
from scaffold.verify.cases.planner import Planner

_THIN, _WIDE = 16, 16384
_DEPTHS = range(512, 2**22, 512)
_NOT_EXERCISED = "Not exercised: a full symmetric buffer, since {}."


def full_buffer_cases(planner: Planner, ranks: int, *, needs_sync: bool) -> tuple[list[Case], list[str]]:
    """The cases, and a note on each that cannot run."""
    op = planner.operator
    if not op.pattern.multiplies:
        cases = [_longest_rings(planner, ranks)]
    elif not op.pattern.pipeline.computes_first:
        # The kernel makes room by dropping a stage in the first, and by shortening its rounds in the second.
        cases = [_longest_stages(planner, ranks, interval) for interval in (1, 4)]
    else:
        cases = (
            [_b_too_large_to_copy(planner, ranks)]
            if slots.aligns_operands(op) and "b" in slots.copied_operands(op)
            else []
        )
    if cases and needs_sync:  # An earlier release's host class would fill a GiB of host memory on each rank.
        return [], [_NOT_EXERCISED.format("those cases need the code that `coc-scaffold sync` gives")]
    objections = ["; ".join(planner.objections(case)) for case in cases]
    notes = [_NOT_EXERCISED.format(each) for each in dict.fromkeys(objections) if each]
    return [case for case, against in zip(cases, objections, strict=True) if not against], notes


def _longest_rings(planner: Planner, ranks: int) -> Case:
    """A tiling whose rounds the kernel has to shorten, and rows enough for both stages."""
    op = planner.operator
    tiling = planner.tiling(op.tiles[0], interval=limits.MAX_INTERVAL, block_m=64, npu_split=1)
    wide = planner.near(limits.MAX_DIMENSION // 2, _WIDE, 1, ranks)
    rows = collectives.round_rows(op).evaluate(limits.variables(op, wide, tiling))
    m = (rows + 1) * (wide.m // op.pattern.work.evaluate(wide.variables))
    return Case(planner.near(m, wide.n, 1, ranks), op.dtypes[0], True, tiling, large=True)


def _longest_stages(planner: Planner, ranks: int, interval: int) -> Case:
    """The longest K that a tiling allows, with rounds enough to fill every stage."""
    op, tile = planner.operator, planner.operator.tiles[0]
    tiling = planner.tiling(tile, interval=interval, npu_split=1)

    def case(m: int, k: int) -> Case:
        return Case(planner.near(m, _THIN, k, ranks), op.dtypes[0], True, tiling, large=True)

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
