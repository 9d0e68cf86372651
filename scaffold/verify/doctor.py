"""What is installed, and so which backends can run."""

from __future__ import annotations

import os
import platform
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from scaffold import __version__
from scaffold.checkout import Checkout
from scaffold.errors import Problem, ScaffoldError
from scaffold.model.arch import Arch
from scaffold.resources import cache_dir
from scaffold.sim.compiler import find_compiler
from scaffold.sim.settings import toolchain_is_simulated
from scaffold.verify import pto
from scaffold.verify.backends.chip import read_chip
from scaffold.verify.backends.npu import find_devices, find_profiler, missing_for_npu, npu_requirements
from scaffold.verify.under_test import missing_catlass


class Item(NamedTuple):
    group: str
    name: str
    found: bool
    detail: str


class Diagnosis(NamedTuple):
    items: tuple[Item, ...]
    backend: str | None
    """What `--backend auto` would take, if anything."""
    arch: Arch | None = None
    """The chip's architecture, if there are real NPUs."""

    @property
    def conclusion(self) -> str:
        if self.backend is None:
            return "`verify` cannot run here: it needs the simulator's compiler, or NPUs."
        if self.backend == "npu" and self.arch:
            return f"`verify` will run {self.arch.name} operators on NPUs, and any others on the CPU simulator."
        npus = "simulated NPUs" if toolchain_is_simulated() else "NPUs"
        return f"`verify` will run on {npus if self.backend == 'npu' else 'the CPU simulator'}."


def diagnose(root: Path | None) -> Diagnosis:
    compiler, (chip, arch) = _compiler(), _chip()
    items = (
        Item("tool", "coc-scaffold", True, f"{__version__}, Python {platform.python_version()}, {platform.machine()}"),
        Item("tool", "cache", True, str(cache_dir())),
        _program("tool", "git", shutil.which("git"), "It tells `check` and `sync` which files git ignores."),
        *_checkout(root),
        compiler,
        *(_item("npu", name, outcome) for name, outcome in npu_requirements().items()),
        chip,
        _program("npu", "msprof", find_profiler(), "Needed only by `bench`. It comes with CANN."),
        *(Item("pto", *line) for line in pto.doctor_lines()),
    )
    has_npus = chip.found and find_devices() and not missing_for_npu()
    return Diagnosis(items, "npu" if has_npus else "sim" if compiler.found else None, arch)


def _chip() -> tuple[Item, Arch | None]:
    if toolchain_is_simulated():
        return _item("npu", "chip", "simulated, with the architecture of each program"), None
    chip = read_chip()
    runs = f"{chip.name}, which runs {chip.arch.name} code" if chip.arch else ""
    return _item("npu", "chip", chip.doubt or runs), chip.arch


def _item(group: str, name: str, outcome: str | Problem) -> Item:
    if isinstance(outcome, Problem):
        return Item(group, name, False, f"{outcome.cause} {outcome.hint}")
    return Item(group, name, True, outcome)


def _program(group: str, name: str, path: str | None, purpose: str) -> Item:
    return Item(group, name, path is not None, path or purpose)


def _compiler() -> Item:
    try:
        return _item("sim", "compiler", str(find_compiler()))
    except ScaffoldError as error:
        return _item("sim", "compiler", error.problems[0])


def _checkout(root: Path | None) -> Iterator[Item]:
    try:
        checkout = Checkout.find(root)
    except ScaffoldError as error:
        yield _item("checkout", "CATCCOS", error.problems[0])
        return
    yield _item("checkout", "CATCCOS", os.fspath(checkout.root))
    yield _item("checkout", "CATLASS", missing_catlass(checkout) or checkout.catlass)
