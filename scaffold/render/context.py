"""What the operator templates are told. Decisions are made here, so that the templates read like their output."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from scaffold.checkout import Checkout
from scaffold.model import limits
from scaffold.model.arch import MAX_RANKS
from scaffold.model.dtypes import DType
from scaffold.model.fills import count_flows
from scaffold.model.operator import Operator
from scaffold.model.sizes import Tiling
from scaffold.model.steps import DEQUANT_MATHS, Extent
from scaffold.model.tensors import Tensor
from scaffold.model.tolerance import tolerance
from scaffold.model.vector import PIECE_ELEMENTS
from scaffold.render.engine import Licence, source_of

_TILING_FIELDS = ("m0", "n0", "k0", "commInterval", "commTileM", "commBlockM", "commDataSplit", "commNpuSplit")
_SIZE_FIELDS = {"m": "m", "n": "n", "k": "k", "ranks": "rankSize", "experts": "expertNum"}
_PLATFORM_CORES = "platform_ascendc::PlatformAscendCManager::GetInstance()->GetCoreNumAic()"


def _variables(tensors: tuple[Tensor, ...]) -> list[str]:
    used = set(re.findall(r"\w+", " ".join(side for tensor in tensors for side in tensor.shape)))
    return [name for name in _SIZE_FIELDS if name in used]


def _file_expression(tensor: Tensor) -> str:
    return f'"{tensor.file_pattern}"'.replace("{rank}", '" + rank + "').removeprefix('"" + ')


def _python_shape(tensor: Tensor) -> str:
    return f"({', '.join(tensor.shape)}{',' * (len(tensor.shape) == 1)})".replace("/", "//")


def _python_dtype(tensor: Tensor) -> str:
    return f'"{tensor.element.name}"' if isinstance(tensor.element, DType) else f"{tensor.element.value}_type"


FILTERS: dict[str, Callable[[Tensor], str]] = {
    "shape": lambda tensor: tensor.shape_text,
    "file_expression": _file_expression,
    "python_shape": _python_shape,
    "python_dtype": _python_dtype,
    "python_file": lambda tensor: f'f"{tensor.file_pattern}"',
}


def _with_helpers(function: Callable[..., Any]) -> list[Callable[..., Any]]:
    """A function, after the functions of this package that it calls."""
    found = []
    for name in dict.fromkeys(re.findall(r"\b(\w+)\(", source_of(function))):
        helper = function.__globals__.get(name)
        if helper is not function and getattr(helper, "__module__", "").startswith("scaffold."):
            found += _with_helpers(function.__globals__[name])
    return [*found, function]


def _python_functions(op: Operator) -> list[Callable[..., Any]]:
    """The model's own fills and references, which the data script carries so that it needs nothing but NumPy."""
    wanted: list[Callable[..., Any]] = [tensor.fill for tensor in op.inputs if tensor.fill]
    if op.pattern.token_tables:
        wanted += [count_flows, op.pattern.token_tables]
    wanted += [op.pattern.reference, *(step.twin for step in op.steps if not step.editable)]
    return list(dict.fromkeys(each for function in wanted for each in _with_helpers(function)))


def _tiling_fields(tiling: Tiling) -> list[tuple[str, int]]:
    return list(zip(_TILING_FIELDS, (*tiling.tile[:3], *tiling.comm), strict=True))


def context(op: Operator, checkout: Checkout) -> dict[str, Any]:
    instructions = " ".join(line for step in op.steps for line in step.instructions)
    used_tiles = {op.tiles[0], *(tuned.tiling.tile for tuned in op.tuned)}
    rows_of_d = re.sub(r"\bm\b", "args.problemShape.m()", op.outputs[0].shape[0]).replace("ranks", "args.rankSize")
    return {
        "op": op,
        "names": op.names,
        "licence": Licence.of(checkout.licence),
        "takes_block_num": checkout.launcher_takes_block_num,
        "cores": _PLATFORM_CORES if checkout.launcher_takes_block_num else "BLOCK_NUM",
        "soc_arguments": f" -soc_type {op.arch.soc_type}" if op.arch.soc_type else "",
        "max_ranks": MAX_RANKS,
        "piece_elements": PIECE_ELEMENTS,
        "conditions": limits.conditions(op),
        "rows_of_d": rows_of_d,
        "example_tiles": [tile for tile in op.tiles if tile in used_tiles],
        "csv_shapes": op.example_shapes,
        "size_variables": [(name, _SIZE_FIELDS[name]) for name in _variables(op.tensors)],
        "output_variables": list(dict.fromkeys([*_variables(op.outputs), "ranks"])),
        "has_column_operand": any(step.operand and step.operand.extent is Extent.PER_COLUMN for step in op.steps),
        "column_instructions": sorted({*re.findall(r"(\w+)Columns\(", instructions), *["Mul"] * bool(op.dequant_to)}),
        "dequant_maths": DEQUANT_MATHS,
        "python_functions": _python_functions(op),
        "column_of": lambda block: f"ExpertColumn(params, {block})" if op.pattern.grouped else f"{block}.column",
        "tiling_fields": _tiling_fields,
        "epilogue_ub_bytes": limits.epilogue_ub_bytes,
        "tolerance": tolerance,
        "source_of": source_of,
    }
