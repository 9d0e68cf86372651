"""What a backend must do."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from scaffold.checkout import Checkout, TouchPoints
from scaffold.checkout.points.harness import Registrations
from scaffold.model.arch import Arch
from scaffold.model.names import Names
from scaffold.sim.build import Built
from scaffold.sim.settings import Settings
from scaffold.verify.request import Request
from scaffold.verify.results import Inspection, RunEnvironment

SIMULATION_CAVEAT = (
    "bisheng has not run, so this does not prove that it accepts the code, how fast that is, or how an NPU rounds."
)


@dataclass(frozen=True)
class Target:
    """One of an operator's two programs: its example, or the harness cut down to it."""

    checkout: Checkout
    names: Names
    arch: Arch
    harness: Mapping[str, bytes] = field(default_factory=dict)
    """The files that stand in for the harness's own, by their paths in the checkout. Empty for the example."""
    optimised: bool = False
    """For dry runs on the simulator."""
    library: bool = False
    """In place of the example: its kernel as the shared library that a PyTorch binding calls, on the simulator."""

    @property
    def needs_rdma(self) -> bool:
        """Whether CMake must be given RDMA_TRANSPORT, as the registrations or the example's build.sh show."""
        if not self.harness:
            script = f"{self.names.example_dir}/scripts/build.sh"
            return self.checkout.has(script) and b"-DRDMA_TRANSPORT" in self.checkout.read(script)
        entries = TouchPoints(self.checkout).one(Registrations).entries()
        guards = [entry.guard for entry in entries if entry.key.partition(" ")[0] == self.names.enum]
        return any("RDMA_TRANSPORT" in guard.split() for guard in guards)


class Backend(ABC):
    run_environment: RunEnvironment
    devices: tuple[int, ...]
    """Rank r runs on the r-th."""
    keeps_logs = False
    """Whether the logs of cases that passed are kept too."""
    notes: tuple[str, ...] = ()
    """Why it was chosen, if the user would expect the other."""

    def __init__(self, request: Request) -> None:
        self.request = request

    @abstractmethod
    def build(self, target: Target) -> Built:
        """Raises Failed with the compiler's words, or CannotRun."""

    def inspect(self, targets: Sequence[Target]) -> Inspection:
        """Reads the programs that were built for what running them cannot show. A real compiler has done so."""
        return Inspection()

    def cores(self, arch: Arch) -> int:
        """The most cube cores that a kernel may find here: cases are sized to keep that many busy."""
        return (self.request.cores or arch.cores) if self.run_environment.simulated else arch.core_counts[-1]

    def environment(self, folder: Path, *, trace: bool = False) -> dict[str, str]:
        """For the ranks of one run. Simulated ones leave their findings in `folder`."""
        if not self.run_environment.simulated:
            return dict(os.environ)
        request = self.request
        settings = Settings(request.seed, request.cores, request.checks, trace)
        return {**os.environ, **settings.environment(folder)}
