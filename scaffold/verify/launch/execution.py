"""Takes a list of cases through their builds and runs."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from scaffold.counting import Counted
from scaffold.errors import Failed
from scaffold.sim.build import NotModelled
from scaffold.verify.backends import Backend, Target
from scaffold.verify.cases.case import Case
from scaffold.verify.cases.planner import Planner
from scaffold.verify.checks.tiling_limits import check_tiling_limits
from scaffold.verify.launch.runner import Runner
from scaffold.verify.results import CaseResult, Fault, Inspection, OperatorResult, Verdict
from scaffold.verify.under_test import OperatorUnderTest

_T = TypeVar("_T")
_SHARE_WORTH_A_NOTE = 0.0005
_PROGRESS_LINES = 64
"""A longer list of cases shows only some of those that pass."""


def _in_the_background(job: Callable[[], _T], niceness: int = 0) -> Future[_T]:
    """On Linux, `niceness` applies to the one thread and to the programs that it starts."""
    worker = ThreadPoolExecutor(1, initializer=os.nice, initargs=(niceness,))
    future = worker.submit(job)
    worker.shutdown(wait=False)
    return future


class Execution:
    """Builds what the cases need, the example first, and runs them."""

    def __init__(self, tested: OperatorUnderTest, backend: Backend, *, inspects: bool = True) -> None:
        """Without `inspects`, the backend does not read the programs that it has built."""
        self._inspects = inspects
        self._tested, self._backend, self._request = tested, backend, backend.request
        self._compiled = 0
        self._built: list[Target] = []
        self._driver: Path | None = None
        self._inspection: Future[Inspection] | None = None

    def run(self, cases: Sequence[Case], *, skip: bool = False, probes_limits: bool = False) -> OperatorResult:
        """`probes_limits` also tries the operator's own check at each of the spec's limits, once the cases have run."""
        done: dict[str, CaseResult] = {}
        faults: list[Fault] = []
        warnings: list[Fault] = []
        notes = []
        with Runner(self._backend, self._tested) as runner:
            try:
                for result in () if skip else self._results(runner, cases):
                    done[result.id] = result
                    self._show(result, len(done), len(cases))
                    if self._ends_the_run(result):
                        break
                else:
                    faults, warnings = self._check_limits(runner) if probes_limits else ([], [])
            except Failed as error:
                faults = [Fault("build", str(problem)) for problem in error.problems]
            except NotModelled as gap:  # Its cases count as not run, and the other operators still get their turn.
                notes.append(str(gap))
        through_harness = [done[case.id].verdict for case in cases if case.tiling and case.id in done]
        if len(through_harness) > 1 and set(through_harness) == {Verdict.REFUSED}:
            faults.append(Fault("wiring", "CheckCocTilingParams refuses every case, so the harness can run none."))
        if self._request.trace and (traced := self._traced(cases)).id in done:
            notes.append(f"{self._request.trace} is the trace of {traced.id}. Its clock is logical, and not time.")
        for name, share in runner.undefined_shares().items():
            text = f"{share:.1%} of {name} was not compared: the maths is not defined there, as for 0 / 0 or log(-1)."
            if share == 1:
                faults.append(Fault("not-compared", f"{text} Guard it with max, abs or where."))
            elif share >= _SHARE_WORTH_A_NOTE:
                notes.append(text)
        inspection = self._inspect(failed=any(result.faults for result in done.values()))
        faults += inspection.faults
        notes += inspection.notes
        results = [*done.values()]
        results += [CaseResult(case.id, Verdict.NOT_RUN, case.parameters) for case in cases if case.id not in done]
        return OperatorResult(
            self._tested.name,
            tuple(results),
            tuple(faults),
            tuple(notes),
            self._compiled,
            unchecked=inspection.unchecked,
            warnings=(*runner.warnings, *warnings),
        )

    def _check_limits(self, runner: Runner) -> tuple[list[Fault], list[Fault]]:
        if self._driver is None:
            return [], []
        planner = Planner(self._tested.operator, self._backend.cores(self._tested.operator.arch))
        return check_tiling_limits(runner, self._driver, planner, self._tested)

    def _inspect(self, *, failed: bool) -> Inspection:
        """It starts only when all is built, so that it does not hold up the first verdict."""
        if self._inspection:
            return self._inspection.result()
        if not (self._built and self._inspects) or (failed and self._request.fail_fast):
            return Inspection()
        return self._backend.inspect(list(self._built))

    def _results(self, runner: Runner, cases: Sequence[Case]) -> Iterator[CaseResult]:
        """The example comes first: it has one kernel to compile, so it gives the earliest verdict."""
        traced = self._traced(cases) if self._request.trace else None
        batches: dict[tuple[int, bool], list[Case]] = {}
        for case in cases:
            if case.tiling:
                batches.setdefault((case.workload.ranks, case == traced), []).append(case)

        def build_harness() -> Path:
            return self._build(self._tested.harness({case.dtype for case in cases if case.tiling}))

        # Simulated ranks take turns, which leaves processors free for what is needed later.
        looks_ahead = self._backend.run_environment.simulated and not self._request.fail_fast
        harness: Future[Path] | None = None
        if examples := [case for case in cases if not case.tiling]:
            program = self._build(self._tested.example())
            for case in examples:
                yield runner.run_example(program, case, trace=case == traced)
                if looks_ahead and batches and harness is None:
                    harness = _in_the_background(build_harness)
        if batches:
            driver = self._driver = harness.result() if harness else build_harness()
            if looks_ahead and self._inspects:
                self._inspection = _in_the_background(lambda: self._backend.inspect(self._built), niceness=10)
            for (_, trace), batch in batches.items():
                yield from runner.run_harness(driver, batch, trace=trace)

    def _traced(self, cases: Sequence[Case]) -> Case:
        """The case to trace: the one with the most rounds to overlap, on the fewest ranks."""
        return min(cases, key=lambda case: (case.workload.ranks, case.tiling.comm.interval if case.tiling else 1 << 30))

    def _build(self, target: Target) -> Path:
        self._request.progress(f"{self._tested.name}: building the {'harness' if target.harness else 'example'}")
        built = self._backend.build(target)
        self._compiled += built.compiled
        self._built.append(target)
        return built.executable

    def _ends_the_run(self, result: CaseResult) -> bool:
        """After a hang or a gap in the simulator, the other cases would only take as long to say the same."""
        hung = any(fault.kind == "timeout" for fault in result.faults)
        return hung or result.verdict is Verdict.NOT_RUN or (self._request.fail_fast and bool(result.faults))

    def _show(self, result: CaseResult, number: int, total: int) -> None:
        if not result.faults and number % (1 + total // _PROGRESS_LINES) and number < total:
            return
        line = f"{result.id}: {result.verdict.value.replace('_', ' ')}"
        for fault in result.faults[:1]:
            summary = fault.message.partition("\n")[0]
            line += f": {fault.kind}: {summary}" + "".join(f" ({site})" for site in fault.sites[:1])
        self._request.progress(Counted(number, total, line, routine=result.verdict is Verdict.PASSED))
