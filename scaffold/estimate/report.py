"""An estimate's report as text, as Markdown and as JSON."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from statistics import geometric_mean
from typing import Any

from scaffold.estimate.output import aligned, shape_name
from scaffold.estimate.results import Estimate, EstimateReport, EstimateRow
from scaffold.estimate.validation import caveat
from scaffold.markup.markdown import escape
from scaffold.model.operator import TRANSPOSE_NAMES
from scaffold.model.sizes import Tiling, Workload

_ORIGINS = {
    "default": "the example's default",
    "tuned": "a tuned entry of the spec",
    "given": "the one from --tiling",
    "search": "the best that a search found",
}


def sizes(w: Workload) -> str:
    return f"M, N, K {w.m}, {w.n}, {w.k} on {w.ranks} ranks" + f" with {w.experts} experts" * bool(w.experts)


def tiling_text(tiling: Tiling) -> str:
    """The tiling in the form that --tiling takes."""
    return ",".join(map(str, (tiling.tile.m, *tiling.comm)))


def summary(estimate: Estimate) -> str:
    timing = estimate.timing
    bounds = f"cube {timing.cube_us:,.1f}, link {timing.link_us:,.1f}, memory {timing.memory_us:,.1f}"
    hidden = "" if estimate.hidden is None else f" {estimate.hidden:.0%} of the communication is hidden."
    bound = f"Lower bounds: {bounds}. It is {estimate.bound}-bound."
    return f"Estimated at {timing.total_us:,.1f} us. {bound}{hidden} Tiling: {tiling_text(estimate.tiling)}."


def as_text(report: EstimateReport) -> str:
    cells = [_cells(report, row) for row in report.rows]
    lines = [f"{report.name}, {report.dtype.name}: estimated microseconds on {report.chip.title}"]
    if cells:
        lines += [aligned(list(cells[0]), (row.values() for row in cells)), "", *_legend(report)]
    lines += [*report.errors, *(f"note: {note}" for note in report.notes), caveat(report.chip, report.outside)]
    return "\n".join(lines)


def as_markdown(report: EstimateReport) -> str:
    cells = [_cells(report, row) for row in report.rows]
    rows = [cells[0], ["---"] * len(cells[0]), *(row.values() for row in cells)] if cells else []
    table = "\n".join(f"| {' | '.join('-' if cell is None else str(cell) for cell in row)} |" for row in rows)
    remarks = [*report.errors, *report.notes, caveat(report.chip, report.outside)]
    legend = escape(" ".join(_legend(report))) if cells else ""
    heading = f"In microseconds, for {report.dtype.name} on {report.chip.title}."
    return "\n\n".join(filter(None, [heading, table, legend, *map(escape, remarks)]))


def _cells(report: EstimateReport, row: EstimateRow) -> dict[str, object]:
    own, w = row.own, row.own.workload
    cells: dict[str, object] = {"Ranks": w.ranks, "M": w.m, "N": w.n, "K": w.k}
    if any(each.own.workload.trans_a or each.own.workload.trans_b for each in report.rows):
        cells["Layout"] = TRANSPOSE_NAMES[w.trans_a, w.trans_b]
    if w.experts:
        cells["Experts"] = w.experts
    times = {"Estimate": own.timing.total_us, "Cube": own.timing.cube_us, "Link": own.timing.link_us}
    cells |= {name: f"{time:.1f}" for name, time in {**times, "Memory": own.timing.memory_us}.items()}
    cells |= {"Bound": own.bound, "Hidden": None if own.hidden is None else f"{own.hidden:.0%}"}
    cells["Tiling"] = tiling_text(own.tiling)
    if row.before:
        cells["Before"] = f"{row.before.timing.total_us:.1f}"
    if report.other_name:
        other = row.other
        cells["Other"] = other and f"{other.timing.total_us:.1f}"
        cells["Ratio"] = other and f"{own.timing.total_us / other.timing.total_us:.2f}"
        cells["Its tiling"] = other and tiling_text(other.tiling)
    return cells


def _legend(report: EstimateReport) -> Iterator[str]:
    rows = report.rows
    yield "Cube, Link and Memory are lower bounds. Hidden is the share of the communication that multiplying overlaps."
    origins = " or ".join(dict.fromkeys(_ORIGINS[row.own.origin] for row in rows))
    yield f"Tiling is m0,interval,tile_m,block_m,data_split,npu_split. It is {origins}."
    if rows[0].before:
        yield "Before is the estimate with the tiling that the example has now."
    if ratios := _ratios(rows):
        assert report.other_dtype
        yield (
            f"Other is {report.other_name} in {report.other_dtype.name}, with the best tiling that a search found. "
            f"Ratio is Estimate / Other; its geometric mean is {geometric_mean(ratios):.2f}."
        )
    if searches := [each.search for row in rows for each in (row.own, row.other) if each and each.search]:
        tried, space = sum(each.tried for each in searches), sum(each.space for each in searches)
        yield f"The searches tried {tried} of {space} tilings, changing one field at a time, and may miss the best."
    if pictures := [row.timeline for row in rows if row.timeline]:
        yield (
            f"wrote {pictures[0]}" if len(pictures) == 1 else f"wrote {len(pictures)} timelines to {pictures[0].parent}"
        )
    if report.trace:
        yield f"wrote {report.trace}, the trace of {shape_name(rows[0].own.workload)}"


def _ratios(rows: Sequence[EstimateRow]) -> list[float]:
    return [row.own.timing.total_us / row.other.timing.total_us for row in rows if row.other]


def as_json(report: EstimateReport) -> dict[str, Any]:
    other = {"operator": report.other_name, "dtype": report.other_dtype.name} if report.other_dtype else None
    files = [*(row.timeline for row in report.rows), report.trace]
    return {
        "operator": report.name,
        "dtype": report.dtype.name,
        "chip": report.chip.name,
        "cores": report.chip.cores,
        "against": other,
        "rows": [_row_as_json(row) for row in report.rows],
        "validation": report.chip.validation,
        "outside_validation": list(report.outside),
        "summary": caveat(report.chip, report.outside),
        "notes": list(report.notes),
        "errors": list(report.errors),
        "files": [str(file) for file in files if file],
    }


def _row_as_json(row: EstimateRow) -> dict[str, Any]:
    return {
        **row.own.workload._asdict(),
        **_figures(row.own),
        "timeline": row.timeline and str(row.timeline),
        "before": row.before and _figures(row.before),
        "against": row.other and {**_figures(row.other), "ratio": round(_ratios([row])[0], 4)},
    }


def _figures(estimate: Estimate) -> dict[str, Any]:
    timing = estimate.timing
    times = ("cube_us", "link_us", "memory_us", "communication_us", "hidden_us")
    return {
        "estimated_us": round(timing.total_us, 3),
        **{name: round(getattr(timing, name), 3) for name in times},
        "bound": estimate.bound,
        "hidden": estimate.hidden and round(estimate.hidden, 4),
        "barriers": timing.barriers,
        "tiling": {"m0": estimate.tiling.tile.m, **estimate.tiling.comm._asdict()},
        "tiling_from": estimate.origin,
        "tilings_tried": estimate.search.tried if estimate.search else 1,
    }
