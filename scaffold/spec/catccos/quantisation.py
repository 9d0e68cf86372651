"""The keys that say how an operator is quantised, and the rules that tie them to its types and its steps."""

from __future__ import annotations

from collections.abc import Iterator

from scaffold.errors import Problem
from scaffold.model.arch import BLOCK_BYTES
from scaffold.model.dtypes import INT8, OPERAND_DTYPES
from scaffold.model.maths.steps import DEQUANT
from scaffold.model.operator import Operator
from scaffold.model.patterns import PATTERNS
from scaffold.model.quantisation import antiquant, int8_sums, mx
from scaffold.model.quantisation.scaling import A_SCALES, B_SCALES, QUANT_OF_A, Scaling
from scaffold.spec.common import dtype_choice
from scaffold.spec.reading.fields import Choice, Flag, Key, Record, Values

_DEQUANT = Record(
    Key(
        "a_scale",
        Choice(A_SCALES),
        "Whether A has a scale for each row, one scale for the whole tensor, or no scale.",
        "token",
    ),
    Key(
        "b_scale",
        Choice(B_SCALES),
        "Whether B has a scale for each column, or one scale for the whole tensor.",
        "channel",
    ),
    Key("bias", Flag(), "Whether an int32 bias is added to each rank's product before the product is scaled.", False),
)
DEQUANT_KEY = Key(
    "dequant",
    _DEQUANT,
    "The scales and the bias of the dequant step. If the epilogue lacks that step, this key adds it.",
)
REDUCE_KEY = Key(
    "reduce_dtype", dtype_choice("int8"), "The type in which the ranks send their products, if the pattern sums them."
)


def read_scaling(values: Values) -> Scaling:
    given = values.section("dequant", _DEQUANT)
    return Scaling(*(given[field] for field in Scaling._fields))


def _quantises_a(values: Values) -> bool:
    return QUANT_OF_A.name in values["prologue"]


def _has_dequant(values: Values) -> bool:
    """Written or implied."""
    return DEQUANT.name in values["epilogue"] or "dequant" in values.places or _quantises_a(values)


def taken_names(values: Values) -> dict[str, str]:
    """Why the spec's maths cannot have a tensor of each of these names."""
    names = read_scaling(values).tensors if _has_dequant(values) else ()
    taken = dict.fromkeys(names, "dequant has a tensor of that name")
    if values["weights"] and values["weights"]["dtype"]:
        taken |= dict.fromkeys((antiquant.SCALE, antiquant.OFFSET, "quantised_b"), "a quantised B has one of that name")
    if OPERAND_DTYPES[values["dtypes"][0]].is_mx:
        taken |= dict.fromkeys(mx.SCALES, "an MX type has its scales in a tensor of that name")
    if values["reduce_dtype"]:
        taken |= dict.fromkeys((int8_sums.OF_TERMS, int8_sums.OF_SUM), "an int8 sum has a tensor of that name")
    return taken


def quantisation_problems(operator: Operator, values: Values) -> Iterator[Problem]:
    if any(map(values.is_wrong, ("dtypes", "prologue", "epilogue"))):
        return
    whole = operator.dequant_to is not None
    if whole and not _has_dequant(values):
        cause = (
            f"{operator.dtypes[0].name} inputs give an int32 product, which has to be scaled before it can be a result."
        )
        yield Problem(cause, "Put dequant first in the epilogue.", values.where("dtypes"))
    elif _has_dequant(values) and not (whole or _quantises_a(values)):
        key = "dequant" if "dequant" in values.places else "epilogue"
        hint = "Set dtypes to int8, or drop it. To quantise A in the kernel, end the prologue with quant."
        yield Problem("dequant needs int8 inputs.", hint, values.where(key))
    elif DEQUANT.name in values["epilogue"][1:]:
        cause = "The other steps cannot work on the int32 product, before dequant."
        yield Problem(cause, "Put dequant first.", values.where("epilogue"))
    if values["output_dtype"] and not (whole or operator.mx_to):
        cause = "With fp16 or bf16 inputs the result has their type."
        yield Problem(cause, "Drop output_dtype; it is for int8, int4 and the MX types.", values.where("output_dtype"))
    if operator.quantises_a:
        yield from _quant_problems(operator, values)
    elif values["weights"]:
        yield from _weight_only_problems(operator, values["weights"])
    if values["reduce_dtype"] and not values.is_wrong("pattern"):
        yield from _int8_sum_problems(operator, values)


def _weight_only_problems(operator: Operator, weights: Values) -> Iterator[Problem]:
    if not operator.converts_b:
        if weights["dtype"] not in (None, operator.dtypes[0].name):
            cause = f"B can have another type than A only if A is fp16 or bf16, and this is {operator.dtypes[0].name}."
            yield Problem(cause, "Drop the weights' dtype, or change dtypes.", weights.where("dtype"))
        for key in ("group_size", "offset"):
            if key in weights.given and not weights.is_wrong("dtype"):
                cause = f"{key} is for a B that is int8 or int4 while A is fp16 or bf16."
                yield Problem(cause, "Drop it, or give A and the weights such types.", weights.where(key))
        return
    if (size := operator.weights.group_size) % antiquant.GROUP_UNIT:
        cause = f"group_size must be a multiple of {antiquant.GROUP_UNIT}, and is {size}."
        yield Problem(cause, "Use one such as 32, 64 or 128.", weights.where("group_size"))
    if operator.pattern.combines:
        cause = f"{operator.pattern.name} has two weights, and the kernel can convert only one to A's type."
        hint = "Drop the weights' dtype, or end the prologue with quant to multiply in int8."
        yield Problem(cause, hint, weights.where("dtype"))


def _int8_sum_problems(operator: Operator, values: Values) -> Iterator[Problem]:
    if not operator.sums_int8:
        able = " and ".join(name for name, pattern in PATTERNS.items() if pattern.reduces)
        cause = f"{operator.pattern.name} does not sum the ranks' products."
        yield Problem(cause, f"Drop reduce_dtype; it is for {able}.", values.where("reduce_dtype"))
    elif ragged := [tile.n for tile in operator.tiles if tile.n % BLOCK_BYTES]:
        cause = f"A tile's n is {ragged[0]}, and its rows must fill whole blocks of {BLOCK_BYTES} bytes in int8."
        yield Problem(cause, f"Make each tile's n a multiple of {BLOCK_BYTES}.", values.where("tiles"))


def _quant_problems(operator: Operator, values: Values) -> Iterator[Problem]:
    if operator.dequant_to:
        cause = f"quant in a prologue takes an fp16 or bf16 A, and this one is {operator.dtypes[0].name} already."
        yield Problem(cause, "Set dtypes to fp16 or bf16, or drop quant.", values.where("prologue"))
    if not operator.scaling.by_token:
        cause = "quant in a prologue gives each row of A a scale of its own."
        yield Problem(cause, "Drop a_scale, or set it to token.", values.where("dequant.a_scale"))
    if operator.weights.dtype not in (None, INT8):
        cause = "quant gives int8 rows, which the cube cores multiply only by an int8 B."
        yield Problem(cause, "Set the weights' dtype to int8, or drop quant.", values.where("weights.dtype"))
    if operator.weights.group_size:
        cause = "After quant, the int32 product sums over all of K, so B cannot have a scale for each group."
        yield Problem(cause, "Drop group_size, or drop quant.", values.where("weights.group_size"))
    if values["weights"] and values["weights"].given.get("offset"):
        cause = "After quant, the cube cores multiply B as it is, so it cannot have an offset."
        yield Problem(cause, "Drop offset, or drop quant.", values.where("weights.offset"))
    if operator.gather_output:
        cause = "After quant only int8 rows travel, so there is no gathered A in its own type."
        yield Problem(cause, "Drop gather_output, or drop quant.", values.where("gather_output"))
