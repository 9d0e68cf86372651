"""The sizes of one run, and conditions on them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from scaffold.model.index import Index, index


class Workload(NamedTuple):
    """What the programs take on their command line. Each pattern says what m, n and k measure."""

    m: int
    n: int
    k: int
    ranks: int
    trans_a: bool = False
    trans_b: bool = False
    experts: int = 0
    """Over all ranks; 0 where the pattern has none."""

    @property
    def variables(self) -> dict[str, int]:
        return {"m": self.m, "n": self.n, "k": self.k, "ranks": self.ranks, "experts": self.experts}


class Tile(NamedTuple):
    """One compiled configuration of the cube cores: the L1 tile, and how much of its k goes to L0 at a time."""

    m: int
    n: int
    k: int
    l0_k: int


class Comm(NamedTuple):
    """The communication fields of CocTilingParams."""

    interval: int
    tile_m: int
    block_m: int
    data_split: int
    npu_split: int


class Tiling(NamedTuple):
    tile: Tile
    comm: Comm

    @property
    def variables(self) -> dict[str, int]:
        return {
            "m0": self.tile.m,
            "n0": self.tile.n,
            "interval": self.comm.interval,
            "tileM": self.comm.tile_m,
            "blockM": self.comm.block_m,
            "dataSplit": self.comm.data_split,
            "npuSplit": self.comm.npu_split,
        }


class Condition(NamedTuple):
    """Something a kernel needs. The spec reader, `verify` and the generated host class all test this one formula."""

    formula: Index
    message: str
    key: str = ""
    """The spec key that is most likely at fault."""
    label: str = ""
    """For a limit on memory: what the host class calls the bytes needed."""

    @classmethod
    def of(cls, formula: str, message: str, key: str) -> Condition:
        return cls(index(formula), message, key)

    @classmethod
    def fits(cls, label: str, needed: Index, available: int, message: str, key: str) -> Condition:
        return cls(Index("<=", (needed, Index(available))), message, key, label)

    def bytes_used(self, variables: Mapping[str, int]) -> tuple[int, int]:
        """For a limit on memory: the bytes needed, and those available."""
        needed, available = (side.evaluate(variables) for side in self.formula.operands)
        return needed, available

    def explain(self, variables: Mapping[str, int]) -> str:
        if not self.label:
            return self.message
        return "{} ({} bytes needed, {} available)".format(self.message, *self.bytes_used(variables))
