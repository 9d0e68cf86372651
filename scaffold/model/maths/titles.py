"""Short names for what a prologue or an epilogue does, such as Add and RMSNorm.

They come from the value graph, so a step and the same maths written as statements get the same name.
"""

from __future__ import annotations

from scaffold.model.maths.declared import REDUCTIONS
from scaffold.model.maths.graph import Extent, Op, Program, Value, in_order

_FUNCTIONS = {"relu": "ReLU", "gelu": "GELU", "silu": "SiLU"}
_GATED = {"relu": "ReGLU", "gelu": "GeGLU", "silu": "SwiGLU", "sigmoid": "GLU"}
_BEFORE_WEIGHTS = {"RMSNorm": ("Scale",), "LayerNorm": ("Scale", "Bias")}
"""A norm's own weight and bias get no names."""
_LONGEST = 5


def titles(program: Program) -> list[str]:
    """The operations from the first value of x to the last. Maths with no usual name gets a general one."""
    varying = {program.source}
    for value in program.values:
        if varying.intersection(value.args):
            varying.add(value)
    found: list[str] = []
    value = program.result
    while value is not program.source:
        known = _last_operation(value, varying)
        if known is None:
            found.insert(0, _general_title(in_order([value])))
            break
        title, value = known
        for absorbed in _BEFORE_WEIGHTS.get(title, ()):
            found = found[1:] if found[:1] == [absorbed] else found
        found = found if found[:1] == [title] else [title, *found]
    if len(found) > _LONGEST or (not found and program.outputs):
        return [_general_title(program.values)]
    return found


def _general_title(values: list[Value]) -> str:
    return "RowReduce" if any(_calls(each, *REDUCTIONS) for each in values) else "Elementwise"


def _calls(value: Value, *functions: str) -> bool:
    return value.op is Op.CALL and value.name in functions


def _last_operation(value: Value, varying: set[Value]) -> tuple[str, Value] | None:
    """The name of the operation that gives `value`, and its input. `varying` is all that depends on x."""
    inputs = [each for each in value.args if each in varying]
    if value.op is Op.CALL and len(inputs) == 1 and value.name not in REDUCTIONS and "_" not in value.name:
        return _FUNCTIONS.get(value.name, value.name.capitalize()), inputs[0]
    if value.op is not Op.ARITHMETIC or not inputs:
        return None
    if value.name in "-/" and value.args[0] not in varying:
        return None
    if len(inputs) == 1:
        if value.name in "*/":
            return "Scale", inputs[0]
        is_matrix = all(each.extent == Extent.FULL for each in value.args)
        return ("Bias" if not is_matrix else "Add" if value.name == "+" else "Sub"), inputs[0]
    if value.name == "*":
        left, right = inputs
        return _gated(left, right) or _gated(right, left) or _normalised(left, right) or _normalised(right, left)
    return _normalised(*inputs) if value.name == "/" else None


def _gated(gate: Value, other: Value) -> tuple[str, Value] | None:
    if not _calls(gate, *_GATED):
        return None
    halves = (gate.args[0], other)
    if all(_calls(each, "first_half", "second_half") for each in halves) and halves[0].args == halves[1].args:
        return _GATED[gate.name], other.args[0]
    return None


def _normalised(rows: Value, factor: Value) -> tuple[str, Value] | None:
    """For rows that are multiplied or divided by a number that comes from each row."""
    if factor.extent != Extent.ROW:
        return None
    called = {each.name for each in in_order([factor], known=[rows]) if each.op is Op.CALL}
    if called in ({"row_mean", "rsqrt"}, {"row_mean", "sqrt"}):
        uncentred = _without(rows, "row_mean")
        return ("RMSNorm" if uncentred is rows else "LayerNorm"), uncentred
    if called == {"row_sum"} and _calls(rows, "exp"):
        return "Softmax", _without(rows.args[0], "row_max")
    return ("Quant", rows) if called - {"max"} == {"row_max", "abs"} else None


def _without(value: Value, reduction: str) -> Value:
    """v, if `value` is v - reduction(v). Otherwise `value` itself."""
    if value.op is Op.ARITHMETIC and value.name == "-":
        whole, subtracted = value.args
        if _calls(subtracted, reduction) and subtracted.args == (whole,):
            return whole
    return value
