"""What git makes of a checkout's files. Outside a repository, or without git, it ignores and converts nothing."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Collection
from pathlib import Path


def ignored(root: Path, folders: Collection[str]) -> list[str]:
    """The untracked files that git ignores. A folder that it ignores as a whole ends in a slash."""
    if not _is_kept(root):
        return []
    listed = _git(root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", "--", *folders)
    return listed.split("\0")[:-1]


def with_converted_endings(root: Path, paths: Collection[str]) -> set[str]:
    """The paths whose CRLF endings git converts, so that they do not reach the repository."""
    if not paths or not _is_kept(root):
        return set()
    setting = _git(root, "config", "--default=false", "core.autocrlf").strip().lower()
    by_default = setting in ("true", "yes", "on", "1", "input")
    converted = set()
    for entry in _git(root, "ls-files", "-z", "--eol", "--cached", "--others", "--", *paths).split("\0")[:-1]:
        state, _, path = entry.partition("\t")
        attribute = state.partition("attr/")[2].strip()
        is_converted = attribute != "-text" if attribute else by_default
        if is_converted and not state.startswith(("i/crlf", "i/mixed")):
            converted.add(path)
    return converted


def _is_kept(root: Path) -> bool:
    """A scratch tree in an ignored folder of some other repository is not part of that repository."""
    if os.path.exists(root / ".git"):
        return True
    return any(os.path.exists(folder / ".git") for folder in root.parents) and not _git(root, "check-ignore", ".")


def _git(root: Path, *arguments: str) -> str:
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    try:
        return os.fsdecode(subprocess.run(command, cwd=root, capture_output=True, check=False).stdout)
    except OSError:
        return ""
