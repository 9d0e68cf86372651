"""Seeded inputs of an operator, and the outputs that NumPy says it must give."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from scaffold.model.dtypes import DType
from scaffold.model.lazy import Arrays
from scaffold.model.operator import Operator
from scaffold.model.patterns.experts import Routing, route
from scaffold.model.sizes import Workload
from scaffold.model.steps import Extent
from scaffold.model.tensors import Tensor
from scaffold.model.tolerance import terms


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
    for rank in ranks:
        for tensor in operator.inputs:
            values = tensor.fill(rng, tensor.dims(workload), depth, exact) if tensor.fill else rank[tensor.name]
            rank[tensor.name] = values.astype(operator.dtype_of(tensor, dtype).numpy)
    return ranks


def expected(
    operator: Operator, inputs: list[Arrays], custom: Callable[[np.ndarray], np.ndarray] | None = None
) -> list[Arrays]:
    """Each rank's outputs in float32. With experts, D has only the rows that the kernel writes: its first ones.

    `custom` is the user's twin of the custom step.
    """
    ranks = [{name: v if v.dtype == np.int32 else v.astype(np.float32) for name, v in rank.items()} for rank in inputs]
    for rank in ranks:
        rank["lhs"], rank["rhs"] = rank["a"], rank["b"]
        if operator.dequant_to:
            rank["lhs"] = rank["a"] * rank["token_scale"][:, None]
            rank["rhs"] = rank["b"] * rank["channel_scale"][..., None, :]
    results = operator.pattern.reference(ranks)
    for rank, result in zip(ranks, results, strict=True):
        for step in operator.steps:
            x = result["d"]
            if step.operand is None:
                result["d"] = (custom if step.editable and custom else step.twin)(x)
            elif step.operand.extent is Extent.PER_ELEMENT:
                result["d"] = step.twin(x, rank[step.name][: len(x)])
            else:
                result["d"] = step.twin(x, rank[step.name][result.get("expert", ...)])
    return [{tensor.name: result[tensor.name] for tensor in operator.outputs} for result in results]


def to_stored(tensor: Tensor, values: np.ndarray, workload: Workload) -> np.ndarray:
    """As it lies in device memory and in its data file."""
    return np.ascontiguousarray(values.swapaxes(-1, -2) if tensor.is_transposed(workload) else values)


def from_stored(tensor: Tensor, flat: np.ndarray, workload: Workload) -> np.ndarray:
    dims = tensor.dims(workload)
    if tensor.is_transposed(workload):
        return flat.reshape(*dims[:-2], dims[-1], dims[-2]).swapaxes(-1, -2)
    return flat.reshape(dims)
