"""Builds the simulator's own C++ into the shared library that every simulated program loads."""

import functools
import platform
from collections.abc import Callable
from pathlib import Path

from scaffold.sim import cache
from scaffold.sim.compiler import Compiler, CompilerFailed, cannot_build, in_parallel
from scaffold.sim.sources import SourceChanged, Sources, require_unchanged

SOURCE_DIR = Path(__file__).resolve().parent
INCLUDE_DIR = SOURCE_DIR / "include"
LIBRARY_NAME = "libcoc_sim.so"

FRAME_FLAGS = ("-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer")
"""Reports get their call chains by following frame pointers."""
_PARTS = {"runtime": "runtime", "isa": "instructions"}


def runtime_library(compiler: Compiler, progress: Callable[[str], None]) -> tuple[Path, bool]:
    """The library, and whether it had to be built."""

    def link(folder: Path) -> None:
        inputs = [str(path) for path, _ in objects]
        compiler.run(
            ["-shared", f"-Wl,-soname,{LIBRARY_NAME}", "-o", LIBRARY_NAME, *inputs, "-pthread", "-ldl"], folder
        )

    try:
        objects = in_parallel(functools.partial(_compile_part, compiler, part, progress) for part in _PARTS)
        folder, made = cache.fetch(cache.digest(LIBRARY_NAME, [path.parent.name for path, _ in objects]), link)
    except SourceChanged:
        return runtime_library(compiler, progress)
    except CompilerFailed as failure:
        raise cannot_build(compiler, "the simulator", failure) from None
    return folder / LIBRARY_NAME, made


def _compile_part(compiler: Compiler, part: str, progress: Callable[[str], None]) -> tuple[Path, bool]:
    native = "-march=native" if platform.machine() == "x86_64" else "-mcpu=native"
    flags = ["-std=c++17", "-O2", "-g0", "-w", "-fPIC", "-fno-strict-aliasing", "-fvisibility=hidden", native]
    flags += FRAME_FLAGS
    sources = sorted((SOURCE_DIR / part).glob("*.cpp"))
    files = Sources([INCLUDE_DIR], {}).closure(*sources)
    contents = sorted(file.digest for file in files.values())

    def make(folder: Path) -> None:
        progress(f"Building the simulator's {_PARTS[part]} with {compiler.version}. This happens once.")
        if compiler.is_zig and part == "runtime":
            progress("On its first use ziglang also builds its C++ library, which takes about 3 minutes of CPU time.")
        # All the files as one, so that the standard headers are read once.
        (folder / "part.cpp").write_bytes(b"".join(b'#include "%b"\n' % bytes(source) for source in sources))
        compiler.run([*flags, f"-I{INCLUDE_DIR}", "-c", "part.cpp", "-o", "part.o"], folder)
        require_unchanged(files)

    folder, made = cache.fetch(cache.digest(compiler.version, flags, _processor(), contents), make)
    return folder / "part.o", made


def _processor() -> str:
    """The library uses every instruction that this processor has, and machines may share a home folder."""
    with open("/proc/cpuinfo", encoding="utf-8", errors="replace") as lines:
        return next((line for line in lines if line.startswith(("flags", "Features"))), platform.machine())
