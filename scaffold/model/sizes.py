"""The sizes of one run, and formulas over them that read the same in Python and in C++."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache
from types import CodeType
from typing import NamedTuple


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


@cache
def _compiled(formula: str) -> CodeType:
    return compile(formula.replace("/", "//"), formula, "eval")


def evaluate(formula: str, variables: Mapping[str, int]) -> int:
    """Formulas are constants of this package, never users' text. `/` rounds down, as in C++."""
    return int(eval(_compiled(formula), {"__builtins__": {}}, variables))


_OPPOSITE = {"==": "!=", "<=": ">", ">=": "<", "and": "or"}


class Condition(NamedTuple):
    """Something a kernel needs. The spec reader, `verify` and the generated host class all test this one formula."""

    formula: str
    message: str
    key: str = ""
    """The spec key that is most likely at fault."""
    needed: str = ""
    """For a limit on memory: the formula of the bytes needed."""
    available: int = 0
    label: str = ""
    """What the host class calls the bytes needed."""

    @classmethod
    def fits(cls, label: str, needed: str, available: int, message: str, key: str) -> Condition:
        return cls(f"{needed} <= {available}", message, key, needed, available, label)

    @property
    def negated(self) -> str:
        """When it fails. A formula is comparisons joined by `and`."""
        return re.sub(r"[=<>]=|\band\b", lambda found: _OPPOSITE[found[0]], self.formula)

    def explain(self, variables: Mapping[str, int]) -> str:
        if not self.needed:
            return self.message
        return f"{self.message} ({evaluate(self.needed, variables)} bytes needed, {self.available} available)"
