"""Builds the simulator's own C++ into the shared library that every simulated program loads."""

import functools
import platform
from collections.abc import Callable
from pathlib import Path

from scaffold.errors import CannotRun, Problem
from scaffold.sim import cache
from scaffold.sim.compiler import Compiler, CompilerFailed, in_parallel

SOURCE_DIR = Path(__file__).resolve().parent
INCLUDE_DIR = SOURCE_DIR / "include"
LIBRARY_NAME = "libcoc_sim.so"

FRAME_FLAGS = ("-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer")
"""Reports get their call chains by following frame pointers."""
_PARTS = ("runtime", "isa")


def runtime_library(compiler: Compiler, progress: Callable[[str], None]) -> tuple[Path, bool]:
    """The library, and whether it had to be built."""
    native = "-march=native" if platform.machine() == "x86_64" else "-mcpu=native"
    flags = ["-std=c++17", "-O2", "-g0", "-w", "-fPIC", "-fno-strict-aliasing", "-fvisibility=hidden", native]
    flags += [*FRAME_FLAGS, f"-I{INCLUDE_DIR}"]
    files = sorted(path for part in ("include", *_PARTS) for path in (SOURCE_DIR / part).rglob("*.*"))
    contents = [(path.name, path.read_bytes()) for path in files if path.suffix in (".h", ".cpp")]

    def make(folder: Path) -> None:
        progress(f"Building the simulator with {compiler.version}. This happens once.")
        if compiler.is_zig:
            progress("On its first use ziglang also builds its C++ library, which takes a minute or two.")
        units = [_write_unit(part, folder) for part in _PARTS]
        try:
            in_parallel(functools.partial(compiler.run, [*flags, "-c", unit.name], folder) for unit in units)
            objects = [unit.with_suffix(".o").name for unit in units]
            link = ["-shared", f"-Wl,-soname,{LIBRARY_NAME}", "-o", LIBRARY_NAME, *objects, "-pthread", "-ldl"]
            compiler.run(link, folder)
        except CompilerFailed as failure:
            cure = "Try another compiler: set COC_SCAFFOLD_CXX to a clang++, or to `ziglang`."
            raise CannotRun(Problem(f"{compiler} cannot build the simulator:\n{failure}", cure)) from None

    folder, made = cache.fetch(cache.digest(compiler.version, flags[:-1], _processor(), contents), make)
    return folder / LIBRARY_NAME, made


def _write_unit(part: str, folder: Path) -> Path:
    """All of a part's files as one, so that the standard headers are read once."""
    unit = folder / f"{part}.cpp"
    sources = sorted((SOURCE_DIR / part).glob("*.cpp"))
    unit.write_bytes(b"".join(b'#include "%b"\n' % bytes(source) for source in sources))
    return unit


def _processor() -> str:
    """The library uses every instruction that this processor has, and machines may share a home folder."""
    with open("/proc/cpuinfo", encoding="utf-8", errors="replace") as lines:
        return next((line for line in lines if line.startswith(("flags", "Features"))), platform.machine())
