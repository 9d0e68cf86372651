"""A program, and the compilations that it takes."""

import os
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from scaffold.errors import Failed, Location, Problem
from scaffold.model.arch import ATLAS_A2, Arch
from scaffold.sim.runtime_library import FRAME_FLAGS, INCLUDE_DIR
from scaffold.sim.sources import SourceFile, Sources

PRELUDE = "coc_sim/prelude.h"
LANGUAGE_FLAGS = (
    "-std=c++17",
    "-w",
    "-fPIC",
    # Without inlining every call is a frame, so line tables are enough for call chains. The work is in the runtime.
    "-O0",
    "-gdwarf-4",
    "-gline-tables-only",  # After the version, which would otherwise turn on all debug information.
    "-gno-column-info",
    "-fdebug-compilation-dir=.",
    *FRAME_FLAGS,
    "-fno-sanitize=undefined",
    "-fno-strict-return",
    # Runs must repeat, and CATLASS uses an event id that it never sets.
    "-ftrivial-auto-var-init=zero",
    "-ffp-contract=off",
    # bisheng is an older clang, which takes these.
    "-Wno-missing-template-arg-list-after-template-kw",
    "-Wno-c++11-narrowing-const-reference",
)
KERNEL_FLAGS = (
    *LANGUAGE_FLAGS,
    "-fdelayed-template-parsing",
    # These keep visible what the device check looks for: library calls, arithmetic on half, and virtual calls.
    *(f"-fno-builtin-{name}" for name in ("memcpy", "memmove", "memset")),
    *("-Xclang", "-fno-math-builtin", "-Xclang", "-ffloat16-excess-precision=none"),
    "-fno-discard-value-names",
)
_OPTIMISED = ("-O2", "-fno-strict-aliasing", "-fwrapv", "-fno-vectorize", "-fno-slp-vectorize", "-fno-unroll-loops")


class CompileError(Failed):
    """The program does not compile or link. The problem's cause holds the compiler's output."""


class SourceOptions(NamedTuple):
    include_dirs: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()


class CppProgram(NamedTuple):
    """Paths are absolute, or relative to `root`."""

    root: Path
    """Reports name files relative to it, and equal trees under different roots share their builds."""
    kernel_sources: tuple[Path, ...]
    """What bisheng would compile. Each is compiled twice: for the cube cores and the host, and for the vector cores."""
    host_sources: tuple[Path, ...] = ()
    """Plain C++, which may use acl/acl.h and the host half of shmem.h."""
    include_dirs: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()
    """NAME or NAME=VALUE. CATLASS_ARCH follows `arch` unless it is given."""
    arch: Arch = ATLAS_A2
    overlay: Mapping[Path, str] = MappingProxyType({})
    """Text to compile in place of a file, which need not exist."""
    shared: bool = False
    """Build a shared library, in which `main` may be missing."""
    options: Mapping[Path, SourceOptions] = MappingProxyType({})
    """For a source that takes other folders and definitions than those above."""
    optimised: bool = False
    """Only for dry runs. The checks need a frame for every call, and all variables on the stack."""


class Unit(NamedTuple):
    """One compilation of one source."""

    root: Path
    source: str
    """As the compiler is given it."""
    flags: tuple[str, ...]
    """The language flags, which a precompiled header must share."""
    preprocessor: tuple[str, ...]
    sources: Sources
    files: Mapping[str, SourceFile]
    """The source, and the headers that it may include."""
    is_kernel: bool = False
    for_vector_cores: bool = False


def units_of(program: CppProgram) -> list[Unit]:
    root = program.root.resolve()

    def absolute(path: Path) -> Path:
        inside = path.relative_to(program.root) if path.is_relative_to(program.root) else path
        return Path(os.path.normpath(root / inside))

    overlay = {absolute(path): text for path, text in program.overlay.items()}
    scanners: dict[tuple[Path, ...], Sources] = {}

    def host_unit(path: Path) -> Unit:
        source = absolute(path)
        if source not in overlay and not source.is_file():
            raise CompileError(Problem("This source file is missing.", "Restore it.", Location(shown(source, root))))
        include_dirs, defines = program.options.get(path, SourceOptions(program.include_dirs, program.defines))
        if not any(define.startswith("CATLASS_ARCH=") for define in defines):
            defines += (f"CATLASS_ARCH={program.arch.catlass_arch}",)
        folders = tuple(map(absolute, include_dirs))
        sources = scanners.setdefault(folders, Sources([INCLUDE_DIR, *folders], overlay))
        preprocessor = (*(f"-I{shown(folder, root)}" for folder in folders), *(f"-D{define}" for define in defines))
        return Unit(root, shown(source, root), LANGUAGE_FLAGS, preprocessor, sources, sources.closure(source))

    kernels = [
        unit._replace(
            flags=(*KERNEL_FLAGS, *_OPTIMISED) if program.optimised else KERNEL_FLAGS,
            preprocessor=(*unit.preprocessor, *_core_flags(program.arch, vector)),
            files={**unit.sources.closure(INCLUDE_DIR / PRELUDE), **unit.files},
            is_kernel=True,
            for_vector_cores=vector,
        )
        for unit in map(host_unit, program.kernel_sources)
        for vector in (False, True)
    ]
    return [*kernels, *map(host_unit, program.host_sources)]


def _core_flags(arch: Arch, vector: bool) -> list[str]:
    """The macros that bisheng defines for one kind of core."""
    generation = arch.generation
    kind = "VEC" if vector else "CUBE"
    macros = ["__CCE__", f"__CCE_AICORE__={generation}", f"__NPU_ARCH__={arch.catlass_arch}"]
    macros += [f"__DAV_{kind}__", f"__DAV_C{generation}__", f"__DAV_C{generation}_{kind}__"]
    # The vector cores' copy of each function must not be taken for the cube cores'.
    own = ["-DCOC_SIM_VECTOR_CORE", "-fvisibility=hidden"] if vector else []
    return [*(f"-D{macro}" for macro in macros), *own, "-include", PRELUDE]


def shown(path: Path | str, root: Path) -> str:
    """The compiler runs in `root` and is given relative paths, so that its output does not depend on `root`."""
    return str(path).removeprefix(os.path.join(root, "")) if path != root else os.curdir
