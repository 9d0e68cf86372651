"""The default tiling of the patterns that multiply first."""

from __future__ import annotations

from scaffold.model.operator import Operator
from scaffold.model.tilings.rule import Definition, define


def rule(op: Operator) -> list[Definition]:
    down, across = op.pattern.work.operands
    return [
        define("tilesDown", "down", down=down),
        define("waves", "ceil_div(tilesDown * across, cores)", across=across),
        define(
            "interval", "min(max(2, waves / 16), 4)", "Every round costs a barrier, and nothing hides the last one."
        ),
        define("blockM", "gcd(m0, 64)"),
        define("tileM", "min(blockM, ubRows)"),
        define("dataSplit", "min(cores, 16)"),
        define("npuSplit", "1"),
        define("cost", "waves * (min(m, m0) + min(n, n0))", "What the busiest cube core loads."),
    ]
