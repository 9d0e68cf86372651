"""What the two patterns with experts share. Tensors and file names are those of upstream's grouped examples."""

from __future__ import annotations

from enum import Enum

from scaffold.model.dtypes import INT32
from scaffold.model.lazy import Arrays, np
from scaffold.model.patterns.base import A, B, result
from scaffold.model.reference.fills import count_flows
from scaffold.model.sizes import Condition, Workload
from scaffold.model.tensors import Tensor, shape

TENSORS = (
    A._replace(stem="a_gm_{rank}", doc="tokens, sorted by expert", doc_zh="按专家排序的 token"),
    B._replace(
        shape=shape("experts / ranks", "k", "n"),
        stem="b_gm_{rank}",
        doc="this rank's experts' weights",
        doc_zh="本 rank 各专家的权重",
    ),
    result("ranks * m")._replace(
        doc="result; rows past the last token are not written", doc_zh="结果；最后一个 token 之后的行不写入"
    ),
    Tensor(
        "local_tokens",
        shape("experts"),
        INT32,
        "this rank's tokens for each expert",
        "本 rank 发往各专家的 token 数",
        stem="local_tokens_per_expert_{rank}",
    ),
    Tensor(
        "global_tokens",
        shape("ranks", "experts / ranks"),
        INT32,
        "each rank's tokens for this rank's experts",
        "各 rank 发往本 rank 各专家的 token 数",
        stem="global_tokens_per_local_expert_{rank}",
    ),
)
CONDITIONS = (
    Condition.of("experts >= ranks", "every rank must own an expert", "experts_per_rank"),
    Condition.of("experts % ranks == 0", "the number of ranks must divide the number of experts", "experts_per_rank"),
)


class Routing(str, Enum):
    """How a test spreads the tokens. A sender is the rank whose A holds a row, and a receiver the one whose D does."""

    UNEVEN = "uneven"
    """The routing that the example's data script draws."""
    EVERY_EXPERT = "everyexpert"
    IDLE_SENDER = "idlesender"
    IDLE_RECEIVER = "idlereceiver"
    NO_TOKENS = "notokens"
    ONE_EXPERT = "oneexpert"
    ONE_RECEIVER = "onereceiver"
    REPEATED_IDS = "repeatedids"
    """With top_k: all slots of a token name the same expert."""
    BAD_IDS = "badids"
    """With top_k: some ids are -1, and others are out of range."""
    AT_CAPACITY = "atcapacity"
    PAST_CAPACITY = "pastcapacity"
    """One rank is sent one row more than its capacity."""


def route(rng: np.random.Generator, w: Workload, routing: Routing, *, exact: bool, owner_sends: bool) -> np.ndarray:
    """Rows that each rank sends, as [sender, receiver, expert among the owner's]. A busy sender sends all M."""
    if routing is Routing.UNEVEN:
        return count_flows(rng, w.m, w.ranks, w.experts, exact)
    used = np.ones((w.ranks, w.ranks, w.experts // w.ranks), bool)
    chosen = np.arange(w.ranks) == rng.integers(w.ranks)
    if routing is Routing.NO_TOKENS:
        used[:] = False
    elif routing is Routing.IDLE_SENDER:
        used[chosen] = False
    elif routing is Routing.IDLE_RECEIVER:
        used[:, chosen] = False
    elif routing is Routing.ONE_RECEIVER:
        used[:, ~chosen] = False
    elif routing is Routing.ONE_EXPERT:
        used[:, :, :-1] = False
        (used if owner_sends else used.swapaxes(0, 1))[~chosen] = False
    flows = np.zeros(used.shape, np.int64)
    for sender, places in enumerate(used):
        if count := int(places.sum()):
            least = int(w.m >= count)  # No place is left empty by chance.
            share = rng.random(count) + 0.25
            flows[sender][places] = least + rng.multinomial(w.m - least * count, share / share.sum())
    return flows


def even_flows(w: Workload) -> np.ndarray:
    """As `route` gives them, with each sender's M rows spread as evenly as can be over ranks and then experts."""
    sender, receiver, expert = np.indices((w.ranks, w.ranks, w.experts // w.ranks))
    turn = (expert * w.ranks + receiver - sender * w.m) % w.experts
    return np.asarray(w.m // w.experts + (turn < w.m % w.experts))


def tables_of(tokens: np.ndarray) -> list[Arrays]:
    """Each rank's two views of tokens[home rank, owner rank, expert among the owner's]."""
    return [{"local_tokens": tokens[rank].ravel(), "global_tokens": tokens[:, rank]} for rank in range(len(tokens))]


def split_rows(matrix: np.ndarray, counts: np.ndarray) -> list[np.ndarray]:
    return np.split(matrix, np.cumsum(counts))[:-1]
