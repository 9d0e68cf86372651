"""How an operator's tensors look from PyTorch: their types, their shapes, and where the problem's sizes are read."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from scaffold.errors import BadInput, Problem
from scaffold.model.dtypes import INT4, INT8, DType
from scaffold.model.index import Index, index
from scaffold.model.operator import Operator
from scaffold.model.sizes import Condition
from scaffold.model.tensors import Layout, Tensor
from scaffold.render.pytorch.dtypes import TORCH_TYPES

_SHARED_OUT = index("m / ranks")
_ROWS = (index("m"), index("ranks * m"), _SHARED_OUT)
"""Rows that keep the order of A's, and so can keep their axes."""


class TorchTensor(NamedTuple):
    """An input or an output."""

    tensor: Tensor
    dtype: DType | None
    """None if it has the type of A."""
    shape: tuple[Index, ...]
    """With one axis for the rows."""
    column_major: bool
    packed_axis: int | None
    """For int4: the axis along which two elements share an int8."""
    first_axis: Index | None
    """If its rows may have the axes of A's: the length of the first, where that of A is `batch`."""

    @property
    def name(self) -> str:
        return self.tensor.name

    @property
    def is_nz(self) -> bool:
        return self.tensor.layout is Layout.NZ


class Size(NamedTuple):
    """One of N, K and the number of experts, as a formula over the `length` of an input's axis."""

    source: TorchTensor
    axis: int
    formula: Index


class Signature:
    def __init__(self, op: Operator) -> None:
        """Raises BadInput for a tensor that PyTorch cannot hold."""
        self._op = op
        self.arguments = {tensor.name: self._argument(tensor) for tensor in op.tensors}
        self.inputs = [self.arguments[tensor.name] for tensor in op.inputs]
        self.outputs = [self.arguments[tensor.name] for tensor in op.outputs]
        used = {name for tensor in op.tensors for side in tensor.shape for name in side.variables}
        self.sizes = {name: self._size(name) for name in ("n", "k", "experts") if name in used}

    @property
    def shares_first_axis(self) -> bool:
        return any(each.first_axis and each.shape[0] == _SHARED_OUT for each in self.arguments.values())

    @property
    def conditions(self) -> list[Condition]:
        """The operator's own, and those of the packing."""
        conditions = {each.formula: each for each in self._op.shape_conditions}
        for each in self.arguments.values():
            if each.packed_axis is not None:
                side = each.tensor.shape[each.packed_axis]
                even = index("side % 2 == 0", side=side)
                conditions.setdefault(even, Condition(even, f"{side} must be even, because {each.name} is int4"))
        return list(conditions.values())

    def _argument(self, tensor: Tensor) -> TorchTensor:
        op, shape = self._op, list(tensor.shape)
        stored = op.dtype_of(tensor, op.dtypes[0])
        dtype = None if all(op.dtype_of(tensor, each) == each for each in op.dtypes) else stored
        column_major, packed_axis = tensor.is_transposed(op.workload(1, 1, 1, 1)), None
        if stored.name not in TORCH_TYPES or tensor.layout not in (Layout.ND, Layout.NZ):
            cause = f"A PyTorch binding cannot pass {tensor.name}, because it has no dtype or layout for {stored.name}."
            raise BadInput(Problem(cause, "Drop `torch: true` from the spec, or give the tensor another type."))
        if stored == INT4:
            packed_axis = -2 if column_major else -1
            shape[packed_axis] = Index("/", (shape[packed_axis], Index(2)))
            dtype = dtype and INT8
        # What the experts get is sorted by expert, whatever its length.
        follows_a = shape[0] in (_ROWS[:1] if op.pattern.grouped else _ROWS)
        first_axis = shape[0].substituted({"m": Index("batch")}) if follows_a else None
        return TorchTensor(tensor, dtype, tuple(shape), column_major, packed_axis, first_axis)

    def _size(self, name: str) -> Size:
        """From the first axis that has it as its length, or else from the first that has a multiple or a part."""
        return min(self._places(name), key=lambda size: len(list(size.formula.walk())))

    def _places(self, name: str) -> Iterator[Size]:
        for each in self.inputs:
            # Rows may have several axes, so the other axes are counted from the end.
            for axis in range(bool(each.first_axis) - len(each.shape), 0):
                if formula := _solved(each.shape[axis], name, Index("length")):
                    yield Size(each, axis, formula)


def _solved(side: Index, name: str, value: Index) -> Index | None:
    """The variable, given that `side` has the value. None unless the side only multiplies and divides it."""
    if side == Index(name):
        return value
    if side.head not in ("*", "/") or not side.variables <= {name, "ranks"}:
        return None
    inner, factor = side.operands if name in side.operands[0].variables or side.head == "/" else side.operands[::-1]
    if name in factor.variables:
        return None
    return _solved(inner, name, Index("/" if side.head == "*" else "*", (value, factor)))
