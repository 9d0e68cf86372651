"""The faults that a tree has accepted for now, so that only new ones fail `verify --all`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from scaffold.errors import BadInput, Location, Problem
from scaffold.plan import Draft, Plan, apply, planned
from scaffold.verify.request import Request
from scaffold.verify.results import Fault, OperatorResult, Verdict

DEFAULT_NAME = ".coc-scaffold-verify-baseline.json"
_VERSION = 1
_NOT_RUN = "not-run"
_HINT = "Write it again with `coc-scaffold verify --all --update-baseline`."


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
    said = "" if case else _first_error_or_sentence(fault.message)
    return FaultKey(example, case, fault.kind, ": ".join(filter(None, (files, said))))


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
    if not (file or path.exists()):
        return set()
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] != _VERSION:
            cause = f"This baseline has format {stored['version']}, and this tool reads format {_VERSION}."
            raise BadInput(Problem(cause, "Upgrade coc-scaffold.", Location(str(path))))
        return {FaultKey(*(str(each[field]) for field in FaultKey._fields)) for each in stored["faults"]}
    except OSError as error:
        raise BadInput(Problem(f"Cannot read the baseline: {error.strerror}.", _HINT, Location(str(path)))) from None
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        where = Location(str(path), getattr(error, "lineno", None))
        raise BadInput(Problem("This is not a baseline of `verify`.", _HINT, where)) from None


def update(root: Path, file: Path | None, results: Sequence[OperatorResult]) -> set[FaultKey]:
    """Writes one fault to a line, sorted, so that changes to the file merge and review well. Returns those faults."""
    accepted = {key for result in results for key in _keys(result)}
    lines = ",\n".join(f"  {json.dumps(key._asdict())}" for key in sorted(accepted))
    path = (file or root / DEFAULT_NAME).resolve()
    root = root if path.is_relative_to(root) else path.parent

    def plan() -> Plan:
        draft = Draft(root)
        draft.write(path.relative_to(root).as_posix(), f'{{"version": {_VERSION}, "faults": [\n{lines}\n]}}\n'.encode())
        return draft.plan()

    planned(root, plan, then=apply)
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
