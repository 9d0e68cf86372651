"""Estimates generated kernels beside a checkout's own, on the model layers of layers.csv.

Ours run with their default tilings, and the checkout's with the best tiling that a search finds.
"""

from __future__ import annotations

import argparse
import csv
import json
import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import scaffold
from benchmarks.trees import scratch_checkout
from scaffold.checkout import Checkout
from scaffold.errors import Failed
from scaffold.estimate.report import tiling_text
from scaffold.estimate.results import Estimate
from scaffold.estimate.run import choose_chip, with_best_tiling, with_own_tiling
from scaffold.estimate.timer import Timer
from scaffold.estimate.validation import caveat
from scaffold.estimate.workloads import EXPERT_LIMIT
from scaffold.model.arch import ATLAS_A2
from scaffold.model.dtypes import DTYPES, INT8, DType
from scaffold.model.sizes import Comm, Tile, Tiling, Workload
from scaffold.sim.timing.costs import Chip

LAYERS = Path(__file__).with_name("layers.csv")
NORMED_PATTERN = "matmul_allreduce"
ADD_RMSNORM = 'epilogue: ["h = x + residual[row, column]", "x = h", rmsnorm]\noutputs: [h]\n'
MOST_AGAINST_THEIRS, MOST_AGAINST_BOUND, MOST_FOR_NORM, LARGE_M = 1.1, 1.2, 1.05, 4096
"""The targets. That for the lower bound applies from LARGE_M up."""


class Layer(NamedTuple):
    number: int
    title: str
    pattern: str
    dtype: DType
    workload: Workload

    @property
    def theirs(self) -> str:
        """The checkout's example."""
        return self.pattern + "_dequant" * (self.dtype == INT8)

    @property
    def key(self) -> str:
        w = self.workload
        return f"{self.theirs} r{w.ranks} m{w.m} n{w.n} k{w.k} e{w.experts}"


class Result(NamedTuple):
    layer: Layer
    ours: Estimate
    theirs_us: float | None
    their_tiling: str
    normed_us: float | None

    @property
    def ratios(self) -> tuple[float | None, float, float | None]:
        """Ours over theirs, ours over the larger of the cube's and the links' bounds, and Add + RMSNorm over ours."""
        total, cube, link = self.ours.timing[:3]
        return (
            self.theirs_us and total / self.theirs_us,
            total / max(cube, link),
            self.normed_us and self.normed_us / total,
        )


def read_layers() -> Iterator[Layer]:
    lines = (line for line in LAYERS.read_text(encoding="utf-8").splitlines() if not line.startswith("#"))
    for number, row in enumerate(csv.DictReader(lines), 1):
        m, n, k, ranks, experts = (int(row[column]) for column in ("M", "N", "K", "ranks", "experts"))
        workload = Workload(m, n, k, ranks, experts=experts)
        yield Layer(number, f"{row['model']} {row['layer']}", row["pattern"], DTYPES[row["dtype"]], workload)


class Comparison:
    """Works in a scratch copy of a checkout, to which it adds our operators as they are needed."""

    def __init__(self, root: Path, chip: Chip, store: Path | None) -> None:
        self._root, self._chip, self._store = root, chip, store
        self._timers: dict[str, Timer] = {}
        # Their grouped kernels are compiled for fewer experts on a rank than the list has.
        most = max(layer.workload.experts // layer.workload.ranks for layer in read_layers())
        for header in root.glob("examples/*grouped*/*_device.h"):
            header.write_bytes(EXPERT_LIMIT.sub(rb"\g<1>%d" % most, header.read_bytes()))

    def result(self, layer: Layer) -> Result:
        dequant = "epilogue: [dequant]\n" * (layer.dtype == INT8)
        ours = self._ours(f"ours_{layer.theirs}", layer, dequant)
        normed = None
        if layer.pattern == NORMED_PATTERN:
            normed = self._ours("ours_add_rmsnorm", layer, ADD_RMSNORM).timing.total_us
        try:
            tiling, theirs = self._theirs(layer)
            return Result(layer, ours, theirs, tiling_text(tiling), normed)
        except Failed as failure:
            print(f"Row {layer.number}: {failure}", file=sys.stderr)
            return Result(layer, ours, None, "does not run", normed)

    def _ours(self, name: str, layer: Layer, maths: str) -> Estimate:
        if name not in self._timers:
            spec = self._root.parent / f"{name}.yaml"
            abbr = "".join(word[:3] for word in name.split("_"))
            head = f"name: {name}\nabbr: {abbr}\npattern: {layer.pattern}\n"
            spec.write_text(f"{head}dtypes: [{layer.dtype.name}]\ntransposes: [nn]\n{maths}")
            scaffold.apply_plan(scaffold.plan_new(self._root, scaffold.load_spec(spec)))
        estimate = with_own_tiling(self._timer(name), layer.workload, layer.dtype)
        assert estimate
        return estimate

    def _theirs(self, layer: Layer) -> tuple[Tiling, float]:
        """Only the tiling is stored. Its time is estimated again, since the model may have changed."""
        timer = self._timer(layer.theirs)
        if stored := self._stored().get(layer.key):
            tiling = Tiling(Tile(*stored[0]), Comm(*stored[1]))
            return tiling, timer.time(layer.workload, layer.dtype, tiling).total_us
        best = with_best_tiling(timer, layer.workload, layer.dtype)
        if self._store:
            self._store.write_text(json.dumps({**self._stored(), layer.key: best.tiling}))
        return best.tiling, best.timing.total_us

    def _stored(self) -> dict[str, list[list[int]]]:
        return json.loads(self._store.read_text()) if self._store and self._store.exists() else {}

    def _timer(self, name: str) -> Timer:
        if name not in self._timers:
            self._timers[name] = Timer(Checkout.find(self._root), name, self._chip)
        return self._timers[name]


HEADINGS = (
    *("Row", "Layer", "Kernel", "Ranks", "M, N, K", "Ours, us", "Our tiling", "Theirs, us", "Their tiling"),
    *("Ours / theirs", "Ours / bound", "Add + RMSNorm / plain"),
)


def table_row(result: Result) -> str:
    layer, w = result.layer, result.layer.workload
    cells = [layer.number, layer.title, layer.theirs, w.ranks, f"{w.m}, {w.n}, {w.k}"]
    cells += [f"{result.ours.timing.total_us:.0f}", tiling_text(result.ours.tiling)]
    cells += [f"{result.theirs_us:.0f}" if result.theirs_us else "", result.their_tiling]
    cells += [f"{ratio:.2f}" if ratio else "" for ratio in result.ratios]
    return f"| {' | '.join(map(str, cells))} |"


def verdicts(results: Sequence[Result]) -> Iterator[str]:
    large = [each for each in results if each.layer.workload.m >= LARGE_M]
    targets = (
        ("Ours / theirs", results, 0, MOST_AGAINST_THEIRS),
        (f"Ours / bound, from M of {LARGE_M:,} up", large, 1, MOST_AGAINST_BOUND),
        ("Add + RMSNorm / plain", results, 2, MOST_FOR_NORM),
    )
    for title, chosen, column, most in targets:
        if ratios := {each.layer.number: ratio for each in chosen if (ratio := each.ratios[column])}:
            misses = ", ".join(str(number) for number, ratio in ratios.items() if ratio > most) or "none"
            mean, worst = geometric_mean(ratios.values()), max(ratios.values())
            figures = f"geometric mean {mean:.3f} and at most {worst:.3f} on {len(ratios)} rows"
            yield f"{title}: {figures}. Rows above {most}: {misses}."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="a CATCCOS checkout; the script works on a copy")
    parser.add_argument("--tilings", type=Path, help="a file that keeps their best tilings for the next run")
    parser.add_argument("--kernel", default=".*", help="a regular expression for whole names in the Kernel column")
    parser.add_argument("--rows", type=int, nargs="+", help="the numbers of the rows to run")
    parser.add_argument("--chip", default="atlas_a2", choices=("atlas_a2", "atlas_a3"))
    options = parser.parse_args()
    layers = [each for each in read_layers() if re.fullmatch(options.kernel, each.theirs)]
    layers = [each for each in layers if not options.rows or each.number in options.rows]
    chip, results = choose_chip(ATLAS_A2, options.chip, None), []
    with tempfile.TemporaryDirectory() as scratch:
        comparison = Comparison(scratch_checkout(Path(scratch, "checkout"), options.root), chip, options.tilings)
        print(f"| {' | '.join(HEADINGS)} |\n{'|---' * len(HEADINGS)}|")
        for layer in layers:
            results.append(comparison.result(layer))
            print(table_row(results[-1]), flush=True)
    print("", *verdicts(results), caveat(chip, ["generated kernels, or any pattern but int8 AllGather"]), sep="\n")


if __name__ == "__main__":
    main()
