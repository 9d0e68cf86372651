"""What the MX types, 8-bit floats, int4 and NZ weights ask of the rest of a spec, and of a problem's sides."""

from __future__ import annotations

from collections.abc import Iterator

from scaffold.errors import Problem
from scaffold.model.arch import ASCEND950, ATLAS_A2
from scaffold.model.dtypes import BF16, FP16, MXFP8
from scaffold.model.operator import Operator
from scaffold.model.sizes import Condition
from scaffold.spec.catccos.maths_keys import TENSOR_DTYPES
from scaffold.spec.reading.fields import Values

_LONGEST_STRIP = 65520
"""On Ascend950, CATLASS puts the distance between the strips of a transposed NZ matrix in a field of 16 bits."""


def format_problems(operator: Operator, values: Values) -> Iterator[Problem]:
    if len(operator.dtypes) > 1 and (scaled := [each.name for each in operator.dtypes if each not in (FP16, BF16)]):
        others = "fp16 and bf16 do not" if len(scaled) == 1 else f"do not suit {scaled[1]}"
        cause = f"{scaled[0]} takes scale tensors that {others}, so one host class cannot serve both."
        yield Problem(cause, f"Make the {scaled[0]} operator from a spec of its own.", values.where("dtypes"))
    elif operator.dtypes[0].is_packed:
        yield from _packed_problems(operator, values)


def _packed_problems(operator: Operator, values: Values) -> Iterator[Problem]:
    name, arch = operator.dtypes[0].name, ASCEND950 if operator.mx_to else ATLAS_A2
    if operator.arch != arch and not values.is_wrong("arch"):
        cause = f"The cube cores of {operator.arch.title} cannot multiply {name}."
        yield Problem(cause, f"Set arch to {arch.name}, or choose another type.", values.where("dtypes"))
    if not operator.pattern.top_k and operator.transposes_a:
        cause = f"The kernel takes {name} in whole rows of A, and those are not contiguous when A is transposed."
        yield Problem(cause, "Keep only nn and nt.", values.where("transposes"))
    if operator.pattern.combines:
        cause = f"The second product of moe_ffn needs the rows after SwiGLU in {name}, which the kernel cannot make."
        yield Problem(cause, "Choose fp16, bf16 or int8, or use the two grouped patterns.", values.where("dtypes"))
    if operator.gather_output:
        cause = f"The kernel does not write out the gathered scales, without which rows of {name} have no meaning."
        yield Problem(cause, "Drop gather_output.", values.where("gather_output"))


def format_conditions(operator: Operator) -> Iterator[Condition]:
    for formula, message in _conditions(operator):
        yield Condition.of(formula, message, "test.shapes")


def _conditions(operator: Operator) -> Iterator[tuple[str, str]]:
    bits, pattern, is_nz = operator.cube_dtype.bits, operator.pattern, operator.cube_loads_nz
    transposes_b = {trans_b for _, trans_b in operator.transposes}
    shares_b = pattern.splits_columns and pattern.pipeline.computes_first
    width, its_name = ("n % ({} * ranks)", "each rank's share of N") if shares_b else ("n % {}", "N")
    if operator.mx_to and pattern.joins_rows:
        yield "k % 64 == 0", "K must be a multiple of 64, so that each rank's part of a row has whole pairs of scales"
    elif bits == 4:
        yield "k % 2 == 0", "K must be even, since two elements share a byte"
    if False in transposes_b and bits == 4 and not is_nz:
        yield f"{width.format(2)} == 0", f"{its_name} must be even, since two elements share a byte"
    if False in transposes_b and is_nz and shares_b:
        yield (
            f"{width.format(256 // bits)} == 0",
            f"{its_name} must be a multiple of {256 // bits}, the width of an NZ strip",
        )
    if True in transposes_b and is_nz and operator.arch == ASCEND950:
        for side in "nk" if pattern.combines else "n":
            yield (
                f"{side} <= {_LONGEST_STRIP}",
                f"{side.upper()} must be at most {_LONGEST_STRIP} for a transposed NZ weight",
            )


def small_float_problems(operator: Operator, values: Values) -> Iterator[Problem]:
    """The problems of the 8-bit floats under `tensors`, in any pattern."""
    inputs = {name for program in operator.maths.programs for name in program.tensors}
    entries = values["tensors"].given if values["tensors"] else {}
    for name, entry in entries.items():
        dtype = TENSOR_DTYPES.get(entry["dtype"])
        if not (dtype and dtype.is_small_float):
            continue
        pattern = operator.pattern
        only_moves = not (pattern.multiplies or pattern.reduces or values["epilogue"])
        if operator.arch != ASCEND950:
            yield Problem(f"{operator.arch.title} has no {dtype.name}.", "Set arch to ascend950.", entry.where())
        elif dtype == MXFP8 and not (only_moves and name == "d" and not entry["shape"]):
            cause = f"{name} cannot be {dtype.name}: the kernel makes that only of rows that are about to travel."
            yield Problem(cause, "It is for d, with allgather or alltoall and no epilogue.", entry.where())
        elif name in inputs:
            cause = f"{name} cannot be {dtype.name}: the maths can store that type, but cannot load it."
            yield Problem(cause, "Choose another type.", entry.where())
