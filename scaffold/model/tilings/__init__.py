"""The tiling that an operator's example and binding use for a problem. The host class's TilingFor takes these steps."""

from __future__ import annotations

from functools import lru_cache

from scaffold.model import limits
from scaffold.model.dtypes import DType
from scaffold.model.operator import Operator, Tuned
from scaffold.model.sizes import Comm, Tile, Tiling, Workload
from scaffold.model.tilings import collective, communicate_first, compute_first
from scaffold.model.tilings.rule import COMM_RESULTS, COST, TilingConstant

LEAST_COMM = Comm(interval=1, tile_m=2, block_m=1, data_split=1, npu_split=1)
"""If a tile is refused with these, it is refused with any."""


@lru_cache(maxsize=64)
def rule_of(op: Operator) -> tuple[TilingConstant, ...]:
    if not op.pattern.multiplies:
        return tuple(collective.rule(op))
    return tuple((compute_first if op.pattern.pipeline.computes_first else communicate_first).rule(op))


def tiling_for(op: Operator, workload: Workload, dtype: DType, cores: int | None = None) -> Tiling:
    tuned = tuned_entry(op, workload, dtype, cores)
    return tuned.tiling if tuned else default_tiling(op, workload, cores)


def tuned_entry(op: Operator, workload: Workload, dtype: DType, cores: int | None = None) -> Tuned | None:
    """Of the entries that cover the workload, the one with the least M, unless this part refuses its tiling."""
    covering = [each for each in op.tuned if each.dtype == dtype and each.covers(workload)]
    nearest = min(covering, key=lambda each: each.workload.m, default=None)
    return nearest if nearest and not limits.broken(op, workload, nearest.tiling, cores) else None


def default_tiling(op: Operator, workload: Workload, cores: int | None = None) -> Tiling:
    """It is refused only if every tiling is, or if the spec has fixed it."""
    if not op.tiling_follows_shape:
        return op.tiling()
    usable = [tile for tile in op.tiles if not limits.broken(op, workload, Tiling(tile, LEAST_COMM), cores)]
    if not usable:
        return Tiling(op.tiles[0], LEAST_COMM)
    return min((_with_tile(op, workload, tile, cores) for tile in usable), key=lambda each: each[0])[1]


def tiling_with_tile(op: Operator, workload: Workload, tile: Tile) -> Tiling:
    """What the default would be with this tile, for a workload that the tile accepts."""
    return _with_tile(op, workload, tile, None)[1] if op.tiling_follows_shape else op.tiling(tile)


def _with_tile(op: Operator, workload: Workload, tile: Tile, cores: int | None) -> tuple[int, Tiling]:
    """The tile's cost, and its tiling."""
    values = {**workload.variables, "cores": cores or op.arch.cores, "m0": tile.m, "n0": tile.n, "k0": tile.k}
    values["ubRows"] = limits.most_comm_rows(op, tile)
    for each in rule_of(op):
        values[each.name] = each.formula.evaluate(values)
    comm = Comm(*(values[name] for name in COMM_RESULTS))
    while comm.interval > 1 and limits.broken(op, workload, Tiling(tile, comm), cores):
        comm = comm._replace(interval=comm.interval // 2)
    return values[COST], Tiling(tile, comm)
