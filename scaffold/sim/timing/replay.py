"""Gives the launches that the simulator recorded their times."""

from __future__ import annotations

import functools
import json
import subprocess
from pathlib import Path
from typing import NamedTuple

from scaffold.errors import CannotRun, Problem
from scaffold.sim import cache
from scaffold.sim.compiler import CompilerFailed, cannot_build, find_compiler
from scaffold.sim.sources import Sources
from scaffold.sim.timing.costs import Costs

_MAIN = Path(__file__).resolve().with_name("machine") / "main.cpp"
_ROWS = (
    ("S", "barrier between ranks"),
    ("V", "vector"),
    ("M", "Mmad"),
    ("MTE1", "load into L0"),
    ("MTE2", "load"),
    ("MTE3", "store"),
    ("FIX", "Fixpipe"),
    ("link", "copy between ranks"),
)


class TimedSpan(NamedTuple):
    """A time in which a pipe was at work. Short pauses are closed, so that a pipe has at most some hundreds."""

    rank: int
    core: str
    pipe: str
    name: str
    start_us: float
    end_us: float


class Timing(NamedTuple):
    total_us: float
    cube_us: float
    """A lower bound: the busiest rank's MMADs, spread evenly over its cube cores."""
    link_us: float
    """A lower bound: the busiest link's bytes at its best rate."""
    memory_us: float
    """A lower bound: the bytes that miss L2, at the rate of HBM."""
    communication_us: float
    """The time in which one rank has a copy between ranks under way."""
    hidden_us: float
    """The part of that time in which one of its cube cores multiplies."""
    barriers: int
    spans: tuple[TimedSpan, ...] = ()
    """The spans of one rank."""


def replay(report_dir: Path, costs: Costs, *, spans: bool = False) -> Timing:
    """Reads the directory of a run with `Settings.records`."""
    settings = (f"{name}={value!r}" for name, value in costs._asdict().items())
    files = sorted(path.name for path in report_dir.glob("*.events"))
    command = [str(replay_program()), str(int(spans)), *settings, "--", *files]
    result = subprocess.run(command, cwd=report_dir, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if result.returncode:
        reason = result.stderr.strip() or f"it ended with code {result.returncode}"
        raise CannotRun(Problem(f"The timing model cannot follow this kernel: {reason}.", "Check it with `verify`."))
    found = json.loads(result.stdout)
    times = (found[name] / 1000 for name in ("total", "cube", "link", "memory", "communication", "hidden"))
    total, cube, link, memory, communication, hidden = times
    rows = tuple(
        TimedSpan(rank, f"{'AIC' if is_cube else 'AIV'} {index}", *_ROWS[row], start / 1000, end / 1000)
        for rank, is_cube, index, row, start, end in found["spans"]
    )
    return Timing(total, cube, link, memory, communication, hidden, found["barriers"], rows)


def replay_program() -> Path:
    compiler = find_compiler()
    flags = ["-std=c++17", "-O2", "-g0", "-w"]

    def make(folder: Path) -> None:
        compiler.run([*flags, str(_MAIN), "-o", "replay"], folder)

    try:
        return cache.fetch(cache.digest(compiler.version, flags, _contents()), make)[0] / "replay"
    except CompilerFailed as failure:
        raise cannot_build(compiler, "the timing model", failure) from None


@functools.cache
def _contents() -> list[str]:
    return sorted(file.digest for file in Sources([], {}).closure(_MAIN).values())
