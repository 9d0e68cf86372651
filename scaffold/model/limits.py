"""What an operator needs of the hardware, of a workload and of a tiling."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple, Protocol

from scaffold.model.arch import MAX_RANKS, SYMMETRIC_BYTES, Arch
from scaffold.model.dtypes import INT4, DType
from scaffold.model.index import Index, index
from scaffold.model.operator import Operator
from scaffold.model.pipelines import collectives, slots, strips
from scaffold.model.sizes import Condition, Tile, Tiling, Workload

STAGES = 2
"""How many stages upstream's kernels have. Twice as many rounds use a stage again in a generated kernel too."""
MAX_DIMENSION = 1 << 24
MAX_INTERVAL = 1024
HARNESS_TILE_M = 128
"""The m0 that the harness's accuracy mode asks for."""
HARNESS_EXPERTS = 8
"""The harness's main.cpp passes this many experts in all, whatever the example does."""
HARNESS_COMM_ROWS = 64
"""The commTileM that the harness's accuracy mode passes."""


class BufferUse(NamedTuple):
    name: str
    needed: int
    available: int

    @property
    def fits(self) -> bool:
        return self.needed <= self.available


def cube_buffers(tile: Tile, dtype: DType, arch: Arch) -> tuple[BufferUse, ...]:
    """CATLASS sets aside a whole byte for an int4. With MX it keeps the scales of 16 tiles along K in L1."""
    bits = 8 if dtype == INT4 else dtype.bits
    return (
        BufferUse("L1", 2 * (tile.m + tile.n) * tile.k * (bits + 4 * dtype.is_mx) // 8, arch.l1),
        BufferUse("L0A", 2 * tile.m * tile.l0_k * bits // 8, arch.l0a),
        BufferUse("L0B", 2 * tile.n * tile.l0_k * bits // 8, arch.l0b),
        BufferUse("L0C", tile.m * tile.n * 4, arch.l0c),
    )


def tile_alignment(dtype: DType) -> int:
    """32 bytes, or what a pair of MX scales covers."""
    return 64 if dtype.is_mx else 256 // dtype.bits


def fitting_tile(tile: Tile, dtype: DType, arch: Arch) -> Tile:
    """The nearest tile that is aligned and fits, found by shrinking whatever is too large."""
    unit = tile_alignment(dtype)
    m, n, k, l0_k = (max(unit, side // unit * unit) for side in tile)

    def halved(side: int) -> int:
        return max(unit, side // 2 // unit * unit)

    while True:
        tile = Tile(m, n, k, min(l0_k, k))
        full = {use.name for use in cube_buffers(tile, dtype, arch) if not use.fits}
        if not full:
            return tile
        if "L0C" in full or (full == {"L1"} and k == unit) or (full != {"L1"} and tile.l0_k == unit):
            m, n = (halved(m), n) if m >= n else (m, halved(n))
        elif full == {"L1"}:
            k = halved(k)
        else:
            l0_k = halved(tile.l0_k)


@lru_cache(maxsize=64)
def piece_elements(operator: Operator) -> int:
    """The largest piece with which the maths leaves room in UB for the harness's commTileM, or else the most room."""
    from scaffold.model.lower.plan import PIECE_SIZES

    def excess(piece: int) -> int:
        moved = HARNESS_COMM_ROWS * operator.staged_size
        return max(
            0, *(_ub_bytes(operator, tile, piece) + moved * tile.n - operator.arch.ub for tile in operator.tiles)
        )

    return min(PIECE_SIZES, key=excess)


def _ub_bytes(operator: Operator, tile: Tile, piece: int) -> int:
    """One pass has ended before the next loads anything, so they share one region."""
    return max(each.ub_bytes(tile.n, piece) for each in operator.vector_passes) + operator.arch.ub_reserved


@lru_cache(maxsize=256)
def epilogue_ub_bytes(operator: Operator, tile: Tile) -> int:
    return _ub_bytes(operator, tile, piece_elements(operator)) if operator.vector_passes else 0


def most_comm_rows(operator: Operator, tile: Tile) -> int:
    """The largest commTileM that fits in UB."""
    return (operator.arch.ub - epilogue_ub_bytes(operator, tile)) // (tile.n * operator.staged_size) // 2 * 2


class _PipelineModel(Protocol):
    def required_bytes(self, op: Operator) -> Index: ...
    def used_bytes(self, op: Operator) -> Index: ...
    def rounds(self, op: Operator) -> Index: ...


def _pipeline_model(operator: Operator) -> _PipelineModel:
    if not operator.pattern.multiplies:
        return collectives
    return slots if operator.pattern.pipeline.computes_first else strips


@lru_cache(maxsize=64)
def conditions(operator: Operator) -> tuple[Condition, ...]:
    """All of the operator's conditions, in an order in which none divides by zero if those before it hold."""
    pipeline, size = operator.pattern.pipeline, operator.staged_size
    sides, listed = ("mnk", "M, N and K") if operator.pattern.multiplies else ("mn", "M and N")
    ub = index("tileM * n0 * size" + " + epilogueBytes" * bool(operator.vector_passes), size=size)
    return (
        Condition.of(f"ranks >= 1 and ranks <= {MAX_RANKS}", f"there must be 1 to {MAX_RANKS} ranks", "test.ranks"),
        Condition.of(" and ".join(f"{side} >= 1" for side in sides), f"{listed} must be positive", "test.shapes"),
        Condition.of(
            " and ".join(f"{side} <= {MAX_DIMENSION}" for side in sides),
            f"{listed} must be at most {MAX_DIMENSION}",
            "test.shapes",
        ),
        Condition.of(
            f"interval >= 1 and interval <= {MAX_INTERVAL}",
            f"commInterval must be 1 to {MAX_INTERVAL}",
            "comm.interval",
        ),
        Condition.of("tileM >= 2 and tileM % 2 == 0", "commTileM must be even and positive", "comm.tile_m"),
        Condition.of(
            f"blockM >= 1 and blockM <= {MAX_DIMENSION}", f"commBlockM must be 1 to {MAX_DIMENSION}", "comm.block_m"
        ),
        Condition.of("dataSplit >= 1 and npuSplit >= 1", "both core splits must be positive", "comm.data_split"),
        Condition.of(
            "dataSplit * npuSplit <= cores", "commDataSplit x commNpuSplit must not exceed the cores", "comm.data_split"
        ),
        Condition.of("ranks % npuSplit == 0", "commNpuSplit must divide the number of ranks", "comm.npu_split"),
        *operator.shape_conditions,
        *pipeline.conditions,
        Condition.fits(
            "ubBytes", ub, operator.arch.ub, "commTileM rows and any epilogue must fit in UB", "comm.tile_m"
        ),
        Condition.fits(
            "symmetricBytes",
            _pipeline_model(operator).required_bytes(operator),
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
            holds = condition.formula.evaluate(values)
        except ZeroDivisionError:  # An earlier condition has reported the zero.
            continue
        if not holds:
            found.append(condition._replace(message=condition.explain(values)))
    return found


def rounds(operator: Operator, workload: Workload, tiling: Tiling, cores: int | None = None) -> int:
    """How many rounds a launch takes."""
    values = variables(operator, workload, tiling, cores)
    return _pipeline_model(operator).rounds(operator).evaluate(values)


def buffers(operator: Operator, workload: Workload, tiling: Tiling, cores: int | None = None) -> tuple[BufferUse, ...]:
    values = variables(operator, workload, tiling, cores)
    ub = next(each.bytes_used(values) for each in conditions(operator) if each.label == "ubBytes")
    symmetric = _pipeline_model(operator).used_bytes(operator).evaluate(values), SYMMETRIC_BYTES
    cube = cube_buffers(tiling.tile, operator.cube_dtype, operator.arch)
    return (*cube * operator.pattern.multiplies, BufferUse("UB", *ub), BufferUse("symmetric", *symmetric))
