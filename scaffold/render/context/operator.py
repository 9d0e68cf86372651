"""What the operator templates are told. Decisions are made here, so that the templates read like their output."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from scaffold.checkout import Checkout
from scaffold.model import limits
from scaffold.model.arch import MAX_RANKS, SYMMETRIC_BYTES
from scaffold.model.dtypes import INT32, DType
from scaffold.model.index import Index
from scaffold.model.operator import Operator
from scaffold.model.patterns.base import LONGEST_INTERVAL, RANKS_DIVIDE_N
from scaffold.model.pipelines import slots, strips
from scaffold.model.reference.tolerance import tolerance
from scaffold.model.tensors import Tensor
from scaffold.render.context.collective import collective_context
from scaffold.render.context.experts import experts_context, routing_functions
from scaffold.render.context.quantisation import quantisation_context
from scaffold.render.context.storage import python_order, storage_context, storage_functions
from scaffold.render.context.tiling import SIZE_FIELDS, tiling_context
from scaffold.render.emit import cpp_layout
from scaffold.render.emit.cpp_names import float_literal, scalar_names
from scaffold.render.emit.source import source_of, with_helpers
from scaffold.render.engine import Licence

_PLATFORM_CORES = "platform_ascendc::PlatformAscendCManager::GetInstance()->GetCoreNumAic()"


def _variables(tensors: tuple[Tensor, ...]) -> list[str]:
    used = {name for tensor in tensors for side in tensor.shape for name in side.variables}
    return [name for name in SIZE_FIELDS if name in used]


def _layout_variables(op: Operator) -> list[tuple[str, str]]:
    sizes = (tensor.byte_size(op.dtype_of(tensor, op.dtypes[0])) for tensor in op.tensors)
    return [("transB", "transB")] * any("transB" in size.variables for size in sizes)


def _file_expression(tensor: Tensor) -> str:
    return f'"{tensor.file_pattern}"'.replace("{rank}", '" + rank + "').removeprefix('"" + ')


def _python_shape(tensor: Tensor) -> str:
    return f"({', '.join(side.python for side in tensor.shape)}{',' * (len(tensor.shape) == 1)})"


def _python_dtype(tensor: Tensor) -> str:
    return f'"{tensor.element.name}"' if isinstance(tensor.element, DType) else f"{tensor.element.value}_type"


FILTERS: dict[str, Callable[[Tensor], str]] = {
    "shape": lambda tensor: tensor.shape_text,
    "file_expression": _file_expression,
    "python_shape": _python_shape,
    "python_dtype": _python_dtype,
    "python_order": python_order,
    "python_file": lambda tensor: f'f"{tensor.file_pattern}"',
}


def _python_functions(op: Operator) -> list[Callable[..., Any]]:
    """The model's own fills and references, which the data script carries so that it needs nothing but NumPy."""
    wanted: list[Callable[..., Any]] = [tensor.fill for tensor in op.inputs if tensor.fill]
    wanted += routing_functions(op)
    if op.maths.prologue and op.pattern.expert_of_a_rows:
        wanted.append(op.pattern.expert_of_a_rows)
    wanted += [op.pattern.reference, *storage_functions(op)]
    return list(dict.fromkeys(each for function in wanted for each in with_helpers(function)))


def _maths_comment(op: Operator) -> Iterator[str]:
    """Steps are listed on one line, and statements on a line each."""
    yield from (line for maths in op.quantised_maths for line in cpp_layout.comment(maths, 0, "//   "))
    for title, items in (("prologue", op.prologue), ("epilogue", op.epilogue)):
        if any("=" in item for item in items):
            yield f"// with the {title}"
            yield from (line for item in items for line in cpp_layout.comment(item, 0, "//   "))
        elif items:
            yield from cpp_layout.comment(f"with the {title} {', '.join(items)}.", 0)


def _workspace_holds(op: Operator) -> str:
    product = "the product before the epilogue"
    if not op.pattern.pipeline.computes_first:
        product = f"two rounds of the {'int32 ' * (op.product_in_workspace == INT32)}product"
    prepared = "A in int8 with its scales" if op.quantises_a else "A after the prologue"
    parts = {product: op.product_in_workspace, prepared: op.prologue, "B in A's type": op.converts_b}
    return ", and then ".join(text for text, is_there in parts.items() if is_there)


def _terms(total: Index) -> list[str]:
    return [*_terms(total.operands[0]), total.operands[1].cpp] if total.head == "+" else [total.cpp]


def _dtype_note(op: Operator, tensor: Tensor) -> str:
    """For a tensor whose type the spec chose."""
    is_chosen = tensor.name in dict(op.maths.dtypes) or (tensor.is_own and op.fixed_dtype(tensor))
    is_weight = tensor.name == "b" and isinstance(tensor.element, DType)
    is_chosen = is_chosen or (op.cube_dtype.is_packed and op.dtype_of(tensor, op.cube_dtype).bits <= 8)
    return f" in {op.dtype_names(tensor)[0]}" if is_chosen or is_weight else ""


def _scalars(op: Operator) -> list[dict[str, object]]:
    members = scalar_names([name for name, _ in op.maths.scalars])
    return [
        {"name": name, "member": members[name], "default": default, "literal": float_literal(default)}
        for name, default in op.maths.scalars
    ]


def _plain_steps(op: Operator) -> Sequence[object]:
    if not (op.has_plain_steps_only and op.maths.epilogue):
        return ()
    from scaffold.render.emit.numpy import emit_plain_steps

    return emit_plain_steps(op.maths.epilogue, op.pattern.grouped)


def _maths(op: Operator) -> dict[str, Any]:
    """An operator without maths does not pay for importing the compiler."""
    if not op.vector_passes:
        flags = ("prologue", "row_epilogue", "tile_epilogue", "in_bands", "needs_expert_column")
        return {"passes": [], **dict.fromkeys(flags, False)}
    from scaffold.render.context.maths import maths_context

    return maths_context(op)


def _sides(op: Operator) -> dict[str, str]:
    """The sides of A and of the product in C++, from the kernel's Arguments and from its Params."""
    in_args = {"m": "args.problemShape.m()", "n": "args.problemShape.n()", "ranks": "args.rankSize"}
    rows, columns = op.product.shape
    is_share = RANKS_DIVIDE_N in op.pattern.conditions
    return {
        "rows_of_d": rows.printed(in_args),
        "columns_of_d": columns.printed(in_args),
        "width_of_d": "params.layoutD.shape(1)" if is_share else "params.problemShape.n()",
        "width_of_a": "params.layoutA.shape(1)" if op.pattern.joins_rows else "params.problemShape.k()",
    }


def context(op: Operator, checkout: Checkout) -> dict[str, Any]:
    computes_first = op.pattern.pipeline.computes_first
    return {
        "op": op,
        "names": op.names,
        "licence": Licence.of(checkout.licence),
        "takes_block_num": checkout.launcher_takes_block_num,
        "cores": _PLATFORM_CORES if checkout.launcher_takes_block_num else "BLOCK_NUM",
        "soc_arguments": f" -soc_type {op.arch.soc_type}" if op.arch.soc_type else "",
        "has_timer": checkout.has_timer,
        "max_ranks": MAX_RANKS,
        "longest_interval": LONGEST_INTERVAL,
        "aligns_operands": slots.aligns_operands(op),
        "copied_operands": slots.copied_operands(op),
        "readers_worth_a_copy": slots.READERS_WORTH_A_COPY,
        "rounds_worth_a_copy": slots.ROUNDS_WORTH_A_COPY,
        "stages_sums": slots.stages_sums(op),
        "conditions": limits.conditions(op),
        **_sides(op),
        **tiling_context(op),
        **storage_context(op),
        "csv_shapes": op.example_shapes,
        "size_variables": [(name, SIZE_FIELDS[name]) for name in _variables(op.tensors)] + _layout_variables(op),
        "output_variables": list(dict.fromkeys([*_variables(op.outputs), "ranks"])),
        "rounded_outputs": [each for each in op.outputs if not (op.is_copy(each) or op.is_integer(each))],
        "bounded": not op.has_plain_steps_only,
        "plain_steps": _plain_steps(op),
        "scalars": _scalars(op),
        "maths_comment": list(_maths_comment(op)),
        "prologue_rows": op.prologue_maths,
        "epilogue_rows": op.epilogue_maths,
        "element_b": "int8_t" if op.quantises_a else "Input",
        "ptr_a": "ptrPrepared" if op.prologue else "ptrA",
        **quantisation_context(op),
        "product_is_rounded": op.rounds_product,
        "own_rows_first": not (op.converts_b or op.pattern.grouped or op.prologue or op.pattern.joins_rows),
        "aligns_b": strips.aligns_b(op),
        "config_of": lambda tile: f"Config{tile.m}" if op.pattern.multiplies else "Config",
        "strips_worth_a_copy": strips.STRIPS_WORTH_A_COPY,
        "symmetric_bytes": SYMMETRIC_BYTES,
        "most_product_rows": strips.most_product_rows(op),
        "product_rows": "RowsOfD(args)" if computes_first else "Min(RowsOfD(args), MOST_PRODUCT_ROWS)",
        "workspace_return": op.workspace_bytes and cpp_layout.returned_sum(_terms(op.workspace_bytes), 12),
        "workspace_holds": _workspace_holds(op),
        "slot_pointers": [f"ptr{each.pascal}" if each else "nullptr" for each in op.slots],
        "dtype_note": lambda tensor: _dtype_note(op, tensor),
        **_maths(op),
        **experts_context(op),
        **collective_context(op),
        "python_functions": _python_functions(op),
        "column_of": lambda block: f"ExpertColumn(params, {block})" if op.pattern.grouped else f"{block}.column",
        "epilogue_ub_bytes": limits.epilogue_ub_bytes,
        "tolerance": tolerance,
        "source_of": source_of,
    }
