"""Stands in for the bisheng compiler: reads its command line, and builds the sources for the simulator."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from scaffold.errors import CannotRun, Problem, ScaffoldError
from scaffold.model.arch import ASCEND950, ATLAS_A2, Arch
from scaffold.sim import cache
from scaffold.sim.build import VECTOR_SUFFIX, CppProgram, NotModelled, build
from scaffold.sim.report import add_gap
from scaffold.sim.settings import REPORT_DIR, SIMULATED

_WITH_VALUE = re.compile(r"(-I|-D|-o|-MF|-MT|-L|-l|-x|-isystem|-mllvm|--cce-aicore-arch=|--npu-arch=)(.*)", re.DOTALL)
_WITHOUT_EFFECT = re.compile(r"-[OWfgw].*|-std=.*|--cce-.*|-MM?D|-pthread")
_UNKNOWN_WITH_VALUE = ("-include", "-imacros", "-iquote", "-U")
_SOURCE_SUFFIXES = (".cpp", ".cc", ".cce", ".asc")
_ASCEND950_CORES = (f"dav-c{ASCEND950.generation}", f"dav-{ASCEND950.catlass_arch}")
_KERNEL_TYPES = {"vec": "KERNEL_TYPE_AIV_ONLY", "cube": "KERNEL_TYPE_AIC_ONLY"}


class Invocation(NamedTuple):
    program: CppProgram
    output: Path
    depfile: Path | None


class CommandLine(NamedTuple):
    """Libraries are dropped, since the simulator's runtime stands for all of CANN's."""

    sources: list[str]
    include_dirs: list[str]
    defines: list[str]
    arch: Arch
    shared: bool
    output: str
    depfile: str | None
    unknown: list[str]
    """Options that may matter, and that the simulator does not take."""


def read_command_line(arguments: Sequence[str]) -> CommandLine:
    values: dict[str, list[str]] = {}
    sources, unknown, shared = [], [], False
    remaining = iter(arguments)
    for argument in remaining:
        if argument in ("-shared", "--shared"):
            shared = True
        elif option := _WITH_VALUE.fullmatch(argument):
            values.setdefault(option[1], []).append(option[2] or next(remaining, ""))
        elif not argument.startswith("-"):
            sources.append(argument)
        elif not _WITHOUT_EFFECT.fullmatch(argument):
            unknown.append(f"{argument} {next(remaining, '')}" if argument in _UNKNOWN_WITH_VALUE else argument)

    core = [ATLAS_A2.name, *values.get("--cce-aicore-arch=", ()), *values.get("--npu-arch=", ())][-1]
    defines = values.get("-D", [])
    if kernel_type := _KERNEL_TYPES.get(core.rpartition("-")[2]):
        defines.append(f"COC_SIM_KERNEL_TYPE={kernel_type}")
    return CommandLine(
        sources=sources,
        include_dirs=[*values.get("-I", ()), *values.get("-isystem", ())],
        defines=defines,
        arch=ASCEND950 if core.startswith(_ASCEND950_CORES) else ATLAS_A2,
        shared=shared,
        output=values.get("-o", ["a.out"])[-1],
        depfile=values["-MF"][-1] if "-MF" in values else None,
        unknown=unknown,
    )


def parse(arguments: Sequence[str], folder: Path, toolchain: Path) -> Invocation:
    line = read_command_line(arguments)
    if refused := [*line.unknown, *(name for name in line.sources if not name.endswith(_SOURCE_SUFFIXES))]:
        raise _unsupported(f"The simulator's bisheng does not take {refused[0]}.")
    if not (sources := [folder / name for name in line.sources]):
        raise _unsupported("The simulator's bisheng was given no source.")
    folders = (folder / name for name in line.include_dirs)
    program = CppProgram(
        root=next((parent for parent in sources[0].parents if (parent / "include/catccos").is_dir()), folder),
        kernel_sources=tuple(sources),
        include_dirs=tuple(path for path in folders if not path.is_relative_to(toolchain)),
        defines=tuple(line.defines),
        arch=line.arch,
        shared=line.shared,
    )
    return Invocation(program, folder / line.output, folder / line.depfile if line.depfile else None)


def _unsupported(cause: str) -> CannotRun:
    return CannotRun(Problem(cause, "It builds C++ sources into a program or a shared library, in one step."))


def _run(invocation: Invocation) -> None:
    built = build(invocation.program, lambda message: print(message, file=sys.stderr))
    for suffix in (VECTOR_SUFFIX, ""):
        target = Path(f"{invocation.output}{suffix}")
        target.unlink(missing_ok=True)  # A running rank may have it mapped.
        shutil.copy(f"{built.executable}{suffix}", target)
    if invocation.depfile:
        names = [
            re.sub(r"[ #]", r"\\\g<0>", str(path)).replace("$", "$$") for path in (invocation.output, *built.inputs)
        ]
        invocation.depfile.write_bytes(os.fsencode(f"{names[0]}: {' '.join(names[1:])}\n"))


def main(arguments: Sequence[str]) -> int:
    if "--version" in arguments:
        print("coc-scaffold's CPU simulator, standing in for bisheng")
        return 0
    try:
        with cache.writing():
            _run(parse(arguments, Path.cwd(), Path(os.environ.get(SIMULATED, os.devnull))))
    except ScaffoldError as error:
        print(f"bisheng (simulated): {error}", file=sys.stderr)
        if isinstance(error, NotModelled) and REPORT_DIR in os.environ:  # make would hide the exit code.
            add_gap(Path(os.environ[REPORT_DIR]), error.problems[0].cause.partition(":\n")[0])
        return error.exit_code
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
