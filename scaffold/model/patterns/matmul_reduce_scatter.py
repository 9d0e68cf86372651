"""Every rank multiplies, and gets its share of the rows of the sum."""

from __future__ import annotations

from scaffold.model.lazy import Arrays, np
from scaffold.model.patterns.base import COMPUTE_FIRST, RANKS_DIVIDE_M, TILES_OF_SHARES, A, B, Pattern, result


def reference(ranks: list[Arrays]) -> list[Arrays]:
    total = np.asarray(sum(rank["lhs"] @ rank["rhs"] for rank in ranks))
    return [{"d": share} for share in np.split(total, len(ranks))]


PATTERN = Pattern(
    "matmul_reduce_scatter",
    COMPUTE_FIRST,
    summary="Matmul, then ReduceScatter",
    summary_zh="Matmul 后接 ReduceScatter",
    maths="D = this rank's share of the rows of (sum over ranks r of A[r] x B[r])",
    maths_zh="D = (各 rank 的 A[r] x B[r] 之和) 中本 rank 的分片",
    tensors=(A, B, result("m / ranks")),
    work=TILES_OF_SHARES,
    reference=reference,
    conditions=(RANKS_DIVIDE_M,),
    reduces=True,
)
