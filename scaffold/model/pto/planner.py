"""Chooses how a PTO GEMM is split over cores, and the base block that each core walks its share in.

K is never split over cores, because that would need atomic adds to a zeroed output.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from scaffold.model.pto.gemm import FRACTAL, Gemm, PtoTiling, Sides, buffers, ceil_div, round_up

# A rough model of one core. It only ranks plans against each other, so estimates this close count as equal.
_CUBE_BYTES_PER_CYCLE = 16 * 16 * 32
_LOAD_BYTES_PER_CYCLE = 64
_TIE = 1.02

_LINE_BYTES = 512
_MAX_SIDE = 2048


class Pins(NamedTuple):
    """The values that the spec fixes. The planner chooses the others around them."""

    core_m: int | None = None
    core_n: int | None = None
    base_m: int | None = None
    base_k: int | None = None
    base_n: int | None = None

    def smallest_base(self, gemm: Gemm) -> Sides:
        unit = gemm.alignment
        return Sides(self.base_m or unit.m, self.base_k or unit.k, self.base_n or unit.n)

    def fewest_cores(self, gemm: Gemm) -> int:
        m, _, n = gemm.shape
        return ceil_div(m, self.core_m or m) * ceil_div(n, self.core_n or n)


def plan(gemm: Gemm, cores: int, pins: Pins) -> PtoTiling:
    """The best tiling. There is one whenever `pins.smallest_base` fits and `pins.fewest_cores` is within `cores`."""
    tilings = (PtoTiling(core, base) for core in _shares(gemm, cores, pins) for base in _bases(gemm, core, pins))
    cycles = {tiling: _cycles(gemm, tiling) for tiling in tilings}
    limit = min(cycles.values()) * _TIE

    def rank(tiling: PtoTiling) -> tuple[float, ...]:
        core, base = tiling
        whole_lines = base.n * gemm.out_dtype.size % _LINE_BYTES == 0
        # Longer rows store in fewer bursts, and a squarer share reads less of A and B from outside the cache.
        return (not whole_lines, cycles[tiling], -min(base.n, core.n), core.m + core.n, -core.m, base.m, base.n)

    return min((tiling for tiling in cycles if cycles[tiling] <= limit), key=rank)


def _cycles(gemm: Gemm, tiling: PtoTiling) -> float:
    """What the busiest core spends on multiplying and on loading."""
    core, base = tiling
    work = round_up(core.m, FRACTAL) * round_up(core.n, FRACTAL)
    traffic = core.m * ceil_div(core.n, base.n) + core.n * ceil_div(core.m, base.m)
    return core.k * gemm.dtype.size * (work / _CUBE_BYTES_PER_CYCLE + traffic / _LOAD_BYTES_PER_CYCLE)


def _shares(gemm: Gemm, cores: int, pins: Pins) -> set[Sides]:
    m, k, n = gemm.shape

    def sizes(total: int, pinned: int | None) -> set[int]:
        options = [pinned] if pinned else [round_up(ceil_div(total, parts), FRACTAL) for parts in range(1, cores + 1)]
        return {min(size, total) for size in options}

    return {
        Sides(rows, k, columns)
        for rows in sizes(m, pins.core_m)
        for columns in sizes(n, pins.core_n)
        if ceil_div(m, rows) * ceil_div(n, columns) <= cores
    }


def _bases(gemm: Gemm, core: Sides, pins: Pins) -> Iterator[Sides]:
    """Each height and width that fits, with the deepest K that then fits: all of it, or a power of two."""
    unit = gemm.alignment
    for m in [pins.base_m] if pins.base_m else _sides(core.m, unit.m):
        for n in [pins.base_n] if pins.base_n else _sides(core.n, unit.n):
            k = _deepest(gemm, m, n, pins.base_k)
            if k is None:
                break
            yield Sides(m, k, n)


@lru_cache(maxsize=4096)
def _deepest(gemm: Gemm, m: int, n: int, pinned: int | None) -> int | None:
    for k in [pinned] if pinned else reversed(_doublings(gemm.shape.k, gemm.alignment.k)):
        if all(buffer.fits for buffer in buffers(gemm, Sides(m, k, n))):
            return k
    return None


def _doublings(length: int, unit: int) -> list[int]:
    sizes = (unit << shift for shift in range((_MAX_SIDE // unit).bit_length()))
    return sorted({min(size, round_up(length, unit)) for size in sizes})


def _sides(length: int, unit: int) -> list[int]:
    """Powers of two, and the sizes that cut `length` into a few equal blocks."""
    equal = (round_up(ceil_div(length, parts), unit) for parts in range(1, 5))
    return sorted({*_doublings(length, unit), *(size for size in equal if size <= _MAX_SIDE)})
