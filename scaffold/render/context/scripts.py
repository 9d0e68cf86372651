"""What the templates of an example's maths.py and bounds.py are told."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from scaffold.model.maths.graph import Extent, Program
from scaffold.model.operator import Operator
from scaffold.model.pipelines import collectives
from scaffold.model.quantisation import shared_scales
from scaffold.model.quantisation.antiquant import OFFSET, SCALE
from scaffold.model.quantisation.mx import with_scales
from scaffold.model.quantisation.scaling import BIAS, TOKEN_SCALE, Scaling
from scaffold.model.reference.exchange import exchanged, exchanged_scales, mx_quantised
from scaffold.model.reference.quantised import antiquantised, dequantised, quantised_together, summed_as_int8
from scaffold.model.reference.tolerance import ROUNDOFF
from scaffold.render.context.experts import combine_functions
from scaffold.render.emit.bounds import bounds_text
from scaffold.render.emit.numpy import emit_statements, functions_of
from scaffold.render.emit.source import source_of, with_helpers

_FROM_BOUNDS = ("ULP", "Bounded", "around", "elementwise", "joined", "products", "stored")


def script_context(op: Operator) -> dict[str, Any]:
    scalars = dict(op.maths.scalars)
    called = (
        each for program in op.maths.programs for function in functions_of(program) for each in with_helpers(function)
    )
    factors = _factors(op)
    scaling = [*_quantised(op), *[with_scales] * bool(op.mx_to)]
    functions = [source_of(each) for each in dict.fromkeys([*called, *combine_functions(op), *scaling])]
    used = " ".join([*functions, "Bounded stored", "around" * bool(op.reference), "products" * op.pattern.multiplies])
    used += " joined" * bool(op.gather_output)
    stores_rows = (value.extent == Extent.ROW for each in op.maths.programs for value in each.outputs.values())
    by_expert = (op.maths.prologue and op.pattern.experts_of_a) or (op.maths.epilogue and op.pattern.experts_of_d)
    from_bounds = [name for name in _FROM_BOUNDS if name in used]
    dtypes = [name for tensor in op.tensors for name in op.dtype_names(tensor)]
    return {
        "bounds_text": bounds_text(from_bounds, dtypes),
        "from_bounds": from_bounds,
        "functions": functions,
        "factors": factors,
        "own_prologue": shared_scales.before_quant(op) if op.shares_scales else op.maths.prologue,
        "uses_numpy": "np." in used or bool(by_expert) or any(stores_rows),
        "statements": lambda program: emit_statements(program, scalars),
        "operand_of": _operand,
        "roundoffs": {dtype.name: roundoff for dtype, roundoff in ROUNDOFF.items()},
    }


def _quantised(op: Operator) -> list[Callable[..., Any]]:
    if not op.pattern.multiplies:
        return [exchanged, *[exchanged_scales] * op.quantises_a, *[mx_quantised] * collectives.is_mx(op)]
    scaling: list[Callable[..., Any]] = [antiquantised if op.converts_b else dequantised]
    return [*scaling * bool(_factors(op)), *[quantised_together] * op.shares_scales, *[summed_as_int8] * op.sums_int8]


def _factors(op: Operator) -> list[str]:
    """The lines that give `scaled`: one rank's two factors. The template has those of the usual dequant."""
    scaling = op.scaling
    if op.converts_b:
        given = ", ".join(f'tensors["{name}"]' for name in (SCALE, *[OFFSET] * op.weights.offset))
        weights = f'antiquantised(tensors["b"], types["a"], {op.weights.group_size}, *scales)'
        return [f"scales = [{given}]", f'scaled = {{"lhs": prepared[-1], "rhs": {weights}}}']
    if not (op.dequant and op.pattern.multiplies) or (scaling == Scaling() and not op.quantises_a):
        return []
    scales = ", ".join(f'tensors["{name}"]' for name in scaling.column_scales)
    arguments = ["prepared[-1]", f'tensors["{op.tensors[1].name}"]', "scales"]
    arguments += [f'{"results" if op.quantises_a else "tensors"}["{TOKEN_SCALE}"]'] * scaling.by_token
    arguments += [f'bias=tensors["{BIAS}"]'] * scaling.bias
    return [f"scales = [{scales}]", f"scaled = dequantised({', '.join(arguments)})"]


def _operand(program: Program, name: str, grouped: bool) -> str:
    """The part of a tensor that belongs to the rows of x, in a shape that broadcasts against x."""
    columns = "[expert]" if grouped else "[None].repeat(len(x.value), axis=0)" * program.reduces_columns
    subscript = {Extent.FULL: "[:rows]", Extent.ROW: "[:rows, None]", Extent.COLUMN: columns}
    return f'tensors["{name}"]{subscript[program.tensors[name].extent]}'
