"""The keys of a pto_gemm spec, and the rules that span several of them."""

from __future__ import annotations

import keyword
import re
import sys
from collections.abc import Iterator
from typing import Any

from scaffold.errors import Location, Problem
from scaffold.model.arch import ARCHS, ATLAS_A2
from scaffold.model.dtypes import DTYPES, INPUT_DTYPES
from scaffold.model.pto import gemm as pto
from scaffold.model.pto.gemm import Gemm, PtoGemm, PtoLayout, PtoTiling, Sides
from scaffold.model.pto.planner import Pins, plan
from scaffold.spec.common import (
    ARCH_ALIASES,
    DESCRIPTION,
    DTYPE_ALIASES,
    LANGUAGE,
    MAX_NAME,
    NAME,
    VERSION,
    dtype_choice,
)
from scaffold.spec.naming import name_problems
from scaffold.spec.reading.fields import Choice, Integer, Key, ListOf, Record, Text, Values

_SIDE = Integer(1, 2**24)
_LAYOUT = Choice(("ND", "DN"), {"row_major": "ND", "column_major": "DN"})
_IMPORTED = frozenset(("numpy", "op_plugin", "pip", "setup", "setuptools", "test", "torch", "torch_npu", "yaml"))

SHAPE = Record(*(Key(side, _SIDE, f"The problem's {side.upper()}.", required=True) for side in "mkn"))
LAYOUTS = Record(
    Key("a", _LAYOUT, "With ND, the operator takes a, of shape [m, k]. With DN, it takes a_dn, of shape [k, m].", "ND"),
    Key("b", _LAYOUT, "With ND, the operator takes b, of shape [k, n]. With DN, it takes b_dn, of shape [n, k].", "DN"),
)
TILING = Record(
    Key("singleCoreM", _SIDE, "The rows of the output that each core computes."),
    Key("singleCoreK", _SIDE, "This must equal k, because K is not split between the cores."),
    Key("singleCoreN", _SIDE, "The columns of the output that each core computes."),
    Key("baseM", _SIDE, "The M of one matmul instruction."),
    Key("baseK", _SIDE, "The K of one matmul instruction."),
    Key("baseN", _SIDE, "The N of one matmul instruction."),
)
RECORD = Record(
    VERSION,
    NAME._replace(doc=f"The operator's name under torch.ops.npu, in snake_case, of at most {MAX_NAME} characters."),
    Key("abbr", Text(), "This key is ignored, because a PTO project is not registered in the harness."),
    DESCRIPTION,
    Key("pattern", Choice((pto.PATTERN,)), "pto_gemm is a GEMM on one NPU, in a project of its own.", required=True),
    Key(
        "arch",
        Choice(ARCHS, ARCH_ALIASES),
        "The NPU architecture. It must be atlas_a2, which also covers Atlas A3.",
        ATLAS_A2.name,
    ),
    Key("shape", SHAPE, "The fixed sizes {m, k, n}: A is m x k and B is k x n.", required=True),
    Key("cores", Integer(1, 64), "The largest number of cube cores that the kernel uses.", 24),
    Key("dtypes", ListOf(dtype_choice(*INPUT_DTYPES), 1), "The type of A and B: fp16, bf16 or int8.", ("fp16",)),
    Key(
        "output_dtype",
        Choice(("fp32", "fp16", "bf16", "int32"), {a: name for a, name in DTYPE_ALIASES.items() if name != "int8"}),
        "The type of the result: fp32 (the default), fp16 or bf16. With int8 inputs it is int32.",
    ),
    Key(
        "layouts",
        LAYOUTS,
        "The layouts of A and B. ND is row-major. DN is column-major: you pass the transposed matrix.",
    ),
    Key(
        "epilogue",
        ListOf(Choice(pto.EPILOGUE)),
        "The steps that run on the result: bias, relu, or both in that order.",
        (),
    ),
    Key("tiling", TILING, "The tiling values that you want to fix. The tool chooses the others."),
    Key(
        "package",
        Text(MAX_NAME),
        "The name of the Python package. Projects in one environment need different names.",
        "op_extension",
    ),
    LANGUAGE,
)


def _gemm(values: Values) -> Gemm:
    shape, layouts = values["shape"], values.section("layouts", LAYOUTS)
    dtype = DTYPES[values["dtypes"][0]]
    return Gemm(
        shape=Sides(*(shape[side] if shape else 1 for side in Sides._fields)),
        dtype=dtype,
        out_dtype=DTYPES[values["output_dtype"]] if values["output_dtype"] else pto.OUTPUT_DTYPES[dtype][0],
        layout_a=PtoLayout(layouts["a"]),
        layout_b=PtoLayout(layouts["b"]),
        bias="bias" in values["epilogue"],
        relu="relu" in values["epilogue"],
    )


def _gemm_problems(gemm: Gemm, values: Values) -> Iterator[Problem]:
    if values["arch"] != ATLAS_A2.name:
        yield Problem("The PTO kernel is written for Atlas A2 and A3.", "Drop arch.", values.where("arch"))
    if len(values["dtypes"]) > 1:
        cause = "A PTO project has one kernel, tiled for one input type."
        yield Problem(cause, "Keep one, and make a project for each other type.", values.where("dtypes"))
    outputs = pto.OUTPUT_DTYPES[gemm.dtype]
    if gemm.out_dtype not in outputs and not values.is_wrong("dtypes"):
        cause = f"The cube cannot store a product of {gemm.dtype.name} as {gemm.out_dtype.name} without a scale."
        hint = f"Set output_dtype to {' or '.join(dtype.name for dtype in outputs)}, or drop it."
        yield Problem(cause, hint, values.where("output_dtype"))
    if values["epilogue"] == pto.EPILOGUE[::-1]:
        cause = "The cube adds the bias before it applies relu."
        yield Problem(cause, "Write [bias, relu].", values.where("epilogue"))
    for tensor, sides in zip(gemm.operands, ("mk", "kn"), strict=True):
        if tensor.shape[1] > pto.MAX_LOAD_STRIDE:
            side = sides[0 if tensor.transposed else 1]
            row = f"A row of {tensor.name} has {tensor.shape[1]} elements"
            cause = f"{row}, and a load's stride is at most {pto.MAX_LOAD_STRIDE}."
            hint = f"Make {side} smaller, or set layouts.{tensor.name[0]} to {'ND' if tensor.transposed else 'DN'}."
            yield Problem(cause, hint, values.where(f"shape.{side}"))


def _pin_problems(gemm: Gemm, cores: int, pins: Pins, tiling: Values) -> Iterator[Problem]:
    if tiling["singleCoreK"] not in (None, gemm.shape.k):
        hint = f"Set singleCoreK to {gemm.shape.k}, or drop it."
        yield Problem("K is not split over cores.", hint, tiling.where("singleCoreK"))
    for key, unit in zip(("baseM", "baseK", "baseN"), gemm.alignment, strict=True):
        if tiling[key] and tiling[key] % unit:
            cause = f"With this type and these layouts, {key} must be a multiple of {unit}."
            yield Problem(cause, f"Use {pto.round_up(tiling[key], unit)}.", tiling.where(key))
    base = pins.smallest_base(gemm)
    for buffer in pto.buffers(gemm, base):
        if not buffer.fits:
            block = f"baseM {base.m}, baseK {base.k} and baseN {base.n}"
            cause = f"{block} need {buffer.needed} bytes of {buffer.name}, which has {buffer.available}."
            yield Problem(cause, "Make the base block smaller, or leave it to the planner.", tiling.where())
    if (needed := pins.fewest_cores(gemm)) > cores:
        cause = f"Shares of this size need at least {needed} cores, and the spec has {cores}."
        yield Problem(cause, "Make singleCoreM or singleCoreN larger, or leave them to the planner.", tiling.where())


def _package_problems(package: str, where: Location) -> Iterator[Problem]:
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", package) or keyword.iskeyword(package):
        yield Problem(f"{package!r} cannot be a package's name.", "Write it like my_gemm_ops.", where)
    elif package in _IMPORTED or package in sys.stdlib_module_names:
        yield Problem(f"Python already has a module named {package}.", f"Use '{package}_ops'.", where)


def build(values: Values, problems: list[Problem]) -> PtoGemm:
    """Adds to `problems`; the result may be used only if there are none."""
    name, gemm, cores = values.given.get("name", "unnamed"), _gemm(values), values["cores"]
    tiling = values.section("tiling", TILING)
    pins = Pins(*(tiling[key] for key in pto.TILING_KEYS if key != "singleCoreK"))
    problems += name_problems(name, values.where("name"))
    problems += _package_problems(values["package"], values.where("package"))
    problems += _gemm_problems(gemm, values)
    if values["shape"]:
        problems += _pin_problems(gemm, cores, pins, tiling)
    planned = PtoTiling(gemm.shape, gemm.alignment) if problems else plan(gemm, cores, pins)
    return PtoGemm(name, gemm, cores, planned, values["package"], values["language"], values["description"] or "")


def choices(op: PtoGemm) -> dict[str, Any]:
    """What a saved spec states. The tiling and the output type are left out, so that they follow a later edit."""
    gemm = op.gemm
    return {
        "version": VERSION.default,
        "name": op.name,
        "pattern": pto.PATTERN,
        "shape": gemm.shape._asdict(),
        "cores": op.cores,
        "dtypes": [gemm.dtype.name],
        "layouts": {"a": gemm.layout_a.value, "b": gemm.layout_b.value},
        "epilogue": list(gemm.epilogue),
    }
