"""What a spec with no matmul may say."""

from __future__ import annotations

from collections.abc import Iterator

from scaffold.errors import Problem
from scaffold.model.dtypes import BF16, FP16, INT8
from scaffold.model.maths.steps import DEQUANT
from scaffold.model.operator import Operator
from scaffold.model.patterns.base import Pattern
from scaffold.model.pipelines import collectives
from scaffold.model.quantisation.scaling import QUANT_OF_A
from scaffold.model.sizes import Condition
from scaffold.spec.catccos import keys
from scaffold.spec.reading.fields import Values

_OF_A_MATMUL = ("tiles", "weights", "dequant", "output_dtype", "reduce_dtype", "gather_output")
_TO_QUANTISE = "To send int8, end the prologue with quant."


def settle_matmul_keys(pattern: Pattern, values: Values, problems: list[Problem]) -> None:
    """A matmul needs K. With none, this refuses the keys that describe one, and gives them values that do no harm."""
    if pattern.multiplies:
        for key, entries in (("test.shapes", values.section("test", keys.TEST)["shapes"]), ("tuned", values["tuned"])):
            for entry in (each for each in entries if "k" not in each.places and not values.is_wrong("pattern")):
                problems.append(Problem(f"'{key}' needs 'k'.", "Add it. The problem's K.", entry.where()))
        return
    for key in _OF_A_MATMUL:
        if values.given.pop(key, None):
            cause = f"{pattern.name} has no matmul, so {key} has no meaning."
            problems.append(Problem(cause, f"Drop {key}.", values.places.pop(key)))
    if values.given.get("transposes", ("nn",)) != ("nn",):
        cause = f"{pattern.name} has no B, and takes a row-major A."
        problems.append(Problem(cause, "Drop transposes.", values.where("transposes")))
    if others := [name for name in values["dtypes"] if name not in (FP16.name, BF16.name)]:
        cause = f"{pattern.name} takes fp16 or bf16 rows, and not {others[0]}."
        problems.append(Problem(cause, f"Choose one of those. {_TO_QUANTISE}", values.where("dtypes")))
        values.given["dtypes"] = (FP16.name,)
    # The harness asks for a tile in any case, and commTileM counts rows of its width.
    values.given |= {"transposes": ("nn",), "tiles": keys.OPERATOR.keys["tiles"].default[:1]}


def collective_conditions(operator: Operator) -> Iterator[Condition]:
    if not operator.pattern.multiplies and collectives.is_mx(operator):
        width, group = str(operator.product.shape[1]), collectives.MX_GROUP
        message = f"{width.capitalize()} must be a multiple of {group}, the elements that share a scale"
        yield Condition.of(f"{width} % {group} == 0", message, "test.shapes")


def collective_problems(operator: Operator, values: Values) -> Iterator[Problem]:
    if values.is_wrong("prologue") or values.is_wrong("epilogue"):
        return
    name, quantises = operator.pattern.name, QUANT_OF_A.name in values["prologue"]
    if quantises and operator.pattern.reduces:
        cause = f"After quant each rank's row has a scale of its own, and {name} adds the rows as they are."
        yield Problem(cause, "Drop quant, or put it in the epilogue.", values.where("prologue"))
    elif DEQUANT.name in values["epilogue"] and not quantises:
        cause = "With no matmul, dequant undoes a quant at the end of the prologue, and there is none."
        yield Problem(cause, "Add that, or drop dequant.", values.where("epilogue"))
    elif DEQUANT.name in values["epilogue"][1:]:
        cause = "The other steps cannot work on the int8 rows, before dequant."
        yield Problem(cause, "Put dequant first.", values.where("epilogue"))
    elif quantises and not values["epilogue"] and dict(operator.maths.dtypes).get("d", INT8) != INT8:
        yield Problem("The last step gives d in int8.", "Drop this entry.", values.where("tensors.d"))
    if not collectives.has_epilogue(operator) and (operator.quantises_a or collectives.is_mx(operator)):
        prologue = operator.maths.prologue
        names = [*(each.name for each in operator.own_tensors), *dict(operator.maths.scalars)]
        names += [*prologue.tensors, *prologue.outputs] if prologue else []
        for clash in (each for each in names if each.replace("_", "").lower() == "dscale"):
            cause = f"The scales of d are an output called {collectives.SCALE}, so the spec cannot have {clash}."
            yield Problem(cause, "Rename yours.", values.where("prologue"))
