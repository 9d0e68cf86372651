"""What a verification found, as plain values. Every backend fills these in, and every report reads them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from scaffold.errors import Exit, Location

BINDING_CASE = "torch"
"""The case that tests an operator's PyTorch binding."""


class Verdict(str, Enum):
    PASSED = "passed"
    FAILED = "failed"
    REFUSED = "refused"
    """A hand-written operator's own check declined the case, as it may. Neither a pass nor a failure."""
    NOT_RUN = "not_run"
    """A tool or a part of the simulator is missing, or an earlier failure left nothing to run."""
    KNOWN = "known_fault"
    """It did not pass, in a way that the baseline of `--all` lists. That is not a pass, and it fails no run."""


@dataclass(frozen=True)
class Fault:
    kind: str
    """One word for scripts: wiring, build, script, binding, device, mismatch, crash, timeout, race, deadlock..."""
    message: str
    rank: int | None = None
    sites: tuple[Location, ...] = ()
    """The source lines involved, relative to the checkout where they are in it."""
    known: bool = False
    """Whether the baseline of `--all` lists it."""


@dataclass(frozen=True)
class CaseResult:
    id: str
    """What `--case` takes."""
    verdict: Verdict
    parameters: Mapping[str, object] = field(default_factory=dict)
    """The shape, dtype, tiling and so on, as JSON values."""
    faults: tuple[Fault, ...] = ()
    seconds: float = 0.0
    counters: Mapping[str, object] = field(default_factory=dict)
    rerun: str = ""
    """A shell command that runs just this case."""
    logs: Path | None = None
    dump: Path | None = None
    """The folder with its arrays, if they were asked for."""


@dataclass(frozen=True)
class Inspection:
    """What a backend found by reading the programs that it built."""

    faults: tuple[Fault, ...] = ()
    notes: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    """Why a part of it could not run."""


@dataclass(frozen=True)
class OperatorResult:
    name: str
    cases: tuple[CaseResult, ...] = ()
    faults: tuple[Fault, ...] = ()
    """The faults that belong to no case: in the wiring, the build, the data script or the device check."""
    notes: tuple[str, ...] = ()
    """What was left out, and lesser remarks."""
    compiled: int = 0
    """Programs that were not in the cache."""
    review: str = ""
    """Markdown for the reviewer: the spec, the files and the hand edits."""
    run_environment: RunEnvironment | None = None
    """None if it ran in the report's own environment."""
    spec: Mapping[str, object] = field(default_factory=dict)
    """The pattern, architecture, dtypes and epilogue, as JSON values."""
    unchecked: tuple[str, ...] = ()
    """Why a check that belongs to no case could not run. With any of these the operator does not pass."""
    warnings: tuple[Fault, ...] = ()
    """What fails nothing and still needs a look. Every format shows these prominently."""
    mended: tuple[str, ...] = ()
    """The faults in the baseline that it no longer has."""
    estimate: str = ""
    """Markdown for the reviewer: its estimated time."""
    binding_left_out: str = ""
    """If it has a PyTorch binding and that case was not tried: why."""

    @property
    def verdict(self) -> Verdict:
        verdicts = [case.verdict for case in self.cases] + [Verdict.NOT_RUN for _ in self.unchecked]
        return _overall([*verdicts, *(Verdict.KNOWN if fault.known else Verdict.FAILED for fault in self.faults)])

    def count(self, verdict: Verdict) -> int:
        return sum(case.verdict is verdict for case in self.cases)


@dataclass(frozen=True)
class RunEnvironment:
    """Where the cases ran."""

    backend: str
    simulated: bool
    description: str
    """Completes "ran on ..."."""
    caveat: str
    """A sentence on what a pass there does not prove."""

    @classmethod
    def joined(cls, environments: Iterable[RunEnvironment]) -> RunEnvironment:
        """For a run whose operators ran in different places. It counts as simulated if any part of it was."""
        distinct = list(dict.fromkeys(environments))
        return cls(
            distinct[0].backend if len({each.backend for each in distinct}) == 1 else "mixed",
            any(each.simulated for each in distinct),
            " and ".join(each.description for each in distinct),
            next((each for each in distinct if each.simulated), distinct[0]).caveat,
        )


@dataclass(frozen=True)
class VerifyReport:
    run_environment: RunEnvironment
    seed: int
    operators: tuple[OperatorResult, ...]
    seconds: float = 0.0
    narrowed_by: tuple[str, ...] = ()
    """The flags that made this run prove less than a default one."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """The examples that `--all` did not try, each with the reason."""
    gone: tuple[str, ...] = ()
    """The examples that have faults in the baseline, and that `--all` no longer runs."""

    def environment_of(self, operator: OperatorResult) -> RunEnvironment:
        return operator.run_environment or self.run_environment

    @property
    def verdict(self) -> Verdict:
        return _overall(operator.verdict for operator in self.operators)

    @property
    def exit_code(self) -> Exit:
        codes = {Verdict.PASSED: Exit.OK, Verdict.KNOWN: Exit.OK, Verdict.FAILED: Exit.FAILED}
        return codes.get(self.verdict, Exit.CANNOT_RUN)


def _overall(verdicts: Iterable[Verdict]) -> Verdict:
    """A pass needs something that ran, and nothing that should have run and did not."""
    seen = set(verdicts)
    if Verdict.FAILED in seen:
        return Verdict.FAILED
    if Verdict.KNOWN in seen and Verdict.NOT_RUN not in seen:
        return Verdict.KNOWN
    return Verdict.PASSED if seen - {Verdict.REFUSED} == {Verdict.PASSED} else Verdict.NOT_RUN
