"""Builds a program against the simulator."""

import contextlib
import functools
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from scaffold.errors import CannotRun, Problem
from scaffold.sim import cache
from scaffold.sim.compiler import Compiler, CompilerFailed, find_compiler, in_parallel
from scaffold.sim.objects import compile_unit, with_computed_includes
from scaffold.sim.runtime_library import runtime_library
from scaffold.sim.sources import SourceChanged
from scaffold.sim.undeclared import first_error, undeclared_api
from scaffold.sim.units import CompileError, CppProgram, Unit, units_of

__all__ = ["VECTOR_SUFFIX", "Built", "CompileError", "CppProgram", "NotModelled", "build"]

VECTOR_SUFFIX = ".aiv"
"""The runtime looks for the vector cores' code beside a program or library, under its name with this added."""


class Built(NamedTuple):
    executable: Path
    """In the cache. Run it where it is, one process per rank."""
    compiled: int
    """How many compilations it took: 0 if all came from the cache."""
    objects: tuple[tuple[Unit, Path], ...] = ()

    @property
    def inputs(self) -> list[str]:
        """The sources and the headers that they include."""
        return sorted({path for unit, _ in self.objects for path in unit.files})


class NotModelled(CannotRun):
    """The program uses a real API that the simulator does not declare. That is a gap, and not the user's mistake."""


def build(program: CppProgram, progress: Callable[[str], None] = lambda message: None) -> Built:
    """Raises CompileError, or CannotRun for a gap or with no compiler. Safe in several threads and processes."""
    while True:
        with contextlib.suppress(SourceChanged):
            return _build(program, progress)


def _build(program: CppProgram, progress: Callable[[str], None]) -> Built:
    compiler = find_compiler()
    try:
        units = [with_computed_includes(compiler, unit) for unit in units_of(program)]
        (library, built), *results = in_parallel(
            [
                functools.partial(runtime_library, compiler, progress),
                *(functools.partial(compile_unit, compiler, unit, progress) for unit in units),
            ]
        )
        objects = tuple((unit, path) for unit, (path, _) in zip(units, results, strict=True))
        main = [path for unit, path in objects if not unit.for_vector_cores]
        vector = [path for unit, path in objects if unit.for_vector_cores]
        executable = _link(compiler, main, vector, library, program.shared)
    except CompilerFailed as failure:
        if api := undeclared_api(str(failure)):
            cause = f"The simulator does not model {api}:\n{first_error(str(failure))}"
            hint = "Run this code on an NPU, or write it with the instructions in docs/simulator-coverage.md."
            raise NotModelled(Problem(cause, hint)) from None
        cause = f"The code does not build for the simulator:\n{failure}"
        hint = "Fix the first error. If it is about an Ascend C name that is spelt right, the simulator lacks it."
        raise CompileError(Problem(cause, hint)) from None
    compiled = built + sum(made for _, made in results)
    if compiled:
        cache.trim()
    return Built(executable, compiled, objects)


def _link(compiler: Compiler, main: list[Path], vector: list[Path], library: Path, shared: bool) -> Path:
    def make(folder: Path) -> None:
        runtime = [str(library), f"-Wl,-rpath,$ORIGIN/../{library.parent.name}", "-pthread"]
        links = [["-shared" if shared else "-rdynamic", "-o", "program", *map(str, main), *runtime]]
        if vector:
            links.append(["-shared", "-Wl,-Bsymbolic", "-o", "program" + VECTOR_SUFFIX, *map(str, vector), *runtime])
        in_parallel(functools.partial(compiler.run, link, folder) for link in links)

    key = cache.digest([path.parent.name for path in (*main, *vector, library)], shared)
    return cache.fetch(key, make)[0] / "program"
