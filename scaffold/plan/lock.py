"""One command at a time in a tree. The root folder itself is locked, so no lock file can go stale."""

from __future__ import annotations

import contextlib
import fcntl
import os
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from scaffold.errors import BadInput, Location, Problem
from scaffold.plan.changes import Plan
from scaffold.plan.journal import JOURNAL, recover
from scaffold.plan.notices import tell
from scaffold.resources import cache_dir

_held: set[Path] = set()


@contextlib.contextmanager
def hold(root: Path) -> Iterator[None]:
    """Waits for other commands, undoes an interrupted one, and keeps the tree to this process. It may be nested.

    A missing root is made, and taken away again if it stays empty.
    """
    root = Path(os.path.realpath(root))
    if root in _held:
        yield
        return
    missing = [folder for folder in (root, *root.parents) if not os.path.exists(folder)]
    descriptor = _acquire(root)
    _held.add(root)
    try:
        if recover(root):
            tell("Undid the half-written changes of an interrupted command.")
        yield
    finally:
        with contextlib.suppress(OSError):
            for folder in missing:
                folder.rmdir()
        _held.discard(root)
        os.close(descriptor)


def planned(root: Path, make_plan: Callable[[], Plan], then: Callable[[Plan], None] | None = None) -> Plan:
    """Both run under the tree's lock, so `make_plan` must do all of its reading itself."""
    if then is None and not os.path.exists(root):
        return make_plan()
    with hold(root):
        plan = make_plan()
        if then is not None:
            then(plan)
    return plan


def settle(root: Path) -> None:
    """For commands that only read: returns once the tree holds no half-written change."""
    if os.path.exists(root / JOURNAL):
        with hold(root):
            pass


def _acquire(root: Path) -> int:
    while True:
        try:
            root.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
        except OSError as error:
            cause = "This is a file." if os.path.isfile(root) else f"Cannot use this folder: {error.strerror}."
            raise BadInput(Problem(cause, "Name a folder that you may write to.", Location(str(root)))) from error
        try:
            _wait_for(descriptor)
        except OSError:
            os.close(descriptor)
            return _acquire_by_proxy(root)
        # The last holder may have removed the folder that was opened.
        if root.exists() and os.path.samestat(os.fstat(descriptor), root.stat()):
            return descriptor
        os.close(descriptor)


def _acquire_by_proxy(root: Path) -> int:
    """NFS locks only what is open for writing, which a folder cannot be."""
    folder = cache_dir() / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder / f"{zlib.crc32(os.fsencode(root)):08x}", os.O_WRONLY | os.O_CREAT, 0o666)
    _wait_for(descriptor)
    return descriptor


def _wait_for(descriptor: int) -> None:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        tell("Waiting for another coc-scaffold command in this tree.")
        fcntl.flock(descriptor, fcntl.LOCK_EX)
