"""What moe_ffn adds to a top-k dispatch: its passes between and after the two products, and their memory."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from scaffold.model.dtypes import FP32, INT8
from scaffold.model.index import Index, index
from scaffold.model.lazy import np
from scaffold.model.maths.build import build_program
from scaffold.model.maths.graph import Program
from scaffold.model.maths.steps import STEPS
from scaffold.model.reference.fills import fill_channel_scales, fill_int8_weights
from scaffold.model.tensors import Tensor, shape

if TYPE_CHECKING:
    from scaffold.model.operator import Operator

HIDDEN_SCALE = "hidden_scale"
"""The scale of each row after SwiGLU. It stays in the kernel."""


def fill_second_int8_weights(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    return fill_int8_weights(rng, shape, shape[1], exact)


W2_SCALE = Tensor(
    "w2_scale",
    shape("experts / ranks", "k"),
    FP32,
    "scale of each column of w2",
    "w2 每列的缩放",
    fill_channel_scales,
)


class WorkspacePart(NamedTuple):
    """A part of the workspace. `rows` in its formula stands for those of two rounds."""

    name: str
    doc: str
    elements: Index
    element: str
    """The kernel's name for its type."""
    element_size: int


@cache
def activation(quantised: bool) -> Program:
    quant = STEPS["quant"]
    statements = tuple(each.replace("d_scale", HIDDEN_SCALE) for each in quant.statements)
    steps = {quant.name: quant._replace(statements=statements, outputs=(HIDDEN_SCALE,))}
    return build_program(["swiglu", *[quant.name] * quantised], steps=steps)


@cache
def rescale() -> Program:
    return build_program([f"x = x * {W2_SCALE.name}[column] * {HIDDEN_SCALE}[row]"])


def second_weights(op: Operator, w1: Tensor, w2: Tensor) -> tuple[Tensor, ...]:
    """w2 is stored as w1 is."""
    w2 = w2._replace(layout=w1.layout)
    return (w2._replace(element=INT8, fill=fill_second_int8_weights), W2_SCALE) if op.dequant else (w2,)


def buffers(op: Operator) -> list[WorkspacePart]:
    found = [
        WorkspacePart("Hidden", "Two rounds of rows after SwiGLU.", index("rows * n / 2"), "ElementA", op.staged_size)
    ]
    if op.dequant:
        found.append(
            WorkspacePart("SecondProduct", "Two rounds of the product with w2.", index("rows * k"), "ElementC", 4)
        )
    returned = index(f"m * {op.pattern.top_k} * k")
    found.append(
        WorkspacePart("Returned", "The result of each of this rank's rows, sorted by expert.", returned, "ElementD", 2)
    )
    if op.maths.epilogue:
        found.append(WorkspacePart("Combined", "[M, K]: the sums, before the epilogue.", index("m * k"), "ElementD", 2))
    return found
