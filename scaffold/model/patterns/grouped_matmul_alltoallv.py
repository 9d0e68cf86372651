"""MoE combine: each expert multiplies its tokens, which then return to their home ranks."""

from __future__ import annotations

from scaffold.model.lazy import Arrays, np
from scaffold.model.patterns.base import COMPUTE_FIRST, Pattern
from scaffold.model.patterns.experts import CONDITIONS, TENSORS, split_rows, tables_of


def token_tables(flows: np.ndarray) -> list[Arrays]:
    return tables_of(flows.swapaxes(0, 1))  # A token's home rank receives it.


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
    tensors=TENSORS,
    work="ranks * ((m + m0 - 1) / m0 + experts / ranks - 1) * ((n + n0 - 1) / n0)",
    reference=reference,
    conditions=CONDITIONS,
    column_shape=("experts", "n"),
    token_tables=token_tables,
)
