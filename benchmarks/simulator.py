"""An AllReduce on the simulator, with and without checks, against NumPy on one thread for the same products."""

from __future__ import annotations

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.timing import Cost, print_table, run
from benchmarks.trees import new_operator, parser, scratch_checkout
from scaffold.checkout.tree import Checkout
from scaffold.sim.build import CppProgram, build
from scaffold.sim.settings import Settings
from scaffold.verify.launch.ranks import free_address

RANKS = 2
M, N, K = 5416, 1408, 6144
NUMPY = f"""
import time, numpy as np
operands = [(np.ones(({M}, {K}), "f4"), np.ones(({K}, {N}), "f4")) for rank in range({RANKS})]
wall, cpu = time.perf_counter(), time.process_time()
products = [a @ b for a, b in operands]
print(time.perf_counter() - wall, time.process_time() - cpu)
"""


def write_inputs(folder: Path) -> None:
    generator = np.random.default_rng(0)
    for rank in range(RANKS):
        for name, shape in (("a", (M, K)), ("b", (K, N))):
            generator.integers(-1, 2, shape, np.int8).astype(np.float16).tofile(folder / f"rank_{rank}_{name}.bin")


def finish(process: subprocess.Popen[bytes]) -> resource.struct_rusage:
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{process.args!r} exited {process.returncode}")
    return usage


def time_numpy() -> Cost:
    """Only the products are timed."""
    one_thread = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    with subprocess.Popen([sys.executable, "-c", NUMPY], env=os.environ | one_thread, stdout=subprocess.PIPE) as child:
        assert child.stdout
        wall, cpu = map(float, child.stdout.read().split())
        return Cost(1000 * wall, 1000 * cpu, finish(child).ru_maxrss / 1024)


def time_ranks(executable: Path, data: Path, checks: bool) -> Cost:
    """The ranks' whole processes are timed, file input and output included. CPU and memory are their sums."""
    environment = os.environ | Settings(checks=checks).environment(data)
    address, devices = free_address(), ",".join(map(str, range(RANKS)))
    start = time.perf_counter()
    commands = ([executable, RANKS, rank, address, M, N, K, data, devices] for rank in range(RANKS))
    ranks = [subprocess.Popen(list(map(str, argv)), env=environment, stdout=subprocess.DEVNULL) for argv in commands]
    usages = [finish(rank) for rank in ranks]
    cpu = sum(usage.ru_utime + usage.ru_stime for usage in usages)
    return Cost(1000 * (time.perf_counter() - start), 1000 * cpu, sum(usage.ru_maxrss for usage in usages) / 1024)


def main() -> None:
    arguments = parser(__doc__, rounds=3)
    arguments.add_argument("--example", help="an fp16 AllReduce of the checkout; default: a newly generated one")
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as name:
        data = Path(name)
        root = scratch_checkout(data / "checkout", options.root)
        if not options.example:
            run(new_operator(root))
        source = Path("examples", options.example or "timed", "main.cpp")
        program = CppProgram(root, (source,), include_dirs=tuple(map(Path, Checkout(root).include_dirs)))
        executable = build(program).executable
        write_inputs(data)
        rounds = [
            {
                "NumPy": time_numpy(),
                "checks on": time_ranks(executable, data, checks=True),
                "checks off": time_ranks(executable, data, checks=False),
            }
            for _ in range(options.rounds)
        ]
    medians = {
        row: Cost(*map(statistics.median, zip(*(each[row] for each in rounds), strict=True))) for row in rounds[0]
    }
    print_table(medians, [("checks on", "NumPy"), ("checks off", "NumPy")])


if __name__ == "__main__":
    main()
