"""One row per shape, with a mark for each tiling's time as a multiple of the best."""

from __future__ import annotations

import math
from collections.abc import Sequence

from scaffold.bench.profile import ShapeResult
from scaffold.estimate.drawing import GRID, Drawing
from scaffold.estimate.output import shape_name

_WIDTH, _LEFT, _RIGHT, _TOP, _ROW, _BOTTOM = 900, 330, 30, 60, 24, 50
_MARK, _BEST = "#4477aa", "#cc3311"


def as_svg(title: str, subtitle: str, results: Sequence[ShapeResult]) -> str:
    bottom = _TOP + _ROW * len(results)
    drawing = Drawing(_WIDTH, bottom + _BOTTOM)
    add, label = drawing.add, drawing.label
    ratios = [[each.microseconds / max(row.timings[0].microseconds, 1e-3) for each in row.timings] for row in results]
    doublings = max(1, math.ceil(math.log2(max([1, *(ratio for row in ratios for ratio in row)]))))

    def place(ratio: float) -> float:
        return round(_LEFT + (_WIDTH - _LEFT - _RIGHT) * math.log2(max(ratio, 1)) / doublings, 1)

    label(title, 10, 22, font_size=15, font_weight="bold")
    label(subtitle, 10, 40)
    for ratio in (2**power for power in range(doublings + 1)):
        add("line", x1=place(ratio), x2=place(ratio), y1=_TOP, y2=bottom, stroke=GRID)
        label(f"{ratio}x", place(ratio), bottom + 16, "middle")
    label("Time of each tiling, as a multiple of the best", (_LEFT + _WIDTH) / 2, bottom + 36, "middle")
    for index, (result, row) in enumerate(zip(results, ratios, strict=True)):
        y = _TOP + _ROW * index + _ROW // 2
        label(shape_name(result.workload), 10, y + 4)
        label(f"{result.timings[0].microseconds:,.1f} us" if row else "failed", _LEFT - 14, y + 4, "end")
        if row:
            marks = "".join(f"M{x} {y - 7}v14" for x in dict.fromkeys(map(place, row)))
            add("path", d=marks, stroke=_MARK, stroke_opacity=0.5)
            add("circle", cx=_LEFT, cy=y, r=5, fill=_BEST)
    return str(drawing)
