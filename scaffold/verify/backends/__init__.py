"""The two places where an operator can run. They differ only in how they compile and launch."""

from __future__ import annotations

from scaffold.errors import BadInput, CannotRun, Location, Problem
from scaffold.model.operator import Operator
from scaffold.verify.backends.base import Backend, Target
from scaffold.verify.backends.chip import objection_to
from scaffold.verify.backends.npu import NpuBackend, find_devices, missing_for_npu
from scaffold.verify.backends.sim import SimBackend
from scaffold.verify.request import Request

__all__ = ["Backend", "Target", "choose_backend"]


def choose_backend(request: Request, operator: Operator, *, fall_back: bool = True) -> Backend:
    """NPUs are chosen only when their chip is known to run this operator's architecture.

    If it is not, `auto` takes the simulator, or without `fall_back` refuses as `npu` does.
    """
    if request.backend == "sim" or request.large:
        return SimBackend(request)
    missing = missing_for_npu(request.devices)
    if request.backend == "auto" and (missing or not find_devices()):
        if request.devices or find_devices():
            reason = missing[0].cause if missing else "No NPU was found."
            request.progress(f"Using the simulator. {reason} `coc-scaffold doctor` says more.")
        return SimBackend(request)
    if missing:
        raise CannotRun(*missing)
    if objection := objection_to(operator.arch, operator.names.snake):
        if request.backend != "auto" or not fall_back:
            raise CannotRun(objection)
        request.progress(f"Using the simulator. {objection.cause}")
        simulator = SimBackend(request)
        simulator.notes = (f"The simulator was used. {objection.cause}",)
        return simulator
    backend = NpuBackend(request)
    simulator_only = {"--cores": request.cores, "--trace": request.trace, "--no-checks": not request.checks}
    given = [flag for flag, value in simulator_only.items() if value]
    if given and not backend.run_environment.simulated:
        hint = "Leave it out, or add --backend sim."
        raise BadInput(*(Problem("Only the simulator has this setting.", hint, Location(flag)) for flag in given))
    return backend
