"""Every rank sends each rank a share of A's rows, and multiplies what it gets by its own B."""

from __future__ import annotations

from scaffold.model.index import index
from scaffold.model.lazy import Arrays, np
from scaffold.model.patterns.base import COMMUNICATE_FIRST, RANKS_DIVIDE_M, A, B, Pattern, result


def reference(ranks: list[Arrays]) -> list[Arrays]:
    shares = [np.split(rank["lhs"], len(ranks)) for rank in ranks]
    return [{"d": np.concatenate([share[index] for share in shares]) @ rank["rhs"]} for index, rank in enumerate(ranks)]


PATTERN = Pattern(
    "alltoall_matmul",
    COMMUNICATE_FIRST,
    summary="AllToAll, then Matmul",
    summary_zh="AllToAll 后接 Matmul",
    maths="D = (this rank's share of the rows of each A[r], stacked in rank order) x B",
    maths_zh="D = (从每个 A[r] 中取本 rank 的分片，按 rank 顺序纵向拼接) x B",
    tensors=(A, B, result("m")),
    work=index("m / ranks"),
    reference=reference,
    conditions=(RANKS_DIVIDE_M,),
)
