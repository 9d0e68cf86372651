"""What a generated kernel that computes first keeps in the symmetric buffer. With any tile and interval, it fits."""

from __future__ import annotations

from functools import reduce

from scaffold.model.arch import SYMMETRIC_BYTES
from scaffold.model.index import Index, index
from scaffold.model.operator import Operator
from scaffold.model.patterns.base import LONGEST_INTERVAL
from scaffold.model.tensors import Layout

STAGES = 3
"""One stage that the peers read, and two for the rounds by which the cube cores may be ahead."""
ROUNDS_WORTH_A_COPY, READERS_WORTH_A_COPY = 4, 3
"""An aligned copy of A or B saves more than it costs with so many rounds, and so many tiles that read each line."""
_SLOTS = index("cores * min(interval, longest)", longest=LONGEST_INTERVAL)
"""The tiles of a round."""


def stages_sums(op: Operator) -> bool:
    """Whether sums may wait in slots of their own, for the peers or for an epilogue on tiles."""
    epilogue = op.vector_pass("Epilogue")
    return op.pattern.shares_sums or bool(op.pattern.reduces and epilogue and not epilogue.by_rows)


def aligns_operands(op: Operator) -> bool:
    """Whether the kernel may read A and B from aligned copies. Each expert's weights serve too few tiles for that."""
    return op.arch.slow_unaligned_loads and not op.pattern.grouped and bool(copied_operands(op))


def copied_operands(op: Operator) -> tuple[str, ...]:
    """The operands that may be copied. An NZ weight is aligned already, and the copy moves whole elements."""
    if op.converts_b or op.cube_dtype.bits == 4:
        return ()
    return ("a",) * (not op.prologue) + ("b",) * (op.weights.layout is Layout.ND)


def _product_size(op: Operator) -> int:
    """The size of an element in the slots where a product waits for the sender's pass, or 0 with no such pass."""
    return 4 if op.dequant else 2 * op.sums_int8


def used_bytes(op: Operator) -> Index:
    """With experts, the token counts come first. Aligned copies come last, as in the layout that needs most."""
    element = op.staged_size * (1 + stages_sums(op)) + _product_size(op)
    formula = (
        "stages * slots * m0 * n0 * element" + " + (1 + ranks * ceil_div(experts, 128)) * 512" * op.pattern.grouped
    )
    slots = index(formula, stages=STAGES, slots=_SLOTS, element=element)
    if not aligns_operands(op):
        return slots
    ends = (_after_copies(op, slots, *layout) for layout in op.transposes)
    end = reduce(lambda one, other: Index("max", (one, other)), ends)
    return index(f"where(rounds >= {ROUNDS_WORTH_A_COPY}, end, slots)", rounds=rounds(op), end=end, slots=slots)


def required_bytes(op: Operator) -> Index:
    """What must fit in the symmetric buffer: two stages of any length, as in upstream's kernels."""
    element = op.staged_size + _product_size(op)
    return index("2 * cores * interval * m0 * n0 * element", element=element)


def _after_copies(op: Operator, used: Index, trans_a: bool, trans_b: bool) -> Index:
    operands = {"a": ("m", "k", trans_a, "ceil_div(n, n0)"), "b": ("k", "n", trans_b, "ceil_div(m, m0)")}
    for rows, columns, transposed, readers in (operands[name] for name in copied_operands(op)):
        lines, length = (columns, rows) if transposed else (rows, columns)
        line = index(f"{length} * size", size=op.cube_dtype.size)
        end = index(f"used + {lines} * ceil_div(line, 512) * 512", used=used, line=line)
        pays = f"{readers} >= {READERS_WORTH_A_COPY} and line >= 512 and line % 256 != 0 and end <= {SYMMETRIC_BYTES}"
        used = index(f"where({pays}, end, used)", line=line, end=end, used=used)
    return used


def rounds(op: Operator) -> Index:
    """The first round of a large product leaves half of its slots unused."""
    unused = index("where(m * n > 2 * slots * m0 * n0, slots / cores / 2 * cores, 0)", slots=_SLOTS)
    return index("ceil_div(unused + work, slots)", unused=unused, work=op.pattern.work, slots=_SLOTS)
