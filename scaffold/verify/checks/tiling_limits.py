"""Holds an operator's CheckCocTilingParams against its spec on both sides of every limit. Nothing is launched."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scaffold.model import limits
from scaffold.model.arch import MAX_RANKS
from scaffold.model.sizes import Comm
from scaffold.verify.cases.case import Case
from scaffold.verify.cases.planner import Planner
from scaffold.verify.launch.runner import Runner
from scaffold.verify.results import Fault
from scaffold.verify.under_test import OperatorUnderTest

_LARGEST = 2 * limits.MAX_DIMENSION


def check_tiling_limits(
    runner: Runner, driver: Path, planner: Planner, tested: OperatorUnderTest
) -> tuple[list[Fault], list[Fault]]:
    """Faults and warnings. Accepting too much is only a warning, since a hand edit may have lifted a limit."""
    cases, site = _probes(planner, tested.most_ranks), tested.host_line("CheckCocTilingParams")
    if (accepted := runner.accepts(driver, cases)) is None:
        message = "CheckCocTilingParams crashes or hangs at one of its limits. Look for a division by zero."
        return [Fault("crash", message, sites=(site,))], []
    answers = [(case, answer, planner.objections(case)) for case, answer in zip(cases, accepted, strict=True)]
    faults = [
        Fault("refused", f"CheckCocTilingParams refuses {_name(case)}, which the spec allows.", sites=(site,))
        for case, answer, objections in answers
        if not answer and not objections
    ]
    warnings = [
        Fault("accepted", f"CheckCocTilingParams accepts {_name(case)}, although {objections[0]}.", sites=(site,))
        for case, answer, objections in answers
        if answer and objections
    ]
    return faults[:1], warnings[:1]


def _probes(planner: Planner, most_ranks: int) -> list[Case]:
    """From a case that is allowed, one number at a time goes to its least values and to around its greatest."""
    op, found = planner.operator, []
    for tile, ranks in dict.fromkeys([*((tile, op.test_ranks[0]) for tile in op.tiles), (op.tiles[0], most_ranks)]):
        start = Case(planner.ragged(ranks, tile), op.dtypes[0], True, op.tiling(tile))
        if planner.objections(start):
            continue
        for field in ("m", "n", "k", *(["experts"] if op.pattern.grouped else []), *Comm._fields):
            step = ranks if field in ("m", "experts") else 2 if field == "tile_m" else 1
            found += [_with(start, field, value) for value in _values(planner, start, field, step)]
        for count in (*range(most_ranks + 1), MAX_RANKS + 1):
            workload = op.workload(start.workload.m * max(count, 1), start.workload.n, start.workload.k, count)
            found.append(start._replace(workload=workload))
    return list(dict.fromkeys(found))


def _values(planner: Planner, start: Case, field: str, step: int) -> Iterator[int]:
    yield from (0, 1, 2, 3, 4, step, step + 1)
    assert start.tiling
    first = getattr(start.tiling.comm if field in Comm._fields else start.workload, field)
    values = range(first, _LARGEST, step)
    refused = bisect_left(values, True, key=lambda value: bool(planner.objections(_with(start, field, value))))
    last = first + (refused - 1) * step
    yield from (last - 1, last, last + 1, last + step, 2 * last)


def _with(case: Case, field: str, value: int) -> Case:
    assert case.tiling
    if field in Comm._fields:
        return case._replace(tiling=case.tiling._replace(comm=case.tiling.comm._replace(**{field: value})))
    change: dict[str, Any] = {field: value}
    return case._replace(workload=case.workload._replace(**change))


def _name(case: Case) -> str:
    return case.id + (f" with {case.workload.experts} experts in all" if case.workload.experts else "")
