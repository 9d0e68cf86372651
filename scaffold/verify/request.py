"""What the user asked `verify` to do."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from scaffold.errors import BadInput, Location, Problem
from scaffold.model.arch import CORE_COUNTS, MAX_RANKS

_MAX_SEED = 2**32 - 1


def parse_devices(text: str | None) -> tuple[int, ...]:
    if text is None:
        return ()
    words = re.split("[,，]", text)
    devices = tuple(int(word) for word in words if re.fullmatch(r"\s*[0-9]{1,4}\s*", word))
    if len(set(devices)) < len(words) or len(devices) > MAX_RANKS:
        hint = f"Give 1 to {MAX_RANKS} different numbers, such as 0,1."
        raise BadInput(Problem(f"{text!r} is not a list of devices.", hint, Location("--devices")))
    return devices


def _silent(message: str) -> None:
    pass


@dataclass(frozen=True)
class Request:
    backend: str = "auto"
    devices: tuple[int, ...] = ()
    ranks: tuple[int, ...] = ()
    """Empty for the spec's rank counts."""
    shapes: Path | None = None
    timeout: float = 300.0
    """Seconds that one case may take."""
    seed: int = 0
    cores: int | None = None
    checks: bool = True
    trace: Path | None = None
    dump: Path | None = None
    """The folder for each case's arrays."""
    case: str | None = None
    quick: bool = False
    large: bool = False
    regression: bool = False
    """--all: a few cases for each of the checkout's examples."""
    against: str | None = None
    """The example whose outputs the operator must give, from the same inputs."""
    fail_fast: bool = False
    spec: Path | None = None
    root: Path | None = None
    """The --root that the user gave, which the rerun command repeats."""
    progress: Callable[[str], None] = _silent

    def __post_init__(self) -> None:
        problems = [
            Problem(f"{value} cannot be used.", f"Give {wanted}.", Location(flag))
            for flag, value, wanted in self._bad_values()
        ]
        if self.case and (self.ranks or self.shapes or self.quick):
            hint = "Leave out --ranks, --shapes and --quick."
            problems.append(Problem("A case has its own shape and ranks.", hint, Location("--case")))
        if self.large and (self.quick or self.shapes or self.dump or self.trace or self.backend == "npu"):
            cause = "It has shapes of its own, and runs on the simulator without computing any value."
            hint = "Leave out --quick, --shapes, --dump, --trace and --backend npu."
            problems.append(Problem(cause, hint, Location("--large")))
        own_cases = (self.case, self.ranks, self.shapes, self.quick, self.large, self.spec, self.dump, self.trace)
        if self.regression and any(own_cases):
            hint = "Leave out --case, --ranks, --shapes, --quick, --large, --spec, --dump and --trace."
            problems.append(Problem("It has cases of its own, which a baseline names.", hint, Location("--all")))
        if self.against and (self.case or self.quick or self.large or self.regression or self.dump or self.trace):
            hint = "Leave out --case, --quick, --large, --all, --dump and --trace."
            problems.append(Problem("It takes its inputs from the other example.", hint, Location("--against")))
        if problems:
            raise BadInput(*problems)

    def _bad_values(self) -> Iterator[tuple[str, object, str]]:
        """Each one's flag, the value as given, and what the flag takes."""
        for count in self.ranks:
            if not 1 <= count <= MAX_RANKS:
                yield "--ranks", count, f"a number from 1 to {MAX_RANKS}"
        if not self.timeout > 0:  # NaN fails this too.
            yield "--timeout", f"{self.timeout:g}", "a positive number of seconds"
        if not 0 <= self.seed <= _MAX_SEED:
            yield "--seed", self.seed, f"a number from 0 to {_MAX_SEED}"
        if self.cores not in (None, *CORE_COUNTS):
            yield "--cores", self.cores, f"one of {', '.join(map(str, CORE_COUNTS))}"
        if self.trace and (self.trace.is_dir() or not self.trace.parent.is_dir()):
            yield "--trace", repr(str(self.trace)), "a file in a folder that exists"

    @property
    def has_default_cases(self) -> bool:
        return not (self.case or self.shapes or self.quick or self.large or self.regression or self.against)

    @property
    def narrowed_by(self) -> tuple[str, ...]:
        """The flags that make this run prove less than a default one."""
        flags = {
            "--quick": self.quick,
            "--large": self.large,
            "--all": self.regression,
            "--against": self.against,
            "--case": self.case,
            "--shapes": self.shapes,
            "--ranks": self.ranks,
            "--devices": self.devices,
            "--no-checks": not self.checks,
        }
        return tuple(flag for flag, given in flags.items() if given)

    def rerun(self, name: str, backend: str, case: str) -> str:
        """The command that runs just one case of this request again."""
        options = {
            "--root": self.root,
            "--spec": self.spec,
            "--backend": backend,
            "--devices": ",".join(map(str, self.devices)),
            "--seed": self.seed,
            "--cores": self.cores,
            "--dump": self.dump,
            "--case": case,
        }
        words = [str(word) for option in options.items() if option[1] for word in option]
        flags = {"--no-checks": not self.checks, "--large": "-large-" in case}
        return shlex.join(["coc-scaffold", "verify", name, *words, *(flag for flag, on in flags.items() if on)])
