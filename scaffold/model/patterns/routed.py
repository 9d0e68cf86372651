"""What `top_k`, `token_table` and `capacity` make of a pattern with experts.

Whatever form the routing is given in, the references work from the two token tables. Generated data scripts carry the
text of the functions on arrays, so those use nothing but NumPy.
"""

from __future__ import annotations

from scaffold.model.dtypes import INT32
from scaffold.model.index import Index, index, product
from scaffold.model.lazy import Arrays, np
from scaffold.model.patterns import alltoallv_grouped_matmul
from scaffold.model.patterns.base import Pattern
from scaffold.model.patterns.experts import split_rows, tables_of
from scaffold.model.sizes import Condition
from scaffold.model.tensors import Tensor, shape

MOST_EXPERTS = 4096
"""The sort keeps tables with a count for each expert in UB."""
MOST_TOP_K = 64

TOKEN_TABLE = Tensor(
    "token_table",
    shape("ranks", "experts"),
    INT32,
    "each rank's tokens for each expert; the same on all ranks",
    "各 rank 发往各专家的 token 数；所有 rank 上相同",
)
EXPERT_ROWS = Tensor(
    "expert_rows",
    shape("experts / ranks"),
    INT32,
    "the rows that each of this rank's experts took",
    "本 rank 各专家处理的行数",
    is_output=True,
)
DROPPED_ROWS = Tensor(
    "dropped_rows",
    shape("1"),
    INT32,
    "the rows for this rank's experts that were past the capacity",
    "发往本 rank 专家但超出容量而被丢弃的行数",
    is_output=True,
)


def as_one_table(ranks: list[Arrays]) -> list[Arrays]:
    return [{"token_table": np.stack([rank["local_tokens"] for rank in ranks])} for _ in ranks]


def tables_of_one(ranks: list[Arrays], experts: int) -> list[Arrays]:
    return tables_of(ranks[0]["token_table"].reshape(len(ranks), len(ranks), experts // len(ranks)))


def as_expert_ids(ranks: list[Arrays], rng: np.random.Generator, m: int, top_k: int) -> list[Arrays]:
    """Ids in a random order, so a token may name an expert twice. Slots that the tables leave over are padded."""
    named = (np.repeat(np.arange(len(rank["local_tokens"])), rank["local_tokens"]) for rank in ranks)
    slots = (np.append(ids, np.full(m * top_k - len(ids), -1)) for ids in named)
    return [{"expert_ids": rng.permutation(ids).reshape(m, top_k)} for ids in slots]


def sorted_slots(expert_ids: np.ndarray, experts: int) -> np.ndarray:
    """The numbers of the slots that name an expert: by expert, and then in their own order."""
    ids = expert_ids.ravel()
    used = np.flatnonzero((ids >= 0) & (ids < experts))
    return used[np.argsort(ids[used], kind="stable")]


def tables_of_ids(ranks: list[Arrays], experts: int) -> list[Arrays]:
    named = (rank["expert_ids"].ravel()[sorted_slots(rank["expert_ids"], experts)] for rank in ranks)
    counts = np.stack([np.bincount(ids, minlength=experts) for ids in named])
    return tables_of(counts.reshape(len(ranks), len(ranks), -1))


def rows_taken(tables: Arrays, capacity: int) -> Arrays:
    """A rank's experts take their rows in order, until the capacity is used up."""
    asked = np.cumsum(tables["global_tokens"].sum(axis=0))
    taken = np.minimum(asked, capacity)
    return {"expert_rows": np.diff(taken, prepend=0), "dropped_rows": asked[-1:] - taken[-1:]}


def each_expert(ranks: list[Arrays]) -> list[Arrays]:
    """For rows that are on their experts' ranks already. Those past `expert_rows` are left out."""
    results = []
    for rank in ranks:
        parts = split_rows(rank["lhs"], rank["expert_rows"])
        rows = np.concatenate([parts[expert] @ weights for expert, weights in enumerate(rank["rhs"])])
        results.append({"d": rows, "expert": np.repeat(np.arange(len(parts)), rank["expert_rows"])})
    return results


def reference_of_sorted(ranks: list[Arrays]) -> list[Arrays]:
    sent = [split_rows(rank["lhs"], rank["local_tokens"]) for rank in ranks]
    arrived = []
    for owner, rank in enumerate(ranks):
        experts = range(owner * len(rank["rhs"]), (owner + 1) * len(rank["rhs"]))
        arrived.append({**rank, "lhs": np.concatenate([groups[expert] for expert in experts for groups in sent])})
    return each_expert(arrived)


def reference_of_ids(ranks: list[Arrays]) -> list[Arrays]:
    in_order = []
    for rank in ranks:
        tokens = sorted_slots(rank["expert_ids"], len(rank["local_tokens"])) // rank["expert_ids"].shape[1]
        in_order.append({**rank, "lhs": rank["lhs"][tokens]})
    return reference_of_sorted(in_order)


def with_tables(pattern: Pattern, ranks: list[Arrays]) -> list[Arrays]:
    """Each rank's inputs, with the two token tables and the counts that the operator outputs."""
    if not (pattern.derived_tables or pattern.counts):
        return ranks
    experts = len(ranks) * len(ranks[0][pattern.tensors[1].name])
    if pattern.derived_tables:
        ranks = [rank | tables for rank, tables in zip(ranks, pattern.derived_tables(ranks, experts), strict=True)]
    if not pattern.counts:
        return ranks
    rows = pattern.product.shape[0].evaluate({"m": len(ranks[0]["a"]), "ranks": len(ranks), "experts": experts})
    return [rank | rows_taken(rank, rows) for rank in ranks]


def with_one_table(pattern: Pattern) -> Pattern:
    return pattern._replace(tensors=(*pattern.tensors[:3], TOKEN_TABLE), derived_tables=tables_of_one)


def expert_ids(top_k: int) -> Tensor:
    doc = "each token's experts, numbered over all ranks; -1 pads a slot"
    return Tensor("expert_ids", shape("m", str(top_k)), INT32, doc, "每个 token 的专家（全局编号）；-1 表示填充")


def top_k_dispatch(top_k: int) -> Pattern:
    by_tables = alltoallv_grouped_matmul.PATTERN
    a, b, d = by_tables.tensors[:3]
    limit = Condition.of(
        f"experts <= {MOST_EXPERTS}", f"there must be at most {MOST_EXPERTS} experts", "experts_per_rank"
    )
    return by_tables._replace(
        summary="Top-k dispatch, then grouped Matmul",
        summary_zh="Top-k 分发后接分组 Matmul",
        maths="D = for each of this rank's experts e, for each rank r: (A[r]'s tokens whose expert_ids name e) x B[e]",
        maths_zh="D = 依次对本 rank 的每个专家 e、每个 rank r：(A[r] 中 expert_ids 含 e 的 token) x B[e]",
        tensors=(
            a._replace(doc="tokens", doc_zh="token"),
            b,
            _with_rows(d, product(index("ranks * m"), top_k)),
            expert_ids(top_k),
            EXPERT_ROWS,
        ),
        work=index(f"ceil_div(m * {top_k}, ranks)"),
        reference=reference_of_ids,
        conditions=(*by_tables.conditions, limit),
        experts_of_a=(),
        expert_of_a_rows=None,
        top_k=top_k,
        derived_tables=tables_of_ids,
    )


def with_capacity(pattern: Pattern, capacity: Index) -> Pattern:
    rows = Index("min", (capacity, pattern.product.shape[0]))
    a, b, d, *others = pattern.tensors
    others = [*(each for each in others if each != EXPERT_ROWS), EXPERT_ROWS, DROPPED_ROWS]
    if pattern.first_product:
        pattern = pattern._replace(first_product=_with_rows(pattern.first_product, rows))
    else:
        d = _with_rows(d, rows)
    reference = pattern.reference if pattern.top_k else reference_of_sorted
    return pattern._replace(tensors=(a, b, d, *others), capacity=capacity, reference=reference)


def _with_rows(matrix: Tensor, rows: Index) -> Tensor:
    return matrix._replace(shape=(rows, matrix.shape[1]))
