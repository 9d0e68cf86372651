"""The rounds of the kernels that communicate first, and the memory that they take. FitRounds is the kernels' side."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scaffold.model.arch import MAX_RANKS, SYMMETRIC_BYTES
from scaffold.model.index import Index, index
from scaffold.model.tensors import Layout

if TYPE_CHECKING:
    from scaffold.model.operator import Operator

SYMMETRIC_STAGES = 3
PRODUCT_STAGES = 2
STRIPS_WORTH_A_COPY = 3
"""With so many strips, an aligned copy of B saves more than it costs."""
_PRODUCT_ROWS_IN_A_STAGE = 4096


def aligns_b(op: Operator) -> bool:
    """Whether the kernel may make such a copy. Each expert's weights serve too few strips."""
    has_lines = op.weights.layout is Layout.ND and op.cube_dtype.bits >= 8
    return op.arch.slow_unaligned_loads and has_lines and not (op.converts_b or op.pattern.grouped)


def most_product_rows(op: Operator) -> int:
    """The workspace's room for the product. The harness allocates it before it has a tiling, so none may matter."""
    return PRODUCT_STAGES * max(_PRODUCT_ROWS_IN_A_STAGE, *(MAX_RANKS * tile.m for tile in op.tiles))


def product_rows(op: Operator) -> Index:
    """How many rows of the product the workspace holds."""
    return index("min(rows, most)", rows=op.product.shape[0], most=most_product_rows(op))


def required_bytes(op: Operator) -> Index:
    """What must fit in the symmetric buffer: two stages, as in upstream's kernels. moe_ffn needs all three."""
    stages = SYMMETRIC_STAGES if op.pattern.combines else 2
    return _with_head(op, index(f"unit * {stages} * interval", unit=_unit(op)))


def used_bytes(op: Operator) -> Index:
    stages = index("unit * stages * fitted", unit=_unit(op), stages=_stages(op), fitted=_fitted(op))
    used = _with_head(op, stages)
    if aligns_b(op):
        copies = [_with_copy_of_b(op, stages, transposed) for transposed in {layout[1] for layout in op.transposes}]
        used = index("max(one, other)", one=copies[0], other=copies[-1])
    # The ranks compare their scales before the first round, in the place of the stages.
    return index("max(used, 4 * m)", used=used) if op.shares_scales else used


def rounds(op: Operator) -> Index:
    """The rounds in which rows travel. With experts, it assumes M rows from each rank, spread evenly."""
    return index("ceil_div(work, fitted * m0)", work=op.pattern.work, fitted=_fitted(op))


def _with_copy_of_b(op: Operator, stages: Index, transposed: bool) -> Index:
    lines, length = ("n", op.pattern.depth) if transposed else (op.pattern.depth, "n")
    line = index(f"{length} * size", size=op.staged_size)
    end = index(f"(ceil_div(stages, 512) + {lines} * ceil_div(line, 512)) * 512", stages=stages, line=line)
    copies = f"line % 512 != 0 and ceil_div(rows, m0) >= {STRIPS_WORTH_A_COPY} and end <= {SYMMETRIC_BYTES}"
    return index(f"where({copies}, end, stages)", line=line, rows=op.product.shape[0], end=end, stages=stages)


def _short_stages(op: Operator) -> Index:
    """How many stages fit at a commInterval of 1."""
    return index(f"({SYMMETRIC_BYTES} - head) / unit", head=_with_head(op, Index(0)), unit=_unit(op))


def _stages(op: Operator) -> Index:
    return index(f"where(short >= {SYMMETRIC_STAGES}, {SYMMETRIC_STAGES}, 2)", short=_short_stages(op))


def _fitted(op: Operator) -> Index:
    """commInterval, lowered until the buffers have room for the rounds."""
    most = index("short / stages", short=_short_stages(op), stages=_stages(op))
    if op.product_in_workspace:
        most = index(f"min(most, rows / ({_least_rows(op)}))", most=most, rows=most_product_rows(op) // PRODUCT_STAGES)
    return index("max(1, min(interval, most))", most=most)


def _least_rows(op: Operator) -> str:
    """A stage's rows at a commInterval of 1."""
    return "m0" if op.pattern.joins_rows else "ranks * m0"


def _unit(op: Operator) -> Index:
    """A stage's bytes at a commInterval of 1. Rows are padded to 512 bytes, and each may have scales."""
    unit = 512 * 8 // op.cube_dtype.bits
    row = f"(k + {unit - 1}) / {unit} * 512" + " + 4" * op.has_token_scales + " + (k + 63) / 64 * 2" * bool(op.mx_to)
    if op.pattern.combines:  # A row's result, and its scale after SwiGLU.
        row += " + (k + 255) / 256 * 512" + " + 4" * bool(op.dequant)
    return index(f"{_least_rows(op)} * ({row})", k=op.pattern.depth)


def routing_bytes(op: Operator) -> Index:
    """With top_k: the proposals, two sets of pages, the sort's tables and its lists, each rounded up to 512 bytes."""
    tables, lists = 1 + most_vector_cores(op), 1 + op.pattern.combines
    padding = 512 * (2 * MAX_RANKS + 2 + tables + lists)
    return index(f"{16 + 4 * tables} * experts + {4 * lists * op.pattern.top_k} * m + {padding}")


def most_vector_cores(op: Operator) -> int:
    return 2 * op.arch.core_counts[-1]


def _with_head(op: Operator, stages: Index) -> Index:
    """With experts, the proposals and the directory come first, each page of it rounded up to 512 bytes."""
    padding = 512 * (MAX_RANKS + 1)
    if op.pattern.top_k:
        return index("stages + head", stages=stages, head=routing_bytes(op))
    return index("stages + 8 * experts + padding", stages=stages, padding=padding) if op.pattern.grouped else stages
