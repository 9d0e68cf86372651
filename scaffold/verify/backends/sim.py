"""Builds for the CPU simulator, and checks the device code of what it built."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from scaffold.errors import CannotRun, Problem
from scaffold.model.arch import MAX_RANKS
from scaffold.model.dtypes import DTYPES
from scaffold.sim.build import Built, CompileError, build
from scaffold.sim.compiler import find_compiler
from scaffold.sim.device import check_device_code
from scaffold.verify.backends.base import SIMULATION_CAVEAT, Backend, Target
from scaffold.verify.backends.sim_programs import Recipe
from scaffold.verify.request import Request
from scaffold.verify.results import Fault, Inspection, RunEnvironment


class SimBackend(Backend):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        find_compiler()
        checks = "" if request.checks else " without its checks for races and uninitialised data"
        checks = " with no arithmetic, so only addresses were checked" if request.large else checks
        self.run_environment = RunEnvironment("sim", True, f"the CPU simulator{checks}", SIMULATION_CAVEAT)
        self.devices = tuple(range(len(request.devices) or MAX_RANKS))
        self._latest: dict[tuple[str, bool], tuple[Recipe, Built]] = {}

    def build(self, target: Target) -> Built:
        recipe = Recipe(target)
        try:
            built = build(recipe.program, self.request.progress)
        except CompileError as error:
            hints = [*recipe.notes, *self._only_in_the_example(target, recipe)]
            problems = (Problem(p.cause, "\n  ".join([p.hint, *hints]), p.where) for p in error.problems)
            raise CompileError(*problems) from None
        self._latest[_key(target)] = (recipe, built)
        return built

    def inspect(self, targets: Sequence[Target]) -> Inspection:
        recipes, builds = zip(*(self._latest[_key(target)] for target in targets), strict=True)
        notes = [note for recipe in recipes for note in recipe.notes]
        for target, recipe in zip(targets, recipes, strict=True):
            notes += self._only_in_the_example(target, recipe)
        if left_out := ", ".join(_not_built(targets, builds)):
            notes.append(f"The device check did not cover what this run did not build: {left_out}.")
        told = tuple(dict.fromkeys(notes))
        try:
            findings = check_device_code(builds)
        except CannotRun as error:
            return Inspection(notes=told, unchecked=(str(error),))
        self.request.progress(f"{targets[0].names.snake}: device check {'FAILED' if findings else 'passed'}")
        return Inspection(tuple(Fault("device", str(finding), sites=finding.sites) for finding in findings), told)

    def _only_in_the_example(self, target: Target, harness: Recipe) -> Iterator[str]:
        """The harness compiles the same kernel, and in a real build too it knows nothing of the example's settings."""
        if not target.harness or not (example := self._latest.get((target.names.snake, False))):
            return
        if extra := ", ".join(setting for setting in example[0].settings if setting not in harness.settings):
            yield (
                f"Only the example is built with {extra}. As in a real build, the harness does not read "
                f"{target.names.example_dir}/CMakeLists.txt, so put what the kernel needs in a header."
            )


def _key(target: Target) -> tuple[str, bool]:
    return target.names.snake, bool(target.harness)


def _not_built(targets: Sequence[Target], builds: Sequence[Built]) -> Iterator[str]:
    checkout, names = targets[0].checkout, targets[0].names
    inputs = {path for built in builds for path in built.inputs}
    if checkout.has(f"{names.example_dir}/{names.snake}_torch.h"):  # The binding's own case checks its wrapper.
        inputs.add(str(checkout.root / names.example_dir / f"{names.snake}_wrapper.cpp"))
    yield from (
        path for path in checkout.files(names.example_dir, (".cpp",)) if str(Path(checkout.root, path)) not in inputs
    )
    for path in checkout.impl_files:
        if not any(target.harness.get(path) for target in targets):
            text = checkout.read(path)
            yield from (name for name in map(names.launcher, DTYPES.values()) if f"{name}(".encode() in text)
