"""What the templates are told about an operator's prologue and epilogue."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from scaffold.model import limits
from scaffold.model.index import Index, halved, product
from scaffold.model.lower.plan import RESULT, SOURCE, Port
from scaffold.model.maths.graph import Extent
from scaffold.model.operator import Operator
from scaffold.model.patterns.base import RANKS_DIVIDE_N
from scaffold.model.pipelines.ffn import HIDDEN_SCALE
from scaffold.model.quantisation import shared_scales
from scaffold.model.quantisation.scaling import CHANNEL_SCALE, TOKEN_SCALE
from scaffold.model.tensors import pascal_case
from scaffold.render.emit import cpp_layout
from scaffold.render.emit.cpp import EmittedPass, emit_pass, helpers_of


def maths_context(op: Operator) -> dict[str, Any]:
    scalars = [name for name, _ in op.maths.scalars]
    passes = {each.role: emit_pass(each, scalars) for each in op.vector_passes}
    epilogue, piece = passes.get("Epilogue"), limits.piece_elements(op)
    row_epilogue = bool(epilogue and epilogue.by_rows)
    by_tiles = (port for each in op.vector_passes if not (each.by_rows or each.columns) for port in each.ports)
    return {
        "passes": list(passes.values()),
        "helpers": helpers_of([each for each in op.vector_passes if not each.by_rows]),
        "piece_elements": piece,
        "row_elements": {each.role: each.row_elements(piece) for each in op.vector_passes if each.by_rows}.get,
        "prologue": "Prologue" in passes,
        "row_epilogue": row_epilogue,
        "tile_epilogue": bool(epilogue) and not row_epilogue,
        "in_bands": op.pattern.pipeline.computes_first and not op.pattern.grouped and op.works_on_rows,
        "needs_expert_column": op.pattern.grouped and any(port.extent == Extent.COLUMN for port in by_tiles),
        "operand_lines": lambda role: [cpp_layout.assignment(line, 8) for line in _operand_lines(op, passes[role])],
    }


def _operand_lines(op: Operator, emitted: EmittedPass) -> Iterator[str]:
    """The statements that point a pass at its tensors. The pipeline gives those whose place only it knows."""
    finds_scales = emitted.role == shared_scales.ROLE
    in_prologue = finds_scales or emitted.role == "Prologue"
    pointers = {SOURCE: "ptrA", RESULT: "ptrPrepared"} if in_prologue else {SOURCE: "ptrWorkspace", RESULT: "ptrD"}
    pointers |= {TOKEN_SCALE: "ptrSymmetric"} if finds_scales else {}
    from_pipeline = [SOURCE, *([TOKEN_SCALE] * op.has_token_scales), *([CHANNEL_SCALE] * _has_channel_scales(op))]
    if emitted.role == op.sender_pass:
        from_pipeline = [SOURCE, RESULT]
    elif emitted.by_rows:
        from_pipeline = [TOKEN_SCALE] * (op.has_token_scales and not in_prologue)
        from_pipeline += [SOURCE] * (not in_prologue and not op.pattern.pipeline.computes_first)
        from_pipeline += [RESULT, HIDDEN_SCALE] * (emitted.role == "Activation")
        # The prologue's result is K wide, and the epilogue's source is N wide.
        prologue = op.maths.prologue
        side, shift = (Index("k"), prologue.result.halvings) if prologue and in_prologue else (Index("n"), 0)
        yield f"operands.width = {halved(side, -shift)};"
    for member in emitted.tensors:
        port = member.port
        if port is None or port.name in from_pipeline:
            continue
        if port.extent == Extent.SCALAR:
            expert = f"{'band' if emitted.by_rows else 'block'}.expert" if op.pattern.grouped else "0"
            yield f"operands.{member.name} = Global<float>(params.ptr{pascal_case(port.name)}).GetValue({expert});"
            continue
        offset = (
            _row_offset(op, port, halved(side, port.halvings - shift)) if emitted.by_rows else _tile_offset(op, port)
        )
        offset = "" if finds_scales else offset  # That pass takes all rows as one band.
        pointer = pointers.get(port.name) or f"ptr{pascal_case(port.name)}"
        yield f"operands.{member.name} = Global<{member.element}>(params.{pointer}{f', {offset}' if offset else ''});"
        if port.name == RESULT and not emitted.by_rows:
            is_share = RANKS_DIVIDE_N in op.pattern.conditions
            yield f"operands.resultStride = params.{'layoutD.shape(1)' if is_share else 'problemShape.n()'};"
    if emitted.has_scalars:
        yield "operands.scalars = params.scalars;"


def _has_channel_scales(op: Operator) -> bool:
    return bool(op.dequant) and op.scaling.by_channel


def _row_offset(op: Operator, port: Port, width: Index) -> str:
    if port.extent == Extent.COLUMN:
        return str(product(Index("int64_t{band.expert}"), width)) if op.pattern.grouped else ""
    return "row" if port.extent == Extent.ROW else str(product(Index("row"), width))


def _tile_offset(op: Operator, port: Port) -> str:
    if port.extent == Extent.COLUMN:
        return "ExpertColumn(params, block)" if op.pattern.grouped else "block.column"
    return "block.row" if port.extent == Extent.ROW else "offset"
