"""Builds a checkout's PyTorch library for the simulator, with no CMake."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from scaffold.errors import CannotRun, Problem
from scaffold.sim import cache
from scaffold.sim.compiler import Compiler, CompilerFailed, find_compiler
from scaffold.sim.depends import DEPFILE, fetch_current
from scaffold.sim.runtime_library import INCLUDE_DIR, runtime_library
from scaffold.sim.sources import Sources
from scaffold.sim.units import CompileError, shown

OLDEST_TORCH = (2, 4)
"""The first with torch.library.opcheck."""
_LIBRARY = "libcatccos_torch.so"
_PROBE = """
import json, numpy, torch, torch.distributed as dist
has_gloo = dist.is_available() and dist.is_gloo_available()
print(json.dumps([torch.__path__[0], torch.__version__, int(torch.compiled_with_cxx11_abi()), has_gloo]))
"""
_SHORT_HEADERS = ("torch/torch.h", "torch/extension.h")
"""These bring in torch::nn and Python's own headers, which take most of the time and which a binding does not use."""


class PyTorch(NamedTuple):
    python: str
    folder: Path
    version: str
    cxx11_abi: int


def find_pytorch(environment: Mapping[str, str]) -> PyTorch:
    """In this interpreter, or else in python3 on PATH: the tool may be installed on its own. Raises CannotRun."""
    cause = "PyTorch is not installed."
    for python in dict.fromkeys(filter(None, (sys.executable, shutil.which("python3")))):
        probe = subprocess.run([python, "-c", _PROBE], env=environment, cwd=os.sep, capture_output=True, text=True)
        if probe.returncode:
            if "No module named 'torch'" not in probe.stderr and "No module named 'numpy'" not in probe.stderr:
                cause = f"{python} cannot import PyTorch: {probe.stderr.strip().rpartition(os.linesep)[2]}"
            continue
        folder, version, abi, has_gloo = json.loads(probe.stdout.splitlines()[-1])
        if has_gloo and tuple(map(int, version.split(".")[:2])) >= OLDEST_TORCH:
            return PyTorch(python, Path(folder), version, abi)
        cause = f"PyTorch {version} {'is too old' if has_gloo else 'has no gloo'}."
    raise CannotRun(Problem(cause, "Run: pip install 'torch>={}.{}'".format(*OLDEST_TORCH)))


def host_compiler() -> Compiler:
    """One with GCC's C++ library, which PyTorch is built on. ziglang has another. Raises CannotRun."""
    if not (compiler := find_compiler()).is_zig:
        return compiler
    if path := shutil.which("g++") or shutil.which("c++"):
        version = subprocess.run([path, "--version"], capture_output=True, text=True).stdout
        return Compiler((path,), version.partition("\n")[0])
    cause = "PyTorch's headers need GCC's C++ library, and ziglang has another."
    raise CannotRun(Problem(cause, "Install g++ or clang++."))


class Binding(NamedTuple):
    root: Path
    source: str
    """Relative to the root."""
    text: str
    """What to compile in its place."""
    include_dirs: tuple[str, ...]
    kernels: tuple[Path, ...]
    """The simulator's shared libraries that it calls."""


def build_library(binding: Binding, torch: PyTorch, progress: Callable[[str], None]) -> tuple[Path, bool]:
    """The library, and whether its source had to be compiled. Raises CompileError."""
    compiler, (runtime, _) = host_compiler(), runtime_library(find_compiler(), progress)
    try:
        compiled, made = _compile(compiler, binding, torch, progress)
        inputs = [compiled, *binding.kernels, runtime]
        searched = (f"-Wl,-rpath,{folder}" for folder in (runtime.parent, torch.folder / "lib"))
        libraries = [f"-L{torch.folder / 'lib'}", "-ltorch_cpu", "-lc10", *searched]
        link = ["-shared", "-Wl,--no-undefined", "-o", _LIBRARY, *map(str, inputs), *libraries]
        return cache.fetch(cache.digest(link), lambda folder: compiler.run(link, folder))[0] / _LIBRARY, made
    except CompilerFailed as failure:
        cause = f"The PyTorch binding does not build for the simulator:\n{_first_errors(str(failure))}"
        hint = "Fix the first error. If it is about a name of torch_npu's that is spelt right, the stand-in lacks it."
        raise CompileError(Problem(cause, hint)) from None


def _compile(
    compiler: Compiler, binding: Binding, torch: PyTorch, progress: Callable[[str], None]
) -> tuple[Path, bool]:
    root, source = binding.root, binding.root / binding.source
    folders = [INCLUDE_DIR, *(root / folder for folder in binding.include_dirs)]
    files = Sources(folders, {source: binding.text}).closure(source)
    contents = sorted((shown(shown(path, INCLUDE_DIR), root), file.digest) for path, file in files.items())
    flags = ["-std=c++20", "-O0", "-g0", "-w", "-fPIC", f"-D_GLIBCXX_USE_CXX11_ABI={torch.cxx11_abi}"]
    flags += [f"-isystem{torch.folder / each}" for each in ("include", "include/torch/csrc/api/include")]
    flags += [f"-iquote{os.path.dirname(binding.source)}", *(f"-I{folder}" for folder in binding.include_dirs)]

    def make(folder: Path) -> None:
        progress(f"Compiling {binding.source} against PyTorch {torch.version}")
        (folder / "torch").mkdir()
        for name in _SHORT_HEADERS:
            (folder / name).write_text("#include <torch/library.h>\n#include <torch/types.h>\n", encoding="ascii")
        (folder / "unit.cpp").write_text(f'#line 1 "{binding.source}"\n{binding.text}', encoding="utf-8")
        outputs = ["-o", str(folder / "unit.o"), "-MD", "-MF", str(folder / DEPFILE)]
        compiler.run([f"-I{folder}", f"-I{INCLUDE_DIR}", *flags, *outputs, "-c", str(folder / "unit.cpp")], root)

    folder, made = fetch_current(cache.digest(compiler.version, torch.version, flags, contents), root, files, make)
    return folder / "unit.o", made


def _first_errors(output: str, most: int = 30) -> str:
    lines: Sequence[str] = output.splitlines()
    return "\n".join([*lines[:most], *["..."] * (len(lines) > most)])
