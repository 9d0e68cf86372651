"""Epilogue steps: each one's operand, its vector instructions and its NumPy twin, side by side."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from scaffold.model.fills import Fill, fill_factors, fill_values
from scaffold.model.lazy import np


class Extent(Enum):
    PER_COLUMN = "per_column"
    PER_ELEMENT = "per_element"


class Operand(NamedTuple):
    """A tensor in the output's type, named after its step. The instructions see it in fp32 under that name."""

    extent: Extent
    doc: str
    doc_zh: str
    fill: Fill


class Step(NamedTuple):
    name: str
    maths: str
    instructions: tuple[str, ...]
    """C++ statements, each depending on the one before, over `value` and `scratch`: `count` floats in `rows` rows."""
    twin: Callable[..., np.ndarray]
    """Takes x, and the operand if there is one."""
    operand: Operand | None = None
    exact: bool = True
    """Whether small integers give the same bits on a vector core as in NumPy."""
    editable: bool = False
    """Whether the user writes it: a marked function in the epilogue header, with its twin in a script."""

    @property
    def needs_scratch(self) -> bool:
        return any("scratch" in line for line in self.instructions)


def bias(x: np.ndarray, operand: np.ndarray) -> np.ndarray:
    return np.asarray(x + operand)


def scale(x: np.ndarray, operand: np.ndarray) -> np.ndarray:
    return np.asarray(x * operand)


def residual(x: np.ndarray, operand: np.ndarray) -> np.ndarray:
    return np.asarray(x + operand)


def relu(x: np.ndarray) -> np.ndarray:
    return np.asarray(np.maximum(x, 0))


def gelu(x: np.ndarray) -> np.ndarray:
    return np.asarray(0.5 * x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x * x * x))))


def silu(x: np.ndarray) -> np.ndarray:
    return np.asarray(0.5 * x * (1 + np.tanh(0.5 * x)))


def custom(x: np.ndarray) -> np.ndarray:
    """Takes and returns float32. It has to work element by element, because the kernel sees only pieces."""
    return np.asarray(np.clip(x, -2, 2))


_DIVIDE_BY_ONE_PLUS_EXP = (
    "AscendC::Exp(scratch, scratch, count);",
    "AscendC::Adds(scratch, scratch, 1.0f, count);",
    "AscendC::Div(value, value, scratch, count);",
)

_STEPS = (
    Step(
        "bias",
        "x + bias[column]",
        ("Pieces::AddColumns(value, bias, rows);",),
        bias,
        Operand(Extent.PER_COLUMN, "added to each row", "加到每一行", fill_values),
    ),
    Step(
        "scale",
        "x * scale[column]",
        ("Pieces::MulColumns(value, scale, rows);",),
        scale,
        Operand(Extent.PER_COLUMN, "a factor for each column", "每一列的系数", fill_factors),
    ),
    Step(
        "residual",
        "x + residual[row, column]",
        ("AscendC::Add(value, value, residual, count);",),
        residual,
        Operand(Extent.PER_ELEMENT, "added to the result", "加到结果上", fill_values),
    ),
    Step("relu", "max(x, 0)", ("AscendC::Maxs(value, value, 0.0f, count);",), relu),
    Step(
        "gelu",
        "x / (1 + exp(-2 sqrt(2 / pi) (x + 0.044715 x^3))), the tanh approximation",
        (
            "AscendC::Mul(scratch, value, value, count);",
            "AscendC::Muls(scratch, scratch, -1.5957691f * 0.044715f, count);",
            "AscendC::Adds(scratch, scratch, -1.5957691f, count);",
            "AscendC::Mul(scratch, scratch, value, count);",
            *_DIVIDE_BY_ONE_PLUS_EXP,
        ),
        gelu,
        exact=False,
    ),
    Step(
        "silu",
        "x / (1 + exp(-x))",
        ("AscendC::Muls(scratch, value, -1.0f, count);", *_DIVIDE_BY_ONE_PLUS_EXP),
        silu,
        exact=False,
    ),
    Step(
        "custom",
        "your own element-wise function of x; it starts as a clamp to [-2, 2]",
        ("Custom(value, scratch, temporary, count);",),
        custom,
        exact=False,
        editable=True,
    ),
)
STEPS = {step.name: step for step in _STEPS}

DEQUANT = "dequant"
"""Written first in a spec's epilogue. It is no Step: it applies before any reduction, with each rank's scales."""
DEQUANT_MATHS = "x * token_scale[row] * channel_scale[column], on each rank's own int32 product"
