"""MoE combine: each expert multiplies its tokens, which then return to their home ranks."""

from __future__ import annotations

from scaffold.model.lazy import Arrays, np
from scaffold.model.patterns.base import COMPUTE_FIRST, TILES, Pattern
from scaffold.model.patterns.experts import CONDITIONS, TENSORS, split_rows, tables_of
from scaffold.model.tensors import shape


def token_tables(flows: np.ndarray) -> list[Arrays]:
    return tables_of(flows.swapaxes(0, 1))  # A token's home rank receives it.


def expert_of_a_rows(tables: Arrays) -> np.ndarray:
    tokens = tables["global_tokens"].sum(axis=0)
    return np.repeat(np.arange(len(tokens)), tokens)


def reference(ranks: list[Arrays]) -> list[Arrays]:
    held = [split_rows(rank["lhs"], rank["global_tokens"].T.ravel()) for rank in ranks]
    results = []
    for home, rank in enumerate(ranks):
        rows = [
            held[owner][expert * len(ranks) + home] @ weights
            for owner, other in enumerate(ranks)
            for expert, weights in enumerate(other["rhs"])
        ]
        results.append({"d": np.concatenate(rows), "expert": np.repeat(np.arange(len(rows)), rank["local_tokens"])})
    return results


PATTERN = Pattern(
    "grouped_matmul_alltoallv",
    COMPUTE_FIRST,
    summary="Grouped Matmul, then AllToAllV",
    summary_zh="分组 Matmul 后接 AllToAllV",
    maths="D = for each expert e, on its rank r: (A[r]'s tokens for e that came from this rank) x B[r][e]",
    maths_zh="D = 依次对每个专家 e（位于 rank r）：(A[r] 中由本 rank 发给 e 的 token) x B[r][e]",
    tensors=TENSORS,
    work=TILES,  # With all M rows in use. Each expert may add a ragged row of tiles.
    reference=reference,
    conditions=CONDITIONS,
    experts_of_a=shape("experts / ranks"),
    experts_of_d=shape("experts"),
    token_tables=token_tables,
    expert_of_a_rows=expert_of_a_rows,
)
