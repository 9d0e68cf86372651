"""Cases for an example that runs only through its own main.cpp, with the one dtype, layout and tiling that it has."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import count

from scaffold.model import limits
from scaffold.model.arch import SERVER_RANKS
from scaffold.model.patterns.experts import Routing
from scaffold.model.reference.routings import routings_of
from scaffold.verify.cases.case import Case
from scaffold.verify.cases.planner import Planner

_FEW_ROWS = 5


def through_main(planner: Planner, cases: Iterable[Case]) -> list[Case]:
    """The same shapes and routings, without the harness."""
    op = planner.operator
    runs = (
        Case(op.workload(*case.workload[:4]), op.dtypes[0], case.exact, routing=case.routing, large=case.large)
        for case in cases
    )
    return [case for case in dict.fromkeys(runs) if not planner.objections(case)]


def many_rounds(planner: Planner, ranks: int) -> Case:
    """A thin shape with which the spec's commInterval uses a stage again."""
    op, tile = planner.operator, planner.operator.tiles[0]
    if op.pattern.pipeline.computes_first and not op.pattern.grouped:
        workloads = (planner.near(ranks * _FEW_ROWS, n, 23, ranks) for n in count(43, 8 * tile.n))
    else:
        workloads = (planner.near(m, 43, 23, ranks) for m in count(37, 2 * tile.m))
    workload = planner.with_rounds(workloads, op.tiling(), limits.STAGES + 1)
    return Case(workload, op.dtypes[0], True, routing=Routing.ONE_RECEIVER if op.pattern.grouped else Routing.UNEVEN)


def default_cases(planner: Planner, rank_counts: Sequence[int], *, more_ranks: bool) -> list[Case]:
    op, tile = planner.operator, planner.operator.tiles[0]
    cases = []
    for ranks in rank_counts:
        cases += [Case(planner.ragged(ranks, tile), op.dtypes[0], exact) for exact in (True, False)]
        cases += [Case(planner.near(1, 1, 1, ranks), op.dtypes[0], True), many_rounds(planner, ranks)]
    if op.pattern.grouped:
        cases += [cases[0]._replace(routing=routing) for routing in routings_of(op.pattern)]
    if more_ranks:
        cases.append(Case(planner.near(tile.m + 37, tile.n + 43, 23, SERVER_RANKS), op.dtypes[0], False))
    return through_main(planner, cases)
