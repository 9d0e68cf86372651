"""An operator with no matmul: what travels, the passes before and after, and its rings in the symmetric buffer.

A flow is the rows that one rank takes from one other. `pattern.work` is their number, and they go in rounds.
"""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from scaffold.model.arch import SYMMETRIC_BYTES
from scaffold.model.dtypes import E4M3, E8M0, FP32, INT8, MXFP8, DType
from scaffold.model.index import Index, halved, index, product, total
from scaffold.model.maths.build import build_program
from scaffold.model.maths.declared import declared_tensors
from scaffold.model.maths.graph import Program
from scaffold.model.maths.steps import DEQUANT
from scaffold.model.patterns.base import RANKS_DIVIDE_M
from scaffold.model.quantisation.scaling import TOKEN_SCALE
from scaffold.model.tensors import Tensor

if TYPE_CHECKING:
    from scaffold.model.operator import Operator

SCALE = "d_scale"
MX_GROUP = 32
RING_STAGES = 2
_RING_ALIGNMENT = 512
_INPUT_SIZE = 2


@cache
def dequant_program() -> Program:
    step = DEQUANT._replace(
        statements=(f"x = x * {TOKEN_SCALE}[row]",),
        operands={TOKEN_SCALE: DEQUANT.operands[TOKEN_SCALE]},
        doc="x * the scale that quant gave its row",
    )
    return build_program([step.name], steps={step.name: step})


def has_epilogue(op: Operator) -> bool:
    """An epilogue that has only dequant counts too."""
    return bool(op.maths.written and op.maths.written[1])


def is_mx(op: Operator) -> bool:
    return dict(op.maths.dtypes).get("d") == MXFP8


def travelling_dtype(op: Operator) -> DType | None:
    """None for A's type. With no epilogue and no sum, rows travel as d holds them."""
    if op.quantises_a:
        return INT8
    if has_epilogue(op) or op.pattern.reduces:
        return None
    return E4M3 if is_mx(op) else dict(op.maths.dtypes).get("d")


def tensors(op: Operator) -> list[Tensor]:
    (a, d), maths, dtypes = op.pattern.tensors, op.maths, dict(op.maths.dtypes)
    (m, n), (rows, width), others = a.shape, d.shape, list[Tensor]()
    if maths.prologue:
        # N is the width that travels, so a prologue that halves the rows needs an A that is wider.
        halvings = maths.prologue.result.halvings
        a = a._replace(shape=(m, halved(n, -halvings)))
        declared = declared_tensors(maths.prologue, m, n, (), dtypes, halvings)
        others += (each for each in declared if not (op.quantises_a and each.name == TOKEN_SCALE))
    if maths.epilogue:
        d = d._replace(shape=(rows, halved(width, maths.epilogue.result.halvings)), element=dtypes.get("d", d.element))
        others += declared_tensors(maths.epilogue, rows, width, (), dtypes)
    elif not has_epilogue(op):
        d = d._replace(element=travelling_dtype(op) or d.element)
        if op.quantises_a:
            others.insert(0, Tensor(SCALE, (rows,), FP32, "scale of each row of d", "d 每行的缩放", is_output=True))
        elif is_mx(op):
            doc = (f"scale of each {MX_GROUP} elements of d", f"d 每 {MX_GROUP} 个元素的缩放")
            others.insert(0, Tensor(SCALE, (rows, _groups(width)), E8M0, *doc, is_output=True))
    return [a, d, *others]


def _groups(width: Index) -> Index:
    return index(f"width / {MX_GROUP}", width=width)


class Ring(NamedTuple):
    """A buffer with RING_STAGES stages, each of which holds a round's rows of some flows."""

    name: str
    doc: str
    for_each_rank: bool
    """Whether a stage has a flow for each rank, or only one."""
    row_bytes: Index


def rings(op: Operator) -> list[Ring]:
    pattern, n, width = op.pattern, index("n"), op.product.shape[1]
    dtype = travelling_dtype(op)
    size, shares = dtype.size if dtype else _INPUT_SIZE, RANKS_DIVIDE_M in pattern.conditions
    found = []
    if is_mx(op) and op.prologue:
        found.append(Ring("prepared", "A after the prologue", shares, _bytes(n, _INPUT_SIZE)))
    found.append(Ring("staged", "What the peers read", shares, _bytes(n, size)))
    if op.quantises_a or is_mx(op):
        found.append(Ring("stagedScales", "Its scales", shares, _groups(n) if is_mx(op) else Index(FP32.size)))
    if pattern.shares_sums:
        found.append(Ring("sums", "This rank's part of the sum, at its place in the round", False, _bytes(n, size)))
    if has_epilogue(op):
        found.append(Ring("arrived", "What the epilogue takes", not pattern.reduces, _bytes(width, size)))
    if has_epilogue(op) and op.quantises_a:
        found.append(Ring("arrivedScales", "Its scales", True, Index(FP32.size)))
    return found


def _bytes(elements: Index, size: int) -> Index:
    return product(elements, size) if size > 1 else elements


def bytes_for_each_row(op: Operator) -> Index:
    """What all the rings take for each row that a flow has in a round."""
    parts = (product(index("ranks"), each.row_bytes) if each.for_each_rank else each.row_bytes for each in rings(op))
    return product(RING_STAGES, total(parts))


def padding(op: Operator) -> int:
    """The most bytes that it can take to start each stage on an aligned address."""
    return RING_STAGES * _RING_ALIGNMENT * len(rings(op))


def required_bytes(op: Operator) -> Index:
    """The kernel shortens its rounds as far as one row."""
    return index("each + padding", each=bytes_for_each_row(op), padding=padding(op))


def round_rows(op: Operator) -> Index:
    room = SYMMETRIC_BYTES - padding(op)
    formula = "max(1, min(min(interval * blockM, work), room / each))"
    return index(formula, work=op.pattern.work, room=room, each=bytes_for_each_row(op))


def used_bytes(op: Operator) -> Index:
    return index("rows * each + padding", rows=round_rows(op), each=bytes_for_each_row(op), padding=padding(op))


def rounds(op: Operator) -> Index:
    return index("ceil_div(work, rows)", work=op.pattern.work, rows=round_rows(op))
