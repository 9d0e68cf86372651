"""Times any example that the harness knows, with or without a spec."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from scaffold.checkout import Checkout, TouchPoints
from scaffold.checkout.example import Example, find_example, method_body
from scaffold.checkout.index import TreeIndex
from scaffold.checkout.points.harness import Registrations
from scaffold.errors import BadInput, CannotRun, Failed, Location, Problem
from scaffold.library.descriptions import description_of
from scaffold.model.dtypes import INPUT_DTYPES, DType
from scaffold.model.names import Names
from scaffold.model.operator import Operator
from scaffold.model.patterns import PATTERNS
from scaffold.model.patterns.base import Pattern
from scaffold.model.sizes import Tiling, Workload
from scaffold.sim.report import read_report
from scaffold.sim.settings import Settings
from scaffold.sim.timing.costs import Chip
from scaffold.sim.timing.replay import Timing, replay
from scaffold.verify.backends.sim import SimBackend
from scaffold.verify.launch.driver import harness_of, problem_words, read_tilings
from scaffold.verify.launch.dry import Answer, DryRunner, once_request
from scaffold.verify.request import Request
from scaffold.verify.under_test import find_operators, missing_catlass


class Refused(Failed):
    """The operator's CheckCocTilingParams does not accept the shape with the tiling."""


class Timer:
    """It builds the example for a type when that is first used. Several threads may use one timer."""

    def __init__(
        self,
        checkout: Checkout,
        name: str,
        chip: Chip,
        progress: Callable[[str], None] = lambda message: None,
        timeout: float = 300,
    ) -> None:
        if problem := missing_catlass(checkout):
            raise CannotRun(problem)
        self.chip, self._timeout = chip, timeout
        self.example = example = find_example(checkout, name)
        has_spec = checkout.has(f"{example.folder}/operator.yaml")
        self.operator: Operator | None = find_operators(checkout, [example.name])[0].operator if has_spec else None
        self.names = self.operator.names if self.operator else _names_in_harness(example)
        self.arch = self.operator.arch if self.operator else example.arch
        if self.arch != chip.arch:
            cause = f"{example.name} is for {self.arch.title}, and {chip.title} cannot run it."
            raise BadInput(Problem(cause, "Choose a chip of that architecture.", Location("--chip")))
        self.dtypes = self.operator.dtypes if self.operator else _registered_dtypes(example, self.names)
        description = description_of(example.name)
        described = PATTERNS[description.pattern] if description and description.follows_pattern else None
        self.pattern: Pattern | None = self.operator.pattern if self.operator else described
        """None for an example with no spec whose maths is not known."""
        # Some examples have a pattern's maths, but token tables of another form. Those keep their own.
        has_usual_tables = self.operator or (description and "local_tokens" in description.reads)
        self._routed = self.pattern if has_usual_tables else None
        needs_no_values = self.pattern and (self._routed or not self.pattern.grouped)
        self._data_dir = "missing" if needs_no_values and _ignores_missing_files(example) else "-"
        self._backend = SimBackend(Request(backend="sim", progress=progress))
        self._runners: dict[DType, DryRunner] = {}

    def tilings(self, workload: Workload, dtype: DType | None = None) -> list[Tiling]:
        """The tilings of the harness's search that the operator accepts."""
        with self._ask(f"search {problem_words(workload)}", workload, dtype or self.dtypes[0]) as answer:
            return read_tilings(answer.reply.partition(" ")[2], self.operator.tiles if self.operator else ())

    def time(self, workload: Workload, dtype: DType, tiling: Tiling, *, spans: bool = False) -> Timing:
        """Raises Refused; Failed if the kernel hangs or leaves its memory; CannotRun for a gap in the simulator."""
        with self.record(workload, dtype, tiling) as folder:
            return replay(folder, self.chip.costs, spans=spans)

    @contextlib.contextmanager
    def record(self, workload: Workload, dtype: DType, tiling: Tiling) -> Iterator[Path]:
        """A folder for `replay`, which lasts as long as the `with` statement."""
        slots = self.operator.slots if self.operator else self.pattern.tensors if self.pattern else ()
        request = once_request(workload, dtype, tiling, self._routed, slots, self._data_dir)
        with self._ask(request, workload, dtype) as answer:
            if not any(answer.folder.glob("*.events")):
                cause = f"{self.example.name} launches no kernel for {_shown(workload)}."
                raise Failed(Problem(cause, "Try other layouts of A and B."))
            yield answer.folder

    @contextlib.contextmanager
    def _ask(self, request: str, workload: Workload, dtype: DType) -> Iterator[Answer]:
        with self.build(dtype).ask(request, workload.ranks) as answer:
            name, report = self.example.name, read_report(answer.folder)
            if report.gaps:
                raise CannotRun(Problem(f"{name} cannot be timed.\n{report.gaps[0]}", "Measure it with `bench`."))
            if answer.reply == "refused":
                cause = f"CheckCocTilingParams of {name} refuses {_shown(workload)} with this tiling."
                raise Refused(Problem(cause, "Choose another shape."))
            if not answer.reply.startswith("ok"):
                reason = report.errors[0] if report.errors else answer.failure or answer.reply.partition(" ")[2]
                cause = f"{name} does not run with {_shown(workload)}:\n{reason}"
                raise Failed(Problem(cause, "Fix that first. `coc-scaffold verify` says more about it."))
            yield answer

    def build(self, dtype: DType) -> DryRunner:
        """Raises Failed with the compiler's words."""
        if dtype not in self._runners:
            target = harness_of(self.example.checkout, self.names, self.arch, [dtype])
            driver = self._backend.build(replace(target, optimised=True)).executable
            settings = Settings(cores=self.chip.cores, records=True)
            self._runners[dtype] = DryRunner(driver, self.names.abbr, settings, self._timeout)
        return self._runners[dtype]


def _shown(w: Workload) -> str:
    return f"M, N, K {w.m}, {w.n}, {w.k} on {w.ranks} ranks"


def _ignores_missing_files(example: Example) -> bool:
    """Upstream's host classes do. Given no folder, they fill each tensor on the host, which can take gigabytes."""
    body = method_body(example.host.registered.source, "AllocateDeviceSpace")[1] if example.host else b""
    unchecked = re.findall(rb"[;{}]\s*ReadFile\s*\(", body)
    return 0 < len(unchecked) == body.count(b"ReadFile") and not example.is_generated


def _names_in_harness(example: Example) -> Names:
    index = TreeIndex(example.checkout)
    if abbreviations := index.abbreviations.get(example.name):
        return Names(example.name, abbreviations[0], example.pascal, index.enumerators[example.name][0])
    cause = f"{example.name} is not in the dynamic-tiling harness, through which it would be launched."
    raise BadInput(
        Problem(cause, f"Add it with `coc-scaffold wire {example.name} --abbr A`.", Location(example.folder))
    )


def _registered_dtypes(example: Example, names: Names) -> tuple[DType, ...]:
    entries = TouchPoints(example.checkout).one(Registrations).entries()
    keys = {entry.key for entry in entries if "RDMA_TRANSPORT" not in entry.guard.split()}
    if dtypes := tuple(dtype for dtype in INPUT_DTYPES.values() if f"{names.enum} {dtype.enum}" in keys):
        return dtypes
    cause = (
        f"The harness has no launch function of {example.name} for any of {', '.join(INPUT_DTYPES)}, unless with RDMA."
    )
    raise CannotRun(Problem(cause, "Choose another example.", Location(example.checkout.launch_map)))
