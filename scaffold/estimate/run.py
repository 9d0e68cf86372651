"""`estimate`: times an example's shapes with the timing model."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from scaffold.checkout import Checkout
from scaffold.checkout.example import find_example
from scaffold.counting import Counted
from scaffold.errors import BadInput, Failed, Location, Problem
from scaffold.estimate import report, timeline
from scaffold.estimate.output import make_folder, shape_name
from scaffold.estimate.results import Estimate, EstimateReport, EstimateRow
from scaffold.estimate.search import best_tiling
from scaffold.estimate.timer import Refused, Timer
from scaffold.estimate.validation import caveat, outside_validation
from scaffold.estimate.workloads import choose_dtype, layer_workload, objections_to, plan_workloads
from scaffold.generate.tracking.edits import hand_edits
from scaffold.model import limits
from scaffold.model.arch import Arch
from scaffold.model.dtypes import DType
from scaffold.model.sizes import Comm, Tile, Tiling, Workload
from scaffold.model.tilings import default_tiling, tuned_entry
from scaffold.sim.timing.costs import CHIPS, Chip
from scaffold.verify.request import Request
from scaffold.verify.under_test import find_operators

_HARNESS_TILES = (Tile(128, 256, 256, 256), Tile(256, 128, 256, 256))


@dataclass(frozen=True)
class EstimateOptions:
    dtype: str | None = None
    chip: str | None = None
    experts: int | None = None
    against: str | None = None
    tiling: str | None = None
    """M0,INTERVAL,TILE_M,BLOCK_M,DATA_SPLIT,NPU_SPLIT."""
    search: bool = False
    save: bool = False
    """The caller stores the winners. It is here so that an example that cannot take them is refused at the start."""
    folder: Path | None = None
    draws: bool = True
    adds_layer: bool = False
    """Whether a shape of a realistic size follows the example's small test shapes."""


def choose_chip(arch: Arch, name: str | None, cores: int | None) -> Chip:
    """With no name, it is the first chip of the architecture."""
    spelled = {spelling: chip for chip in CHIPS.values() for spelling in (chip.name, chip.name.removeprefix("atlas_"))}
    if name and name.lower() not in spelled:
        raise BadInput(Problem(f"{name!r} is not a chip.", f"Choose from: {', '.join(CHIPS)}.", Location("--chip")))
    chip = spelled[name.lower()] if name else next(each for each in CHIPS.values() if each.arch == arch)
    if cores and cores not in chip.arch.core_counts:
        hint = f"Give {' or '.join(map(str, chip.arch.core_counts))}."
        raise BadInput(Problem(f"No {chip.title} has {cores} cube cores.", hint, Location("--cores")))
    return chip._replace(cores=cores or chip.cores)


def with_own_tiling(timer: Timer, workload: Workload, dtype: DType, *, spans: bool = False) -> Estimate | None:
    """The estimate with the tiling that a generated example chooses. None for a hand-written one."""
    operator, cores = timer.operator, timer.chip.cores
    if not (operator and timer.example.is_generated):
        return None
    tuned = tuned_entry(operator, workload, dtype, cores)
    tiling = tuned.tiling if tuned else default_tiling(operator, workload, cores)
    return Estimate(workload, tiling, "tuned" if tuned else "default", timer.time(workload, dtype, tiling, spans=spans))


def with_best_tiling(timer: Timer, workload: Workload, dtype: DType, own: Estimate | None = None) -> Estimate:
    """It searches the harness's space, and for a generated example tries that with each of the spec's tiles."""
    space, operator = timer.tilings(workload, dtype), timer.operator
    if operator and own:
        # An ordered sum gives a row the same bits in any batch only if the tile stays the same.
        tiles = operator.tiles[:1] if operator.ordered else operator.tiles
        crossed = dict.fromkeys(Tiling(tile, each.comm) for tile in tiles for each in space)
        space = [each for each in crossed if not limits.broken(operator, workload, each, timer.chip.cores)]
    elif not space:
        cause = f"CheckCocTilingParams of {timer.example.name} refuses every tiling of the harness's search."
        raise Refused(Problem(cause, "Choose another shape."))
    timings = {own.tiling: own.timing} if own else {}

    def time(tiling: Tiling) -> float:
        if tiling not in timings:
            timings[tiling] = timer.time(workload, dtype, tiling)
        return timings[tiling].total_us

    found = best_tiling(space, time, own.tiling if own else None)
    return Estimate(workload, found.tiling, "search", timings[found.tiling], found)


class Estimator:
    """Everything that is wrong with the input is found when it is made, before anything is built."""

    def __init__(self, name: str, request: Request, options: EstimateOptions) -> None:
        self.checkout = checkout = Checkout.find(request.root)
        self._request, self._options = request, options
        chip = choose_chip(find_example(checkout, name).arch, options.chip, request.cores)
        self.timer = timer = Timer(checkout, name, chip, request.progress, request.timeout)
        self.dtype = choose_dtype(timer.example.name, timer.dtypes, options.dtype)
        self._other = (
            Timer(checkout, options.against, chip, request.progress, request.timeout) if options.against else None
        )
        self._given = self._read_tiling(options.tiling) if options.tiling is not None else None
        self._workloads, self._notes = plan_workloads(
            timer, request.shapes, request.ranks, options.experts, self.dtype, self._given
        )
        if options.adds_layer and (layer := layer_workload(timer, request.ranks, self.dtype)):
            self._workloads.append(layer)
            self._notes.append(
                f"The shape with M = {layer.m} stands for a layer of a large model. The others are the example's test "
                "shapes, which are too small to show how fast the kernel is."
            )
        self._folder = options.folder or checkout.root / "out" / "estimate" / timer.example.name
        if options.save and not timer.example.is_generated:
            cause = "Only a generated operator takes its tilings from its spec."
            raise BadInput(Problem(cause, "Leave it out, and copy the winners from the table.", Location("--save")))
        if self._given and options.search:
            cause = "A search chooses the tiling itself."
            raise BadInput(Problem(cause, "Leave out --tiling, or --search and --save.", Location("--tiling")))

    def run(self) -> EstimateReport:
        timer, other, name = self.timer, self._other, self.timer.example.name
        if self._options.draws:
            make_folder(self._folder, in_checkout=not self._options.folder)
        # A compiler's error ends the command, whereas a shape that fails does not.
        timer.build(self.dtype)
        if other:
            other.build(self._dtype_of(other))
        counts = {workload.ranks for workload in self._workloads}
        outside = list(outside_validation(timer, self.dtype, counts))
        rows: list[EstimateRow] = []
        errors: list[str] = []
        refusals: list[Problem] = []
        for number, workload in enumerate(self._workloads, 1):
            try:
                rows.append(self._row(workload, caveat(timer.chip, outside), traced=not rows))
                # The row stays if only the other example cannot run the shape.
                rows[-1] = replace(rows[-1], other=self._against(workload))
            except Refused as refusal:
                refusals += refusal.problems
                self._notes.append(f"{shape_name(workload)}: Not estimated: {refusal.problems[0].cause}")
            except Failed as failure:
                errors.append(f"FAILED {shape_name(workload)}: {failure}")
            self._request.progress(Counted(number, len(self._workloads), shape_name(workload)))
        if not rows and not errors:
            raise BadInput(*refusals)
        if other:
            outside += outside_validation(other, self._dtype_of(other), counts)
        return EstimateReport(
            name=name,
            dtype=self.dtype,
            chip=timer.chip,
            rows=tuple(rows),
            outside=tuple(dict.fromkeys(outside)),
            notes=(*self._notes, *self._doubts(rows)),
            errors=tuple(errors),
            other_name=other.example.name if other else None,
            other_dtype=self._dtype_of(other) if other else None,
            trace=self._request.trace if rows else None,
        )

    def _row(self, workload: Workload, its_caveat: str, *, traced: bool) -> EstimateRow:
        timer, dtype, trace = self.timer, self.dtype, self._request.trace if traced else None
        spans, before = self._options.draws or bool(trace), None
        own: Estimate | None
        if self._given:
            own = Estimate(workload, self._given, "given", timer.time(workload, dtype, self._given, spans=spans))
        else:
            own = with_own_tiling(timer, workload, dtype, spans=spans)
        if own is None or self._options.search:
            before, own = own, with_best_tiling(timer, workload, dtype, own)
            if spans and not own.timing.spans:
                own = replace(own, timing=timer.time(workload, dtype, own.tiling, spans=True))
        if trace:
            trace.write_text(timeline.as_trace(own.timing.spans, its_caveat), encoding="utf-8")
        picture = None
        if self._options.draws:
            picture = self._folder / f"{dtype.name}-{shape_name(workload)}.svg"
            title = f"{timer.example.name}, {dtype.name}: {report.sizes(workload)}"
            picture.write_text(timeline.as_svg(title, report.summary(own), its_caveat, own), encoding="utf-8")
        return EstimateRow(_without_spans(own), None, before and _without_spans(before), picture)

    def _against(self, workload: Workload) -> Estimate | None:
        if (other := self._other) is None:
            return None
        dtype = self._dtype_of(other)
        if objections := objections_to(other, workload, dtype):
            raise Refused(Problem(f"For {other.example.name}, {'; '.join(objections)}.", "Choose another shape."))
        return with_best_tiling(other, workload, dtype, with_own_tiling(other, workload, dtype))

    def _dtype_of(self, other: Timer) -> DType:
        return self.dtype if self.dtype in other.dtypes else other.dtypes[0]

    def _read_tiling(self, text: str) -> Tiling:
        words, where = text.split(","), Location("--tiling")
        if len(words) != 1 + len(Comm._fields) or not all(w.isdecimal() and len(w) < 8 and int(w) for w in words):
            hint = f"Give six positive numbers: m0, {', '.join(Comm._fields)}, as in 128,4,64,64,16,1."
            raise BadInput(Problem(f"{text!r} is not a tiling.", hint, where))
        m0, *comm = map(int, words)
        tiles = self.timer.operator.tiles if self.timer.operator else _HARNESS_TILES
        if (tile := next((each for each in tiles if each.m == m0), None)) is None:
            hint = f"Give an m0 of {' or '.join(str(each.m) for each in tiles)}."
            raise BadInput(Problem(f"{self.timer.example.name} has no tile with m = {m0}.", hint, where))
        return Tiling(tile, Comm(*comm))

    def _doubts(self, rows: list[EstimateRow]) -> Iterator[str]:
        """Notes on what may make the estimates misleading."""
        timer, other, name = self.timer, self._other, self.timer.example.name
        if timer.example.is_generated:
            if find_operators(self.checkout, [name])[0].needs_sync:
                yield f"The code of {name} is behind its spec, from which the tiling is taken. Run `coc-scaffold sync`."
            edits = hand_edits(self.checkout.root, name) or ()
            if not self._given and any(edit.path.endswith("_host.h") for edit in edits):
                yield "The host class has hand edits. If they change TilingFor, give its result with --tiling."
        if other and timer.pattern and other.pattern and other.pattern.name != timer.pattern.name:
            yield f"{other.example.name} has the pattern {other.pattern.name}, so the same sizes mean other work there."
        searches = [each.search for row in rows for each in (row.own, row.other) if each and each.search]
        if failures := [failure for search in searches for failure in search.failures]:
            yield f"The search skipped {len(failures)} tilings that fail. The first: {failures[0].problems[0].cause}"
        if any(row.own.workload.experts for row in rows):
            yield "The tokens are spread evenly over the experts."


def _without_spans(estimate: Estimate) -> Estimate:
    return replace(estimate, timing=estimate.timing._replace(spans=()))
