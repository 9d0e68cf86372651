"""The default tiling of the collectives with no matmul."""

from __future__ import annotations

from scaffold.model.index import index
from scaffold.model.limits import MAX_INTERVAL
from scaffold.model.operator import Operator
from scaffold.model.pipelines import collectives
from scaffold.model.tilings.rule import TilingConstant, define

_STEPS_IN_A_ROUND = 8


def rule(op: Operator) -> list[TilingConstant]:
    dtype = collectives.travelling_dtype(op)
    on_a_link = index("width * size", width=op.product.shape[1], size=dtype.size if dtype else op.dtypes[0].size)
    if op.pattern.shares_sums:
        on_a_link = index("ceil_div(2 * row, ranks)", row=on_a_link)
    return [
        define("row", "bytes", "What a link moves for each row of a round.", bytes=on_a_link),
        define(
            "rows",
            f"ceil_div({_STEPS_IN_A_ROUND * op.arch.step_bytes}, row)",
            "A round should outlast its barrier by far. But nothing hides the first round's local copy.",
        ),
        define("blockM", "min(rows, 64)"),
        define("interval", f"min(rows / blockM, {MAX_INTERVAL})"),
        define("tileM", "min(128, ubRows)"),
        define("dataSplit", "cores" if op.pattern.reduces else "min(cores, 16)"),
        define("npuSplit", "1"),
        define("cost", "0"),
    ]
