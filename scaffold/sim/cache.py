"""A store of build products by content, shared by every process of this user."""

import contextlib
import errno
import fcntl
import hashlib
import os
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from scaffold.errors import CannotRun, Problem
from scaffold.resources import cache_dir

MAX_BYTES = 1 << 30
KEEP_SECONDS = 3600
"""What was used this recently stays, however full the cache: some process may be about to run it."""
_DONE = ".done"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def store_dir() -> Path:
    return cache_dir() / "sim"


def fetch(key: str, make: Callable[[Path], None]) -> tuple[Path, bool]:
    """The folder for `key`, and whether `make` had to fill it. Others who want it meanwhile wait."""
    folder = store_dir() / key
    with writing(), locked(folder):
        made = not (folder / _DONE).exists()
        if made:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            try:
                make(folder)
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)
                raise
        (folder / _DONE).touch()
    return folder, made


def disk_is_full() -> CannotRun:
    hint = (
        f"Free some space (all of {cache_dir()} may be deleted), or set COC_SCAFFOLD_CACHE and TMPDIR to another disk."
    )
    return CannotRun(Problem("Cannot build for the simulator: the disk is full.", hint))


@contextlib.contextmanager
def writing() -> Iterator[None]:
    """Turns a write that found no room into an error that says so."""
    try:
        yield
    except OSError as error:
        if error.errno in _NO_ROOM:
            raise disk_is_full() from None
        raise


@contextlib.contextmanager
def locked(folder: Path, wait: bool = True) -> Iterator[None]:
    """Raises BlockingIOError if another holds it and `wait` is false."""
    path = folder.with_name(folder.name + ".lock")
    while True:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
        except OSError as error:
            if error.errno in _NO_ROOM:
                raise disk_is_full() from None
            cause = f"Cannot write to the cache in {path.parent}: {error.strerror}."
            raise CannotRun(Problem(cause, "Set COC_SCAFFOLD_CACHE to a folder that you can write to.")) from None
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            # Each holder removes the file, so the one that was opened may be stale by now.
            if os.fstat(descriptor).st_nlink:
                try:
                    yield
                finally:
                    path.unlink(missing_ok=True)
                return
        finally:
            os.close(descriptor)


def trim(max_bytes: int = MAX_BYTES) -> None:
    """Removes the least recently used entries until the rest fit."""
    entries = []
    for folder in filter(Path.is_dir, store_dir().iterdir()):
        with contextlib.suppress(FileNotFoundError):
            files = [entry.stat() for entry in os.scandir(folder)]
            entries.append((_last_use(folder), sum(file.st_size for file in files), folder))
    excess = sum(size for _, size, _ in entries) - max_bytes
    for _, size, folder in sorted(entries):
        if excess <= 0:
            break
        with contextlib.suppress(BlockingIOError, FileNotFoundError), locked(folder, wait=False):
            if _last_use(folder) < time.time() - KEEP_SECONDS:
                (folder / _DONE).unlink(missing_ok=True)
                shutil.rmtree(folder)
                excess -= size


def _last_use(folder: Path) -> float:
    done = folder / _DONE
    return (done if done.exists() else folder).stat().st_mtime
