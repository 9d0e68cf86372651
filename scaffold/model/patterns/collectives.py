"""The four collectives of A, with no matmul. No reference ever decreases, so each also takes the ends of ranges."""

from __future__ import annotations

from scaffold.model.index import index
from scaffold.model.lazy import Arrays, np
from scaffold.model.patterns.base import COLLECTIVE, RANKS_DIVIDE_M, RANKS_DIVIDE_N, Pattern, result
from scaffold.model.reference.fills import fill_wide_values
from scaffold.model.tensors import Element, Tensor, shape

A = Tensor("a", shape("m", "n"), Element.INPUT, "this rank's rows", "本 rank 的各行", fill_wide_values)


def all_gather(ranks: list[Arrays]) -> list[Arrays]:
    return [{"d": np.concatenate([rank["a"] for rank in ranks])}] * len(ranks)


def all_to_all(ranks: list[Arrays]) -> list[Arrays]:
    shares = [np.vsplit(rank["a"], len(ranks)) for rank in ranks]
    return [{"d": np.concatenate([share[number] for share in shares])} for number in range(len(ranks))]


def all_to_all_by_columns(ranks: list[Arrays]) -> list[Arrays]:
    shares = [np.hsplit(rank["a"], len(ranks)) for rank in ranks]
    return [{"d": np.concatenate([share[number] for share in shares])} for number in range(len(ranks))]


def all_reduce(ranks: list[Arrays]) -> list[Arrays]:
    return [{"d": sum((rank["a"] for rank in ranks[1:]), start=ranks[0]["a"])}] * len(ranks)


def reduce_scatter(ranks: list[Arrays]) -> list[Arrays]:
    return [{"d": share} for share in np.vsplit(all_reduce(ranks)[0]["d"], len(ranks))]


ALLGATHER = Pattern(
    "allgather",
    COLLECTIVE,
    summary="AllGather",
    summary_zh="AllGather",
    maths="D = every rank's A, stacked in rank order",
    maths_zh="D = 各 rank 的 A 按 rank 顺序纵向拼接",
    tensors=(A, result("ranks * m")),
    work=index("m"),
    reference=all_gather,
)
ALLTOALL = Pattern(
    "alltoall",
    COLLECTIVE,
    summary="AllToAll",
    summary_zh="AllToAll",
    maths="D = this rank's share of the rows of each A[r], stacked in rank order",
    maths_zh="D = 从每个 A[r] 中取本 rank 的分片，按 rank 顺序纵向拼接",
    tensors=(A, result("m")),
    work=index("m / ranks"),
    reference=all_to_all,
    conditions=(RANKS_DIVIDE_M,),
)
ALLTOALL_BY_COLUMNS = ALLTOALL._replace(
    splits_columns=True,
    maths="D = this rank's share of the columns of each A[r], stacked in rank order",
    maths_zh="D = 从每个 A[r] 中取分给本 rank 的列，按 rank 顺序纵向拼接",
    tensors=(A, result("ranks * m", "n / ranks")),
    work=index("m"),
    reference=all_to_all_by_columns,
    conditions=(RANKS_DIVIDE_N,),
)
REDUCE_SCATTER = Pattern(
    "reduce_scatter",
    COLLECTIVE,
    summary="ReduceScatter",
    summary_zh="ReduceScatter",
    maths="D = this rank's share of the rows of (sum over ranks r of A[r])",
    maths_zh="D = (各 rank 的 A[r] 之和) 中本 rank 的分片",
    tensors=(A, result("m / ranks")),
    work=index("m / ranks"),
    reference=reduce_scatter,
    conditions=(RANKS_DIVIDE_M,),
    reduces=True,
)
ALLREDUCE = Pattern(
    "allreduce",
    COLLECTIVE,
    summary="AllReduce",
    summary_zh="AllReduce",
    maths="D = sum over ranks r of A[r]",
    maths_zh="D = 各 rank 的 A[r] 之和",
    tensors=(A, result("m")),
    work=index("m"),
    reference=all_reduce,
    reduces=True,
    shares_sums=True,
)
