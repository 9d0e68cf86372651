"""A sum over the ranks whose terms travel as int8, with the scales that torch_npu calls comm_quant_scale."""

from __future__ import annotations

from functools import cache

from scaffold.model.dtypes import FP16, INT8, DType
from scaffold.model.lazy import np
from scaffold.model.maths.build import build_program
from scaffold.model.maths.graph import Program
from scaffold.model.maths.steps import Step
from scaffold.model.patterns.base import Pattern
from scaffold.model.tensors import Element, Tensor, shape

OF_TERMS, OF_SUM = "comm_quant_scale_1", "comm_quant_scale_2"


def fill_term_scales(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    """All ranks must have the same, so they depend on the shape alone. A few values saturate."""
    shared = np.random.default_rng([*shape, depth])
    return shared.choice([1.0, 3.0], shape) if exact else shared.uniform(0.75, 1.25, shape) / 48


def fill_sum_scales(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    return np.asarray(fill_term_scales(rng, shape, depth + 1, exact) * (1 if exact else 1.5))


_TENSORS = (
    Tensor(
        OF_TERMS,
        shape("n"),
        Element.OUTPUT,
        "the int8 step of each rank's product; the same on all ranks",
        "各 rank 乘积的 int8 量化步长；所有 rank 相同",
        fill_term_scales,
    ),
    Tensor(
        OF_SUM,
        shape("n"),
        Element.OUTPUT,
        "the int8 step of the sum; the same on all ranks",
        "求和结果的 int8 量化步长；所有 rank 相同",
        fill_sum_scales,
    ),
)


def tensors(pattern: Pattern) -> tuple[Tensor, ...]:
    """Only a sum that travels on needs a second scale."""
    return _TENSORS if pattern.shares_sums else _TENSORS[:1]


def sum_dtype(pattern: Pattern) -> DType:
    """What the epilogue reads. fp16 holds a sum of 16 int8s exactly."""
    return INT8 if pattern.shares_sums else FP16


def before_sum() -> Program:
    return _program("comm_quant", f"x = x / {OF_TERMS}[column]")


def after_sum(pattern: Pattern) -> Program:
    return _program("comm_dequant", f"x = x * {tensors(pattern)[-1].name}[column]")


@cache
def _program(name: str, statement: str) -> Program:
    return build_program([name], steps={name: Step(name, (statement,))})


def maths(pattern: Pattern) -> tuple[str, ...]:
    total = f"int8(S * ({OF_TERMS} / {OF_SUM})) * {OF_SUM}" if pattern.shares_sums else f"S * {OF_TERMS}"
    return f"S = sum over ranks r of int8(product[r] / {OF_TERMS})", f"sum = {total}"
