"""Every rank multiplies, and every rank gets the sum."""

from __future__ import annotations

from scaffold.model.lazy import Arrays, np
from scaffold.model.patterns.base import COMPUTE_FIRST, TILES, A, B, Pattern, result


def reference(ranks: list[Arrays]) -> list[Arrays]:
    total = np.asarray(sum(rank["lhs"] @ rank["rhs"] for rank in ranks))
    return [{"d": total} for _ in ranks]


PATTERN = Pattern(
    "matmul_allreduce",
    COMPUTE_FIRST,
    summary="Matmul, then AllReduce",
    summary_zh="Matmul 后接 AllReduce",
    maths="D = sum over ranks r of A[r] x B[r]",
    maths_zh="D = 各 rank 的 A[r] x B[r] 之和",
    tensors=(A, B, result("m")),
    work=TILES,
    reference=reference,
    reduces=True,
    shares_sums=True,
)
