"""The default tiling of the patterns that multiply first."""

from __future__ import annotations

from scaffold.model.operator import Operator
from scaffold.model.tilings.rule import Definition, define


def rule(op: Operator) -> list[Definition]:
    rows = "m / ranks" if op.pattern.deals_tiles and not op.pattern.grouped else "m"
    return [
        define("tiles", "work", work=op.pattern.work),
        define("waves", "ceil_div(tiles, cores)"),
        define("interval", "min(ceil_div(waves, 8), 4)", "Every round costs barriers, and nothing hides the last one."),
        define("blockM", "gcd(m0, 64)"),
        define("tileM", "min(blockM, ubRows)"),
        define("dataSplit", "min(cores, 16)"),
        define("npuSplit", "1"),
        define("cost", f"waves * (min({rows}, m0) + min(n, n0))", "What the busiest cube core loads."),
    ]
