"""Weight-only quantisation: B is int8 or int4, and the vector cores convert it to A's type for the cube cores."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from math import gcd
from typing import TYPE_CHECKING, NamedTuple

from scaffold.model.dtypes import INT4
from scaffold.model.index import Index, index, product
from scaffold.model.lazy import np
from scaffold.model.maths.build import build_program
from scaffold.model.maths.graph import Program
from scaffold.model.maths.steps import Step
from scaffold.model.reference.fills import fill_factors, fill_int4_values, fill_int8_values, fill_values
from scaffold.model.sizes import Condition
from scaffold.model.tensors import Element, Layout, Tensor

if TYPE_CHECKING:
    from scaffold.model.operator import Operator

SCALE, OFFSET = "antiquant_scale", "antiquant_offset"
GROUP_UNIT = 32
"""A group is a multiple of this, so that its part of a line of B fills whole blocks of UB."""
PANEL = 256
"""B is converted in panels of so many columns."""
_LINES = 128
_BLOCK_BITS = 256


def fill_nibble_scales(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    divisor = 2 ** max(0, depth.bit_length() // 2 - 2) if exact else 5 * depth**0.5
    return np.asarray(fill_factors(rng, shape, depth, exact) / divisor)


def fill_byte_scales(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    return np.asarray(fill_nibble_scales(rng, shape, depth, exact) / (1 if exact else 16))


def fill_byte_offsets(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    return np.asarray(fill_values(rng, shape, depth, exact) * (1 if exact else 16))


class Conversion(NamedTuple):
    """The pass for one way of storing B. A block of it lies within one group and one panel, and in NZ one strip."""

    role: str
    program: Program
    block_k: int
    block_n: int
    columns: int
    """The length of a block's lines in UB."""


def conversions(op: Operator) -> Iterator[Conversion]:
    weights = op.weights
    assert weights.dtype
    strip = _BLOCK_BITS // weights.dtype.bits
    longest = strip if weights.layout is Layout.NZ else PANEL
    for transposed in sorted({trans_b for _, trans_b in op.transposes}):
        program = _program(weights.offset, transposed)
        if transposed:
            block_k = gcd(weights.group_size, longest)
            yield Conversion("AntiquantTransposed", program, block_k, _LINES, max(block_k, strip))
        else:
            yield Conversion("Antiquant", program, gcd(weights.group_size, _LINES), longest, longest)


@cache
def _program(offset: bool, transposed: bool) -> Program:
    """A pass goes along the lines of B, so a channel is a row of its blocks if B is transposed."""
    at = "[row]" if transposed else "[column]"
    step = Step("antiquant", (f"x = {f'(x + {OFFSET}{at})' if offset else 'x'} * {SCALE}{at}",))
    return build_program([step.name], steps={step.name: step})


def tensors(op: Operator, b: Tensor) -> list[Tensor]:
    """B as it is given, and then its scales and any offsets."""
    weights, (*experts, k, n) = op.weights, b.shape
    assert weights.dtype
    fill_b, fill_scale, fill_offset = (
        (fill_int4_values, fill_nibble_scales, fill_values)
        if weights.dtype == INT4
        else (fill_int8_values, fill_byte_scales, fill_byte_offsets)
    )
    groups = [index(f"(k + {size - 1}) / {size}", k=k)] if (size := weights.group_size) else []
    shape = (*experts, *groups, n)
    each, each_zh = ("group of a column", "每列各分组") if groups else ("column", "每列")
    scale = Tensor(SCALE, shape, Element.INPUT, f"scale of each {each} of B", f"B {each_zh}的缩放", fill_scale)
    offset = Tensor(OFFSET, shape, Element.INPUT, f"offset of each {each} of B", f"B {each_zh}的偏移", fill_offset)
    return [b._replace(element=weights.dtype, fill=fill_b), scale, *[offset] * weights.offset]


def maths(op: Operator) -> str:
    size = op.weights.group_size
    formula = f"(b + {OFFSET})" if op.weights.offset else "b"
    return f"B = {formula} * {SCALE}, rounded to A's type" + f"; {size} rows of B share a scale" * bool(size)


def conditions(op: Operator) -> Iterator[Condition]:
    if op.converts_b and op.weights.dtype == INT4 and op.weights.layout is Layout.ND:
        for side in sorted({"k" if trans_b else "n" for _, trans_b in op.transposes}):
            message = f"{side.upper()} must be even, because two int4 weights share a byte"
            yield Condition.of(f"{side} % 2 == 0", message, "test.shapes")


def pads_lines(op: Operator) -> bool:
    """Whether the converted lines start on 512-byte boundaries. Experts' weights lie end to end."""
    return op.arch.slow_unaligned_loads and not op.pattern.grouped


def converted_bytes(op: Operator) -> Index:
    """With the layout of B that needs the most."""
    if not pads_lines(op):
        return product(*op.pattern.tensors[1].shape, 2)
    k, n = op.pattern.tensors[1].shape
    sizes = {"(n + 255) / 256 * k" if not trans_b else "(k + 255) / 256 * n" for _, trans_b in op.transposes}
    return index(f"{'max' * (len(sizes) > 1)}({', '.join(sorted(sizes))}) * 512", k=k, n=n)
