"""CMake files. The language is a flat list of commands, and tree-sitter's grammar for it has no Linux wheel."""

from __future__ import annotations

import re
from functools import cached_property
from typing import NamedTuple

from scaffold.checkout.source import Source, Span, blank

_QUOTED = rb'"(?:[^"\\]|\\.)*"'
_COMMENT_OR_STRING = re.compile(rb"#\[(=*)\[.*?\]\1\]|#[^\n]*|" + _QUOTED, re.DOTALL)
_TOKEN = re.compile(_QUOTED + rb'|[()]|[^\s()"]+', re.DOTALL)


class Word(NamedTuple):
    text: str
    span: Span


class Command(NamedTuple):
    name: str
    """In lower case."""
    arguments: list[Word]
    span: Span


class CMakeSource(Source):
    @cached_property
    def code(self) -> bytes:
        return _COMMENT_OR_STRING.sub(lambda match: blank(match) if match[0].startswith(b"#") else match[0], self.plain)

    @cached_property
    def commands(self) -> list[Command]:
        commands, depth = [], 0
        words: list[Word] = []
        for match in _TOKEN.finditer(self.code):
            token = match[0]
            if token == b"(":
                depth += 1
            elif token != b")":
                word = Word(token.decode(errors="replace").strip('"'), Span(*match.span()))
                if depth:
                    words.append(word)
                else:
                    words = [word]
            elif depth:
                depth -= 1
                if not depth and words:
                    commands.append(Command(words[0].text.lower(), words[1:], Span(words[0].span.start, match.end())))
        return commands
