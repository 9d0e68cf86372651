"""How a product of whole numbers becomes real again: its scales and its bias, and the steps that follow from them."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from scaffold.model.dtypes import FP32, INT32
from scaffold.model.maths.build import build_program
from scaffold.model.maths.graph import Program
from scaffold.model.maths.steps import DEQUANT, STEPS, StepTensor
from scaffold.model.reference import fills

TOKEN_SCALE, CHANNEL_SCALE = DEQUANT.operands
BIAS = "dequant_bias"
A_SCALES = {"token": TOKEN_SCALE, "tensor": "a_scale", "none": ""}
B_SCALES = {"channel": CHANNEL_SCALE, "tensor": "b_scale"}
"""The spec's choices, each with its tensor."""
_OPERANDS = {
    **DEQUANT.operands,
    "a_scale": StepTensor("scale of all of A", "整个 A 的缩放", fills.fill_token_scales, FP32),
    "b_scale": StepTensor("scale of all of B", "整个 B 的缩放", fills.fill_channel_scales, FP32),
    BIAS: StepTensor("added to this rank's int32 product", "加到本 rank 的 int32 乘积上", fills.fill_int32_bias, INT32),
}
_SUBSCRIPTS = {TOKEN_SCALE: "[row]", CHANNEL_SCALE: "[column]"}

QUANT_OF_A = STEPS["quant"]._replace(
    statements=tuple(each.replace("d_scale", TOKEN_SCALE) for each in STEPS["quant"].statements), outputs=(TOKEN_SCALE,)
)
"""What `quant` is in a prologue. Its scales stay in the kernel, for dequant."""


class Scaling(NamedTuple):
    """The spec's `dequant`."""

    a_scale: str = "token"
    b_scale: str = "channel"
    bias: bool = False

    @property
    def by_token(self) -> bool:
        return self.a_scale == "token"

    @property
    def by_channel(self) -> bool:
        return self.b_scale == "channel"

    @property
    def tensors(self) -> tuple[str, ...]:
        names = (A_SCALES[self.a_scale], B_SCALES[self.b_scale], BIAS * self.bias)
        return tuple(filter(None, names))

    @property
    def column_scales(self) -> tuple[str, ...]:
        """The scales that are the same down a column. They belong to the rank that multiplies, and never travel."""
        return tuple(name for name in self.tensors if name not in (TOKEN_SCALE, BIAS))

    @property
    def program(self) -> Program:
        return _program(self)


@cache
def _program(scaling: Scaling) -> Program:
    operands = {name: _OPERANDS[name] for name in scaling.tensors}
    if scaling.a_scale == "none":
        name = B_SCALES[scaling.b_scale]
        operands[name] = operands[name]._replace(fill=fills.fill_joint_scales)
    product = f"(x + {BIAS}[column])" if scaling.bias else "x"
    scales = [name + _SUBSCRIPTS.get(name, "") for name in operands if name != BIAS]
    step = DEQUANT._replace(
        statements=(f"x = {' * '.join([product, *reversed(scales)])}",),
        operands=operands,
        doc=f"{' * '.join([product, *scales])}, on each rank's own int32 product",
    )
    return build_program([step.name], steps={step.name: step})
