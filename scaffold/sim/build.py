"""Builds a program against the simulator."""

import contextlib
import functools
import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from scaffold.errors import CannotRun, Failed, Location, Problem
from scaffold.model.arch import ATLAS_A2, Arch
from scaffold.sim import cache
from scaffold.sim.compiler import Compiler, CompilerFailed, find_compiler, in_parallel
from scaffold.sim.runtime_library import FRAME_FLAGS, INCLUDE_DIR, runtime_library
from scaffold.sim.sources import SourceChanged, SourceFile, Sources, require_unchanged
from scaffold.sim.undeclared import first_error, undeclared_api

VECTOR_SUFFIX = ".aiv"
"""The runtime looks for the vector cores' code beside a program or library, under its name with this added."""

_PRELUDE = "coc_sim/prelude.h"
_FLAGS = (
    "-std=c++17",
    "-w",
    "-fPIC",
    # Without inlining every call is a frame, so line tables are enough for call chains. The work is in the runtime.
    "-O0",
    "-gline-tables-only",
    "-gdwarf-4",
    "-gno-column-info",
    "-fdebug-compilation-dir=.",
    *FRAME_FLAGS,
    "-fno-sanitize=undefined",
    "-fno-strict-return",
    # Runs must repeat, and CATLASS uses an event id that it never sets.
    "-ftrivial-auto-var-init=zero",
    "-ffp-contract=off",
    "-ferror-limit=5",
    # bisheng is an older clang, which takes these.
    "-Wno-missing-template-arg-list-after-template-kw",
    "-Wno-c++11-narrowing-const-reference",
)


class Program(NamedTuple):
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


class Built(NamedTuple):
    executable: Path
    """In the cache. Run it where it is, one process per rank."""
    compiled: int
    """How many compilations it took: 0 if all came from the cache."""
    inputs: tuple[Path, ...] = ()
    """The sources and the headers that they include."""


class CompileError(Failed):
    """The program does not compile or link. The problem's cause holds the compiler's output."""


class NotModelled(CannotRun):
    """The program uses a real API that the simulator does not declare. That is a gap, and not the user's mistake."""


class _Unit(NamedTuple):
    """One compilation of one source."""

    source: Path
    flags: tuple[str, ...]
    files: dict[str, SourceFile]
    for_vector_cores: bool = False


def build(program: Program, progress: Callable[[str], None] = lambda message: None) -> Built:
    """Raises CompileError, or CannotRun for a gap or with no compiler. Safe in several threads and processes."""
    while True:
        with contextlib.suppress(SourceChanged):
            return _build(program, progress)


def _build(program: Program, progress: Callable[[str], None]) -> Built:
    compiler = find_compiler()
    root = program.root.resolve()
    units = _units(program)
    try:
        (library, built), *objects = in_parallel(
            [
                functools.partial(runtime_library, compiler, progress),
                *(functools.partial(_compile, compiler, root, unit, progress) for unit in units),
            ]
        )
        paths = [(path, unit.for_vector_cores) for unit, (path, _) in zip(units, objects, strict=True)]
        main = [path for path, for_vector_cores in paths if not for_vector_cores]
        vector = [path for path, for_vector_cores in paths if for_vector_cores]
        executable = _link(compiler, main, vector, library, program.shared)
    except CompilerFailed as failure:
        if api := undeclared_api(str(failure)):
            cause = f"The simulator does not model {api}:\n{first_error(str(failure))}"
            cure = "Run this code on an NPU, or write it with the instructions in docs/simulator-coverage.md."
            raise NotModelled(Problem(cause, cure)) from None
        cause = f"The code does not build for the simulator:\n{failure}"
        cure = "Mend the first error. If it is about an Ascend C name that is spelt right, the simulator lacks it."
        raise CompileError(Problem(cause, cure)) from None
    compiled = built + sum(made for _, made in objects)
    if compiled:
        cache.trim()
    return Built(executable, compiled, tuple(sorted({Path(path) for unit in units for path in unit.files})))


def _units(program: Program) -> list[_Unit]:
    root = program.root.resolve()

    def absolute(path: Path) -> Path:
        inside = path.relative_to(program.root) if path.is_relative_to(program.root) else path
        return Path(os.path.normpath(root / inside))

    folders = [absolute(folder) for folder in program.include_dirs]
    overlay = {absolute(path): text for path, text in program.overlay.items()}
    sources = Sources([INCLUDE_DIR, *folders], overlay)
    for source in map(absolute, (*program.kernel_sources, *program.host_sources)):
        if source not in overlay and not source.is_file():
            raise CompileError(Problem("This source file is missing.", "Restore it.", Location(_shown(source, root))))

    common = [*_FLAGS, *(f"-I{_shown(folder, root)}" for folder in folders), *(f"-D{d}" for d in program.defines)]
    if not any(define.startswith("CATLASS_ARCH=") for define in program.defines):
        common.append(f"-DCATLASS_ARCH={program.arch.catlass_arch}")
    units = [
        _Unit(
            source,
            (*common, *_core_flags(program.arch, vector)),
            sources.closure(INCLUDE_DIR / _PRELUDE, source),
            vector,
        )
        for source in map(absolute, program.kernel_sources)
        for vector in (False, True)
    ]
    return units + [
        _Unit(source, tuple(common), sources.closure(source)) for source in map(absolute, program.host_sources)
    ]


def _core_flags(arch: Arch, vector: bool) -> list[str]:
    """The macros that bisheng defines for one kind of core."""
    generation = 220 if arch == ATLAS_A2 else 310
    kind = "VEC" if vector else "CUBE"
    macros = ["__CCE__", f"__CCE_AICORE__={generation}", f"__NPU_ARCH__={arch.catlass_arch}"]
    macros += [f"__DAV_{kind}__", f"__DAV_C{generation}__", f"__DAV_C{generation}_{kind}__"]
    # The vector cores' copy of each function must not be taken for the cube cores'.
    own = ["-DCOC_SIM_VECTOR_CORE", "-fvisibility=hidden"] if vector else []
    return [*(f"-D{macro}" for macro in macros), *own, "-fdelayed-template-parsing", "-include", _PRELUDE]


def _shown(path: Path | str, root: Path) -> str:
    """The compiler runs in `root` and is given relative paths, so that its output does not depend on `root`."""
    return str(Path(path).relative_to(root) if Path(path).is_relative_to(root) else path)


def _compile(compiler: Compiler, root: Path, unit: _Unit, progress: Callable[[str], None]) -> tuple[Path, bool]:
    source = _shown(unit.source, root)
    contents = sorted((_shown(_shown(path, INCLUDE_DIR), root), file.digest) for path, file in unit.files.items())
    key = cache.digest(compiler.version, source, unit.flags, contents)

    def make(folder: Path) -> None:
        if not unit.for_vector_cores:
            progress(f"Compiling {source}")
        simulator = [f"-I{INCLUDE_DIR}", f"-fdebug-prefix-map={INCLUDE_DIR}=/<simulator>"]
        overlay = ["-ivfsoverlay", str(_write_overlay(unit.files, folder))]
        # Asking for a dependency file keeps ziglang from its own cache, which knows nothing of the overlay.
        outputs = ["-o", str(folder / "unit.o"), "-MD", "-MF", str(folder / "unit.d")]
        compiler.run([*simulator, *unit.flags, *overlay, *outputs, "-c", "-xc++", source], root)
        require_unchanged(unit.files)

    folder, made = cache.fetch(key, make)
    return folder / "unit.o", made


def _write_overlay(files: dict[str, SourceFile], folder: Path) -> Path:
    """Shows the compiler other text under the files' own names, so that messages and reports name those."""
    roots = []
    for index, (path, file) in enumerate(files.items()):
        if file.replacement is not None:
            (folder / f"{index}.txt").write_bytes(file.replacement)
            roots.append({"type": "file", "name": path, "external-contents": str(folder / f"{index}.txt")})
    description = json.dumps({"version": 0, "use-external-names": False, "roots": roots}, ensure_ascii=False)
    (folder / "overlay.json").write_bytes(os.fsencode(description))
    return folder / "overlay.json"


def _link(compiler: Compiler, main: list[Path], vector: list[Path], library: Path, shared: bool) -> Path:
    def make(folder: Path) -> None:
        runtime = [str(library), f"-Wl,-rpath,$ORIGIN/../{library.parent.name}", "-pthread"]
        links = [["-shared" if shared else "-rdynamic", "-o", "program", *map(str, main), *runtime]]
        if vector:
            links.append(["-shared", "-Wl,-Bsymbolic", "-o", "program" + VECTOR_SUFFIX, *map(str, vector), *runtime])
        in_parallel(functools.partial(compiler.run, link, folder) for link in links)

    key = cache.digest([path.parent.name for path in (*main, *vector, library)], shared)
    return cache.fetch(key, make)[0] / "program"
