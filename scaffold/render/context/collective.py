"""What the templates of a collective with no matmul are told."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from scaffold.model.index import Index, halved, product
from scaffold.model.lower.plan import RESULT, SOURCE
from scaffold.model.maths.graph import Extent
from scaffold.model.operator import Operator
from scaffold.model.patterns.base import RANKS_DIVIDE_M
from scaffold.model.pipelines import collectives
from scaffold.model.quantisation.scaling import TOKEN_SCALE
from scaffold.model.tensors import pascal_case
from scaffold.render.emit import cpp_layout


def collective_context(op: Operator) -> dict[str, Any]:
    if op.pattern.multiplies:
        return {}
    dtype, rings = collectives.travelling_dtype(op), collectives.rings(op)
    return {
        "rings": rings,
        "ring_names": [each.name for each in rings],
        "ring_padding": collectives.padding(op),
        "bytes_for_each_row": collectives.bytes_for_each_row(op).cpp,
        "travels_as": dtype,
        "is_mx": collectives.is_mx(op),
        "copies": op.pattern.shares_sums or not (op.pattern.reduces and op.prologue),
        "has_scales": op.quantises_a or collectives.is_mx(op),
        "shares_rows": RANKS_DIVIDE_M in op.pattern.conditions,
        "operand_lines": lambda role: [cpp_layout.assignment(line, 12) for line in _operand_lines(op, role)],
    }


def _operand_lines(op: Operator, role: str) -> Iterator[str]:
    """The statements that point a pass at a flow's rows. `row` is their place in A or D, and `inRing` in a ring."""
    from scaffold.render.emit.cpp import emit_pass

    lowered = op.vector_pass(role)
    assert lowered
    emitted = emit_pass(lowered, [name for name, _ in op.maths.scalars])
    if role == "Prologue":
        ring, shift = "prepared" if collectives.is_mx(op) else "staged", lowered.ports[1].halvings
        pointers, in_rings = {SOURCE: "ptrA"}, {RESULT: ring, TOKEN_SCALE: "stagedScales" * op.quantises_a}
    else:
        shift, pointers = 0, {RESULT: "ptrD"}
        in_rings = {SOURCE: "arrived", TOKEN_SCALE: "arrivedScales" * op.quantises_a}
    yield f"operands.width = {halved(Index('n'), -shift)};"
    for member in emitted.tensors:
        port = member.port
        assert port
        if ring := in_rings.get(port.name, ""):
            place = f"RowAt(params.{ring}, roundIdx, inRing)"
        else:
            offsets = {Extent.FULL: product(Index("row"), halved(Index("n"), port.halvings - shift)), Extent.ROW: "row"}
            place = f"params.{pointers.get(port.name) or f'ptr{pascal_case(port.name)}'}"
            place += f", {offsets[port.extent]}" if port.extent in offsets else ""
        yield f"operands.{member.name} = Global<{member.element}>({place});"
    if emitted.has_scalars:
        yield "operands.scalars = params.scalars;"
