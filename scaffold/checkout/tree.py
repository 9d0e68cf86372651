"""A CATCCOS checkout. Everything is detected from its files, since users work on forks."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from posixpath import dirname
from typing import TypeVar

from scaffold.checkout.cpp import CppSource
from scaffold.checkout.source import Source, encoding_of
from scaffold.errors import BadInput, Location, Problem
from scaffold.model.arch import ARCHS, ATLAS_A2, Arch
from scaffold.model.dtypes import FP16, INPUT_DTYPES, INT8, DType
from scaffold.plan import settle

S = TypeVar("S", bound=Source)

HEADER_SUFFIXES = (".h", ".hpp")
CPP_SUFFIXES = (*HEADER_SUFFIXES, ".cpp", ".cc")
NOT_SOURCES = ("3rdparty", "build", "output", "out", "__pycache__")


def _is_root(folder: Path) -> bool:
    return (folder / "include/catccos").is_dir() and (folder / "examples").is_dir()


def _leading_comment(data: bytes) -> tuple[str, ...]:
    text = data.decode(encoding_of(data), "replace").lstrip("\ufeff \t\r\n")
    comment = re.match(r"/\*+(.*?)\*+/|((?://[^\n]*\n)+)", text, re.DOTALL)
    if not comment or not re.search(r"(?i)copyright|licen[cs]e|版权", comment[0]):
        return ()
    lines = (re.sub(r"^\s*(?:\*|//+)? ?", "", line).rstrip() for line in (comment[1] or comment[2]).splitlines())
    return tuple("\n".join(lines).strip("\n").split("\n"))


class Checkout:
    """All paths but `root` are relative to it, with forward slashes."""

    examples_cmake = "examples/CMakeLists.txt"
    gate_script = "examples/run_all_examples.sh"
    operators_doc = "docs/operators.md"
    harness = "tests/dynamic_tiling"
    run_script = f"{harness}/scripts/run.sh"
    harness_readme = f"{harness}/README.md"
    harness_main = f"{harness}/main.cpp"
    harness_target = "dynamic_tiling"
    impl_dir = f"{harness}/impl"
    catlass = "3rdparty/catlass"

    def __init__(self, root: Path) -> None:
        self.root = root
        self._sources: dict[tuple[type, str], Source] = {}

    @classmethod
    def find(cls, root: Path | None = None) -> Checkout:
        """The checkout at `root`, or the one around the working directory. Raises BadInput if it is too old."""
        start = (root or Path.cwd()).resolve()
        found = next(filter(_is_root, (start, *start.parents)), None)
        if found is None or (root and found != start):
            cause = "This is not a CATCCOS checkout: it has no include/catccos/ and examples/."
            hint = "Run the command inside one, pass --root DIR, or make a sandbox with `coc-scaffold init DIR`."
            raise BadInput(Problem(cause, f"Pass --root {found}." if found else hint, Location(str(root or start))))
        settle(found)
        checkout = cls(found)
        device = "include/catccos/dgemm/device"
        if not any(b"DeviceDGemm" in checkout.read(path) for path in checkout.files(device, HEADER_SUFFIXES)):
            cause = "This checkout is too old: it has no DeviceDGemm, through which every operator is launched."
            raise BadInput(Problem(cause, "Update it to a CATCCOS that has device_dgemm.hpp.", Location(device)))
        return checkout

    def has(self, path: str) -> bool:
        return os.path.exists(f"{self.root}/{path}")

    def read(self, path: str) -> bytes:
        try:
            with open(f"{self.root}/{path}", "rb", buffering=0) as file:
                return file.read()
        except OSError as error:
            hint = "Restore it, with `git restore` for example, and make it readable."
            raise BadInput(Problem(f"Cannot read this file: {error.strerror}.", hint, Location(path))) from None

    def source(self, kind: type[S], path: str, data: bytes | None = None) -> S:
        """The file, or `data` in its place, parsed once for as long as its bytes stay the same."""
        data = self.read(path) if data is None else data
        known = self._sources.get((kind, path))
        if not isinstance(known, kind) or known.data != data:
            known = self._sources[kind, path] = kind(path, data)
        return known

    def listing(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(f"{self.root}/{folder}") as entries:
                return sorted((entry for entry in entries if entry.name[0] != "."), key=lambda entry: entry.name)
        except OSError:
            return []

    def files(self, folder: str, suffixes: tuple[str, ...] = ("",), *, deep: bool = True) -> Iterator[str]:
        """In sorted order, leaving out hidden files and build products."""
        for entry in self.listing(folder):
            path = f"{folder}/{entry.name}" if folder else entry.name
            if not entry.is_dir(follow_symlinks=False):
                if entry.name.endswith(suffixes) and entry.is_file():
                    yield path
            elif deep and entry.name not in NOT_SOURCES:
                yield from self.files(path, suffixes)

    def _locate(self, name: str, holds: str, *folders: str) -> str:
        found = [f"{folder}/{name}" for folder in folders if self.has(f"{folder}/{name}")]
        if len(found) != 1:
            moved = found or [path for path in self.files("", (name,)) if os.path.basename(path) == name]
            found = [path for path in moved if holds.encode() in self.read(path)]
        if len(found) == 1:
            return found[0]
        if found:
            cause, hint = f"There are several: {', '.join(found)}.", "Delete the copies that the build does not use."
        else:
            cause, hint = f"No file of this name holds {holds}.", f"Restore {folders[0]}/{name}."
        raise BadInput(Problem(cause, hint, Location(name)))

    @cached_property
    def info_header(self) -> str:
        return self._locate("info.h", "CocCommType", "utils", "examples/utils")

    @cached_property
    def operator_host(self) -> str:
        return self._locate("operator_host.h", "#include", f"{self.harness}/include", "examples")

    @cached_property
    def launch_map(self) -> str:
        return self._locate("launch_map.h", "REGISTER_KERNEL_FUNC", f"{self.harness}/include")

    @cached_property
    def include_dirs(self) -> tuple[str, ...]:
        """What the examples and the harness are compiled with, CATLASS included."""
        shared = map(dirname, (self.info_header, self.launch_map, self.operator_host))
        folders = ("include", f"{self.catlass}/include", "examples", "utils", "tools", *shared, self.harness)
        return tuple(filter(self.has, dict.fromkeys(folders)))

    @cached_property
    def has_timer(self) -> bool:
        """Whether it has the timer that -DENABLE_TIMER=ON builds into kernels."""
        header = "tools/AscendTimer.hpp"
        return self.has(header) and b"TIMER_BLOCK" in self.read(header)

    @cached_property
    def launcher_takes_block_num(self) -> bool:
        """Whether a launch function's second parameter is the core count. If not, it uses BLOCK_NUM."""
        source = self.source(CppSource, self.launch_map)
        pointer = re.search(rb"using\s+KernelFuncPtr\s*=\s*void\s*\(\s*\*\s*\)\s*\(([^)]*)\)", source.code)
        if not pointer:
            raise source.error("There is no `using KernelFuncPtr = void (*)(...)`.", "Restore that alias.")
        count = pointer[1].count(b",") + 1
        if count not in (8, 9):
            cause = f"KernelFuncPtr has {count} parameters; launch functions with 8, or 9 with blockNum, are supported."
            raise source.error(cause, "Carry extra arguments in KernelParams instead.", pointer.start())
        return count == 9

    @cached_property
    def impl_files(self) -> tuple[str, ...]:
        return tuple(self.files(self.impl_dir, (".cpp",), deep=False))

    def usual_impl_file(self, arch: Arch, dtype: DType) -> str:
        suffix = "" if arch == ATLAS_A2 else f"_{arch.name}"
        path = f"{self.impl_dir}/kernel_{dtype.enum.lower()}{suffix}.cpp"
        if suffix and dtype == INT8 and path not in self.impl_files:
            return self.usual_impl_file(arch, FP16)  # Where upstream keeps Ascend950's other narrow types.
        return path

    def impl_file(self, arch: Arch, dtype: DType) -> str:
        """The file that holds such launch functions. Raises BadInput if this checkout has none."""
        path = self.usual_impl_file(arch, dtype)
        if path in self.impl_files:
            return path
        pairs = [(a, d) for a in ARCHS.values() for d in INPUT_DTYPES.values()]
        present = ", ".join(f"{d.name} on {a.name}" for a, d in pairs if self.usual_impl_file(a, d) in self.impl_files)
        cause = f"The harness has no impl file for {dtype.name} on {arch.title}. It has {present or 'none'}."
        hint = f"Choose one of those, or add this file and list it in {self.impl_dir}/CMakeLists.txt."
        raise BadInput(Problem(cause, hint, Location(path)))

    @cached_property
    def example_folders(self) -> tuple[str, ...]:
        """The names of the folders directly under examples/."""
        return tuple(entry.name for entry in self.listing("examples") if entry.is_dir())

    @cached_property
    def licence(self) -> tuple[str, ...]:
        """The header that most examples carry, without comment markers. Empty if they carry none."""
        hosts = (f"examples/{name}/{name}_host.h" for name in self.example_folders)
        votes = Counter(self.read(path).partition(b"\n#")[0] + b"\n" for path in hosts if self.has(path))
        headers: Counter[tuple[str, ...]] = Counter()
        for head, count in (votes or {self.read(self.info_header): 1}).items():
            headers[_leading_comment(head)] += count
        return max(headers, key=lambda header: (headers[header], header))
