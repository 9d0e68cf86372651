"""One rank's estimated work over time: as a picture, and as a trace for Perfetto."""

from __future__ import annotations

import json
import math
import textwrap
from collections.abc import Iterator, Sequence

from scaffold.estimate.drawing import GRID, INK, Drawing
from scaffold.estimate.results import Estimate
from scaffold.sim.timing.replay import TimedSpan

_WIDTH, _LEFT, _RIGHT, _TOP, _LANE, _GAP, _LINE = 1100, 110, 30, 84, 7, 14, 16
_THINNEST = 0.2
_COLOURS = {
    "S": ("#d9d9d9", "Barrier between ranks"),
    "MTE2": ("#a6cee3", "Load"),
    "MTE3": ("#b2df8a", "Store"),
    "FIX": ("#b2df8a", "Store"),
    "V": ("#7b3294", "Vector"),
    "M": ("#1f5fa8", "Multiply"),
    "link": ("#e6550d", "Copy between ranks"),
}
"""By pipe. A core has one lane, in which each pipe is painted over those before it."""
_CORES = {"AIC": "Cube cores", "AIV": "Vector cores"}


def as_svg(title: str, summary: str, caveat: str, estimate: Estimate) -> str:
    timing, footer = estimate.timing, textwrap.wrap(caveat, 165)
    cores = sorted({span.core for span in timing.spans}, key=_core_order)
    kinds = list(dict.fromkeys(core[:3] for core in cores))
    tops = {core: _TOP + _LANE * place + _GAP * kinds.index(core[:3]) for place, core in enumerate(cores)}
    bottom = max(tops.values(), default=_TOP) + _LANE + 4
    drawing = Drawing(_WIDTH, bottom + 76 + _LINE * len(footer))

    def place(microseconds: float) -> float:
        return round(_LEFT + (_WIDTH - _LEFT - _RIGHT) * microseconds / timing.total_us, 1)

    def bar(span: TimedSpan) -> str:
        start = place(span.start_us)
        return f"M{start} {tops[span.core] + _LANE / 2}H{max(place(span.end_us), start + _THINNEST):g}"

    drawing.label(title, 10, 22, font_size=15, font_weight="bold")
    drawing.label(summary, 10, 42)
    for tick in _ticks(timing.total_us):
        drawing.add("line", x1=place(tick), x2=place(tick), y1=_TOP - 4, y2=bottom, stroke=GRID)
        drawing.label(f"{tick:,.10g}", place(tick), bottom + 14, "middle")
    drawing.label("Estimated time on one rank, in microseconds", (_LEFT + _WIDTH) / 2, bottom + 32, "middle")
    for kind in kinds:
        own = [top for core, top in tops.items() if core.startswith(kind)]
        drawing.label(_CORES[kind], _LEFT - 10, (own[0] + own[-1]) / 2 + _LANE, "end")
    for pipe, (colour, _) in _COLOURS.items():
        bars = (bar(span) for span in timing.spans if span.pipe == pipe)
        if path := "".join(dict.fromkeys(bars)):
            drawing.add("path", d=path, stroke=colour, stroke_width=_LANE - 1, fill="none")
    for row, (name, bound) in enumerate((("cube", timing.cube_us), ("link", timing.link_us))):
        x, y = place(bound), _TOP - 22 + 12 * row
        drawing.add("line", x1=x, x2=x, y1=y - 9, y2=bottom, stroke=INK, stroke_dasharray="4 3")
        on_left = bound > timing.total_us / 2
        drawing.label(f"{name} bound", x - 4 if on_left else x + 4, y, "end" if on_left else "start", font_size=11)
    for column, (colour, meaning) in enumerate(dict.fromkeys(reversed(_COLOURS.values()))):
        drawing.add("rect", x=_LEFT + 160 * column, y=bottom + 44, width=14, height=10, fill=colour)
        drawing.label(meaning, _LEFT + 160 * column + 20, bottom + 53)
    for row, line in enumerate(footer):
        drawing.label(line, 10, bottom + 78 + _LINE * row, font_size=11)
    return str(drawing)


def as_trace(spans: Sequence[TimedSpan], caveat: str) -> str:
    """In the Chrome trace format, with a track for each pipe of each core."""
    tracks = sorted(
        {(span.rank, span.core, span.pipe) for span in spans}, key=lambda t: (t[0], _core_order(t[1]), t[2])
    )
    numbers = {track: number for number, track in enumerate(tracks, 1)}
    events: list[dict[str, object]] = [
        {"ph": "M", "name": "process_name", "pid": rank, "args": {"name": f"rank {rank} (estimated time)"}}
        for rank in sorted({span.rank for span in spans})
    ]
    for (rank, core, pipe), number in numbers.items():
        about = {"thread_name": {"name": f"{core} {pipe}"}, "thread_sort_index": {"sort_index": number}}
        events += ({"ph": "M", "name": name, "pid": rank, "tid": number, "args": args} for name, args in about.items())
    for span in spans:
        times = {"ts": round(span.start_us, 3), "dur": round(span.end_us - span.start_us, 3)}
        events.append({"ph": "X", "name": span.name, "pid": span.rank, "tid": numbers[span[:3]], **times})
    return json.dumps({"otherData": {"clock": f"Microseconds. {caveat}"}, "traceEvents": events})


def _core_order(core: str) -> tuple[str, int]:
    kind, number = core.split()
    return kind, int(number)


def _ticks(end: float) -> Iterator[float]:
    """At most eleven round numbers."""
    power = 10.0 ** math.floor(math.log10(end / 10))
    step = next(each * power for each in (1, 2, 5, 10) if each * power * 10 >= end)
    return (step * count for count in range(int(end / step) + 1))
