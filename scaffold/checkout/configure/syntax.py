"""CMake's grammar, held to strictly: a file that CMake would refuse is refused."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from scaffold.checkout.source import encoding_of
from scaffold.errors import Failed, Location, Problem

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_TOKEN = re.compile(
    r"(?P<space>\s+|#\[(?P<level>=*)\[.*?\](?P=level)\]|#(?!\[=*\[)[^\n]*)"
    r"|\[(?P<depth>=*)\[\n?(?P<bracket>.*?)\](?P=depth)\]"
    rf"|(?P<quoted>{_QUOTED})"
    r"|(?P<parenthesis>[()])"
    r'|(?P<plain>(?!\[=*\[)(?:[^\s()#"\\]|\\.)(?:[^\s()#"\\]|\\.|"[^"\n()#]*")*)',
    re.DOTALL,
)
_BLOCKS = ("if", "foreach", "while", "function", "macro", "block")


class Argument(NamedTuple):
    text: str
    kind: str
    """plain, quoted, bracket or parenthesis."""


class CMakeStatement(NamedTuple):
    name: str
    """In lower case."""
    arguments: tuple[Argument, ...]
    where: Location
    body: tuple[CMakeStatement, ...] = ()
    """What stands before its `end...`, if it opens a block."""


def cmake_error(cause: str, hint: str, where: Location) -> Failed:
    return Failed(Problem(f"CMake would stop here: {cause}", hint, where))


def parse(path: str, data: bytes) -> tuple[CMakeStatement, ...]:
    text = data.decode(encoding_of(data), "surrogateescape").removeprefix("\ufeff").replace("\r\n", "\n")
    return _block(_commands(path, text), None)


def _commands(path: str, text: str) -> Iterator[CMakeStatement]:
    position, line, depth, last_line = 0, 1, 0, 0
    name: CMakeStatement | None = None
    arguments: list[Argument] = []
    while position < len(text):
        here = Location(path, line)
        if not (token := _TOKEN.match(text, position)):
            raise cmake_error("a quote or a bracket is not closed.", "Close it.", here)
        position, line, kind = token.end(), line + token[0].count("\n"), token.lastgroup or ""
        if kind == "space":
            if name and not depth and "\n" in token[0]:
                break
        elif name is None:
            if not re.fullmatch(r"[A-Za-z_]\w*", token[0], re.ASCII) or here.line == last_line:
                raise cmake_error(f"`{token[0]}` does not begin a command on a new line.", "Remove or fix it.", here)
            name, arguments = CMakeStatement(token[0].lower(), (), here), []
        elif not depth and token[0] != "(":
            break
        elif token[0] == ")" and depth == 1:
            yield name._replace(arguments=tuple(arguments))
            name, depth, last_line = None, 0, line
        else:
            if depth:
                arguments.append(Argument(token[0][1:-1] if kind == "quoted" else token[kind], kind))
            depth += (token[0] == "(") - (token[0] == ")")
    if name:
        missing = "closing" if depth else "opening"
        raise cmake_error(f"`{name.name}` has no {missing} parenthesis.", "Add it.", name.where)


def _block(commands: Iterator[CMakeStatement], opener: CMakeStatement | None) -> tuple[CMakeStatement, ...]:
    body: list[CMakeStatement] = []
    for command in commands:
        if opener and command.name == f"end{opener.name}":
            return tuple(body)
        is_stray_branch = command.name in ("else", "elseif") and (opener is None or opener.name != "if")
        if is_stray_branch or (command.name.startswith("end") and command.name[3:] in _BLOCKS):
            raise cmake_error(f"`{command.name}` belongs to no open block.", "Remove it, or open one.", command.where)
        body.append(command._replace(body=_block(commands, command)) if command.name in _BLOCKS else command)
    if opener:
        raise cmake_error(f"`{opener.name}` has no `end{opener.name}`.", "Add it.", opener.where)
    return tuple(body)
