"""The few cases that each example gets. They need the example and one impl file of the harness to be compiled."""

from __future__ import annotations

from collections.abc import Sequence

from scaffold.model.sizes import Condition
from scaffold.verify.cases.case import Case
from scaffold.verify.cases.main_only import many_rounds
from scaffold.verify.cases.planner import Planner
from scaffold.verify.under_test import OperatorUnderTest

_ALIGNED = 64
"""Elements that fill whole blocks of 32 bytes in every type."""


def regression_cases(tested: OperatorUnderTest, planner: Planner, rank_counts: Sequence[int]) -> list[Case]:
    """Many of CATCCOS's examples stop at a ragged N or K. The cases with aligned ones still compare their values."""
    op, counts = tested.operator, sorted(rank_counts)
    fewest, middle, most = counts[0], counts[len(counts) // 2], counts[-1]
    first, last = op.tiles[0], op.tiles[-1]
    whole_tiles = _with_multiples(planner, first.n)
    cases = [
        Case(planner.ragged(fewest, first), op.dtypes[0], False),
        Case(whole_tiles.ragged(most, first), op.dtypes[0], False),
    ]
    if tested.uses_harness:
        dtype = op.dtypes[-1]
        cases += [
            Case(planner.ragged(fewest, last, op.transposes[-1]), dtype, False, op.tiling(last)),
            Case(whole_tiles.ragged(middle, first), dtype, True, op.tiling(first)),
            whole_tiles.deep(fewest, dtype, planner.tiling(first, interval=1)),
        ]
    else:
        cases.append(many_rounds(_with_multiples(planner, _ALIGNED), fewest))
    if not tested.generated:  # The shapes of a generated operator's spec are often a model's, and too expensive.
        cases += [Case(op.workload(*shape, fewest), op.dtypes[0], False) for shape in op.test_shapes]
    return [case for case in dict.fromkeys(cases) if not planner.objections(case)]


def _with_multiples(planner: Planner, n: int) -> Planner:
    """One that prefers an N that is a multiple of `n`, and an aligned K."""
    op = planner.operator
    wanted = (Condition.of(formula, formula, "requires") for formula in (f"n % {n} == 0", f"k % {_ALIGNED} == 0"))
    return planner._replace(operator=op._replace(requires=(*op.requires, *wanted)))
