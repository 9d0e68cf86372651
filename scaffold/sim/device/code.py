"""A compiled unit as bisheng would see it: which side each function belongs to."""

import os
import re
from enum import Enum, auto
from functools import cached_property

from scaffold.errors import Location
from scaffold.sim.device.ir import IrFunction, Module
from scaffold.sim.device.scopes import Scope, end_of_block, is_namespace, scope_at
from scaffold.sim.objects import SIMULATOR
from scaffold.sim.runtime_library import INCLUDE_DIR
from scaffold.sim.sources import without_comments
from scaffold.sim.units import Unit

_HOST_HEADERS = (f"{SIMULATOR}/acl/", f"{SIMULATOR}/tiling/")
_SIMULATOR_SYMBOL = re.compile(r"_Z+N?K?(3coc3sim|7AscendC)")
_DEVICE_MARKS = ("__aicore__", "__global__", "CATLASS_DEVICE", "CATLASS_HOST_DEVICE", "CATLASS_GLOBAL")


class Side(Enum):
    KERNEL = auto()
    DEVICE = auto()
    BOTH = auto()
    HOST = auto()
    CALLER = auto()
    """A lambda, or a member that the compiler writes: it is on the side of whoever calls it."""
    SIMULATOR = auto()
    """It stands for a part of Ascend C, and its body is not what bisheng would compile."""
    SYSTEM = auto()


class Code:
    def __init__(self, unit: Unit, module: Module) -> None:
        self.unit, self.module = unit, module
        self._lines: dict[str, list[str]] = {}
        self._sides: dict[str, Side] = {}

    def side(self, function: IrFunction) -> Side:
        if function.symbol not in self._sides:
            self._sides[function.symbol] = self._side(function)
        return self._sides[function.symbol]

    def _side(self, function: IrFunction) -> Side:
        where, marks = function.where, self.module.marks.get(function.symbol, set())
        if where and where.file.startswith(SIMULATOR):
            return Side.HOST if where.file.startswith(_HOST_HEADERS) else Side.SIMULATOR
        if function.symbol == "__clang_call_terminate":  # What a destructor does if a call in it should throw.
            return Side.SIMULATOR
        if where and self._path(where.file) not in self.unit.files:
            return Side.SYSTEM
        if where is None or function.implicit:
            return Side.CALLER
        heading = self.heading(where)
        is_lambda = function.name == "operator()" and not re.search(r"\boperator\b", heading)
        if is_lambda or (not marks and re.search(r"=\s*default\s*;", heading)):
            return Side.CALLER
        # Here a definition inherits the marks of its declaration or primary template. For bisheng it does not.
        if not marks & {"kernel", "device"} or not self._is_marked(heading):
            return Side.HOST
        return Side.KERNEL if "kernel" in marks else Side.BOTH if "host" in marks else Side.DEVICE

    def heading(self, where: Location) -> str:
        """The declaration around a line: from the end of the one before, to its body or its semicolon."""
        lines, index = self._lines_of(where.file), (where.line or 1) - 1
        before = re.split(r"[;{}]", "\n".join(lines[max(index - 12, 0) : index]))[-1]
        after = re.match(r"[^;{]*.?", "\n".join(lines[index + 1 : index + 12]), re.DOTALL)
        own = self.line(where)
        return f"{before}\n{own}" + (f"\n{after[0]}" if after and not re.search("[;{]", own) else "")

    def line(self, where: Location, around: int = 0) -> str:
        index = (where.line or 1) - 1
        return "\n".join(self._lines_of(where.file)[max(index - around, 0) : index + around + 1])

    def is_launch(self, where: Location) -> bool:
        """Whether a rewritten <<<...>>> is on the line, or near it if the kernel's name takes several."""
        return "cocSimArguments" in self.line(where, around=8)

    def is_in_checkout(self, where: Location) -> bool:
        return not where.file.startswith((SIMULATOR, str(INCLUDE_DIR))) and self._path(where.file) in self.unit.files

    def declares(self, function: str, *, on_device: bool = False) -> bool:
        """Whether any file of the unit has a heading for a function of this name."""
        headings = re.findall(_heading_of(function), self._all_text)
        return any(map(self._is_marked, headings)) if on_device else bool(headings)

    def has_device_overload(self, name: str, defined: Location, called: Location) -> bool:
        """Whether the call that finds this function also finds a marked one of the same name."""
        qualified = re.compile(rf"::\s*{re.escape(name)}\b")
        if qualified.search(self.line(defined)):  # Its braces do not tell its scope.
            return False
        own = self._scope_of(name, defined)
        scopes = {own}
        if is_namespace(own) and not qualified.search(self.line(called)):
            # From outside its namespace, as after `using namespace`, the function does not hide the global ones.
            scopes |= {()} if self._scope_of(name, called)[: len(own)] != own else set()
        return any(
            self._is_marked(heading[1]) and scope_at(path, text, heading.start()) in scopes
            for path, text in self._texts.items()
            if name in text
            for heading in re.finditer(_heading_of(name), text)
        )

    def lines_in_scope(self, variable: str, declared: Location) -> range:
        """From its declaration to the line before the end of its block. Empty for a temporary, which has no name."""
        text, offset = self._find(rf"{re.escape(variable)}\d*", declared)
        first = declared.line or 1
        return range(first, first if offset is None else first + text.count("\n", offset, end_of_block(text, offset)))

    def _scope_of(self, name: str, where: Location) -> Scope:
        text, offset = self._find(re.escape(name), where)
        return scope_at(self._path(where.file), text, self._start_of(where) if offset is None else offset)

    def _find(self, word: str, where: Location) -> tuple[str, int | None]:
        """The file's text, and the offset in it at which the line has the word."""
        match = re.search(rf"\b{word}\b", self.line(where))
        return self._texts.get(self._path(where.file), ""), self._start_of(where) + match.start() if match else None

    def _start_of(self, where: Location) -> int:
        return sum(len(line) + 1 for line in self._lines_of(where.file)[: (where.line or 1) - 1])

    def declares_in_gm(self, variable: str) -> bool:
        """`__gm__ int *name` does not count: only what it points to is in global memory."""
        name = re.escape(variable)
        return bool(re.search(rf"__gm__[^;{{}}()*&=]*\b{name}\b|__BLOCK_LOCAL__[^;{{}}()=]*\b{name}\b", self._all_text))

    def _is_marked(self, heading: str) -> bool:
        words = set(re.findall(r"\w+", heading))
        # A function that a macro writes has only that macro for a heading, and its text defines the macro.
        return bool(words.intersection(_DEVICE_MARKS) or words & self._marking_macros)

    @cached_property
    def _marking_macros(self) -> set[str]:
        text = self._all_text.replace("\\\r\n", " ").replace("\\\n", " ")
        definitions = re.findall(r"#\s*define\s+(\w+)(.*)", text)
        definitions += [flag[2:].partition("=")[::2] for flag in self.unit.preprocessor if flag.startswith("-D")]
        macros, added = {"annotate"}, True
        while added:
            found = {name for name, value in definitions if macros.intersection(re.findall(r"\w+", value))}
            macros, added = macros | found, bool(found - macros)
        return macros

    @cached_property
    def _all_text(self) -> str:
        return "\n".join(self._texts.values())

    @cached_property
    def _texts(self) -> dict[str, str]:
        return {path: without_comments(file.text).decode(errors="replace") for path, file in self.unit.files.items()}

    def _lines_of(self, file: str) -> list[str]:
        if file not in self._lines:
            self._lines[file] = self._texts.get(self._path(file), "").split("\n")
        return self._lines[file]

    def _path(self, file: str) -> str:
        return os.path.normpath(os.path.join(self.unit.root, file.replace(SIMULATOR, str(INCLUDE_DIR), 1)))


def _heading_of(function: str) -> str:
    """A pattern whose group is what stands before the name."""
    return rf"(?m)^[ \t]*(?!return\b|else\b)((?:[\w:<>]+[\s*&]+)+){re.escape(function)}\s*\("


def is_simulators(symbol: str) -> bool:
    return bool(_SIMULATOR_SYMBOL.match(symbol))
