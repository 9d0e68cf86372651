"""The named steps. Each is a macro: a few statements of the language."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from scaffold.model.dtypes import FP32, INT8, DType
from scaffold.model.reference.fills import Fill, fill_channel_scales, fill_factors, fill_token_scales, fill_values

EPS = 1e-6
"""What `eps` is in a step, unless the spec has a scalar of that name."""


class StepTensor(NamedTuple):
    """What is known of a tensor that a step declares."""

    doc: str
    doc_zh: str
    fill: Fill
    dtype: DType | None = None


class Step(NamedTuple):
    name: str
    statements: tuple[str, ...]
    """The names that they assign are the step's own, except x and those in `outputs`."""
    operands: Mapping[str, StepTensor] = MappingProxyType({})
    doc: str = ""
    """In place of the statements, where those would not say enough."""
    outputs: tuple[str, ...] = ()
    result_dtype: DType | None = None
    """The type in which the step's result has to be stored. Such a step ends an epilogue."""

    @property
    def maths(self) -> str:
        if len(self.statements) == 1:
            return self.doc or self.statements[0].removeprefix("x = ")
        return "; ".join(self.statements)


_GAMMA = StepTensor("the norm's weight", "归一化的权重", fill_factors)
_STEPS = (
    Step("bias", ("x = x + bias[column]",), {"bias": StepTensor("added to each row", "加到每一行", fill_values)}),
    Step(
        "scale",
        ("x = x * scale[column]",),
        {"scale": StepTensor("a factor for each column", "每一列的系数", fill_factors)},
    ),
    Step(
        "residual",
        ("x = x + residual[row, column]",),
        {"residual": StepTensor("added to the result", "加到结果上", fill_values)},
    ),
    Step("relu", ("x = relu(x)",), doc="max(x, 0)"),
    Step("gelu", ("x = gelu(x)",), doc="x / (1 + exp(-2 sqrt(2 / pi) (x + 0.044715 x^3))), the tanh approximation"),
    Step("silu", ("x = silu(x)",), doc="x / (1 + exp(-x))"),
    Step("custom", ("x = custom(x)",), doc="your own element-wise function of x; it starts as a clamp to [-2, 2]"),
    Step("rmsnorm", ("x = x * rsqrt(row_mean(x * x) + eps) * gamma[column]",), {"gamma": _GAMMA}),
    Step(
        "layernorm",
        ("x = x - row_mean(x)", "x = x * rsqrt(row_mean(x * x) + eps) * gamma[column] + beta[column]"),
        {"gamma": _GAMMA, "beta": StepTensor("the norm's bias", "归一化的偏置", fill_values)},
    ),
    Step("swiglu", ("x = silu(first_half(x)) * second_half(x)",)),
    Step(
        "quant",
        # The tiny divisor keeps a row of zeros from becoming 0 / 0.
        ("d_scale = row_max(abs(x)) / 127", "x = x / max(d_scale, 1e-37)"),
        outputs=("d_scale",),
        result_dtype=INT8,
    ),
)
STEPS = {step.name: step for step in _STEPS}

DEQUANT = Step(
    "dequant",
    ("x = x * channel_scale[column] * token_scale[row]",),
    {
        "token_scale": StepTensor("scale of each row of A", "A 每行的缩放", fill_token_scales, FP32),
        "channel_scale": StepTensor("scale of each column of B", "B 每列的缩放", fill_channel_scales, FP32),
    },
    doc="x * token_scale[row] * channel_scale[column], on each rank's own int32 product",
)
"""Written first in a spec's epilogue. Unlike the others it applies before any sum, with each rank's own scales."""
