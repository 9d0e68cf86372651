"""Seeded inputs of an operator, and how a tensor lies in memory."""

from __future__ import annotations

import numpy as np

from scaffold.model.dtypes import DType
from scaffold.model.fills import fill_values
from scaffold.model.lazy import Arrays
from scaffold.model.maths.declared import REDUCTIONS
from scaffold.model.maths.graph import Extent
from scaffold.model.operator import Operator
from scaffold.model.patterns.experts import Routing, route
from scaffold.model.sizes import Workload
from scaffold.model.tensors import Tensor
from scaffold.model.tolerance import terms

_TINY = 2.0**-10


def make_inputs(
    operator: Operator, workload: Workload, dtype: DType, seed: int, exact: bool, routing: Routing = Routing.UNEVEN
) -> list[Arrays]:
    """Different data for each rank, in logical shapes and in each tensor's own element type."""
    rng = np.random.default_rng(seed)
    depth = workload.k * terms(operator, workload.ranks)
    ranks: list[Arrays] = [{} for _ in range(workload.ranks)]
    if tables := operator.pattern.token_tables:
        owner_sends = operator.pattern.pipeline.computes_first
        ranks = tables(route(rng, workload, routing, exact=exact, owner_sends=owner_sends))
    periods = _periods_of_small_rows(operator)
    for rank in ranks:
        for tensor in operator.inputs:
            values = tensor.fill(rng, tensor.dims(workload), depth, exact) if tensor.fill else rank[tensor.name]
            if (period := periods.get(tensor.name)) and not operator.is_whole(tensor):
                values[period // 2 :: period] *= _TINY
                values[period - 1 :: period] = 0
            rank[tensor.name] = values.astype(operator.dtype_of(tensor, dtype).numpy)
    return ranks


def _periods_of_small_rows(operator: Operator) -> dict[str, int]:
    """A norm's epsilon shows only on a row of tiny values, and a row of zeros can make 0 / 0.

    So with a reduction, one row in each period of these tensors is tiny and one is zero. The periods have no common
    factor, so that such rows of the product meet such rows of a residual however the pattern moves them.
    """
    programs = operator.maths.programs
    if not any(each.calls(*REDUCTIONS) for each in programs):
        return {}
    whole = {name for each in programs for name, value in each.tensors.items() if value.extent == Extent.FULL}
    usual = {each.name for each in operator.inputs if each.fill is fill_values}
    return {"token_scale" if operator.dequant_to else "a": 7, **dict.fromkeys(whole & usual, 5)}


def other_scalars(operator: Operator) -> dict[str, float]:
    """Values that are not the defaults, so that a kernel which ignores its arguments fails."""
    return {name: float(np.float32(0.75 * default or 0.25)) for name, default in operator.maths.scalars}


def to_stored(tensor: Tensor, values: np.ndarray, workload: Workload) -> np.ndarray:
    """As it lies in device memory and in its data file."""
    return np.ascontiguousarray(values.swapaxes(-1, -2) if tensor.is_transposed(workload) else values)


def from_stored(tensor: Tensor, flat: np.ndarray, workload: Workload) -> np.ndarray:
    dims = tensor.dims(workload)
    if tensor.is_transposed(workload):
        return flat.reshape(*dims[:-2], dims[-1], dims[-2]).swapaxes(-1, -2)
    return flat.reshape(dims)
