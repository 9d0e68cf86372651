"""Places an operator's maths on the vector cores: which passes there are, and whether each takes tiles or rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from scaffold.model.arch import BLOCK_BYTES
from scaffold.model.dtypes import E4M3, FP32, HIF8, INT8, INT32, DType
from scaffold.model.lower import lower
from scaffold.model.lower.plan import RESULT, SOURCE, Port, VectorPass
from scaffold.model.maths.declared import needs_whole_rows
from scaffold.model.maths.graph import Extent, Program
from scaffold.model.pipelines import collectives, ffn
from scaffold.model.quantisation import antiquant, int8_sums, shared_scales
from scaffold.model.quantisation.scaling import TOKEN_SCALE

if TYPE_CHECKING:
    from scaffold.model.operator import Operator


@lru_cache(maxsize=64)
def place_passes(op: Operator) -> tuple[VectorPass, ...]:
    """Dequant is a pass of its own when the product must cross between ranks before the epilogue applies."""
    dtypes = {tensor.name: op.fixed_dtype(tensor) for tensor in op.tensors}
    passes = []
    if op.quantises_a:
        dtypes = {TOKEN_SCALE: FP32, **dtypes}
    if not op.pattern.multiplies:
        return tuple(_collective_passes(op, dtypes))
    if prologue := op.maths.prologue:
        if op.shares_scales:
            finding, prologue = [shared_scales.finding(op)], shared_scales.applying(op)
            ports = [Port(SOURCE, dtypes["a"], Extent.FULL), *_tensor_ports(finding, dtypes)]
            passes.append(lower(shared_scales.ROLE, finding, ports, by_rows=True))
        prepared = INT8 if op.quantises_a else dtypes["a"]
        passes.append(_pass("Prologue", [prologue], dtypes["a"], prepared, dtypes, by_rows=True))
    if op.pattern.combines:
        return (*passes, *_ffn_passes(op, dtypes))
    programs = [op.maths.epilogue] if op.maths.epilogue else []
    if op.converts_b:
        passes += [
            _pass(each.role, [each.program], op.weights.dtype, None, dtypes, False)._replace(columns=each.columns)
            for each in antiquant.conversions(op)
        ]
    source, own = (INT32, [op.dequant]) if op.dequant else (None, [])
    if op.sums_int8:
        passes.append(_pass(op.sender_pass, [*own, int8_sums.before_sum()], source, INT8, dtypes, by_rows=False))
        source, own = int8_sums.sum_dtype(op.pattern), [int8_sums.after_sum(op.pattern)]
    elif own and op.pattern.pipeline.computes_first:
        passes.append(_pass(op.sender_pass, own, source, None, dtypes, by_rows=False))
        source, own = None, []
    programs = [*own, *programs]
    if programs:
        # Each row of a piece has to fill whole blocks of UB, also in a type of 8 bits.
        narrow = any(dtypes[name] in (INT8, HIF8, E4M3) for name in ("d", *programs[-1].tensors, *programs[-1].outputs))
        by_rows = needs_whole_rows(programs[-1]) or (narrow and any(tile.n % BLOCK_BYTES for tile in op.tiles))
        passes.append(_pass("Epilogue", programs, source, dtypes["d"], dtypes, by_rows))
    return tuple(passes)


def _collective_passes(op: Operator, dtypes: Mapping[str, DType | None]) -> Iterator[VectorPass]:
    travelling = collectives.travelling_dtype(op)
    if op.maths.prologue:  # MX has a block of its own, which takes A's type.
        yield _pass("Prologue", [op.maths.prologue], None, None if collectives.is_mx(op) else travelling, dtypes, True)
    if programs := [each for each in (op.dequant, op.maths.epilogue) if each]:
        yield _pass("Epilogue", programs, travelling, dtypes["d"], dtypes, by_rows=True)


def _ffn_passes(op: Operator, dtypes: Mapping[str, DType | None]) -> Iterator[VectorPass]:
    """Each product has a pass of its own, and the epilogue takes the tokens' sums."""
    if op.dequant:
        scaled = {**dtypes, ffn.HIDDEN_SCALE: FP32}
        yield _pass("Activation", [op.dequant, ffn.activation(True)], INT32, INT8, scaled, by_rows=True)
        yield _pass("Rescale", [ffn.rescale()], INT32, None, scaled, by_rows=True)
    else:
        yield _pass("Activation", [ffn.activation(False)], None, None, dtypes, by_rows=True)
    if op.maths.epilogue:
        yield _pass("Epilogue", [op.maths.epilogue], None, dtypes["d"], dtypes, by_rows=True)


def _pass(
    role: str,
    programs: list[Program],
    source: DType | None,
    result: DType | None,
    dtypes: Mapping[str, DType | None],
    by_rows: bool,
) -> VectorPass:
    ports = [Port(SOURCE, source, Extent.FULL), Port(RESULT, result, Extent.FULL, programs[-1].result.halvings, True)]
    return lower(role, programs, [*ports, *_tensor_ports(programs, dtypes)], by_rows)


def _tensor_ports(programs: list[Program], dtypes: Mapping[str, DType | None]) -> Iterator[Port]:
    for program in programs:
        used = set(program.values)
        for name, dtype in dtypes.items():
            if (value := program.outputs.get(name) or program.tensors.get(name)) and value in used:
                yield Port(name, dtype, value.extent, value.halvings, name in program.outputs)
