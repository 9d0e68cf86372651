"""The few cases that each example gets. They need the example and one impl file of the harness to be compiled."""

from __future__ import annotations

from collections.abc import Sequence

from scaffold.verify.cases import Case, Planner
from scaffold.verify.main_only import many_rounds
from scaffold.verify.under_test import OperatorUnderTest


def regression_cases(tested: OperatorUnderTest, planner: Planner, rank_counts: Sequence[int]) -> list[Case]:
    op, counts = tested.operator, sorted(rank_counts)
    fewest, middle, most = counts[0], counts[len(counts) // 2], counts[-1]
    first, last = op.tiles[0], op.tiles[-1]
    cases = [Case(planner.ragged(fewest, first), op.dtypes[0], False)]
    if tested.uses_harness:
        dtype = op.dtypes[-1]
        cases += [
            Case(planner.ragged(fewest, last, op.transposes[-1]), dtype, False, op.tiling(last)),
            Case(planner.ragged(middle, first), dtype, True, op.tiling(first)),
            planner.deep(most, dtype, planner.tiling(first, interval=1)),
        ]
    else:
        cases += [Case(planner.ragged(most, first), op.dtypes[0], True), many_rounds(planner, fewest)]
    if not tested.generated:  # The shapes of a generated operator's spec are often a model's, and too dear.
        cases += [Case(op.workload(*shape, fewest), op.dtypes[0], False) for shape in op.test_shapes]
    return [case for case in dict.fromkeys(cases) if not planner.objections(case)]
