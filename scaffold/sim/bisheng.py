"""Stands in for the bisheng compiler: reads its command line, and builds the sources for the simulator."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from scaffold.errors import CannotRun, Problem, ScaffoldError
from scaffold.model.arch import ASCEND950, ATLAS_A2
from scaffold.sim import cache
from scaffold.sim.build import VECTOR_SUFFIX, NotModelled, Program, build
from scaffold.sim.report import add_gap
from scaffold.sim.settings import REPORT_DIR, SIMULATED

_WITH_VALUE = re.compile(r"(-I|-D|-o|-MF|-MT|-L|-l|-x|-isystem|-mllvm|--cce-aicore-arch=|--npu-arch=)(.*)", re.DOTALL)
_WITHOUT_EFFECT = re.compile(r"-[OWfgw].*|-std=.*|--cce-.*|-MM?D|-pthread")
_ASCEND950_CORES = ("dav-c310", "dav-3510")
_KERNEL_TYPES = {"vec": "KERNEL_TYPE_AIV_ONLY", "cube": "KERNEL_TYPE_AIC_ONLY"}


class Invocation(NamedTuple):
    program: Program
    output: Path
    depfile: Path | None


def parse(arguments: Sequence[str], folder: Path, toolchain: Path) -> Invocation:
    """Libraries are dropped, since the simulator's runtime stands for all of CANN's."""
    values: dict[str, list[str]] = {}
    sources: list[Path] = []
    shared = False
    remaining = iter(arguments)
    for argument in remaining:
        if argument in ("-shared", "--shared"):
            shared = True
        elif option := _WITH_VALUE.fullmatch(argument):
            values.setdefault(option[1], []).append(option[2] or next(remaining, ""))
        elif not argument.startswith("-") and argument.endswith((".cpp", ".cc", ".cce", ".asc")):
            sources.append(folder / argument)
        elif not _WITHOUT_EFFECT.fullmatch(argument):
            raise _unsupported(f"The simulator's bisheng does not take {argument}.")
    if not sources:
        raise _unsupported("The simulator's bisheng was given no source.")

    core = [ATLAS_A2.name, *values.get("--cce-aicore-arch=", ()), *values.get("--npu-arch=", ())][-1]
    defines = values.get("-D", [])
    if kernel_type := _KERNEL_TYPES.get(core.rpartition("-")[2]):
        defines.append(f"COC_SIM_KERNEL_TYPE={kernel_type}")
    folders = (folder / name for name in (*values.get("-I", ()), *values.get("-isystem", ())))
    program = Program(
        root=next((parent for parent in sources[0].parents if (parent / "include/catccos").is_dir()), folder),
        kernel_sources=tuple(sources),
        include_dirs=tuple(path for path in folders if not path.is_relative_to(toolchain)),
        defines=tuple(defines),
        arch=ASCEND950 if core.startswith(_ASCEND950_CORES) else ATLAS_A2,
        shared=shared,
    )
    depfile = folder / values["-MF"][-1] if "-MF" in values else None
    return Invocation(program, folder / values.get("-o", ["a.out"])[-1], depfile)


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
