"""Every rank multiplies, and sends each rank a share of the product's rows."""

from __future__ import annotations

from scaffold.model.lazy import Arrays, np
from scaffold.model.patterns.base import COMPUTE_FIRST, RANKS_DIVIDE_M, TILES_OF_SHARES, A, B, Pattern, result


def reference(ranks: list[Arrays]) -> list[Arrays]:
    shares = [np.split(rank["lhs"] @ rank["rhs"], len(ranks)) for rank in ranks]
    return [{"d": np.concatenate([share[index] for share in shares])} for index in range(len(ranks))]


PATTERN = Pattern(
    "matmul_alltoall",
    COMPUTE_FIRST,
    summary="Matmul, then AllToAll",
    summary_zh="Matmul 后接 AllToAll",
    maths="D = this rank's share of the rows of each A[r] x B[r], stacked in rank order",
    maths_zh="D = 从每个 A[r] x B[r] 中取本 rank 的分片，按 rank 顺序纵向拼接",
    tensors=(A, B, result("m")),
    work=TILES_OF_SHARES,
    reference=reference,
    conditions=(RANKS_DIVIDE_M,),
)
