"""What the templates are told about narrow element types and about layouts."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from scaffold.model import formats
from scaffold.model.dtypes import DType
from scaffold.model.operator import Operator
from scaffold.model.quantisation import mx
from scaffold.model.tensors import Layout, Tensor


def _names(op: Operator, tensors: Iterable[Tensor], test: Callable[[DType], bool]) -> str:
    """The tensors' types that pass a test, as a Python set. Empty if there is none."""
    dtypes = (op.dtype_of(tensor, dtype) for tensor in tensors for dtype in op.dtypes)
    names = dict.fromkeys(f'"{dtype.name}"' for dtype in dtypes if test(dtype))
    return "{" + ", ".join(names) + "}" if names else ""


def storage_context(op: Operator) -> dict[str, Any]:
    return {
        **_needs(op),
        "nz_weights": op.cube_loads_nz,
        "half_byte_operands": op.cube_dtype.bits == 4,
        "in_bytes": "/ 2" if op.cube_dtype.bits == 4 else "* sizeof(ElementA)",
        "moved_element": "int8_t" if op.cube_dtype.is_packed else "ElementA",
        "scales_travel": op.has_token_scales or bool(op.mx_to),
    }


def _needs(op: Operator) -> dict[str, Any]:
    return {
        "small_floats": _names(op, op.tensors, lambda dtype: dtype.is_small_float),
        "half_bytes": _names(op, op.tensors, lambda dtype: dtype.bits == 4),
        "unpacks": bool(_names(op, op.outputs, lambda dtype: dtype.bits == 4)),
        "has_layouts": any(tensor.layout is not Layout.ND for tensor in op.tensors),
    }


def storage_functions(op: Operator) -> list[Callable[..., Any]]:
    functions: dict[str, Callable[..., Any]] = {
        "small_floats": formats.nearest_codes,
        "half_bytes": formats.packed,
        "unpacks": formats.unpacked,
        "has_layouts": formats.laid_out,
    }
    scales = [mx.with_scales] * bool(op.mx_to and op.has_plain_steps_only)
    return [*(functions[need] for need, is_needed in _needs(op).items() if is_needed), *scales]


def python_order(tensor: Tensor) -> str:
    """The last arguments of the script's `store`."""
    transposed = f", args.{tensor.transposed_by}" if tensor.transposed_by else ""
    return transposed if tensor.layout is Layout.ND else f'{transposed or ", 0"}, "{tensor.layout.value}"'
