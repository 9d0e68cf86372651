"""The cases of `verify --large`. Each has one matrix of more than 2^32 elements, and is thin in the third side."""

from __future__ import annotations

import math

from scaffold.model.sizes import Workload
from scaffold.verify.cases.case import Case
from scaffold.verify.cases.planner import Planner

_ELEMENTS = 14 * 2**32 // 10
"""Neither this, nor its half or its double, is near a power of two, where the simulator looks for a wrapped offset.

Nor is (ranks - 1) / ranks of it, which is how far the last rank's copies get into A in an AllToAll.
"""
_SIDE = 2**16 + 512
_THIN = 32


def large_cases(planner: Planner, ranks: int) -> tuple[list[Case], list[str]]:
    """The cases, and a note on each that the spec's limits rule out."""
    op = planner.operator
    dtype, cases, notes = op.dtypes[0], [], []
    # With experts, D has room for every rank's tokens, and an even routing fills M rows of it.
    share = math.prod(op.product.dims(op.workload(ranks, ranks, 1, ranks))) / ranks**2
    rows_per_m = (op.pattern.top_k or 1) if op.pattern.grouped else share
    experts = op.experts_per_rank if op.pattern.grouped else 1
    other_side = _ELEMENTS // _SIDE
    shapes = {
        "D": (math.ceil(other_side / rows_per_m), _SIDE, _THIN),
        "A": (other_side, _THIN, _SIDE),
        "B": (_THIN * ranks * experts, other_side // experts, _SIDE),
    }
    if not op.pattern.multiplies:  # One shape serves A and D.
        shapes = {"A": (other_side, _SIDE, 1)}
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


def _shrunk(workload: Workload, wanted: tuple[int, int, int]) -> list[str]:
    far = any(side > _THIN**2 and not 0.9 < now / side < 1.1 for now, side in zip(workload[:3], wanted, strict=True))
    return ["the spec's conditions allow no shape of that size"] * far
