"""Runs a command with the simulator in the place of CANN and the NPUs."""

import ctypes
import signal
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from scaffold.errors import BadInput, Exit, Problem
from scaffold.sim.mirror import Mirror, without_git_variables
from scaffold.sim.report import SimulatorReport, read_report
from scaffold.sim.settings import Settings, toolchain_is_simulated
from scaffold.sim.toolchain import install_toolchain, toolchain_environment, with_torch_npu

_PR_SET_PDEATHSIG = 1


def run_simulated(command: Sequence[str], checkout: Path, settings: Settings, progress: Callable[[str], None]) -> int:
    """The command's exit code; or that of the simulator's findings, since scripts tend to hide a failed rank."""
    home = install_toolchain(progress)
    environment = toolchain_environment(home, without_git_variables())
    if not _is_this_tool(command):  # It would take the stand-in for a real torch_npu.
        environment = with_torch_npu(home, environment)
    folder = Path.cwd() if Path.cwd().is_relative_to(checkout) else checkout
    mirror = None if toolchain_is_simulated() or _is_this_tool(command) else Mirror(checkout)
    if mirror:
        mirror.refresh()
        command = [mirror.translate(argument) for argument in command]
        folder = Path(mirror.translate(str(folder)))
        folder.mkdir(parents=True, exist_ok=True)
        progress(f"Running on the CPU simulator, in a copy of the checkout: {mirror.root}")

    with tempfile.TemporaryDirectory(prefix="coc-sim-") as reports:
        code = _run(command, folder, {**environment, **settings.environment(Path(reports)), "PWD": str(folder)})
        report = read_report(Path(reports))
    if mirror and (changed := mirror.changed_sources()):
        progress(f"The command changed these in the copy only, and the next run undoes it: {', '.join(changed)}")
    return _verdict(report, progress) or code


def _is_this_tool(command: Sequence[str]) -> bool:
    """It builds outside the checkout anyway, and what it writes there is meant to stay."""
    return Path(command[0]).name == "coc-scaffold" or list(command[1:3]) == ["-m", "scaffold"]


def _run(command: Sequence[str], folder: Path, environment: dict[str, str]) -> int:
    prctl = ctypes.CDLL(None).prctl

    def end_with_parent() -> None:
        prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)

    try:
        code = subprocess.run(command, cwd=folder, env=environment, preexec_fn=end_with_parent).returncode
    except OSError as error:
        hint = "Check its name. A script that is not executable needs `bash` before it."
        raise BadInput(Problem(f"Cannot start {command[0]}: {error.strerror}.", hint)) from None
    return code if code >= 0 else 128 - code


def _verdict(report: SimulatorReport, progress: Callable[[str], None]) -> Exit:
    if not report.errors:
        return Exit.OK
    progress("The simulator found this, whatever the command says above:")
    for finding in report.errors:
        progress(str(finding))
    return Exit.CANNOT_RUN if report.gaps == report.errors else Exit.FAILED
