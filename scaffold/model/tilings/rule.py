"""The form of a rule for default tilings."""

from __future__ import annotations

from typing import NamedTuple

from scaffold.model.index import Index, index

COMM_RESULTS = ("interval", "tileM", "blockM", "dataSplit", "npuSplit")
"""The names under which a rule gives the fields of Comm, in their order."""
COST = "cost"
"""The name of its last result. Of the spec's tiles, the first with the least cost is used."""


class TilingConstant(NamedTuple):
    """One line of a rule. Python evaluates it, and the generated host class has it as a constant.

    Its formula may use the earlier definitions and m, n, k, ranks, experts, cores, m0, n0, k0 and ubRows, which is the
    most that tileM may be. The sizes are those of a problem that the operator accepts. Every result but the interval
    must meet the operator's conditions: that one is halved until the stages fit.
    """

    name: str
    formula: Index
    why: str = ""
    """A sentence for the generated code."""


def define(name: str, formula: str, why: str = "", **values: Index | int) -> TilingConstant:
    return TilingConstant(name, index(formula, **values), why)
