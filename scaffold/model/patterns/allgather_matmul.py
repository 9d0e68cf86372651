"""Every rank gathers all ranks' A, and multiplies it by its own B."""

from __future__ import annotations

from scaffold.model.index import index
from scaffold.model.lazy import Arrays, np
from scaffold.model.patterns.base import COMMUNICATE_FIRST, A, B, Pattern, result
from scaffold.model.tensors import Element, Tensor, shape


def reference(ranks: list[Arrays]) -> list[Arrays]:
    lhs = np.concatenate([rank["lhs"] for rank in ranks])
    gathered = np.concatenate([rank["a"] for rank in ranks])
    return [{"d": lhs @ rank["rhs"], "gather_a": gathered} for rank in ranks]


PATTERN = Pattern(
    "allgather_matmul",
    COMMUNICATE_FIRST,
    summary="AllGather, then Matmul",
    summary_zh="AllGather 后接 Matmul",
    maths="D = (every rank's A, stacked in rank order) x B",
    maths_zh="D = (各 rank 的 A 按 rank 顺序纵向拼接) x B",
    tensors=(A, B, result("ranks * m")),
    work=index("m"),
    reference=reference,
    gathered=Tensor(
        "gather_a",
        shape("ranks * m", "k"),
        Element.INPUT,
        "every rank's A, in A's layout",
        "所有 rank 的 A，布局与 A 相同",
        is_output=True,
        transposed_by="trans_a",
        stem="output_gather_a_{rank}",
    ),
)
