"""`bench`: times the tiling search on NPUs, or else proves it on the simulator."""

from __future__ import annotations

import csv
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from scaffold.bench.estimates import estimates_of
from scaffold.bench.msprof import SHAPE_COLUMNS, TILING_COLUMNS
from scaffold.bench.plot import as_svg
from scaffold.bench.profile import Profiler, ShapeResult
from scaffold.bench.sweep import sweep
from scaffold.bench.workloads import from_line
from scaffold.checkout import Checkout
from scaffold.errors import BadInput, CannotRun, Exit, Location, Problem
from scaffold.estimate.output import aligned, make_folder, shape_name
from scaffold.estimate.workloads import choose_dtype
from scaffold.model.dtypes import DType
from scaffold.model.sizes import Tiling, Workload
from scaffold.spec.shapes import ShapeRow, read_shapes
from scaffold.verify import report as verify_report
from scaffold.verify.backends import choose_backend
from scaffold.verify.backends.npu import find_profiler
from scaffold.verify.cases.planner import Planner
from scaffold.verify.request import Request
from scaffold.verify.results import VerifyReport
from scaffold.verify.selection import rank_counts
from scaffold.verify.under_test import find_operators

Row = dict[str, Any]


@dataclass(frozen=True)
class BenchOptions:
    dtype: str | None = None
    start_line: int = 0
    collect_rows: int = 10
    folder: Path | None = None
    restart: bool = False
    save: bool = False


class BenchOutcome(NamedTuple):
    rows: list[Row]
    """Each shape's best tiling, or in a sweep every tiling."""
    errors: list[str]
    closing: str
    files: list[Path]
    exit_code: Exit
    timed: tuple[ShapeResult, ...] = ()


class Bench:
    def __init__(self, name: str, request: Request, options: BenchOptions) -> None:
        (self.tested,) = find_operators(Checkout.find(request.root), [name], request.spec)
        self.dtype: DType = choose_dtype(self.tested.name, self.tested.operator.dtypes, options.dtype)
        # Whoever runs `bench` beside NPUs wants times, so it does not quietly take the simulator.
        self.backend = choose_backend(request, self.tested.operator, fall_back=False)
        self._request, self._options = request, options
        self._planner = Planner(self.tested.operator, self.backend.cores(self.tested.operator.arch))
        self._folder = options.folder or self.tested.checkout.root / "out" / "bench" / self.tested.name

    def run(self) -> BenchOutcome:
        run_environment, profiler = self.backend.run_environment, find_profiler()
        if run_environment.backend == "sim" or (
            run_environment.simulated and not profiler and self._request.backend == "auto"
        ):
            if self._options.save:
                cause = "The simulator measures no time, so there are no winners to save."
                raise BadInput(Problem(cause, "Run it on NPUs.", Location("--save")))
            return self._sweep()
        if not profiler:
            raise CannotRun(Problem("msprof is not on PATH.", "Source the toolkit's set_env.sh, or add --backend sim."))
        if self._options.save and (self._request.spec or not self.tested.generated):
            cause = "Only a generated operator takes its tilings from its spec."
            raise BadInput(Problem(cause, "Leave it out, and copy the winners from the table.", Location("--save")))
        return self._profile(profiler)

    def winners(self, outcome: BenchOutcome) -> list[tuple[Workload, Tiling]]:
        """Each shape's fastest tiling among those with one of the spec's tiles. Ordered sums keep to the first."""
        operator = self.tested.operator
        tiles = {tile.m: tile for tile in (operator.tiles[:1] if operator.ordered else operator.tiles)}
        return [
            (result.workload, Tiling(tiles[best.m0], best.comm))
            for result in outcome.timed
            for best in [timing for timing in result.timings if timing.m0 in tiles][:1]
        ]

    def _sweep(self) -> BenchOutcome:
        started, operator = time.monotonic(), self.tested.operator
        counts = self._rank_counts(default=len(self._request.devices) or operator.test_ranks[0])
        if self._request.shapes:
            workloads, notes = self._workloads(
                read_shapes(self._request.shapes, needs_k=operator.pattern.multiplies), counts
            )
        elif self._options.start_line:
            cause = "The simulator runs one shape of its own, so there are no rows to skip."
            raise BadInput(Problem(cause, "Add --shapes, or leave this out.", Location("--start-line")))
        else:
            workloads, notes = [self._planner.for_sweep(count) for count in counts], []
        make_folder(self._folder, in_checkout=not self._options.folder)
        cases, result = sweep(self.tested, self.backend, self.dtype, workloads)
        rows = []
        for case, each in zip(cases, result.cases, strict=True):
            assert case.tiling
            counters: Row = dict(each.counters)
            sent = sum(link["bytes"] for link in counters["links"]) if counters else None
            figures = {"Bytes": sent, "Barriers": counters.get("barriers"), "MMADs": counters.get("mmads")}
            tiling = _tiling_cells(case.tiling.tile.m, case.tiling.comm)
            rows.append({**_shape_cells(case.workload), **tiling, **figures, "Result": each.verdict.value})
        result = replace(result, notes=(*notes, *result.notes))
        report = VerifyReport(self.backend.run_environment, self._request.seed, (result,), time.monotonic() - started)
        closing = "\n".join([*(f"note: {note}" for note in result.notes), verify_report.tally(result)])
        closing += f". No time was measured.\n{verify_report.closing_line(report)}"
        errors = list(filter(None, ["\n".join(verify_report.failure_lines(result)).rstrip()]))
        return BenchOutcome(rows, errors, closing, [self._write_csv("sweep", rows)], report.exit_code)

    def _profile(self, profiler: str) -> BenchOutcome:
        tested, options, run_environment = self.tested, self._options, self.backend.run_environment
        operator, checkout = tested.operator, tested.checkout
        if self._request.shapes or not operator.test_shapes:
            path = self._request.shapes or checkout.root / checkout.harness / "scripts/test_shapes.csv"
            rows = read_shapes(path, needs_k=operator.pattern.multiplies)
        else:
            rows = tested.spec_shapes()
        workloads, notes = self._workloads(rows, self._rank_counts(default=len(self.backend.devices)))
        make_folder(self._folder, in_checkout=not self._options.folder)
        measuring = Profiler(tested, self.backend, self.dtype, profiler, self._folder)
        results = measuring.measure(workloads, options.collect_rows, restart=options.restart)

        def table(timings: slice) -> list[Row]:
            return [
                {**_shape_cells(result.workload), **_tiling_cells(m0, comm), "Time(us)": round(microseconds, 3)}
                for result in results
                for microseconds, m0, comm in result.timings[timings]
            ]

        estimates, about_estimates = estimates_of(tested, self.backend, self.dtype, results)
        best = [{**row, **cells} for row, cells in zip(table(slice(1)), estimates, strict=True)]
        where = "These are not the times of an NPU. " if run_environment.simulated else ""
        where += f"msprof ran on {run_environment.description}."
        plot = self._folder / f"best_{self.dtype.name}.svg"
        plot.write_text(as_svg(f"{tested.name}, {self.dtype.name}", where, results), encoding="utf-8")
        files = [self._write_csv("best", best), self._write_csv("all", table(slice(None))), plot]
        errors = [f"FAILED {shape_name(result.workload)}: {result.error}" for result in results if result.error]
        closing = f"{len(best)} of {len(results)} shapes timed. {where} Results were not compared: `verify` does that."
        closing = "\n".join([*(f"note: {note}" for note in notes), *about_estimates, closing])
        return BenchOutcome(best, errors, closing, files, Exit.FAILED if errors else Exit.OK, tuple(results))

    def _rank_counts(self, default: int) -> list[int]:
        return rank_counts(self.tested, self.backend)[0] if self._request.ranks else [default]

    def _workloads(self, rows: Sequence[ShapeRow], counts: Sequence[int]) -> tuple[list[Workload], list[str]]:
        """A row that cannot run is reported, and does not hold up the others."""
        cases, notes = self._planner.for_rows(from_line(rows, self._options.start_line), counts, strict=False)
        if not cases:
            raise BadInput(*(Problem(note, "Change the shape, or the number of ranks.") for note in notes))
        return list(dict.fromkeys(case.workload for case in cases)), notes

    def _write_csv(self, stem: str, rows: Sequence[Row]) -> Path:
        path = self._folder / f"{stem}_{self.dtype.name}.csv"
        with path.open("w", newline="") as stream:
            lines = [*map(list, rows[:1]), *(list(row.values()) for row in rows)]
            csv.writer(stream, lineterminator="\n").writerows(lines)
        return path


def _shape_cells(w: Workload) -> Row:
    return {"Ranks": w.ranks, **dict(zip(SHAPE_COLUMNS, (w.m, w.k, w.n, int(w.trans_a), int(w.trans_b)), strict=True))}


def _tiling_cells(m0: int, comm: Iterable[int]) -> Row:
    return dict(zip(TILING_COLUMNS, (m0, *comm), strict=True))


def as_table(rows: Sequence[Row]) -> str:
    """With short headings, to fit a terminal."""
    headings = [heading.removeprefix("comm").replace("Transpose ", "T") for row in rows[:1] for heading in row]
    return aligned(headings, (row.values() for row in rows))
