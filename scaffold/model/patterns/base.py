"""What a pattern declares, and the pipelines that patterns are built on."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from scaffold.model.index import Index, index
from scaffold.model.lazy import Arrays, np
from scaffold.model.reference.fills import fill_values, fill_weights
from scaffold.model.sizes import Condition
from scaffold.model.tensors import Element, Tensor, shape


class Pipeline(NamedTuple):
    """The order of computing and communicating, which decides what the symmetric buffer's stages hold."""

    name: str
    """Its kernel skeleton is templates/operator/kernel/<name>.hpp.jinja."""
    computes_first: bool
    conditions: tuple[Condition, ...] = ()


LONGEST_INTERVAL = 16
"""A generated kernel that computes first takes a larger commInterval as this one, so that its stages always fit."""
COMPUTE_FIRST = Pipeline(
    "compute_first",
    computes_first=True,
    conditions=(Condition.of("m0 % blockM == 0", "commBlockM must divide the tile's m", "comm.block_m"),),
)
COMMUNICATE_FIRST = Pipeline("communicate_first", computes_first=False)
COLLECTIVE = Pipeline("collective", computes_first=False)
"""For the patterns with no matmul. They have no B and no K."""


class Pattern(NamedTuple):
    name: str
    pipeline: Pipeline
    summary: str
    summary_zh: str
    maths: str
    maths_zh: str
    tensors: tuple[Tensor, ...]
    """A, any B and D first, then any others in the order of KernelParams.customPtrs."""
    work: Index
    """The tiles (compute first) or rows for each peer (communicate first) that the rounds must cover."""
    reference: Callable[[list[Arrays]], list[Arrays]]
    """From each rank's tensors to its outputs. It multiplies `lhs` by `rhs`, which are A and B after any dequant.

    With experts it also gives `expert`: for each row of D, the row of the per-column tensors that belongs to it.
    """
    conditions: tuple[Condition, ...] = ()
    reduces: bool = False
    shares_sums: bool = False
    """Whether every rank needs the whole sum, so that the ranks may each sum a part and then exchange those."""
    experts_of_a: tuple[Index, ...] = ()
    experts_of_d: tuple[Index, ...] = ()
    """With experts: how many the rows of A, and of D, are sorted by. A per-column tensor has a row for each."""
    token_tables: Callable[[np.ndarray], list[Arrays]] | None = None
    """For patterns with experts: each rank's tables, from `count_flows`."""
    gathered: Tensor | None = None
    """The extra output that `gather_output` asks for, where the pattern has one."""

    splits_columns: bool = False
    """For an all-to-all: whether it exchanges rows for columns. Its template's name then ends in _columns."""

    expert_of_a_rows: Callable[[Arrays], np.ndarray] | None = None
    """For patterns with experts: from a rank's token tables, the expert of each token in its A."""
    top_k: int = 0
    """If it is not 0, the kernel routes each token to so many experts, and takes no token tables."""
    capacity: Index | None = None
    """The most rows that a rank's experts take."""
    derived_tables: Callable[[list[Arrays], int], list[Arrays]] | None = None
    """Where the inputs give the routing in another form: from those and the number of experts to the token tables."""
    first_product: Tensor | None = None
    """Where more than an epilogue lies between the product of A and B and the result."""

    @property
    def product(self) -> Tensor:
        return self.first_product or self.result

    @property
    def result(self) -> Tensor:
        return self.tensors[2 if self.multiplies else 1]

    @property
    def multiplies(self) -> bool:
        return self.pipeline is not COLLECTIVE

    @property
    def combines(self) -> bool:
        """Whether the experts' rows go through a second product, and back to their tokens."""
        return self.first_product is not None

    @property
    def has_one_table(self) -> bool:
        return bool(self.derived_tables and not self.top_k)

    @property
    def counts(self) -> tuple[str, ...]:
        """The outputs that count rows. They follow from the routing alone."""
        return tuple(each.name for each in self.tensors[3:] if self.grouped and each.is_output)

    @property
    def grouped(self) -> bool:
        return self.token_tables is not None

    @property
    def joins_rows(self) -> bool:
        """Whether a row that is multiplied has a part from each rank, side by side."""
        return self.splits_columns and self.pipeline is COMMUNICATE_FIRST

    @property
    def depth(self) -> Index:
        """The depth, or K, of the product on one rank."""
        return index("ranks * k" if self.joins_rows else "k")


A = Tensor("a", shape("m", "k"), Element.INPUT, "left matrix", "左矩阵", fill_values, transposed_by="trans_a")
B = Tensor("b", shape("k", "n"), Element.INPUT, "right matrix", "右矩阵", fill_weights, transposed_by="trans_b")
RANKS_DIVIDE_M = Condition.of("m % ranks == 0", "the number of ranks must divide M", "test.shapes")
RANKS_DIVIDE_N = Condition.of("n % ranks == 0", "the number of ranks must divide N", "test.shapes")


def result(rows: str, columns: str = "n") -> Tensor:
    return Tensor("d", shape(rows, columns), Element.OUTPUT, "result", "结果", is_output=True, stem="output_{rank}")


TILES = index("ceil_div(m, m0) * ceil_div(n, n0)")
TILES_OF_SHARES = index("((ranks - 1) / max(1, m0 / (m / ranks)) + 1) * ceil_div(m / ranks, m0) * ceil_div(n, n0)")
"""Each rank's share of the rows is tiled by itself, unless several fit in one tile."""
