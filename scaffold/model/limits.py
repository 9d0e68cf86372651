"""What an operator needs of the hardware, of a workload and of a tiling."""

from __future__ import annotations

from typing import NamedTuple

from scaffold.model.arch import MAX_RANKS, SYMMETRIC_BYTES, Arch
from scaffold.model.operator import Operator
from scaffold.model.sizes import Condition, Tile, Tiling, Workload, evaluate

STAGES = 2
MAX_DIMENSION = 1 << 24
MAX_INTERVAL = 1024
HARNESS_TILE_M = 128
"""The m0 that the harness's accuracy mode asks for."""


class BufferUse(NamedTuple):
    name: str
    needed: int
    available: int

    @property
    def fits(self) -> bool:
        return self.needed <= self.available


def cube_buffers(tile: Tile, element_size: int, arch: Arch) -> tuple[BufferUse, ...]:
    return (
        BufferUse("L1", 2 * (tile.m + tile.n) * tile.k * element_size, arch.l1),
        BufferUse("L0A", 2 * tile.m * tile.l0_k * element_size, arch.l0a),
        BufferUse("L0B", 2 * tile.n * tile.l0_k * element_size, arch.l0b),
        BufferUse("L0C", tile.m * tile.n * 4, arch.l0c),
    )


def tile_alignment(element_size: int) -> int:
    return 32 // element_size


def fitting_tile(tile: Tile, element_size: int, arch: Arch) -> Tile:
    """The nearest tile that is aligned and fits, found by shrinking whatever is too large."""
    unit = tile_alignment(element_size)
    m, n, k, l0_k = (max(unit, side // unit * unit) for side in tile)

    def halved(side: int) -> int:
        return max(unit, side // 2 // unit * unit)

    while True:
        tile = Tile(m, n, k, min(l0_k, k))
        full = {use.name for use in cube_buffers(tile, element_size, arch) if not use.fits}
        if not full:
            return tile
        if "L0C" in full or (full == {"L1"} and k == unit) or (full != {"L1"} and tile.l0_k == unit):
            m, n = (halved(m), n) if m >= n else (m, halved(n))
        elif full == {"L1"}:
            k = halved(k)
        else:
            l0_k = halved(tile.l0_k)


def epilogue_ub_bytes(operator: Operator, tile: Tile) -> int:
    """Barriers part the passes, so they share one region."""
    return max((each.ub_bytes(tile.n) + operator.arch.ub_reserved for each in operator.vector_passes), default=0)


def conditions(operator: Operator) -> tuple[Condition, ...]:
    """In an order in which none divides by zero if those before it hold."""
    pattern, pipeline, size = operator.pattern, operator.pattern.pipeline, operator.staged_size
    stage = pipeline.stage_bytes.format(size=size, row=512 // size)
    ub = f"tileM * n0 * {size}" + (" + epilogueBytes" if operator.vector_passes else "")
    stages = f"({stage} + {pipeline.int8_stage_bytes})" if operator.dequant_to else stage
    return (
        Condition(f"ranks >= 1 and ranks <= {MAX_RANKS}", f"there must be 1 to {MAX_RANKS} ranks", "test.ranks"),
        Condition("m >= 1 and n >= 1 and k >= 1", "M, N and K must be positive", "test.shapes"),
        Condition(
            " and ".join(f"{side} <= {MAX_DIMENSION}" for side in "mnk"),
            f"M, N and K must be at most {MAX_DIMENSION}",
            "test.shapes",
        ),
        Condition(
            f"interval >= 1 and interval <= {MAX_INTERVAL}",
            f"commInterval must be 1 to {MAX_INTERVAL}",
            "comm.interval",
        ),
        Condition("tileM >= 2 and tileM % 2 == 0", "commTileM must be even and positive", "comm.tile_m"),
        Condition(
            f"blockM >= 1 and blockM <= {MAX_DIMENSION}", f"commBlockM must be 1 to {MAX_DIMENSION}", "comm.block_m"
        ),
        Condition("dataSplit >= 1 and npuSplit >= 1", "both core splits must be positive", "comm.data_split"),
        Condition(
            "dataSplit * npuSplit <= cores", "commDataSplit x commNpuSplit must not exceed the cores", "comm.data_split"
        ),
        Condition("ranks % npuSplit == 0", "commNpuSplit must divide the number of ranks", "comm.npu_split"),
        *pattern.conditions,
        *pipeline.conditions,
        Condition.fits(
            "ubBytes", ub, operator.arch.ub, "commTileM rows and any epilogue must fit in UB", "comm.tile_m"
        ),
        Condition.fits(
            "symmetricBytes",
            f"{STAGES} * {stages}",
            SYMMETRIC_BYTES,
            "the stages must fit in the symmetric buffer",
            "comm.interval",
        ),
    )


def variables(operator: Operator, workload: Workload, tiling: Tiling, cores: int | None = None) -> dict[str, int]:
    return {
        **workload.variables,
        **tiling.variables,
        "cores": cores or operator.arch.cores,
        "epilogueBytes": epilogue_ub_bytes(operator, tiling.tile),
    }


def broken(operator: Operator, workload: Workload, tiling: Tiling, cores: int | None = None) -> list[Condition]:
    """The conditions that fail, with their figures in their messages. Empty if CheckCocTilingParams would accept."""
    values = variables(operator, workload, tiling, cores)
    found = []
    for condition in conditions(operator):
        try:
            holds = evaluate(condition.formula, values)
        except ZeroDivisionError:  # An earlier condition has reported the zero.
            continue
        if not holds:
            found.append(condition._replace(message=condition.explain(values)))
    return found


def rounds(operator: Operator, workload: Workload, tiling: Tiling, cores: int | None = None) -> int:
    """How many times the pipeline turns. More than STAGES reuses a stage; 2 x STAGES reuses each."""
    values = variables(operator, workload, tiling, cores)
    return -(-evaluate(operator.pattern.work, values) // evaluate(operator.pattern.pipeline.per_round, values))


def buffers(operator: Operator, workload: Workload, tiling: Tiling, cores: int | None = None) -> tuple[BufferUse, ...]:
    values = variables(operator, workload, tiling, cores)
    ub, symmetric = ((evaluate(each.needed, values), each.available) for each in conditions(operator) if each.needed)
    cube = cube_buffers(tiling.tile, operator.dtypes[0].size, operator.arch)
    return (*cube, BufferUse("UB", *ub), BufferUse("symmetric", *symmetric))
