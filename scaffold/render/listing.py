"""What an operator's stages are called, in the words of CATCCOS's table of operators."""

from __future__ import annotations

from scaffold.model.dtypes import DType
from scaffold.model.maths.graph import Program
from scaffold.model.operator import Operator
from scaffold.model.pipelines import collectives
from scaffold.model.tensors import Layout
from scaffold.model.wiring import COLLECTIVES, Listing, Phrase, type_title

_GATHER_OUTPUT = Phrase("with the gathered input", "输出 Gather 结果")
_BY_COLUMNS = Phrase("split by columns", "按列切分")
_ORDERED = Phrase("ordered sum", "按序求和")
_INT8_SUM = Phrase("INT8 sum", "INT8 求和")
_NZ = Phrase("NZ weights", "NZ 权重")


def collective_of(op: Operator) -> str:
    words = op.pattern.name.replace("_", "")
    return "AllToAllV" if op.pattern.grouped else next(each for each in COLLECTIVES if each.lower() in words)


def _titles(program: Program | None, stored_as: DType | None) -> list[str]:
    """A store to a type of 8 bits quantises, together with any factor before it."""
    found = []
    if program:
        from scaffold.model.maths.titles import titles

        found = titles(program)
    if stored_as and stored_as.bits <= 8:
        found = [*(found[:-1] if found[-1:] in (["Scale"], ["Quant"]) else found), "Quant"]
    return found


def prologue_titles(op: Operator) -> list[str]:
    if op.pattern.multiplies:
        return _titles(op.maths.prologue, None)
    if collectives.is_mx(op):
        return [*_titles(op.maths.prologue, None), "MX Quant"]
    return _titles(op.maths.prologue, collectives.travelling_dtype(op))


def dequant_titles(op: Operator) -> list[str]:
    return ["Dequant", *["Bias"] * op.scaling.bias] if op.dequant else []


def epilogue_titles(op: Operator) -> list[str]:
    """Without dequant."""
    return _titles(op.maths.epilogue, dict(op.maths.dtypes).get("d")) if op.maths.epilogue else []


def _pattern_titles(op: Operator) -> list[str]:
    pattern, collective, dequant = op.pattern, collective_of(op), dequant_titles(op)
    if not pattern.multiplies:
        return [collective, *dequant]
    if pattern.combines:
        return ["MoE FFN Dispatch", "Combine"]
    antiquant = ["AntiQuant"] * op.converts_b
    if pattern.top_k:
        return [*antiquant, "MoE Dispatch GMM", *dequant]
    product = [*antiquant, "GroupedMatMul" if pattern.grouped else "MatMul", *dequant]
    return [*product, collective] if pattern.pipeline.computes_first else [collective, *product]


def _dtypes(op: Operator) -> str:
    """As upstream lists them: what is multiplied, and the result's type where it differs. MX inputs stand alone."""
    given = "/".join(type_title(each) for each in op.dtypes)
    if op.mx_to:
        return given
    chosen = dict(op.maths.dtypes).get("d")
    d = next(each for each in op.outputs if each.name == "d")
    result = "/".join(dict.fromkeys(type_title(chosen or op.dtype_of(d, each)) for each in op.dtypes))
    if op.quantises_a and op.pattern.multiplies:
        given = type_title(op.cube_dtype)
    elif op.converts_b and op.weights.dtype:
        given += f" × {type_title(op.weights.dtype)}"
    return given if given == result else f"{given} → {result}"


def listing(op: Operator) -> Listing:
    stages = [*prologue_titles(op), *_pattern_titles(op), *epilogue_titles(op), *["Custom"] * bool(op.reference)]
    family = f"{type_title(op.dtypes[0]).split()[0]} " if op.mx_to else ""
    engine = op.transport.name.upper() if op.transport.is_queued else ""
    variants = {
        Phrase.of(f"{engine} Write"): engine,
        _BY_COLUMNS: op.pattern.splits_columns,
        _GATHER_OUTPUT: op.gather_output,
        _ORDERED: op.ordered and op.pattern.multiplies and not op.sums_int8,
        _INT8_SUM: op.sums_int8,
        _NZ: op.weights.layout is Layout.NZ,
    }
    chosen = tuple(phrase for phrase, applies in variants.items() if applies)
    return Listing(family + " + ".join(stages), Phrase.of(collective_of(op)), _dtypes(op), chosen, engine)
