"""Finds what a PTO project needs, and runs one step of building or testing it."""

from __future__ import annotations

import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from scaffold.errors import CannotRun, Problem
from scaffold.sim.compiler import Compiler, find_compiler
from scaffold.verify.launch.ranks import Ranks, RanksFailed
from scaffold.verify.results import Fault

OLDEST_CLANG = 17
"""Earlier ones stop at a static_assert(false) in a template of PTO's that is never instantiated."""
BUILD_SECONDS = 1800.0
INSTALL_TORCH = "Run: pip install torch 'setuptools>=70.1'"
_HEADER = "include/pto/pto-inst.hpp"
_ERRORS_SHOWN = 8


def pto_checkout() -> Path:
    hint = f"Clone pto-isa, and set PTO_LIB_PATH to the folder that holds {_HEADER}."
    chosen = os.environ.get("PTO_LIB_PATH")
    if not chosen:
        raise CannotRun(Problem("A PTO operator needs the PTO headers, and PTO_LIB_PATH is not set.", hint))
    if not Path(chosen, _HEADER).is_file():
        raise CannotRun(Problem(f"PTO_LIB_PATH is {chosen}, which has no {_HEADER}.", hint))
    return Path(chosen).resolve()


def simulator_compiler() -> Compiler:
    return find_compiler(OLDEST_CLANG)


def half_precision_flags() -> list[str]:
    """Without these, x86-64 converts fp16 in software and the simulator is several times slower."""
    wanted = ("f16c", "fma")
    if platform.machine() == "x86_64" and set(wanted) <= set(Path("/proc/cpuinfo").read_text().split()):
        return [f"-m{feature}" for feature in wanted]
    return []


def python_with(*modules: str) -> str | None:
    """This interpreter if it has the modules, else python3 on PATH: the tool may be installed on its own."""
    probe = "import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))"
    for python in filter(None, (sys.executable, shutil.which("python3"))):
        if subprocess.run([python, "-c", probe, *modules], capture_output=True, check=False).returncode == 0:
            return python
    return None


def wheel_builder(*modules: str) -> str | None:
    """A Python that has the modules and `bdist_wheel`, which setuptools before 70.1 leaves to the wheel package."""
    return python_with(*modules, "setuptools.command.bdist_wheel") or python_with(*modules, "setuptools", "wheel")


class StepFailed(Exception):
    def __init__(self, fault: Fault, log: str) -> None:
        super().__init__(fault.message)
        self.fault = fault
        self.log = log


def run_step(
    kind: str, command: Sequence[object], logs: Path, timeout: float, cwd: Path, env: Mapping[str, str] | None = None
) -> None:
    """Raises StepFailed with a fault of this kind. The output is kept in `logs`/`kind`.log."""
    in_folder = ["/bin/sh", "-c", 'cd "$0" && exec "$@"', cwd, *command]
    try:
        with Ranks(1, lambda *_: in_folder, logs, {**os.environ, **(env or {})}) as process:
            process.finish(timeout)
    except RanksFailed as error:
        fault = replace(error.faults[0], rank=None)
        log = (logs / "rank0.log").read_text(errors="replace")
        if fault.kind == "timeout":
            fault = replace(fault, message=f"Still running after {timeout:g} s. --timeout allows a case more.")
        else:
            # A compiler's or a test's last lines are a summary, and the cause is further up.
            errors = [line for line in log.splitlines() if "error:" in line.lower() or line.startswith("FAIL:")]
            fault = replace(fault, kind=kind, message="\n".join(errors[:_ERRORS_SHOWN]) or fault.message)
        raise StepFailed(fault, log) from None
    finally:
        if (logs / "rank0.log").exists():
            (logs / "rank0.log").replace(logs / f"{kind}.log")
