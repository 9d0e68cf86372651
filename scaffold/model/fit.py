"""Finds a shape that meets an operator's conditions, near one that is wanted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import lcm, log

from scaffold.model.index import Index
from scaffold.model.sizes import Condition, Workload

Sides = tuple[int, int, int]
_SIDES = ("m", "n", "k")
_LARGEST = 1 << 24
_NEIGHBOURS = 16
_TRIED_AT_MOST = 40
"""Shapes that are searched from. Each tries every likely value of each side that a broken condition names."""


@lru_cache(maxsize=512)
def nearest_shape(conditions: tuple[Condition, ...], workloads: tuple[Workload, ...]) -> Sides:
    """The workloads differ only in their ranks. If no shape is found that suits them all, it is the least bad one."""
    wanted = workloads[0][:3]
    terms = [term for condition in conditions for term in _terms(condition.formula)]

    def broken(sides: Sides) -> list[tuple[Index, Workload]]:
        runs = [each._replace(m=sides[0], n=sides[1], k=sides[2]) for each in workloads]
        return [(term, run) for run in runs for term in terms if not term.evaluate(run.variables)]

    def cost(sides: Sides) -> tuple[int, float]:
        # Growing is better than shrinking, since a case is often chosen to be past some size.
        moved = (log(side / goal) for side, goal in zip(sides, wanted, strict=True))
        return len(broken(sides)), sum(each if each > 0 else -4 * each for each in moved)

    costs, tried = {wanted: cost(wanted)}, set[Sides]()
    while min(costs.values())[0] and len(tried) < min(_TRIED_AT_MOST, len(costs)):
        sides = min(costs.keys() - tried, key=lambda each: (costs[each], each))
        tried.add(sides)
        faults = broken(sides)
        for axis, name in enumerate(_SIDES):
            if any(name in term.variables for term, _ in faults):
                for value in _likely(
                    sides[axis], [term for term in terms if name in term.variables], faults, workloads
                ):
                    moved = (
                        value if axis == 0 else sides[0],
                        value if axis == 1 else sides[1],
                        value if axis == 2 else sides[2],
                    )
                    costs[moved] = costs.get(moved) or cost(moved)
    return min(costs, key=lambda each: (costs[each], each))


def _terms(formula: Index) -> Iterator[Index]:
    if formula.head == "and":
        for operand in formula.operands:
            yield from _terms(operand)
    else:
        yield formula


def _likely(
    now: int, terms: Sequence[Index], faults: Sequence[tuple[Index, Workload]], workloads: Sequence[Workload]
) -> set[int]:
    """Values near this one, and near whatever the conditions compare it with or divide it by."""
    run = faults[0][1]
    runs = [run._replace(ranks=each.ranks, experts=each.experts).variables for each in workloads]
    parts = [part for term in terms for part in term.walk()]
    numbers = {part.evaluate(run.variables) for part in parts if not part.is_condition} - {0}
    divisors = {part.operands[1].evaluate(each) for part in parts if part.head in ("%", "/") for each in runs}
    period = lcm(*(part.operands[1].evaluate(each) for part in parts if part.head == "%" for each in runs))
    goals = {now, *numbers, *(a * b for a in numbers for b in divisors), *(a // b for a in numbers for b in numbers)}
    values = {now + step for step in range(1, _NEIGHBOURS)} | {goal + step for goal in goals for step in (-1, 0, 1)}
    for unit in {period, *divisors, *(period * each for each in divisors)}:
        remainders = {0, *(each for each in numbers if each < unit)}
        values |= {(goal // unit + up) * unit + rest for goal in goals for up in (0, 1) for rest in remainders}
    return {value for value in values if 1 <= value <= _LARGEST}
