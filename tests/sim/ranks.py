"""Starts the kernels in kernels/ as one process per rank."""

import functools
import os
import platform
import re
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest

from scaffold.model.arch import ATLAS_A2
from scaffold.sim.build import CppProgram, build
from scaffold.sim.report import Frame, SimulatorReport, read_report
from scaffold.sim.settings import Settings

KERNELS = Path(__file__).parent / "kernels"
RAW_POINTERS = pytest.mark.skipif(platform.machine() != "x86_64", reason="Raw pointers are checked only on x86-64.")


class Run(NamedTuple):
    codes: list[int]
    stdout: list[str]
    report: SimulatorReport

    def output(self, rank):
        return [float(word) for word in self.stdout[rank].splitlines()[0].split()]


@functools.cache
def executable(arch=ATLAS_A2):
    return build(CppProgram(KERNELS, (Path("main.cpp"),), arch=arch)).executable


def line(mark):
    """The line in kernels/ whose comment is @mark."""
    [frame] = [
        Frame(path.name, number)
        for path in KERNELS.iterdir()
        for number, text in enumerate(path.read_text().splitlines(), 1)
        if re.search(rf"// @{mark}$", text)
    ]
    return frame


def find(result, kind, *marks, severity="error"):
    """The first finding of this kind that names all the marked lines."""
    wanted = {line(mark) for mark in marks}
    found = [
        finding
        for finding in result.report.findings
        if (finding.kind, finding.severity) == (kind, severity)
        and wanted <= {frame for side in finding.sides for frame in side.chain}
    ]
    assert found, "\n".join(map(str, result.report.findings)) or "no finding"
    return found[0]


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


def run(
    scenario, fault="none", ranks=2, launches=1, arch=ATLAS_A2, folder=None, address=None, started=None, **settings
):
    address = address or free_address()
    with tempfile.TemporaryDirectory() as scratch:
        folder = folder or Path(scratch)
        environment = {**os.environ, **Settings(**{"cores": 4, **settings}).environment(folder)}
        commands = (
            [executable(arch), ranks, rank, address, scenario, fault, launches] for rank in range(started or ranks)
        )
        processes = [
            subprocess.Popen(list(map(str, command)), env=environment, stdout=subprocess.PIPE, text=True)
            for command in commands
        ]
        try:
            stdout = [process.communicate(timeout=120)[0] for process in processes]
        finally:
            for process in processes:
                process.kill()
        return Run([process.returncode for process in processes], stdout, read_report(folder))
