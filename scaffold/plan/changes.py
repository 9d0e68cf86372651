"""A plan, and the draft that collects one."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from scaffold.errors import BadInput, Location, Problem

Status = Literal["create", "update", "delete", "identical", "conflict"]


class Change(NamedTuple):
    path: str
    """Relative to the root, with forward slashes and no symbolic link in it."""
    before: bytes | None
    after: bytes | None
    """None on either side means that there is no such file."""
    executable: bool = False

    @property
    def status(self) -> Status:
        if self.before == self.after:
            return "identical"
        if self.before is None:
            return "create"
        return "delete" if self.after is None else "update"


class Plan(NamedTuple):
    root: Path
    changes: tuple[Change, ...]
    notes: tuple[str, ...] = ()
    """Sentences for the user, such as the next step."""
    conflicts: tuple[Problem, ...] = ()
    """Places that the user has to settle. A command that reports one exits 1."""

    @property
    def writes(self) -> tuple[Change, ...]:
        return tuple(change for change in self.changes if change.before != change.after)

    def status(self, change: Change) -> Status:
        clashes = any(conflict.where and conflict.where.file == change.path for conflict in self.conflicts)
        return "conflict" if clashes else change.status


class Draft:
    """A tree as it will be. Reads see earlier writes, and nothing reaches the disk."""

    def __init__(self, root: Path) -> None:
        self.root = Path(os.path.realpath(root))
        self._files: dict[str, Change] = {}
        self._touched: set[str] = set()
        self._real: dict[str, str] = {}

    def read(self, path: str) -> bytes | None:
        return self._load(path).after

    def write(self, path: str, data: bytes, executable: bool = False) -> None:
        """`executable` applies to a new file. One that exists keeps its mode."""
        change = self._load(path)
        self._put(change._replace(after=data, executable=change.executable or (executable and change.before is None)))

    def delete(self, path: str) -> None:
        change = self._load(path)
        if change.after is not None:
            self._put(change._replace(after=None))

    def plan(self, notes: Iterable[str] = (), conflicts: Iterable[Problem] = ()) -> Plan:
        changes = (self._files[path] for path in sorted(self._touched))
        real = tuple(change for change in changes if change.before is not None or change.after is not None)
        return Plan(self.root, real, tuple(notes), tuple(conflicts))

    def _put(self, change: Change) -> None:
        self._files[change.path] = change
        self._touched.add(change.path)

    def _load(self, path: str) -> Change:
        if path not in self._real:
            self._real[path] = inside(self.root, path)
        path = self._real[path]
        if path not in self._files:
            self._files[path] = read_file(self.root, path)
        return self._files[path]


def inside(root: Path, path: str) -> str:
    """Follows symbolic links, so that a link stays a link and its target gets the edit."""
    real = Path(os.path.realpath(root / path))
    if root not in real.parents:
        hint = "Replace the link with what it points to, or pass a --root that holds both."
        raise BadInput(Problem(f"This path leads outside {root}, to {real}.", hint, Location(path)))
    return real.relative_to(root).as_posix()


def read_file(root: Path, path: str) -> Change:
    """The file as it is now, as a change that changes nothing."""
    try:
        mode = os.stat(root / path).st_mode
        if not stat.S_ISREG(mode):
            raise BadInput(Problem("A file is needed here, but this is not one.", "Move it away.", Location(path)))
        data = (root / path).read_bytes()
    except FileNotFoundError:
        return Change(path, None, None)
    except OSError as error:
        hint = "Check that you may read it, and that each folder on its path is a folder."
        raise BadInput(Problem(f"Cannot read this file: {error.strerror}.", hint, Location(path))) from error
    return Change(path, data, data, bool(mode & stat.S_IXUSR))
