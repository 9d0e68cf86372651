"""Finds a fast tiling in a space of hundreds with a few dozen estimates, by coordinate descent."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from scaffold.errors import Failed
from scaffold.model.sizes import Comm, Tile, Tiling

_USUAL = Tiling(Tile(128, 256, 256, 64), Comm(interval=4, tile_m=64, block_m=64, data_split=16, npu_split=1))
_OTHER_STARTS = (
    Tiling(Tile(128, 256, 256, 64), Comm(interval=1, tile_m=64, block_m=64, data_split=4, npu_split=4)),
    Tiling(Tile(256, 128, 256, 64), Comm(interval=14, tile_m=32, block_m=32, data_split=16, npu_split=1)),
)
"""The shortest rounds and the longest. Each needs several coordinates to change at once, which a descent never does."""
_PROMISING = 1.03
"""Another start gets a descent of its own if it is at most this much slower than the end of the first."""
_WORTHWHILE = 0.998
"""A move must gain more than this, so that near ties cost no further pass."""
_THREADS = min(4, os.cpu_count() or 1)
_ROWS = 2
"""The place of the rows in UB among the coordinates."""


class SearchResult(NamedTuple):
    tiling: Tiling
    microseconds: float
    tried: int
    space: int
    failures: tuple[Failed, ...]
    """The errors of the tilings that the operator accepts and then fails with."""


def best_tiling(
    space: Sequence[Tiling], time: Callable[[Tiling], float], default: Tiling | None = None
) -> SearchResult:
    """It changes one coordinate at a time until none helps, so it may end in a local minimum.

    The result is never slower than `default`, which need not be in `space`. Raises Failed if no tiling runs.
    """
    times: dict[Tiling, float] = {}
    failures: dict[Tiling, Failed] = {}

    def cost(tiling: Tiling) -> float:
        if tiling not in times:
            try:
                times[tiling] = time(tiling)
            except Failed as failure:
                times[tiling] = math.inf
                failures[tiling] = failure
        return times[tiling]

    ends = [default] if default else []
    if space:
        starts = [min(space, key=lambda each: _distance(each, near)) for near in (default or _USUAL, *_OTHER_STARTS)]
        ends.append(_descend(space, cost, starts[0]))
        ends += [_descend(space, cost, start) for start in starts[1:] if cost(start) < _PROMISING * cost(ends[-1])]
    best = min(ends, key=cost)
    if math.isinf(cost(best)):
        raise failures[best]
    return SearchResult(
        best, cost(best), len(times), len({*space, *ends}), tuple(failures[each] for each in sorted(failures))
    )


def _descend(space: Sequence[Tiling], cost: Callable[[Tiling], float], best: Tiling) -> Tiling:
    """The first pass tries every value, since the time is not smooth in them. Later ones try only neighbours."""
    start, first_pass = None, True
    while best != start:
        start = best
        for axis in range(len(_coordinates(best))):
            line = _line(space, best, axis)
            place = line.index(best)
            # The time falls steadily with the rows in UB, and very few rows are slow to simulate.
            whole = first_pass and axis != _ROWS
            tried = line if whole else line[max(0, place - 1) : place + 2]
            with ThreadPoolExecutor(_THREADS) as pool:
                costs = list(pool.map(cost, tried))
            for tiling, its_cost in zip(tried, costs, strict=True):
                if its_cost < _WORTHWHILE * cost(best):
                    best = tiling
        first_pass = False
    return best


def _line(space: Sequence[Tiling], through: Tiling, axis: int) -> list[Tiling]:
    """For each value of one coordinate, in order, the tiling that is nearest in the others."""
    groups: dict[tuple[int, ...], list[Tiling]] = {}
    for tiling in space:
        groups.setdefault(_coordinates(tiling)[axis], []).append(tiling)
    return [min(groups[value], key=lambda each: _distance(each, through)) for value in sorted(groups)]


def _coordinates(tiling: Tiling) -> tuple[tuple[int, ...], ...]:
    comm = tiling.comm
    return tiling.tile, (comm.interval,), (comm.tile_m, comm.block_m), (comm.npu_split, comm.data_split)


def _distance(one: Tiling, other: Tiling) -> float:
    pairs = zip((one.tile.m, *one.comm), (other.tile.m, *other.comm), strict=True)
    return sum(abs(math.log1p(a) - math.log1p(b)) for a, b in pairs)
