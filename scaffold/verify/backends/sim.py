"""Builds for the CPU simulator."""

from __future__ import annotations

from pathlib import Path

from scaffold.model.arch import ASCEND950, MAX_RANKS
from scaffold.sim.build import Built, Program, build
from scaffold.sim.compiler import find_compiler
from scaffold.verify.backends.base import SIMULATION_CAVEAT, Backend, Target
from scaffold.verify.request import Request
from scaffold.verify.results import Venue


class SimBackend(Backend):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        find_compiler()
        checks = "" if request.checks else " without its checks for races and uninitialised data"
        self.venue = Venue("sim", True, f"the CPU simulator{checks}", SIMULATION_CAVEAT)
        self.devices = tuple(range(len(request.devices) or MAX_RANKS))

    def build(self, target: Target) -> Built:
        checkout = target.checkout
        program = Program(
            root=checkout.root,
            kernel_sources=(Path(target.names.example_dir, "main.cpp"),),
            include_dirs=tuple(map(Path, checkout.include_dirs)),
            arch=target.arch,
        )
        if target.harness:
            program = program._replace(
                kernel_sources=tuple(Path(path) for path in checkout.impl_files if target.harness.get(path)),
                host_sources=(Path(checkout.harness_main),),
                defines=("CATCCOS_ENABLE_A5_BUILD",) if target.arch == ASCEND950 else (),
                overlay={Path(path): data.decode(errors="replace") for path, data in target.harness.items() if data},
            )
        return build(program, self.request.progress)
