"""Builds with the checkout's own CMake files and bisheng, in a folder of ours."""

from __future__ import annotations

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from scaffold.checkout import Checkout
from scaffold.checkout.example import Example
from scaffold.errors import CannotRun, Failed, Problem
from scaffold.model.arch import ASCEND950, MAX_RANKS
from scaffold.sim.build import Built
from scaffold.sim.settings import toolchain_is_simulated
from scaffold.verify.backends.base import SIMULATION_CAVEAT, Backend, Target
from scaffold.verify.backends.chip import objection_to
from scaffold.verify.request import Request
from scaffold.verify.results import RunEnvironment
from scaffold.verify.scratch import scratch_folder

BISHENG = "tools/bisheng_compiler/bin/bisheng"
_SOURCE_SUFFIXES = (".h", ".hpp", ".inl", ".inc", ".cpp", ".cc", "CMakeLists.txt", ".cmake")
_LOG_LINES_SHOWN = 30
_SET_UP_SHMEM = (
    "In the checkout, run `source examples/utils/setup.sh`. Its first run builds SHMEM for one chip, "
    f"so on an {ASCEND950.title} add `-soc_type {ASCEND950.soc_type}`."
)


def find_devices() -> tuple[int, ...]:
    """ACL numbers the devices that a process can see from 0, whatever their device files are called."""
    if toolchain_is_simulated():
        return tuple(range(MAX_RANKS))
    count = sum(bool(re.fullmatch(r"davinci\d+", path.name)) for path in Path("/dev").glob("davinci*"))
    if (visible := os.environ.get("ASCEND_RT_VISIBLE_DEVICES")) is not None:
        count = min(count, len(re.findall(r"\d+", visible)))
    return tuple(range(count))


def find_profiler() -> str | None:
    home = os.environ.get("ASCEND_HOME_PATH")
    return shutil.which("msprof") or (shutil.which("msprof", path=f"{home}/tools/profiler/bin") if home else None)


def npu_requirements(devices: Sequence[int] = ()) -> dict[str, str | Problem]:
    """Where each was found, or why not. Devices that the user names are taken on trust."""
    found: dict[str, str | Problem] = {}
    for title, variable, proof, hint in (
        ("CANN", "ASCEND_HOME_PATH", BISHENG, "Install CANN and source the toolkit's set_env.sh."),
        ("SHMEM", "SHMEM_HOME_PATH", "shmem/include/shmem.h", _SET_UP_SHMEM),
    ):
        home = os.environ.get(variable)
        reason = f"{variable} is {home}, which has no {proof}" if home else f"{variable} is not set"
        missing = Problem(f"{title} was not found: {reason}.", hint)
        found[title] = home if home and Path(home, proof).is_file() else missing
    found["cmake"] = shutil.which("cmake") or Problem("cmake is not on PATH.", "Install CMake.")
    hint = "Install the driver, or pass the devices into this container. --backend sim needs none."
    no_device = Problem("No NPU was found: there is no visible /dev/davinci<N>.", hint)
    found["devices"] = ",".join(map(str, devices or find_devices())) or no_device
    return found


def missing_for_npu(devices: Sequence[int] = ()) -> list[Problem]:
    return [outcome for outcome in npu_requirements(devices).values() if isinstance(outcome, Problem)]


class NpuBackend(Backend):
    keeps_logs = True

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.devices = request.devices or find_devices()[:MAX_RANKS]
        if toolchain_is_simulated():
            self.run_environment = RunEnvironment(
                "npu", True, "simulated NPUs, through the checkout's CMake build", SIMULATION_CAVEAT
            )
        else:
            caveat = "That does not prove the kernel free of races, which show only now and then: --backend sim looks."
            self.run_environment = RunEnvironment("npu", False, f"NPUs {','.join(map(str, self.devices))}", caveat)

    def build(self, target: Target) -> Built:
        checkout = target.checkout
        # The spec may be wrong about a hand-written example, or not synced. CMakeLists.txt decides what is built.
        example = Example(checkout, target.names.snake)
        if objection := objection_to(example.arch, f"The code that {example.cmake} builds"):
            raise CannotRun(objection)
        name = checkout.harness_target if target.harness else target.names.snake
        toolchain = [os.environ["ASCEND_HOME_PATH"], os.environ["SHMEM_HOME_PATH"]]
        # The harness's main.cpp counts, since verify and bench build one target from different ones.
        identity = [checkout.root, target.names.snake, target.arch.name, checkout.harness_main in target.harness]
        folder = scratch_folder("npu") / _digest([*identity, name, *toolchain])
        folder.mkdir(exist_ok=True)
        os.utime(folder)
        executable = folder / "build" / "bin" / name
        with (folder / "stamp").open("a+") as stamp:
            fcntl.flock(stamp, fcntl.LOCK_EX)
            stamp.seek(0)
            sources = _fingerprint(checkout, target.harness)
            if stamp.read() == sources and executable.is_file():
                return Built(executable, 0)
            stamp.truncate(0)
            # The checkout's rules for kernels do not all track headers, so what they made cannot be trusted.
            for stale in (executable.parent, folder / "source"):
                shutil.rmtree(stale, ignore_errors=True)
            _mirror(checkout.root, folder / "source", target.harness)
            options = [f"-DCATCCOS_BUILD_TESTS={'ON' if target.harness else 'OFF'}"]
            if target.arch == ASCEND950:
                options += ["-DCATCCOS_ENABLE_A5_BUILD=ON", "-DCATLASS_BISHENG_ARCH=a5"]
            if target.needs_rdma:
                options.append("-DRDMA_TRANSPORT=ON")
            jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(os.cpu_count() or 1)
            self.request.progress(f"Building {name} with CMake; the log is {folder / 'build.log'}")
            _cmake(
                folder, ["-S", "source", "-B", "build", *options], ["--build", "build", "--target", name, "-j", jobs]
            )
            stamp.write(sources)
        return Built(executable, 1)


def _digest(parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:20]


def _fingerprint(checkout: Checkout, replaced: Mapping[str, bytes]) -> str:
    paths = {path for folder in checkout.include_dirs for path in checkout.files(folder, _SOURCE_SUFFIXES)}
    paths.update(checkout.files("", _SOURCE_SUFFIXES, deep=False))
    stats = {path: (checkout.root / path).stat() for path in sorted(paths)}
    return _digest([[(path, stat.st_mtime_ns, stat.st_size) for path, stat in stats.items()], sorted(replaced.items())])


def _mirror(source: Path, mirror: Path, replaced: Mapping[str, bytes]) -> None:
    """Makes `mirror` look like `source` through links, apart from the replaced files. `source` is only read."""
    mirror.mkdir()
    for entry in source.iterdir():
        below = {path.partition("/")[2]: data for path, data in replaced.items() if path.split("/")[0] == entry.name}
        if entry.name in replaced:
            (mirror / entry.name).write_bytes(replaced[entry.name])
        elif below:
            _mirror(entry, mirror / entry.name, below)
        elif entry.name != ".git":
            (mirror / entry.name).symlink_to(entry)


def _cmake(folder: Path, *steps: Sequence[str]) -> None:
    path = folder / "build.log"
    with path.open("wb") as log:
        runs = (
            subprocess.run(["cmake", *step], cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, check=False)
            for step in steps
        )
        if all(run.returncode == 0 for run in runs):
            return
    lines = path.read_text(errors="replace").replace(f"{folder}/source/", "").splitlines()
    first = next((index for index, line in enumerate(lines) if re.search(r"(?i)\berror\b", line)), len(lines))
    shown = lines[max(0, min(first - 3, len(lines) - _LOG_LINES_SHOWN)) :][:_LOG_LINES_SHOWN]
    raise Failed(Problem("\n".join(["The CMake build failed.", *shown]), f"The whole log is {path}."))
