"""Reads as much of LLVM's text form as the rules need: functions, marks, source lines and the sizes of types."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from scaffold.errors import Location

_NAME = r'(?:[-\w.$]+|"[^"]*")'
SYMBOL = re.compile(rf"@({_NAME})")
VALUE = re.compile(rf"%{_NAME}")
_DEFINITION = re.compile(rf"^define [^@\n]*@({_NAME})([^\n]*)\n", re.MULTILINE)
_DECLARATION = re.compile(rf"^declare [^@\n]*@({_NAME})", re.MULTILINE)
_GLOBAL = re.compile(rf"^@({_NAME}) = (.*)", re.MULTILINE)
_TYPE = re.compile(rf"^(%{_NAME}) = type (.*)", re.MULTILINE)
_METADATA = re.compile(r"^!(\d+) = (.*)", re.MULTILINE)
_DEBUG = re.compile(r"!dbg !(\d+)")
_TYPE_TOKEN = re.compile(rf"%{_NAME}|<\{{|\}}>|\w+|\S")
_FLOAT_BYTES = {"half": 2, "bfloat": 2, "float": 4, "double": 8, "ptr": 8, "x86_fp80": 16, "fp128": 16}


class IrFunction(NamedTuple):
    symbol: str
    name: str
    """As in the source, without its scope and template arguments."""
    where: Location | None
    body: str
    implicit: bool
    """The compiler wrote it."""


class IrInstruction(NamedTuple):
    text: str
    where: Location | None


class Module:
    def __init__(self, code: str) -> None:
        self._code = code
        self._metadata = dict(_METADATA.findall(code))
        self._places: dict[str, Location | None] = {}
        self._types = dict(_TYPE.findall(code))
        self.globals: dict[str, str] = dict(_GLOBAL.findall(code))
        """What follows each variable's name in its definition."""
        self.declared = set(_DECLARATION.findall(code))
        """Functions that are defined elsewhere."""
        self.functions = {match[1]: self._function(match) for match in _DEFINITION.finditer(code)}
        for symbol, definition in self.globals.items():
            if re.match(r"[\w ]*\balias ", definition) and (target := SYMBOL.findall(definition)[-1]) in self.functions:
                self.functions[symbol] = self.functions[target]

    @cached_property
    def marks(self) -> dict[str, set[str]]:
        """Each symbol's `annotate` attributes."""
        marks: dict[str, set[str]] = {}
        entries = re.findall(rf"\{{ ptr @({_NAME}), ptr @({_NAME}),", self.globals.get("llvm.global.annotations", ""))
        for symbol, string in entries:
            marks.setdefault(symbol, set()).update(re.findall(r'c"(.*?)\\00"', self.globals[string]))
        return marks

    def instructions(self, function: IrFunction) -> Iterator[IrInstruction]:
        for text in function.body.replace("\n          to label", " to label").split("\n"):
            debug = _DEBUG.search(text)
            yield IrInstruction(text, self._place(debug[1]) if debug else None)

    def size_of(self, type_text: str) -> int:
        """The size in bytes of the type with which the text begins."""
        return self._layout(iter(_TYPE_TOKEN.findall(type_text)))[0]

    def _layout(self, tokens: Iterator[str], first: str = "") -> tuple[int, int]:
        """The size and the alignment."""
        token = first or next(tokens)
        if token in ("[", "<"):
            count, _ = int(next(tokens)), next(tokens)
            size, alignment = self._layout(tokens)
            next(tokens)
            return count * size, alignment
        if token in ("{", "<{"):
            total, largest = 0, 1
            for member in iter(tokens.__next__, "}" if token == "{" else "}>"):
                if member != ",":
                    size, alignment = self._layout(tokens, member)
                    alignment = alignment if token == "{" else 1
                    total, largest = total + -total % alignment + size, max(largest, alignment)
            return total + -total % largest, largest
        if token in self._types:
            return self._layout(iter(_TYPE_TOKEN.findall(self._types[token])))
        size = -(-int(token[1:]) // 8) if re.fullmatch(r"i\d+", token) else _FLOAT_BYTES.get(token, 1)
        return size, size

    def _function(self, match: re.Match[str]) -> IrFunction:
        body = self._code[match.end() : self._code.index("\n}\n", match.end())]
        if not (debug := _DEBUG.search(match[2])):
            return IrFunction(match[1], match[1], None, body, implicit=True)
        node = self._metadata[debug[1]]
        name = re.sub(r"(?<=[\w)\]])(?<!operator)<.*", "", _string(node, "name"))
        return IrFunction(match[1], name, self._place(debug[1]), body, "DIFlagArtificial" in node)

    def _place(self, number: str) -> Location | None:
        if number not in self._places:
            scope = node = self._metadata[number]
            while "file: !" not in scope:
                scope = self._metadata[_number(scope, "scope")]
            file = self._metadata[_number(scope, "file")]
            path = os.path.normpath(os.path.join(_string(file, "directory"), _string(file, "filename")))
            line = int(_number(node, "line") or 0)
            self._places[number] = Location(path, line) if line else None
        return self._places[number]


def _number(node: str, field: str) -> str:
    match = re.search(rf"\b{field}: !?(\d+)", node)
    return match[1] if match else ""


def _string(node: str, field: str) -> str:
    match = re.search(rf'\b{field}: "([^"]*)"', node)
    escaped = match[1].encode() if match else b""
    return os.fsdecode(
        re.sub(rb"\\(\\|[0-9A-F]{2})", lambda m: bytes.fromhex(m[1].decode().replace("\\", "5C")), escaped)
    )


def plain_name(symbol: str) -> str:
    """The last part of a mangled name, for what has no debug information to name it."""
    if not symbol.startswith("_Z"):
        return symbol
    name, rest = symbol, re.sub(r"^_Z\D*", "", symbol)
    while part := re.match(r"L?(\d+)", rest):
        end = part.end() + int(part[1])
        name, rest = rest[part.end() : end], rest[end:]
    return name
