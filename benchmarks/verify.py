"""`verify` of one new operator: the first time, again, and after a one-line edit of its kernel."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.timing import TimedCommand, environment, run
from benchmarks.trees import new_operator, parser, scratch_checkout, tool

KERNEL = "include/catccos/dgemm/kernel/timed.hpp"


def resident_bytes(pid: int) -> int:
    """Of a process and all below it. Pages that ranks share count once for each."""
    with contextlib.suppress(OSError):  # It may have ended just now.
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        children = (
            child for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split()
        )
        return own + sum(resident_bytes(int(child)) for child in children)
    return 0


def measure(title: str, root: Path, log: Path) -> None:
    start, first, peak = time.perf_counter(), 0.0, 0
    with log.open("wb") as output:
        process = subprocess.Popen(
            tool("verify", "timed", "--backend", "sim", "--root", root), env=environment(), stdout=output, stderr=output
        )
        while process.poll() is None:
            peak = max(peak, resident_bytes(process.pid))
            if not first and b": passed\n" in log.read_bytes():
                first = time.perf_counter() - start
            time.sleep(0.1)
    if process.returncode:
        sys.exit(log.read_text())
    print(f"| {title} | {first:.1f} s | {time.perf_counter() - start:.0f} s | {peak >> 20} MiB |", flush=True)


def main() -> None:
    options = parser(__doc__, rounds=1).parse_args()
    print("| Run | First verdict | Whole run | Memory |\n|---|---|---|---|")
    for _ in range(options.rounds):
        with tempfile.TemporaryDirectory() as name:
            scratch = Path(name)
            os.environ["COC_SCAFFOLD_CACHE"] = str(scratch / "cache")
            run(TimedCommand(tool("demo")))  # It builds the simulator's runtime.
            root = scratch_checkout(scratch / "checkout", options.root)
            run(new_operator(root))
            measure("First", root, scratch / "log")
            measure("Repeated", root, scratch / "log")
            with (root / KERNEL).open("a") as kernel:
                kernel.write("static_assert(true);\n")
            measure("After a one-line kernel edit", root, scratch / "log")


if __name__ == "__main__":
    main()
