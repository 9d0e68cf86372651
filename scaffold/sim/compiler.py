"""Finds a compiler for the simulator: clang++ on PATH, else the one in the ziglang wheel."""

from __future__ import annotations

import functools
import importlib.metadata
import importlib.util
import os
import platform
import re
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

from scaffold.errors import CannotRun, Problem
from scaffold.sim import cache

OLDEST_CLANG = 16
"""The first that can zero local variables without a further flag."""
_MACHINES = ("x86_64", "aarch64")
_MAX_JOBS = 8
_jobs = threading.Semaphore(min(os.cpu_count() or 1, _MAX_JOBS))
_NO_ROOM = re.compile(r"^(?!\s).*(No space left on device|Disk quota exceeded|NoSpaceLeft|DiskQuota)", re.MULTILINE)
_ABOUT_THE_CODE = re.compile(
    r":\d+: (fatal )?error: |undefined (reference|symbol)|multiple definition|duplicate symbol"
)
_ROOM_FOR_ONE_OUTPUT = 32 << 20
_T = TypeVar("_T")


class CompilerFailed(Exception):
    """Its message is the compiler's output."""


def cannot_build(compiler: Compiler, what: str, failure: CompilerFailed) -> CannotRun:
    """The error for the tool's own C++, where the fault is not the user's."""
    hint = "Try another compiler: set COC_SCAFFOLD_CXX to a clang++, or to `ziglang`."
    return CannotRun(Problem(f"{compiler} cannot build {what}:\n{failure}", hint))


class Compiler(NamedTuple):
    command: tuple[str, ...]
    version: str
    is_zig: bool = False

    def __str__(self) -> str:
        return f"{self.version} ({self.command[0]})"

    def run(self, arguments: Sequence[str], folder: Path) -> None:
        """Runs in `folder`, once a processor is free. Raises CompilerFailed, or CannotRun if the disk is full."""
        with _jobs:
            result = subprocess.run(
                [*self.command, *arguments],
                cwd=folder,
                # A CANN environment puts its own headers on these paths.
                env={**os.environ, "PWD": str(folder), "CPATH": "", "CPLUS_INCLUDE_PATH": "", "LC_ALL": "C"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
            )
        if result.returncode:
            if _ran_out_of_room(result.stderr):
                raise cache.disk_is_full()
            raise CompilerFailed(result.stderr.strip() or f"{self.command[0]} ended with code {result.returncode}.")


def _ran_out_of_room(output: str) -> bool:
    """A linker that writes through a mapping dies of a signal on a full disk, and says nothing about room."""
    if _NO_ROOM.search(output):
        return True
    store = cache.store_dir()
    return (
        not _ABOUT_THE_CODE.search(output) and store.is_dir() and shutil.disk_usage(store).free < _ROOM_FOR_ONE_OUTPUT
    )


def in_parallel(jobs: Iterable[Callable[[], _T]]) -> list[_T]:
    with ThreadPoolExecutor(_MAX_JOBS) as pool:
        return list(pool.map(lambda job: job(), jobs))


def find_compiler(oldest: int = OLDEST_CLANG) -> Compiler:
    """Raises CannotRun, with the hint, if there is none. COC_SCAFFOLD_CXX names a clang++, or is `ziglang`."""
    if sys.platform != "linux" or platform.machine() not in _MACHINES:
        cause = f"The simulator does not run on {platform.system()} {platform.machine()}."
        raise CannotRun(Problem(cause, "Use Linux on x86-64 or aarch64, in a container if need be."))
    return _find(os.environ.get("COC_SCAFFOLD_CXX", ""), os.environ.get("PATH", os.defpath), oldest)


@functools.cache
def _find(chosen: str, search_path: str, oldest: int) -> Compiler:
    install = f"Install clang {oldest} or later, or run: pip install ziglang"
    if chosen:
        if compiler := _zig() if chosen == "ziglang" else _clang(chosen, oldest):
            return compiler
        cause = f"COC_SCAFFOLD_CXX is {chosen!r}, which is not an installed clang++ {oldest} or later."
        raise CannotRun(Problem(cause, f"Unset it, or correct it. {install}"))
    candidates = list(_clangs_on(search_path))
    if compiler := next(filter(None, (_clang(path, oldest) for path in candidates)), None) or _zig():
        return compiler
    skipped = f" Too old or not working: {', '.join(candidates)}." if candidates else ""
    raise CannotRun(Problem(f"The simulator needs a C++ compiler, and found none.{skipped}", install))


def _clangs_on(search_path: str) -> Iterator[str]:
    """In each folder, plain clang++ and then the numbered ones, newest first."""
    for folder in filter(None, search_path.split(os.pathsep)):
        names = (re.fullmatch(r"clang\+\+(?:-(\d+))?", path.name) for path in Path(folder).glob("clang++*"))
        for name in sorted(filter(None, names), key=lambda name: -int(name[1] or sys.maxsize)):
            yield os.path.join(folder, name[0])


def _clang(path: str, oldest: int) -> Compiler | None:
    # Preprocessing a standard header also weeds out a clang that has no C++ library to go with it.
    probe = "#include <cstddef>\nversion __clang_major__ __clang_minor__ __clang_patchlevel__\n"
    try:
        result = subprocess.run(
            [path, "-std=c++17", "-xc++", "-E", "-P", "-"], input=probe, capture_output=True, text=True, check=True
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    version = re.search(r"^version (\d+) (\d+) (\d+)", result.stdout, re.MULTILINE)
    if not version or int(version[1]) < oldest:
        return None
    return Compiler((path,), f"clang {'.'.join(version.groups())}")


def _zig() -> Compiler | None:
    package = importlib.util.find_spec("ziglang")
    if package is None or package.origin is None:
        return None
    command = (str(Path(package.origin).with_name("zig")), "c++")
    return Compiler(command, f"ziglang {importlib.metadata.version('ziglang')}", is_zig=True)
