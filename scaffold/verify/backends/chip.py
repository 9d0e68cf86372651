"""Which chip this machine has, so that code for another architecture is never launched on it."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from scaffold.errors import Problem
from scaffold.model.arch import Arch
from scaffold.sim.settings import toolchain_is_simulated
from scaffold.spec.chips import arch_of_chip

# It runs in a process of its own, because a driver that does not match the toolkit can crash or hang its caller.
_ASK_ACL = """
import ctypes, sys
acl = ctypes.CDLL(sys.argv[1])
acl.aclrtGetSocName.restype = ctypes.c_char_p
name = acl.aclrtGetSocName() or (acl.aclInit(None) == 0 and acl.aclrtGetSocName())
print("\\nchip=" + (name or b"").decode())
"""
_DEVICE_ROW = re.compile(r"(?m)^\|\s*\d+[\s|]+((?:Ascend ?)?\d{3}[\w-]*)\s*\|\s*[A-Za-z]+\s*\|")
"""In the table of `npu-smi info`: the device's number and name, and then its health."""
_SECONDS = 30


class InstalledChip(NamedTuple):
    name: str
    """Empty if it cannot be read."""

    @property
    def arch(self) -> Arch | None:
        return arch_of_chip(self.name)

    @property
    def doubt(self) -> Problem | None:
        """Why no code at all may be launched on it."""
        if not self.name:
            cause = "The chip's name cannot be read, either from ACL's aclrtGetSocName or from `npu-smi info`."
            return Problem(cause, "Check the driver and CANN's set_env.sh, or add --backend sim.")
        if not self.arch:
            cause = f"The chip is {self.name}, which is not known to be an Atlas A2, an Atlas A3 or an Ascend950."
            return Problem(cause, "Use a machine that has one of those, or add --backend sim.")
        return None


@cache
def read_chip() -> InstalledChip:
    """ACL is asked first: npu-smi calls an Atlas A3 "Ascend910", which is also the name of an older chip."""
    library = Path(os.environ.get("ASCEND_HOME_PATH", ""), "lib64/libascendcl.so")
    if library.is_absolute() and library.is_file():
        answer = _output([sys.executable, "-I", "-c", _ASK_ACL, str(library)])
        if found := re.search(r"(?m)^chip=(.+)$", answer):
            return InstalledChip(found[1].strip())
    return InstalledChip(" and ".join(dict.fromkeys(_DEVICE_ROW.findall(_output(["npu-smi", "info"])))))


def objection_to(arch: Arch, tested: str) -> Problem | None:
    """Why code for `arch` must not be launched here. Simulated devices take the architecture of their program."""
    if toolchain_is_simulated():
        return None
    chip = read_chip()
    if chip.arch is None or chip.arch == arch:
        return chip.doubt
    cause = f"{tested} is for {arch.name}, and this machine's chip is {chip.name}, which runs {chip.arch.name} code."
    return Problem(cause, f"Use a machine with an {arch.title}, or add --backend sim.")


def _output(command: Sequence[str]) -> str:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS, check=True)
    except (OSError, subprocess.SubprocessError):
        return ""
    return done.stdout.decode(errors="replace")
