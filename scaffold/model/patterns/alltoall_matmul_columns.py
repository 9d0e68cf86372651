"""Every rank sends each rank a share of A's rows, and multiplies what it gets, side by side, by its own B."""

from __future__ import annotations

from scaffold.model.lazy import Arrays, np
from scaffold.model.patterns import alltoall_matmul
from scaffold.model.patterns.base import A, B, result
from scaffold.model.tensors import shape


def reference(ranks: list[Arrays]) -> list[Arrays]:
    shares = [np.split(rank["lhs"], len(ranks)) for rank in ranks]
    results = []
    for number, rank in enumerate(ranks):
        parts, k = np.stack([share[number] for share in shares]), len(rank["rhs"]) // len(ranks)
        # A further column, which stands for a bias or for the error bound, meets only one row of B.
        lhs = np.hstack([*parts[..., :k], parts[..., k:].max(axis=0)])
        results.append({"d": lhs @ rank["rhs"]})
    return results


PATTERN = alltoall_matmul.PATTERN._replace(
    splits_columns=True,
    maths="D = (this rank's share of the rows of each A[r], side by side in rank order) x B",
    maths_zh="D = (从每个 A[r] 中取本 rank 的分片，按 rank 顺序横向拼接) x B",
    tensors=(A, B._replace(shape=shape("ranks * k", "n")), result("m / ranks")),
    reference=reference,
)
