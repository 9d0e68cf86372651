"""Ties a cache entry to the files that the compiler read while it made it."""

import json
import os
import re
from collections.abc import Callable, Container, Iterable
from pathlib import Path

from scaffold.sim import cache

DEPFILE = "unit.d"
_RECORD = "stamps.json"


def read_depfile(path: Path) -> list[str]:
    """The prerequisites of a rule that a compiler wrote for make."""
    text = os.fsdecode(path.read_bytes()).replace("\\\n", " ").partition(": ")[2]
    return [re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in re.findall(r"(?:\\ |[^ \t\n])+", text)]


def fetch_current(key: str, root: Path, known: Container[str], make: Callable[[Path], None]) -> tuple[Path, bool]:
    """Like `cache.fetch`, for a `make` that runs the compiler in `root` and has it write DEPFILE.

    `key` stands for the contents of the `known` files. The entry also depends on every other file that the compiler
    read, such as the system's headers: once one of them has changed, another entry takes its place.
    """

    def make_and_record(folder: Path) -> None:
        make(folder)
        names = read_depfile(folder / DEPFILE)
        others = (name for name in names if os.path.normpath(os.path.join(root, name)) not in known)
        # A precompiled header is made again from the same headers when the cache has dropped it.
        store = os.path.join(cache.store_dir(), "")
        stamps = _stamps(root, (name for name in others if not name.startswith(store)))
        (folder / _RECORD).write_text(json.dumps(stamps), encoding="ascii")

    while True:
        folder, made = cache.fetch(key, make_and_record)
        recorded = json.loads((folder / _RECORD).read_bytes())
        if made or (now := _stamps(root, recorded)) == recorded:
            return folder, made
        key = cache.digest(key, now)


def _stamps(root: Path, names: Iterable[str]) -> dict[str, list[int]]:
    def stamp(name: str) -> list[int]:
        try:
            status = os.stat(os.path.join(root, name))
        except OSError:
            return []
        return [status.st_size, status.st_mtime_ns]

    return {name: stamp(name) for name in names}
