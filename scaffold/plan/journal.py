"""Applies a plan all or nothing.

Every new content and a copy of every old one go into a journal folder first. Only then does the manifest appear,
and the tree change, by renames. While the manifest exists the change counts as not done: whoever finds it puts the old
files back, again by renames, which need no free space. Deleting the manifest commits.
"""

from __future__ import annotations

import contextlib
import errno
import json
import os
import stat
import zlib
from pathlib import Path

from scaffold.errors import BadInput, CannotRun, Location, Problem
from scaffold.plan.changes import Change, Plan, inside, read_file
from scaffold.plan.notices import tell

JOURNAL = ".coc-scaffold-journal"
_MANIFEST = "manifest.json"
_IGNORE = ".gitignore"


def apply(plan: Plan) -> None:
    """The caller holds the root's lock, and has held it since before it read the tree."""
    root, changes = plan.root, plan.writes
    if not changes:
        return
    if problems := dict.fromkeys(problem for change in changes if (problem := _obstacle(root, change))):
        raise BadInput(*problems)
    journal = root / JOURNAL
    try:
        _stage(root, changes)
        for index, change in enumerate(changes):
            target = root / change.path
            if change.after is None:
                target.unlink()
            else:
                _make_folders(target.parent)
                _move(journal / f"{index}.new", target)
        (journal / _MANIFEST).unlink()
    except OSError as error:
        recover(root)
        hint = "Nothing was changed. Fix that, and run the command again."
        raise CannotRun(Problem(f"Cannot write: {error.strerror}.", hint, Location(str(root)))) from error
    except BaseException:
        recover(root)
        raise
    for change in changes:
        if change.after is None:
            _prune(root, (root / change.path).parent)
    _discard(journal)


def recover(root: Path) -> bool:
    """Undoes an unfinished change, and says whether there was one. It may itself be interrupted and repeated."""
    journal = root / JOURNAL
    if journal.is_symlink() or not journal.is_dir():
        return False
    unfinished = (journal / _MANIFEST).exists()
    try:
        if unfinished:
            for index, (path, old, new) in enumerate(json.loads((journal / _MANIFEST).read_bytes())):
                _restore(root, inside(root, path), journal / f"{index}.old", old, new)
            (journal / _MANIFEST).unlink()
        _discard(journal)
    except (OSError, ValueError, TypeError) as error:
        cause = f"An interrupted command left this folder, and its changes cannot be undone: {error}."
        hint = "Run the command again with the right to write here, or restore the files and delete the folder."
        raise CannotRun(Problem(cause, hint, Location(str(journal)))) from error
    return unfinished


def _restore(root: Path, path: str, backup: Path, old: str | None, new: str | None) -> None:
    target = root / path
    now = _checksum(read_file(root, path).before)
    if now == new and old is None:
        target.unlink()
    elif now == new and backup.exists():
        _make_folders(target.parent)
        _move(backup, target)
    elif now != old:
        tell(f"warning: {path} was edited after a command was interrupted, so it stays as it is.")
    if old is None:
        _prune(root, target.parent)


def _obstacle(root: Path, change: Change) -> Problem | None:
    target, where = root / change.path, Location(change.path)
    if read_file(root, change.path).before != change.before:
        return Problem("This file changed while the command ran.", "Run the command again.", where)
    if change.before is not None and not _writable(target):
        return Problem("This file is read-only.", "Make it writable with `chmod u+w`.", where)
    for folder in (_nearest(target.parent), root):
        if not _writable(folder):
            return Problem("This folder is read-only.", "Make it writable with `chmod u+w`.", Location(str(folder)))
    return None


def _writable(path: Path) -> bool:
    """The mode counts for the superuser too: someone took the bits away on purpose."""
    return bool(path.stat().st_mode & 0o222) and os.access(path, os.W_OK)


def _stage(root: Path, changes: tuple[Change, ...]) -> None:
    journal = root / JOURNAL
    journal.mkdir()
    (journal / _IGNORE).write_bytes(b"*\n")
    for index, change in enumerate(changes):
        target = root / change.path
        model = _nearest(target).stat()
        if change.before is None:
            mode = _mode_under(model) & (0o777 if change.executable else 0o666)
        else:
            mode = stat.S_IMODE(model.st_mode)
            _write(journal / f"{index}.old", change.before, mode, model)
            os.utime(journal / f"{index}.old", ns=(model.st_atime_ns, model.st_mtime_ns))
        if change.after is not None:
            _write(journal / f"{index}.new", change.after, mode, model)
    entries = [(change.path, _checksum(change.before), _checksum(change.after)) for change in changes]
    (journal / "manifest.part").write_bytes(json.dumps(entries).encode())
    os.replace(journal / "manifest.part", journal / _MANIFEST)


def _checksum(data: bytes | None) -> str | None:
    return None if data is None else f"{len(data)}:{zlib.crc32(data):08x}"


def _write(path: Path, data: bytes, mode: int, owner: os.stat_result) -> None:
    path.write_bytes(data)
    _adopt(path, mode, owner)


def _adopt(path: Path, mode: int, owner: os.stat_result) -> None:
    """A container's root user must not take files away from the checkout's owner."""
    with contextlib.suppress(OSError):
        if owner.st_uid != 0 or os.geteuid() != 0:
            os.chown(path, owner.st_uid if os.geteuid() == 0 else -1, owner.st_gid)
    with contextlib.suppress(PermissionError):  # Some mounts have no modes.
        path.chmod(mode)


def _mode_under(folder: os.stat_result) -> int:
    """Whoever can read a folder can read what is added to it, whatever the umask."""
    umask = os.umask(0o077)
    os.umask(umask)
    return (0o777 & ~umask) | (folder.st_mode & (0o755 | stat.S_ISGID))


def _nearest(path: Path) -> Path:
    while not path.exists():
        path = path.parent
    return path


def _make_folders(folder: Path) -> None:
    if not folder.exists():
        _make_folders(folder.parent)
        folder.mkdir()
        parent = folder.parent.stat()
        _adopt(folder, _mode_under(parent), parent)


def _move(source: Path, target: Path) -> None:
    try:
        os.replace(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        # A folder of the tree is a mount of its own, so the last step has to start from there.
        beside, model = target.with_name(f".{target.name}.part"), source.stat()
        try:
            _write(beside, source.read_bytes(), stat.S_IMODE(model.st_mode), model)
            os.replace(beside, target)
        finally:
            beside.unlink(missing_ok=True)


def _prune(root: Path, folder: Path) -> None:
    """Removes folders that have become empty, as git does."""
    with contextlib.suppress(OSError):
        while folder != root:
            with contextlib.suppress(FileNotFoundError):
                folder.rmdir()
            folder = folder.parent


def _discard(journal: Path) -> None:
    for name in sorted(os.listdir(journal), key=lambda name: name == _IGNORE):
        (journal / name).unlink()
    journal.rmdir()
