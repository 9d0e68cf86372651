"""What the two patterns with experts share. Tensors and file names are those of upstream's grouped examples."""

from __future__ import annotations

from scaffold.model.dtypes import INT32
from scaffold.model.lazy import Arrays, np
from scaffold.model.patterns.base import A, B, result
from scaffold.model.sizes import Condition
from scaffold.model.tensors import Tensor

TENSORS = (
    A._replace(stem="a_gm_{rank}", doc="tokens, sorted by expert", doc_zh="按专家排序的 token"),
    B._replace(
        shape=("experts / ranks", "k", "n"),
        stem="b_gm_{rank}",
        doc="this rank's experts' weights",
        doc_zh="本 rank 各专家的权重",
    ),
    result("ranks * m")._replace(
        doc="result; rows past the last token are not written", doc_zh="结果；最后一个 token 之后的行不写入"
    ),
    Tensor(
        "local_tokens",
        ("experts",),
        INT32,
        "this rank's tokens for each expert",
        "本 rank 发往各专家的 token 数",
        stem="local_tokens_per_expert_{rank}",
    ),
    Tensor(
        "global_tokens",
        ("ranks", "experts / ranks"),
        INT32,
        "each rank's tokens for this rank's experts",
        "各 rank 发往本 rank 各专家的 token 数",
        stem="global_tokens_per_local_expert_{rank}",
    ),
)
CONDITIONS = (
    Condition("experts >= ranks", "every rank must own an expert", "experts_per_rank"),
    Condition("experts % ranks == 0", "the number of ranks must divide the number of experts", "experts_per_rank"),
)


def tables_of(tokens: np.ndarray) -> list[Arrays]:
    """Each rank's two views of tokens[home rank, owner rank, expert among the owner's]."""
    return [{"local_tokens": tokens[rank].ravel(), "global_tokens": tokens[:, rank]} for rank in range(len(tokens))]


def split_rows(matrix: np.ndarray, counts: np.ndarray) -> list[np.ndarray]:
    return np.split(matrix, np.cumsum(counts))[:-1]
