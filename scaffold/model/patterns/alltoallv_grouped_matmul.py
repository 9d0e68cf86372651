"""MoE dispatch: tokens go to their experts' ranks, where each expert multiplies its own."""

from __future__ import annotations

from scaffold.model.index import index
from scaffold.model.lazy import Arrays, np
from scaffold.model.patterns.base import COMMUNICATE_FIRST, Pattern
from scaffold.model.patterns.experts import CONDITIONS, TENSORS, split_rows, tables_of
from scaffold.model.tensors import shape


def token_tables(flows: np.ndarray) -> list[Arrays]:
    return tables_of(flows)  # A token's home rank sends it.


def expert_of_a_rows(tables: Arrays) -> np.ndarray:
    return np.repeat(np.arange(len(tables["local_tokens"])), tables["local_tokens"])


def reference(ranks: list[Arrays]) -> list[Arrays]:
    sent = [split_rows(rank["lhs"], rank["local_tokens"]) for rank in ranks]
    results = []
    for owner, rank in enumerate(ranks):
        owned = len(rank["rhs"])
        rows = [groups[owner * owned + expert] @ rank["rhs"][expert] for expert in range(owned) for groups in sent]
        expert_of_row = np.repeat(np.arange(owned), rank["global_tokens"].sum(axis=0))
        results.append({"d": np.concatenate(rows), "expert": expert_of_row})
    return results


PATTERN = Pattern(
    "alltoallv_grouped_matmul",
    COMMUNICATE_FIRST,
    summary="AllToAllV, then grouped Matmul",
    summary_zh="AllToAllV 后接分组 Matmul",
    maths="D = for each of this rank's experts e, for each rank r: (A[r]'s tokens for e) x B[e]",
    maths_zh="D = 依次对本 rank 的每个专家 e、每个 rank r：(A[r] 中发给 e 的 token) x B[e]",
    tensors=TENSORS,
    work=index("ceil_div(m, ranks)"),
    reference=reference,
    conditions=CONDITIONS,
    experts_of_a=shape("experts"),
    experts_of_d=shape("experts / ranks"),
    token_tables=token_tables,
    expert_of_a_rows=expert_of_a_rows,
)
