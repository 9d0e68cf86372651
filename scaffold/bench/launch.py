"""Runs the harness's ranks under msprof, within what msprof accepts."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from scaffold.bench.msprof import Unreadable
from scaffold.errors import CannotRun, Problem
from scaffold.verify.launch.ranks import Ranks, RanksFailed

_ACCEPTED = re.compile(rb"""[^\x00-\x20\x7f"'\\%<>|&$;`]{1,900}""")
"""msprof makes its paths absolute. It then splits the application's at spaces, and refuses the other characters here in
that of the output, which may have 1024 bytes in all."""
_APPLICATION_FAILED = re.compile(r"An exception has occurred in process App.*")
_LOG_LINES_SHOWN = 6
_POLL_SECONDS = 1.0


def profile(
    profiler: str, program: Path, arguments: Sequence[str], folder: Path, env: Mapping[str, str], timeout: float
) -> None:
    """Runs `program` in `folder` once for each of `arguments`. Rank r leaves its profile in rank<r>/."""
    with _with_plain_path(folder) as here:
        shutil.copy(program, here / "harness")  # msprof refuses a symbolic link.

        def command(rank: int, _: int) -> list[str]:
            return [profiler, f"--application=./harness {arguments[rank]}", f"--output=./rank{rank}"]

        try:
            with Ranks(len(arguments), command, here, {**env, "PWD": str(here)}) as ranks:
                _wait(ranks, len(arguments), timeout)
        finally:
            (here / "harness").unlink()


def _wait(ranks: Ranks, count: int, timeout: float) -> None:
    """msprof can exit with 0 when its application fails. Only a warning tells, while the other ranks wait for ever."""
    deadline, finished = time.monotonic() + timeout, False
    while not finished:
        try:
            ranks.finish(_POLL_SECONDS)
            finished = True
        except RanksFailed as error:
            if any(fault.kind != "timeout" for fault in error.faults):
                raise
        for rank in range(count):
            log = (ranks.folder / f"rank{rank}.log").read_text(errors="replace")
            if warning := _APPLICATION_FAILED.search(log):
                last = log[: warning.end()].splitlines()[-_LOG_LINES_SHOWN:]
                raise Unreadable("\n".join([f"The harness failed on rank {rank}.", *last]))
        if not finished and time.monotonic() > deadline:
            raise Unreadable(f"The ranks were still running after {timeout:g} s. --timeout allows each shape more.")


@contextmanager
def _with_plain_path(folder: Path) -> Iterator[Path]:
    """`folder` if msprof accepts its path, or else a temporary copy, which is copied back afterwards."""
    if _ACCEPTED.fullmatch(os.fsencode(folder.resolve())):
        yield folder
        return
    with tempfile.TemporaryDirectory(prefix="coc-bench-") as scratch:
        here = Path(scratch).resolve() / "run"
        if not _ACCEPTED.fullmatch(os.fsencode(here)):
            cause = f"msprof cannot work in {folder} or in {scratch}: it refuses spaces, quotes and signs such as &."
            raise CannotRun(Problem(cause, "Give --output a folder with a short, plain path."))
        shutil.copytree(folder, here)
        try:
            yield here
        finally:
            shutil.copytree(here, folder, dirs_exist_ok=True)
