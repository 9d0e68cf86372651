"""The errors that end a command, and the exit code of each."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    FAILED = 1
    BAD_INPUT = 2
    CANNOT_RUN = 3


@dataclass(frozen=True)
class Location:
    """A place in the user's input. `file` is a path as the user would write it, or a flag such as `--abbr`."""

    file: str
    line: int | None = None

    def __str__(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Problem:
    """One thing that is wrong, and what the user can do about it. Both are whole sentences."""

    cause: str
    hint: str
    where: Location | None = None

    def __str__(self) -> str:
        place = f"{self.where}: " if self.where else ""
        return f"{place}{self.cause}\n  {self.hint}"


class ScaffoldError(Exception):
    """Carries every problem that was found, so that the user can fix them all in one go."""

    exit_code = Exit.FAILED

    def __init__(self, *problems: Problem) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems


class Failed(ScaffoldError):
    """A check failed or a merge conflicts."""


class BadInput(ScaffoldError):
    """The input is wrong, and nothing was written."""

    exit_code = Exit.BAD_INPUT


class CannotRun(ScaffoldError):
    """A compiler, a device or a part of the simulator is missing. Never a pass."""

    exit_code = Exit.CANNOT_RUN


def refused_by_system(error: OSError) -> CannotRun:
    """A full disk or a vanished folder is no failed check, and needs no traceback."""
    where = Location(str(error.filename)) if error.filename else None
    cause = f"The system refused an operation: {error.strerror or error}."
    return CannotRun(Problem(cause, "Check the folder, your rights in it and the free space.", where))
