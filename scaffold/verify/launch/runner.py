"""Runs cases on a backend's ranks and judges each."""

from __future__ import annotations

import contextlib
import re
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from posixpath import basename

from scaffold.errors import Failed, Location, Problem
from scaffold.model import limits
from scaffold.model.arch import SYMMETRIC_BYTES
from scaffold.model.sizes import Tiling, Workload
from scaffold.sim import report as sim
from scaffold.sim.settings import EXIT_PEER, Settings
from scaffold.verify.backends import Backend
from scaffold.verify.cases.case import Case
from scaffold.verify.cases.planner import Planner
from scaffold.verify.data.files import CaseData
from scaffold.verify.launch.driver import problem_words, read_tilings, tiling_words
from scaffold.verify.launch.dry import DryRunner, once_request
from scaffold.verify.launch.ranks import RankCommand, Ranks, RanksFailed, free_address
from scaffold.verify.results import CaseResult, Fault, Verdict
from scaffold.verify.scratch import scratch_folder, scratch_space
from scaffold.verify.under_test import OperatorUnderTest

_CASES_PER_START = 48
"""The simulator's report grows with every launch, and is read after every case."""
_SIMULATOR_GRACE_SECONDS = 5
"""Simulated ranks stop by themselves when one fails, once each has said where it was."""
_DATA = "../data"
"""From a rank's working directory. Being relative, it has no spaces."""
_EARLIER = "earlier"
"""The folder, in that one, of the launch that goes before a case."""
_GUARDED_BYTES = 8 << 20
"""Where the stages are no larger, the driver watches the bytes after them."""
_LAUNCHES = 2
"""How often the driver launches each case."""


class Runner:
    """Use it in a `with` statement. It keeps the logs of failed runs, and all logs of the NPU backend."""

    def __init__(self, backend: Backend, tested: OperatorUnderTest) -> None:
        self.warnings: dict[Fault, None] = {}
        """What fails no case and still needs a look, in order."""
        self._backend, self._request, self._tested = backend, backend.request, tested
        self._contract = tested.contract(strict=backend.run_environment.simulated)
        self._elements: Counter[tuple[str, bool]] = Counter()
        self._data: CaseData | None = None
        self._earlier_data: CaseData | None = None
        self._other_files: set[str] = set()
        self._keep_logs = False
        with scratch_space():
            self.folder = Path(tempfile.mkdtemp(prefix=f"{basename(tested.name)}-", dir=scratch_folder("runs")))

    def __enter__(self) -> Runner:
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.folder / "data", ignore_errors=True)
        with contextlib.suppress(OSError):
            self.folder.rmdir()

    def undefined_shares(self) -> dict[str, float]:
        """For each output, the part of its elements so far that the reference left undefined, as 0 / 0 does."""
        counts = {name: (self._elements[name, False], self._elements[name, True]) for name, _ in self._elements}
        return {name: undefined / (undefined + defined) for name, (undefined, defined) in counts.items() if undefined}

    def run_example(self, program: Path, case: Case, *, trace: bool = False) -> CaseResult:
        started, data, w = time.monotonic(), self._prepare(case), case.workload
        address, arguments = free_address(), self._tested.arguments
        assert arguments

        def command(rank: int, _: int) -> list[object]:
            settings = (f"{name}={value!r}" for name, value in data.trial.scalars.items())
            own = arguments.values(case, rank, self._backend.devices, _DATA)
            return [program, w.ranks, rank, address, *own, *settings]

        with self._ranks(w.ranks, command, trace=trace, data_link=arguments.fixed_folder) as ranks:
            try:
                ranks.finish(self._request.timeout)
                faults = data.check_example(shared_files=not self._tested.generated)
                self._warn_of_other_files(data, ranks)
                return self._judge(case, started, ranks.folder, 0, faults, trace=trace)
            except RanksFailed as failure:
                return self._judge(case, started, ranks.folder, 0, failure, trace=trace)

    def run_harness(self, driver: Path, cases: Sequence[Case], *, trace: bool = False) -> Iterator[CaseResult]:
        """The cases share a rank count. One set of ranks serves them until a case does not pass."""
        yield from self._run_in_batches(driver, [case for case in cases if not case.large], trace=trace)
        yield from (self._run_large(driver, case) for case in cases if case.large)

    def _run_in_batches(self, driver: Path, cases: Sequence[Case], *, trace: bool) -> Iterator[CaseResult]:
        done = 0
        while done < len(cases):
            batch = cases[done : done + _CASES_PER_START]
            with self._drivers(driver, batch[0].workload.ranks, trace=trace) as ranks:
                launch = 0
                for number, case in enumerate(batch, 1):
                    own_launch = launch + bool(case.earlier)
                    result = self._serve(ranks, case, own_launch, last=number == len(batch), trace=trace)
                    done += 1
                    yield result
                    if result.faults:
                        break
                    if result.verdict is Verdict.PASSED:
                        launch = own_launch + _LAUNCHES

    def _run_large(self, driver: Path, case: Case) -> CaseResult:
        assert case.tiling
        started, op, request = time.monotonic(), self._tested.operator, self._request
        runner = DryRunner(driver, op.names.abbr, Settings(request.seed, request.cores), request.timeout)
        words = once_request(case.workload, case.dtype, case.tiling, op.pattern, op.slots)
        with runner.ask(words, case.workload.ranks) as answer:
            if answer.reply == "refused" and not self._must_accept(case):
                return CaseResult(case.id, Verdict.REFUSED, case.parameters)
            status, _, rest = answer.reply.partition(" ")
            faults = {"ok": [], "refused": [self._refusal()]}.get(status, [Fault("wiring", rest)])
            result = self._judge(case, started, answer.folder, 0, answer.failure or faults, trace=False)
            work, verb = ("mmads", "multiplying") if op.pattern.multiplies else ("links", "exchanging")
            is_alone = not op.pattern.multiplies and case.workload.ranks == 1
            if result.verdict is Verdict.PASSED and not (result.counters.get(work) or is_alone):
                idle = Fault("mismatch", f"The kernel ends without {verb} anything.")
                result = replace(result, verdict=Verdict.FAILED, faults=(idle,))
            return replace(result, counters={}, logs=None)  # It may be one rank's alone, and its folder goes.

    def search_space(self, driver: Path, workload: Workload) -> list[Tiling]:
        """The tilings that the harness's search would try: those that the operator's own check accepts."""
        with self._drivers(driver, workload.ranks) as ranks:
            try:
                status, _, rest = ranks.ask(f"search {problem_words(workload)}", self._request.timeout)[0].partition(
                    " "
                )
                ranks.finish(self._request.timeout)
            except RanksFailed as failure:
                status, rest = "failed", str(failure)
            if status != "ok":
                raise Failed(Problem(f"The tiling search did not start. {rest}", "Run `coc-scaffold verify` first."))
        return read_tilings(rest, self._tested.operator.tiles)

    def accepts(self, driver: Path, cases: Sequence[Case]) -> list[bool] | None:
        """What the operator's own check says to each. None if it gave no answer."""
        asked = [f"{c.workload.ranks} {problem_words(c.workload)} {tiling_words(c.tiling)}" for c in cases if c.tiling]
        with self._drivers(driver, 1) as ranks:
            try:
                (reply,) = ranks.ask(" ".join(["check", str(len(asked)), *asked]), self._request.timeout)
                ranks.finish(self._request.timeout)
            except RanksFailed:
                return None
        status, _, digits = reply.partition(" ")
        return [digit == "1" for digit in digits] if status == "ok" else None

    def _serve(self, ranks: Ranks, case: Case, launch: int, *, last: bool, trace: bool) -> CaseResult:
        started, data = time.monotonic(), self._prepare(case)
        try:
            replies = set(ranks.ask(self._run_request(case, data), self._request.timeout))
            if last:
                ranks.finish(self._request.timeout)
        except RanksFailed as failure:
            return self._judge(case, started, ranks.folder, launch, failure, trace=trace)
        if replies == {"refused"}:
            if not self._must_accept(case):
                return CaseResult(case.id, Verdict.REFUSED, case.parameters)
            faults = [self._refusal()]
        else:
            faults = self._read_replies(replies) or self._check_earlier() or data.check_driver(_LAUNCHES)
        return self._judge(case, started, ranks.folder, launch, faults, trace=trace)

    def _must_accept(self, case: Case) -> bool:
        """A real device may have as few cores as the smallest part, and refuse a tiling that needs more."""
        operator = self._tested.operator
        cores = self._backend.cores(operator.arch) if self._backend.run_environment.simulated else operator.arch.cores
        return self._tested.generated and not Planner(operator, cores).objections(case)

    def _refusal(self) -> Fault:
        message = "CheckCocTilingParams refuses this case, which the spec allows."
        return Fault("refused", message, sites=(self._tested.host_line("CheckCocTilingParams"),))

    def _read_replies(self, replies: set[str]) -> list[Fault]:
        faults, slots = [], self._tested.operator.slots
        by_hand = {slot + 3 for slot, name in self._tested.operator.slots_in_use if not name}
        for status, _, rest in (reply.partition(" ") for reply in sorted(replies)):
            if status != "ok":
                faults.append(Fault("wiring", rest or status))
                continue
            tensors, _, overran = rest.partition(" ")
            if unknown := sorted({*by_hand, *range(len(slots), int(tensors))}):
                message = (
                    f"KernelParams holds {tensors} tensors, and the spec describes {sum(map(bool, slots))}. "
                    f"Whatever the kernel writes to {', '.join(f'customPtrs[{slot - 3}]' for slot in unknown)} was not "
                    "compared. Declare such a tensor under `tensors`."
                )
                self._warn("not-compared", message, "SetKernelParams")
            if overran:
                message = (
                    "The kernel writes more of the symmetric buffer than the spec's limits count. "
                    "Unless CheckCocTilingParams counts that too, a large problem will run past the buffer's end."
                )
                self._warn("overrun", message, "symmetricBytes")
        return faults

    def _warn(self, kind: str, message: str, word_in_host: str) -> None:
        self.warnings[Fault(kind, message, sites=(self._tested.host_line(word_in_host),))] = None

    def _check_earlier(self) -> list[Fault]:
        faults = self._earlier_data.check_driver(1) if self._earlier_data else []
        return [replace(fault, message=f"In the earlier launch, {fault.message}") for fault in faults]

    def _warn_of_other_files(self, data: CaseData, ranks: Ranks) -> None:
        """Warns of files that the spec does not describe, in the data folder or in the ranks' working directory."""
        folder = self.folder / "data"
        written = {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}
        written -= data.known_files(shared_files=not self._tested.generated)
        written |= {path.name for path in ranks.folder.iterdir() if path.suffix not in (".log", ".jsonl", "")}
        families: dict[str, list[str]] = {}  # One warning serves a file's copies for all ranks, in all cases.
        for name in sorted(written):
            families.setdefault(re.sub(r"\d+", "0", name), []).append(name)
        for family in sorted(families.keys() - self._other_files):
            names = ", ".join(families[family])
            message = f"The example writes {names}, which the spec does not describe and nothing compared."
            self.warnings[Fault("not-compared", message)] = None
        self._other_files |= families.keys()

    def _run_request(self, case: Case, data: CaseData) -> str:
        assert case.tiling
        operator = self._tested.operator
        jobs = [(case, data, _LAUNCHES, _DATA)]
        if case.earlier and self._earlier_data:
            jobs.insert(0, (case.earlier, self._earlier_data, 1, f"{_DATA}/{_EARLIER}"))
        # A hand-written operator may count on the harness's zeros. Ours must not, and the simulator's checks know
        # better than poison does what was never written.
        tracked = self._tested.generated and self._backend.run_environment.simulated and self._request.checks
        cores = self._backend.cores(operator.arch)
        stages = max(limits.buffers(operator, job.workload, case.tiling, cores)[-1].needed for job, *_ in jobs)
        poison = min(stages, SYMMETRIC_BYTES) if self._tested.generated and not tracked else 0
        guard = stages if self._tested.generated and stages <= _GUARDED_BYTES else 0
        words: list[object] = ["run", int(not tracked), poison, guard, len(jobs)]
        for job, its_data, launches, folder in jobs:
            outputs = [f"{slot} {its_data.size(tensor)}" for slot, tensor in its_data.slots()]
            words += [job.dtype.code, problem_words(job.workload), tiling_words(case.tiling), launches, folder]
            words += [len(outputs), *outputs]
        return " ".join(map(str, words))

    def _prepare(self, case: Case) -> CaseData:
        folder, contract, seed = self.folder / "data", self._contract, self._request.seed
        earlier = case.earlier and contract.trial_of(case.earlier)
        prepared = (self._data and self._data.trial, self._earlier_data and self._earlier_data.trial)
        if self._data and case.tiling and prepared == (contract.trial_of(case), earlier):
            for data in filter(None, (self._data, self._earlier_data)):
                data.clear_outputs()
            return self._data
        self._data = self._earlier_data = None  # Their arrays go before the next ones are made.
        shutil.rmtree(folder, ignore_errors=True)
        with scratch_space():
            folder.mkdir()
            self._data = CaseData(contract, contract.trial_of(case), seed, folder)
            self._elements.update(self._data.elements())
            if earlier:
                (folder / _EARLIER).mkdir()
                # With another seed, so that what it leaves behind does not happen to be right for the case.
                self._earlier_data = CaseData(contract, earlier, seed + 1, folder / _EARLIER)
        return self._data

    def _drivers(self, driver: Path, count: int, *, trace: bool = False) -> contextlib.AbstractContextManager[Ranks]:
        address, abbr, devices = free_address(), self._tested.operator.names.abbr, self._backend.devices
        return self._ranks(count, lambda rank, fd: [driver, abbr, count, rank, address, devices[rank], fd], trace=trace)

    @contextlib.contextmanager
    def _ranks(self, count: int, command: RankCommand, *, trace: bool, data_link: str = "") -> Iterator[Ranks]:
        """`data_link` is a name in the ranks' working directory that is to lead to the data."""
        folder = Path(tempfile.mkdtemp(prefix=f"r{count}-", dir=self.folder))
        if data_link:
            (folder / data_link).symlink_to(_DATA)
        grace = _SIMULATOR_GRACE_SECONDS if self._backend.run_environment.simulated else 0
        self._keep_logs = self._backend.keeps_logs
        try:
            with Ranks(count, command, folder, self._backend.environment(folder, trace=trace), grace) as ranks:
                yield ranks
        finally:
            if not self._keep_logs:
                shutil.rmtree(folder, ignore_errors=True)

    def _judge(
        self, case: Case, started: float, folder: Path, launch: int, outcome: list[Fault] | RanksFailed, *, trace: bool
    ) -> CaseResult:
        """`launch` is the first of this case among all that these ranks have made."""
        observed = sim.read_report(folder)
        findings = [each for each in observed.findings if each.severity == "error" or self._tested.generated]
        self.warnings.update({_warning(each): None for each in observed.findings if each not in findings})
        faults = [fault_of(finding) for finding in findings]
        if not isinstance(outcome, RanksFailed):
            faults += outcome
        elif not observed.errors:  # Otherwise the simulator has said why the ranks ended.
            bystanders = outcome.exited_with(EXIT_PEER) if self._backend.run_environment.simulated else set()
            faults += [fault for fault in outcome.faults if fault.rank not in bystanders] or outcome.faults
        if trace and self._request.trace:
            sim.write_trace(folder, self._request.trace, launch)
        verdict = Verdict.NOT_RUN if observed.gaps else Verdict.FAILED if faults else Verdict.PASSED
        self._keep_logs |= bool(faults)
        return CaseResult(
            case.id,
            verdict,
            case.parameters,
            tuple(faults),
            seconds=time.monotonic() - started,
            counters=observed.launches[launch].as_json() if launch < len(observed.launches) else {},
            rerun=self._request.rerun(self._tested.name, self._backend.run_environment.backend, case.id),
            logs=folder if self._keep_logs else None,
            dump=self._dump(case),
        )

    def _dump(self, case: Case) -> Path | None:
        if not (self._request.dump and self._data):
            return None
        if self._earlier_data and self._earlier_data.is_wrong:
            self._earlier_data.dump(self._request.dump / case.id / _EARLIER)
        return self._data.dump(self._request.dump / case.id)


def _warning(finding: sim.SimulatorFinding) -> Fault:
    """Without the rank and the core, so that it is told once however many cases show it."""
    return Fault(finding.kind, finding.message, sites=fault_of(finding).sites)


def fault_of(finding: sim.SimulatorFinding) -> Fault:
    sites = dict.fromkeys(Location(*side.where) for side in finding.sides if side.where)
    message = "\n".join([finding.message, *map(str, finding.sides)])
    return Fault(finding.kind, message, finding.sides[0].rank if finding.sides else None, tuple(sites))
