"""The default tiling of the patterns that communicate first."""

from __future__ import annotations

from scaffold.model.operator import Operator
from scaffold.model.tilings.rule import Definition, define


def rule(op: Operator) -> list[Definition]:
    return [
        define("rows", "work", work=op.pattern.work),
        define("bands", "ceil_div(rows, m0)"),
        define("waves", "ceil_div(ranks * bands * ceil_div(n, n0), cores)"),
        define("interval", "min(ceil_div(bands, 8), 4)", "Every round costs barriers, and nothing hides the first."),
        define("blockM", "32"),
        define("tileM", "min(64, ubRows)"),
        define("dataSplit", "min(cores, 16)"),
        define("npuSplit", "1"),
        define("cost", "waves * (min(rows, m0) + min(n, n0))", "What the busiest cube core loads."),
    ]
