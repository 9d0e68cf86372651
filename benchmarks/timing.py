"""Times commands side by side, so that a busy machine slows them all alike."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple


def environment() -> dict[str, str]:
    """Installed packages come with their bytecode, so a source checkout must be allowed to keep its own."""
    return {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


class TimedCommand(NamedTuple):
    argv: Sequence[str | Path]
    prepare: Callable[[], object] = lambda: None
    """Runs before each sample, and is not timed."""
    exit_codes: tuple[int, ...] = (0,)


class Cost(NamedTuple):
    wall_ms: float
    cpu_ms: float
    peak_mib: float


def program(name: str) -> Path:
    """A command of this Python environment."""
    return Path(sys.executable).with_name(name)


def run(command: TimedCommand) -> Cost:
    command.prepare()
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(command.argv, env=environment(), stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in command.exit_codes:
            log.seek(0)
            sys.exit(f"{command.argv} exited {process.returncode}:\n{log.read().decode(errors='replace')}")
    return Cost(1000 * wall, 1000 * (usage.ru_utime + usage.ru_stime), usage.ru_maxrss / 1024)


def compare(commands: Mapping[str, TimedCommand], rounds: int) -> dict[str, Cost]:
    """Medians over rounds in which the commands take turns, after one round that warms the caches."""
    samples = [{name: run(command) for name, command in commands.items()} for _ in range(rounds + 1)][1:]
    return {
        name: Cost(*map(statistics.median, zip(*(each[name] for each in samples), strict=True))) for name in commands
    }


def print_table(costs: Mapping[str, Cost], ratios: Sequence[tuple[str, str]]) -> None:
    print("| Command | Wall, ms | CPU, ms | Peak, MiB |\n|---|---|---|---|")
    for name, cost in costs.items():
        print(f"| {name} | " + " | ".join(f"{figure:.0f}" for figure in cost) + " |")
    for name, baseline in ratios:
        quotients = (f"{one / other:.2f}" for one, other in zip(costs[name], costs[baseline], strict=True))
        print(f"| {name} / {baseline} | " + " | ".join(quotients) + " |")
