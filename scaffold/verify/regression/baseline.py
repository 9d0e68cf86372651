"""The faults that a tree has accepted for now, so that only new ones fail `verify --all`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from scaffold.check.baseline_file import BaselineFile, folder_of
from scaffold.errors import BadInput, Location, Problem
from scaffold.plan import apply, planned
from scaffold.verify.request import Request
from scaffold.verify.results import Fault, OperatorResult, Verdict

DEFAULT_NAME = ".coc-scaffold-verify-baseline.json"
_NOT_RUN = "not-run"


class FaultKey(NamedTuple):
    """It has no line number, rank or value, so it outlives edits to the files."""

    example: str
    case: str
    """Empty for a fault in the wiring, the build or the device code."""
    kind: str
    where: str
    """The files that the fault names. Without a case, also what it says."""

    def __str__(self) -> str:
        return f"{self.kind}{f' in {self.case}' * bool(self.case)}{f' ({self.where})' * bool(self.where)}"


_FILE = BaselineFile("verify --all", "faults", FaultKey._fields)


class BaselineChoice(NamedTuple):
    """The flags --baseline, --no-baseline and --update-baseline."""

    file: Path | None = None
    ignored: bool = False
    update: bool = False

    def check(self, request: Request, names: Sequence[str]) -> None:
        flags = ("--baseline", "--no-baseline", "--update-baseline")
        given = [Location(flag) for flag, value in zip(flags, self, strict=True) if value]
        if given and not request.regression:
            raise BadInput(Problem("A baseline lists the faults of the cases of --all.", "Add --all.", given[0]))
        if self.ignored and given[1:]:
            raise BadInput(Problem("It contradicts the other baseline flags.", "Give one of them.", Location(flags[1])))
        if self.update and (names or request.fail_fast or not request.checks):
            hint = "Leave the names, --fail-fast and --no-checks out of --update-baseline."
            raise BadInput(Problem("A baseline covers every fault of the whole tree.", hint))
        if self.update and self.file and (self.file.is_dir() or not self.file.parent.is_dir()):
            hint = "Name a file in a folder that exists."
            raise BadInput(Problem(f"The baseline cannot be written to {self.file}.", hint, Location(flags[0])))


def _key(example: str, case: str, fault: Fault) -> FaultKey:
    files = " ".join(sorted({site.file for site in fault.sites if not Path(site.file).is_absolute()}))
    summary = "" if case else _first_error_or_sentence(fault.message)
    return FaultKey(example, case, fault.kind, ": ".join(filter(None, (files, summary))))


def _first_error_or_sentence(message: str) -> str:
    """The compiler's first error, or else the first sentence, without line numbers."""
    error = re.search(r": (?:fatal )?error: (.*)", message)
    return error[1] if error else re.sub(r"(:\d+)+", "", re.split(r"\n|(?<=\.) ", message)[0])


def _keys(result: OperatorResult) -> Iterator[FaultKey]:
    yield from (_key(result.name, "", fault) for fault in result.faults)
    for case in result.cases:
        yield from (_key(result.name, case.id, fault) for fault in case.faults)
        if case.verdict is Verdict.NOT_RUN:
            yield FaultKey(result.name, case.id, _NOT_RUN, "")


def load(root: Path, file: Path | None) -> set[FaultKey]:
    """The faults in `file`, which must exist, or else those of the tree's own baseline if it has one."""
    path = file or root / DEFAULT_NAME
    return set(map(FaultKey._make, _FILE.load(path))) if file or path.exists() else set()


def update(root: Path, file: Path | None, results: Sequence[OperatorResult]) -> set[FaultKey]:
    """Writes the faults of these results, and returns them."""
    accepted, path = {key for result in results for key in _keys(result)}, file or root / DEFAULT_NAME
    planned(folder_of(root, path), lambda: _FILE.plan_write(root, path, accepted), then=apply)
    return accepted


def judged(result: OperatorResult, accepted: set[FaultKey]) -> OperatorResult:
    """The result with its known faults marked, and with those of the baseline that it no longer has."""

    def marked(case: str, faults: tuple[Fault, ...]) -> tuple[Fault, ...]:
        return tuple(replace(fault, known=_key(result.name, case, fault) in accepted) for fault in faults)

    cases = []
    for case in result.cases:
        faults = marked(case.id, case.faults)
        expected = case.verdict is Verdict.FAILED or FaultKey(result.name, case.id, _NOT_RUN, "") in accepted
        is_known = expected and case.verdict in (Verdict.FAILED, Verdict.NOT_RUN) and all(each.known for each in faults)
        cases.append(replace(case, faults=faults, verdict=Verdict.KNOWN if is_known else case.verdict))
    # A case that did not run, or that something new stopped, cannot show that its old fault is gone.
    open_cases = {case.id for case in cases if case.verdict in (Verdict.NOT_RUN, Verdict.FAILED)}
    unsure = open_cases | ({""} if result.unchecked or result.count(Verdict.NOT_RUN) else set())
    gone = {key for key in accepted if key.example == result.name and key.case not in unsure} - set(_keys(result))
    return replace(result, cases=tuple(cases), faults=marked("", result.faults), mended=tuple(map(str, sorted(gone))))
