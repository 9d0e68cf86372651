"""Seeded inputs of an operator."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from scaffold.model.dtypes import DType
from scaffold.model.lazy import Arrays
from scaffold.model.maths.declared import REDUCTIONS
from scaffold.model.maths.graph import Extent, Op, in_order
from scaffold.model.operator import Operator
from scaffold.model.patterns.experts import Routing
from scaffold.model.reference.fills import fill_values
from scaffold.model.reference.routings import draw_routing
from scaffold.model.sizes import Workload

_TINY = 2.0**-10
_WITH_LIMITS = ("min", "max", "clip", "where")
_LARGEST_LIMIT = 4096
"""Larger values could overflow fp16."""


class _Rescaling(NamedTuple):
    tensor: str
    part: slice
    """The part of the tensor's first axis that is scaled."""
    factor: float


def make_inputs(
    operator: Operator, workload: Workload, dtype: DType, seed: int, exact: bool, routing: Routing = Routing.UNEVEN
) -> list[Arrays]:
    """Different data for each rank, in logical shapes and in each tensor's own element type."""
    rng = np.random.default_rng(seed)
    depth = workload.k * (workload.ranks if operator.pattern.reduces or operator.pattern.joins_rows else 1)
    ranks = draw_routing(operator.pattern, rng, workload, routing, exact)
    scalings = [*_small_parts(operator, workload), *(() if exact else _large_parts(operator))]
    for rank in ranks:
        for tensor in operator.inputs:
            values = tensor.fill(rng, tensor.dims(workload), depth, exact) if tensor.fill else rank[tensor.name]
            element = operator.dtype_of(tensor, dtype)
            for _, part, factor in (each for each in scalings if _scaled_tensor(operator, each) == tensor.name):
                if not operator.is_integer(tensor):
                    values[part] *= factor
                elif factor > 1:
                    values[part] = np.clip(values[part] * factor, *element.integer_range)
            rank[tensor.name] = element.cast(values)
    return ranks


def _small_parts(operator: Operator, workload: Workload) -> Iterator[_Rescaling]:
    """A norm's epsilon shows only on a row of tiny values, and a row of zeros can make 0 / 0.

    So with a reduction, some rows of A and of a residual are tiny and some are zero. The two periods have no common
    factor, so that such rows meet however the pattern moves them. A bias would hide them, so in some shapes it is tiny.
    """
    programs = operator.maths.programs
    if not any(each.calls(*REDUCTIONS) for each in programs):
        return
    extents = {name: value.extent for each in programs for name, value in each.tensors.items()}
    usual = [each.name for each in operator.inputs if each.fill is fill_values and each.name in extents]
    periods = {_rows_of_a(operator): 7, **{name: 5 for name in usual if extents[name] == Extent.FULL}}
    for name, period in periods.items():
        yield _Rescaling(name, slice(period // 2, None, period), _TINY)
        yield _Rescaling(name, slice(period - 1, None, period), 0)
    if sum(workload[:3]) % 2:
        yield from (_Rescaling(name, slice(None), _TINY) for name in usual if extents[name] == Extent.COLUMN)


def _large_parts(operator: Operator) -> Iterator[_Rescaling]:
    """Values near 1 never reach a limit such as that of clip(x, -448, 448), so some are made as large as the limit."""
    scalars, factors = dict(operator.maths.scalars), dict[str, float]()
    for program in operator.maths.programs:
        for value in (each for each in program.values if each.op is Op.CALL and each.name in _WITH_LIMITS):
            args = value.args[:2] if value.comparison else value.args
            limits = (
                float(each.name) if each.op is Op.CONSTANT else scalars[each.name]
                for each in args
                if each.op in (Op.CONSTANT, Op.SCALAR)
            )
            if (limit := max((abs(each) for each in limits if abs(each) <= _LARGEST_LIMIT), default=0)) > 2:
                leaves = in_order(args)
                names = [each.name for each in leaves if each.op is Op.LOAD]
                for name in [_rows_of_a(operator)] if program.source in leaves else names:
                    factors[name] = max(factors.get(name, 0), 2 ** math.ceil(math.log2(limit)))
    yield from (_Rescaling(name, slice(1, None, 7), factor) for name, factor in factors.items())


def _scaled_tensor(operator: Operator, scaling: _Rescaling) -> str:
    """The elements of an MX type have a short range, so their scales take any factor but 0."""
    return "a_scale" if operator.mx_to and scaling.tensor == "a" and scaling.factor else scaling.tensor


def _rows_of_a(operator: Operator) -> str:
    """The tensor that decides how large the values in A's rows are."""
    return "token_scale" if operator.dequant_to and operator.has_token_scales else "a"


def other_scalars(operator: Operator) -> dict[str, float]:
    """Values that are not the defaults, so that a kernel which ignores its arguments fails."""
    return {name: float(np.float32(0.75 * default or 0.25)) for name, default in operator.maths.scalars}
