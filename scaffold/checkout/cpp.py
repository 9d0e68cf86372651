"""C++ files: their directives, and a syntax tree of the rest."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

from scaffold.checkout.source import Source, Span, blank

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

DISABLED = "0"
"""The condition of `#if 0`, which is one more way to comment out."""

_COMMENT_OR_LITERAL = re.compile(
    rb"""//[^\n]*|/\*.*?\*/|R"(\w*)\(.*?\)\1"|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.[^'\n]*)'""", re.DOTALL
)
_DIRECTIVE = re.compile(rb"#[ \t]*(\w+)((?:[^\n\\]+|\\\n?)*)")
# What the Ascend compiler adds to the language.
_DIALECT = re.compile(rb"CATLASS_(?:HOST_DEVICE|DEVICE|GLOBAL)\b|__(?:gm|aicore|global|ubuf|mix)__|<<<[^;]*?>>>")


class Directive(NamedTuple):
    name: str
    argument: str
    span: Span


class CppFunction(NamedTuple):
    name: str
    span: Span
    """From its template line, if it has one."""
    node: Node


@cache
def _parser() -> Parser:
    import tree_sitter_cpp
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_cpp.language()))


def without_comments(data: bytes) -> bytes:
    return _COMMENT_OR_LITERAL.sub(lambda match: blank(match) if match[0].startswith(b"/") else match[0], data)


def span_of(node: Node) -> Span:
    return Span(node.start_byte, node.end_byte)


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def descendants(node: Node, *types: str) -> Iterator[Node]:
    """In the order of the file."""
    stack = [node]
    while stack:
        node = stack.pop()
        if node.type in types:
            yield node
        stack.extend(reversed(node.named_children))


def function_name(definition: Node) -> str:
    node = definition
    while inner := node.child_by_field_name("declarator"):
        node = inner
    return text_of(node)


def _condition(directive: Directive) -> str:
    argument = re.sub(r"defined\s*\(\s*(\w+)\s*\)|defined\s+(\w+)", r"\1\2", directive.argument)
    return f"!{argument}" if directive.name == "ifndef" else argument


class CppSource(Source):
    """Directives stay out of the tree: they may stand where the grammar has no room for them, as in a map."""

    @cached_property
    def code(self) -> bytes:
        return without_comments(self.plain)

    @cached_property
    def directives(self) -> list[Directive]:
        return [
            Directive(
                match[1].decode(),
                match[2].decode(errors="replace").strip(),
                Span(match.start(), match.start() + len(match[0].rstrip())),
            )
            for match in _DIRECTIVE.finditer(self.code)
            if not self.code[self.line_start(match.start()) : match.start()].strip()
        ]

    @cached_property
    def include_guard(self) -> Directive | None:
        opening = [directive for directive in self.directives if directive.name not in ("pragma", "include")][:2]
        names = [directive.name for directive in opening]
        if names == ["ifndef", "define"] and opening[0].argument == opening[1].argument:
            return opening[0]
        return None

    @cached_property
    def _guards(self) -> tuple[list[int], list[str]]:
        offsets, guards = [0], [""]
        stack: list[str] = []
        for directive in self.directives:
            if directive.name in ("if", "ifdef", "ifndef"):
                stack.append("" if directive is self.include_guard else _condition(directive))
            elif stack and directive.name == "elif":
                stack[-1] = _condition(directive)
            elif stack and directive.name == "else":
                stack[-1] = "" if stack[-1] == DISABLED else f"!{stack[-1]}".removeprefix("!!")
            elif stack and directive.name == "endif":
                stack.pop()
            else:
                continue
            offsets.append(directive.span.end)
            guards.append(DISABLED if DISABLED in stack else " && ".join(filter(None, stack)))
        return offsets, guards

    def guard(self, offset: int) -> str:
        """The condition under which this place is compiled, such as `RDMA_TRANSPORT`. Empty if it always is."""
        offsets, guards = self._guards
        return guards[bisect_right(offsets, offset) - 1]

    @cached_property
    def includes(self) -> list[Directive]:
        """The quoted ones, with the path as the argument."""
        return [
            directive._replace(argument=directive.argument.strip('"'))
            for directive in self.directives
            if directive.name == "include"
            and directive.argument.startswith('"')
            and self.guard(directive.span.start) != DISABLED
        ]

    @cached_property
    def root(self) -> Node:
        code = bytearray(_DIALECT.sub(blank, self.code))
        offsets, guards = self._guards
        ends = [*offsets[1:], len(code)]
        disabled = [Span(*span) for *span, guard in zip(offsets, ends, guards, strict=True) if guard == DISABLED]
        for start, end in (*disabled, *(directive.span for directive in self.directives)):
            code[start:end] = b" " * (end - start)
        return _parser().parse(bytes(code)).root_node

    @cached_property
    def declarations(self) -> list[Node]:
        """Everything at file or namespace scope."""
        found = []
        stack = self.root.named_children[::-1]
        while stack:
            node = stack.pop()
            if node.type in ("namespace_definition", "linkage_specification", "declaration_list", "ERROR"):
                stack.extend(reversed(node.named_children))
            else:
                found.append(node)
        return found

    @cached_property
    def functions(self) -> list[CppFunction]:
        found = []
        for node in self.declarations:
            inner = node.named_children[-1] if node.type == "template_declaration" else node
            if inner.type == "function_definition":
                found.append(CppFunction(function_name(inner), span_of(node), inner))
        return found

    def with_comment_above(self, span: Span) -> Span:
        start = span.start
        while (line := self.line_start(start)) > self.line_start(0) and self.starts_line(start):
            above = self.line_start(line - 1)
            text = self.plain[above:line]
            if not text.strip() or self.code[above:line].strip():
                break
            start = line - len(text.lstrip())
        return Span(start, span.end)
