"""The arguments and scratch checkouts that the benchmarks share."""

from __future__ import annotations

import argparse
import shutil
from pathlib import Path

from benchmarks.timing import TimedCommand, program, run


def parser(description: str | None, rounds: int) -> argparse.ArgumentParser:
    found = argparse.ArgumentParser(description=description)
    found.add_argument("--root", type=Path, help="a checkout to measure on a copy of; default: a sandbox")
    found.add_argument("--rounds", type=int, default=rounds)
    return found


def tool(*args: str | Path) -> list[str | Path]:
    return [program("coc-scaffold"), *args]


def scratch_checkout(folder: Path, original: Path | None) -> Path:
    if original:
        shutil.copytree(original, folder, symlinks=True, ignore=shutil.ignore_patterns(".git", "build"))
    else:
        run(TimedCommand(tool("init", folder)))
    return folder


def new_operator(root: Path) -> TimedCommand:
    def take_out() -> None:
        if (root / "examples/timed").exists():
            run(TimedCommand(tool("remove", "timed", "--root", root)))

    return TimedCommand(tool("new", "timed", "--abbr", "timed", "--root", root), take_out)
