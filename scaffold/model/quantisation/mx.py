"""An MX matmul: each 32 elements of A and of B along K share a scale, which is a power of two."""

from __future__ import annotations

from scaffold.model.dtypes import E8M0
from scaffold.model.index import Index, index
from scaffold.model.lazy import np
from scaffold.model.reference import fills
from scaffold.model.tensors import Layout, Tensor

SCALES = ("a_scale", "b_scale")


def operands(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Two matrices as the operands of such a product, and then their scales. B may have an axis of experts."""
    *experts, depth, columns = b.shape
    of_a = Tensor(
        f"{a.name}_scale",
        (a.shape[0], _groups(a.shape[1])),
        E8M0,
        f"one for each 32 elements of a row of {a.name}",
        f"{a.name} 的每行中每 32 个元素一个",
        fills.fill_mx_scales,
        layout=Layout.A_SCALES,
    )
    of_b = Tensor(
        f"{b.name}_scale",
        (*experts, _groups(depth), columns),
        E8M0,
        f"one for each 32 elements of a column of {b.name}",
        f"{b.name} 的每列中每 32 个元素一个",
        fills.fill_mx_weight_scales,
        transposed_by=b.transposed_by,
        layout=Layout.B_SCALES,
    )
    return a._replace(fill=fills.fill_mx_values), b._replace(fill=fills.fill_mx_weights), of_a, of_b


def _groups(depth: Index) -> Index:
    return index("(depth + 31) / 32", depth=depth)


def with_scales(elements: np.ndarray, scales: np.ndarray, axis: int) -> np.ndarray:
    """The values of an MX matrix. Each 32 elements along `axis` share a scale."""
    return np.asarray(elements * scales.take(np.arange(elements.shape[axis]) // 32, axis))
