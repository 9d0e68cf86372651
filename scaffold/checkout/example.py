"""What an example's own files say about it. Hand-written ones follow no naming scheme that could be relied on."""

from __future__ import annotations

import re
from functools import cached_property
from posixpath import dirname, normpath
from typing import NamedTuple

from scaffold.checkout.cmake import CMakeSource, Word
from scaffold.checkout.cpp import CppSource
from scaffold.checkout.outline import Definition, outline
from scaffold.checkout.tree import HEADER_SUFFIXES, Checkout
from scaffold.errors import BadInput, Location, Problem
from scaffold.model.arch import ARCHS, ATLAS_A2, Arch
from scaffold.spelling import meant

_REGISTER = re.compile(rb'\bREGISTER_OPERATOR\s*\(\s*"([^"]*)"\s*,\s*(\w+)')
# Types that only the device compiler knows, and a host type of the same size for each.
DEVICE_TYPES = {
    "float32_t": "float",
    "float16_t": "half",
    "bfloat16_t": "uint16_t",
    **dict.fromkeys(("hifloat8_t", "float8_e4m3_t", "float8_e5m2_t", "float8_e8m0_t"), "uint8_t"),
}


class Mention(NamedTuple):
    """A name, and where a file has it."""

    name: str
    source: CppSource
    offset: int


class Host(NamedTuple):
    """A REGISTER_OPERATOR line."""

    registered: Mention
    class_name: str


def method_body(source: CppSource, name: str) -> tuple[int, bytes]:
    """The offset and code of a member function's body. Empty if it has none."""
    head = re.search(rb"\b%b\s*\([^()]*\)[\w\s]*\{" % name.encode(), source.code)
    if head:
        depth = 1
        for brace in re.compile(rb"[{}]").finditer(source.code, head.end()):
            depth += 1 if brace[0] == b"{" else -1
            if depth == 0:
                return head.end(), source.code[head.end() : brace.start()]
    return 0, b""


class Example:
    """Properties read files, and raise BadInput if one is unreadable."""

    def __init__(self, checkout: Checkout, name: str) -> None:
        self.checkout = checkout
        self.name = name
        """Its path under examples/."""
        self.folder = f"examples/{name}"
        self.main = f"{self.folder}/main.cpp"
        self.cmake = f"{self.folder}/CMakeLists.txt"
        self.headers = tuple(checkout.files(self.folder, HEADER_SUFFIXES, deep=False))
        self._included: dict[str, list[str]] = {}

    def cpp(self, path: str) -> CppSource:
        return self.checkout.source(CppSource, path)

    @cached_property
    def sources(self) -> list[CppSource]:
        """Its headers, then its main.cpp."""
        return [self.cpp(path) for path in (*self.headers, self.main) if self.checkout.has(path)]

    @cached_property
    def host(self) -> Host | None:
        for source in self.sources:
            if match := _REGISTER.search(source.code):
                return Host(Mention(match[1].decode(errors="replace"), source, match.start()), match[2].decode())
        return None

    @property
    def pascal(self) -> str:
        return self.host.registered.name if self.host else ""

    @cached_property
    def kernel_types(self) -> list[Mention]:
        """The enumerators that its GetActualKernelType can return."""
        if not self.host:
            return []
        source = self.host.registered.source
        start, body = method_body(source, "GetActualKernelType")
        results = re.finditer(rb"(?:\breturn|\?|[^:]:)\s*(?:CocCommType\s*::\s*)?([A-Z][A-Z0-9_]*)\s*(?=;|:[^:])", body)
        return [Mention(match[1].decode(), source, start + match.start(1)) for match in results]

    @cached_property
    def device_types_in_host(self) -> list[Mention]:
        """The example's main.cpp goes through the device compiler, but the harness's does not."""
        if not self.host:
            return []
        source = self.host.registered.source
        own = {each.name for each in self.definitions.get(source.path, ())}
        uses = re.finditer(rb"(?<![\w:])(?:%b)\b" % "|".join(DEVICE_TYPES).encode(), source.code)
        found = (Mention(use[0].decode(), source, use.start()) for use in uses)
        return [each for each in found if each.name not in own and not source.guard(each.offset)]

    def included(self, source: CppSource) -> list[str]:
        """The files of this example, and the kernel headers, that `source` includes."""
        if source.path not in self._included:
            found = self._included[source.path] = []
            for line in source.includes:
                folders = (dirname(source.path), "examples", "include")
                places = (normpath(f"{folder}/{line.argument}") for folder in folders)
                ours = (path for path in places if path in self.headers or is_kernel_header(path))
                found += list(filter(self.checkout.has, ours))[:1]
        return self._included[source.path]

    def reached_from(self, *paths: str) -> list[str]:
        """These files, and all of this example and its kernels that they include."""
        reached = dict.fromkeys(paths)
        pending = list(reached)
        while pending:
            fresh = [path for path in self.included(self.cpp(pending.pop(0))) if path not in reached]
            reached.update(dict.fromkeys(fresh))
            pending += fresh
        return list(reached)

    @cached_property
    def kernels(self) -> list[str]:
        return list(filter(is_kernel_header, self.reached_from(*(source.path for source in self.sources))))

    @cached_property
    def definitions(self) -> dict[str, list[Definition]]:
        """What each of its headers defines."""
        return {path: outline(self.cpp(path)) for path in self.headers}

    @cached_property
    def targets(self) -> list[Word]:
        if not self.checkout.has(self.cmake):
            return []
        commands = self.checkout.source(CMakeSource, self.cmake).commands
        return [each.arguments[0] for each in commands if each.name.endswith("add_executable") and each.arguments]

    @cached_property
    def arch(self) -> Arch:
        """What its CMakeLists.txt builds it for."""
        code = self.checkout.source(CMakeSource, self.cmake).code if self.checkout.has(self.cmake) else b""
        return next((arch for arch in ARCHS.values() if b"CATLASS_ARCH=%d" % arch.catlass_arch in code), ATLAS_A2)

    @cached_property
    def is_reduction(self) -> bool:
        """Whether it sums the ranks' results, by its names or by an atomic add in its kernel."""
        named = any("reduce" in name.lower() for name in (self.name, self.pascal, *self.kernels))
        return named or any(b"SetAtomicAdd" in self.cpp(path).code for path in self.kernels)

    @property
    def is_generated(self) -> bool:
        """A spec alone does not say so: a hand-written example may have one, to tell `verify` what it computes."""
        record = f"{self.folder}/operator.lock"
        return self.checkout.has(record) and bool(re.search(rb'"origin"\s*:\s*"spec"', self.checkout.read(record)))


def is_kernel_header(path: str) -> bool:
    return path.startswith("include/catccos/") and path.rpartition("/")[0].endswith("/kernel")


def _is_example(checkout: Checkout, name: str) -> bool:
    files = (entry.name for entry in checkout.listing(f"examples/{name}"))
    return any(file == "main.cpp" or file.endswith(("_host.h", "_device.h")) for file in files)


def examples(checkout: Checkout) -> list[Example]:
    """The examples directly under examples/, and those that a folder groups one level down."""
    names = []
    for name in checkout.example_folders:
        if _is_example(checkout, name):
            names.append(name)
        else:
            inner = (f"{name}/{entry.name}" for entry in checkout.listing(f"examples/{name}"))
            names += [path for path in inner if checkout.has(f"examples/{path}/main.cpp")]
    return [Example(checkout, name) for name in names]


def find_example(checkout: Checkout, name: str) -> Example:
    """Takes a name, or a path as the shell completes it."""
    wanted = normpath(name).removeprefix(f"{checkout.root}/").removeprefix("examples/")
    known = {example.name: example for example in examples(checkout)}
    if wanted in known:
        return known[wanted]
    inside = [each for each in known if each.startswith(f"{wanted}/")]
    if inside:
        raise BadInput(
            Problem(f"{wanted} is a group of examples.", f"Choose one: {', '.join(inside)}.", Location(name))
        )
    close = meant(wanted, known)
    hint = f"Did you mean {close}?" if close else "`coc-scaffold list` shows them all."
    raise BadInput(Problem(f"There is no example {wanted} in {checkout.root}/examples.", hint))
