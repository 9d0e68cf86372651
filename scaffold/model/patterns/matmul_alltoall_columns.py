"""Every rank multiplies, and sends each rank a share of the product's columns."""

from __future__ import annotations

from scaffold.model.index import index
from scaffold.model.lazy import Arrays, np
from scaffold.model.patterns import matmul_alltoall
from scaffold.model.patterns.base import RANKS_DIVIDE_N, A, B, result


def reference(ranks: list[Arrays]) -> list[Arrays]:
    shares = [np.hsplit(rank["lhs"] @ rank["rhs"], len(ranks)) for rank in ranks]
    return [{"d": np.vstack([share[number] for share in shares])} for number in range(len(ranks))]


PATTERN = matmul_alltoall.PATTERN._replace(
    splits_columns=True,
    maths="D = this rank's share of the columns of each A[r] x B[r], stacked in rank order",
    maths_zh="D = 从每个 A[r] x B[r] 中取分给本 rank 的列，按 rank 顺序纵向拼接",
    tensors=(A, B, result("ranks * m", "n / ranks")),
    work=index("ceil_div(m, m0) * (ranks * ceil_div(n / ranks, n0))"),
    reference=reference,
    conditions=(RANKS_DIVIDE_N,),
)
