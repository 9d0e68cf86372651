"""The default tiling of the patterns that communicate first."""

from __future__ import annotations

from scaffold.model.operator import Operator
from scaffold.model.tilings.rule import TilingConstant, define

_ROUND_BYTES = 4 << 20
"""A link takes about 25 times as long over these as the ranks take over a barrier."""
_BALANCED_WIDTH = 12_288
"""With about this ranks x N, multiplying a round takes as long as sending it."""
_LEAST_ROUNDS = 8
_STRIPS_FOR_EACH_PASS = 4
"""With fewer, reading B from HBM takes longer than multiplying it."""
_SHORTEST_LINE = 320
"""A cube core takes as long over a shorter line as over one of this many bytes."""


def rule(op: Operator) -> list[TilingConstant]:
    return [*_strips(op), *_interval(op), *_copies(), *_cost(op)]


def _strips(op: Operator) -> list[TilingConstant]:
    rows = define("rows", "work", "What a rank sends to each peer.", work=op.pattern.work)
    if op.pattern.grouped:
        sent = f"ranks * m * {op.pattern.top_k}" if op.pattern.top_k else "ranks * m"
        return [
            rows,
            define("together", f"ceil_div({sent}, experts)", "An expert's tokens, if they are spread evenly."),
            define("strips", "experts / ranks * ceil_div(together, m0)"),
        ]
    if op.pattern.joins_rows:
        return [rows, define("together", "rows"), define("strips", "ceil_div(rows, m0)")]
    return [
        rows,
        define("together", "where(rows < m0, ranks * rows, rows)", "Few rows share their strips with other ranks'."),
        define("strips", "ceil_div(together, m0) * where(rows < m0, 1, ranks)"),
    ]


def _interval(op: Operator) -> list[TilingConstant]:
    bits = op.cube_dtype.bits
    wanted = define(
        "wanted",
        "most / (m0 * k * ceil_div(ranks * n, balanced))",
        "A round should outlast its barrier by far, on the links or on the cube cores.",
        most=_ROUND_BYTES * 8 // bits,
        balanced=_BALANCED_WIDTH,
    )
    short = f"min(wanted, rows / m0 / {_LEAST_ROUNDS})"
    why = "But nothing hides the first round's copies, or the last one's product."
    if op.pattern.grouped:
        return [wanted, define("interval", f"max(1, {short})", why)]
    least = define(
        "least",
        f"where(n * k > cached, ceil_div({_STRIPS_FOR_EACH_PASS}, ranks), 1)",
        "Each round reads all of B, and a large one comes from HBM.",
        cached=op.arch.l2 * 3 // 4 * 8 // bits,
    )
    if op.pattern.joins_rows:
        busy = define("busy", "ceil_div(cores, ceil_div(n, n0))", "A round needs a tile for each cube core.")
        least = define(
            "least",
            f"max(busy, where(n * ranks * k > cached, {_STRIPS_FOR_EACH_PASS}, 1))",
            "It also reads all of B, and a large one comes from HBM.",
            cached=op.arch.l2 * 3 // 4 * 8 // bits,
        )
        return [busy, least, wanted, define("interval", f"max(least, {short})", why)]
    return [least, wanted, define("interval", f"max(least, {short})", why)]


def _copies() -> list[TilingConstant]:
    return [
        define("blockM", "64"),
        define("tileM", "min(256, ubRows)"),
        define("dataSplit", "min(cores, 2 * max(ranks, 4))", "Two cores keep a link busy."),
        define("npuSplit", "1"),
    ]


def _cost(op: Operator) -> list[TilingConstant]:
    def loaded(name: str, side: str, is_line: bool) -> TilingConstant:
        return define(name, f"max({side}, {_SHORTEST_LINE * 8 // op.cube_dtype.bits})" if is_line else side)

    trans_a, trans_b = op.transposes[0]
    return [
        define("waves", "ceil_div(strips * ceil_div(n, n0), cores)"),
        loaded("ofA", "min(together, m0)", trans_a),
        loaded("ofB", "min(n, n0)", not trans_b),
        define("cost", "waves * (ofA + ofB)", "What the busiest cube core loads."),
    ]
