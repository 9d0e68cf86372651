"""The default tiling of the patterns that multiply first. Times are counted in the bytes that a link moves in them."""

from __future__ import annotations

from scaffold.model.index import index
from scaffold.model.operator import Operator
from scaffold.model.patterns.base import LONGEST_INTERVAL
from scaffold.model.tilings.rule import TilingConstant, define

_NARROWEST_TILE = 160
"""A narrower tile takes as long as one of this width, because its lines are short both in B and on the links."""


def rule(op: Operator) -> list[TilingConstant]:
    return [*_tiles(op), *_interval(op), *_copies(), _cost(op)]


def _tiles(op: Operator) -> list[TilingConstant]:
    down, across = op.pattern.work.operands
    rows = [define("rows", "m"), define("tilesDown", "down", down=down)]
    if op.pattern.grouped:
        rows = [
            define("rows", "ceil_div(m, experts / ranks)", "An expert's tokens, if they are spread evenly."),
            define("tilesDown", "min(m, experts / ranks) * ceil_div(rows, m0)"),
        ]
    return [
        *rows,
        define("waves", "ceil_div(tilesDown * across, cores)", across=across),
        define("sides", f"min(rows, m0) + max(min(n, n0), {_NARROWEST_TILE})", n=op.product.shape[1]),
    ]


def _interval(op: Operator) -> list[TilingConstant]:
    return [
        define(
            "step",
            str(op.arch.step_bytes),
            "Times are in the bytes that a link moves meanwhile: for a barrier, a tile, and the whole exchange.",
        ),
        define("tile", f"bytes / {op.arch.links_per_cube}", bytes=op.cube_dtype.bytes_of(index("sides * k"))),
        define("exchange", f"m * n * {(1 + op.pattern.shares_sums) * (1 if op.sums_int8 else 2)} / ranks"),
        define("lead", "where(tile > exchange / waves, tile - exchange / waves, 1)"),
        define(
            "hiding",
            "ceil_div(step, lead)",
            "If the cube cores are the slower side, rounds of this length hide their barriers.",
        ),
        define(
            "square",
            "waves * step / tile",
            "Otherwise the barriers should cost as much as the first round, which nothing hides.",
        ),
        define("guess", "2 + square / 8"),
        define("root", "(guess + square / guess + 1) / 2"),
        define(
            "interval",
            f"min({LONGEST_INTERVAL}, where(exchange <= step, waves, min(hiding, root)))",
            "A short exchange is not worth a second round.",
        ),
    ]


def _copies() -> list[TilingConstant]:
    return [
        define("blockM", "gcd(m0, 64)"),
        define("tileM", "min(64, ubRows)"),
        define("dataSplit", "min(cores, 16)"),
        define("npuSplit", "1"),
    ]


def _cost(op: Operator) -> TilingConstant:
    if op.ordered:
        return define("cost", "0", "The first tile serves every M, so that a row is multiplied alike in any batch.")
    return define("cost", "waves * sides", "What the busiest cube core loads.")
