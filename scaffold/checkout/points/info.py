"""The enum and the two maps in info.h."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

from scaffold.checkout.cpp import CppSource, span_of, text_of
from scaffold.checkout.points.base import Block, Entry, TouchPoint
from scaffold.checkout.source import Span, Splice
from scaffold.model.wiring import Wiring

if TYPE_CHECKING:
    from tree_sitter import Node

SENTINEL = "TYPE_NUM"


def enum_bodies(source: CppSource, name: str) -> list[Node]:
    nodes = (node.child_by_field_name("type") or node for node in source.declarations)
    enums = (node for node in nodes if node.type == "enum_specifier")
    bodies = (node.child_by_field_name("body") for node in enums if text_of(node.child_by_field_name("name")) == name)
    return [body for body in bodies if body]


def _items(source: CppSource, body: Node, title: str) -> list[tuple[Node, Span]]:
    """The members of a braced list, each spanning its comma."""
    if body.has_error:
        broken = next((node for node in body.children if node.has_error), body)
        raise source.error(f"{title} does not parse.", "Look for a missing comma or brace.", broken.start_byte)
    return [
        (node, Span(node.start_byte, after.end_byte) if after.type == "," else span_of(node))
        for node, after in pairwise(body.children)
        if node.is_named
    ]


def _bare(node: Node) -> str:
    """A string's content, or an enumerator without its scope."""
    return text_of(node).strip('"') if node.type == "string_literal" else text_of(node).rpartition("::")[2].strip()


class Enumerators(TouchPoint[CppSource]):
    """Keys are enumerators; values are their explicit numbers."""

    kind = "enum"
    title = "enum CocCommType"
    syntax = CppSource

    def blocks(self, wiring: Wiring) -> list[Block]:
        return [Block(self.id, wiring.names.enum, f"{wiring.names.enum},")]

    def scan(self, source: CppSource) -> list[Entry]:
        body = self.only(source, enum_bodies(source, "CocCommType"), f"`{self.title}`")
        return [
            Entry(
                text_of(node.child_by_field_name("name")),
                span,
                text_of(node.child_by_field_name("value")),
                source.guard(span.start),
            )
            for node, span in _items(source, body, self.title)
        ]

    def sentinel(self, source: CppSource) -> Entry:
        found = [entry for entry in self.entries(source.data) if entry.key == SENTINEL]
        return self.only(source, found, f"{SENTINEL} in `{self.title}`")

    def place(self, source: CppSource, block: Block) -> Splice:
        sentinel = self.sentinel(source).span
        above = [entry for entry in self.entries(source.data) if entry.span.start < sentinel.start]
        # Right below the last operator, so that a comment about the sentinel stays with it.
        if above and not above[-1].guard and source.ends_line(above[-1].span.end):
            return source.after(above[-1].span, block.text)
        return source.before(sentinel, block.text)


class _Map(TouchPoint[CppSource]):
    syntax = CppSource

    def _body(self, source: CppSource) -> Node:
        declarators = (node.child_by_field_name("declarator") for node in source.declarations)
        named = (node for node in declarators if node and text_of(node.child_by_field_name("declarator")) == self.title)
        values = (node.child_by_field_name("value") for node in named)
        bodies = [node for node in values if node and node.type == "initializer_list"]
        return self.only(source, bodies, f"`{self.title} = {{...}}`")

    def scan(self, source: CppSource) -> list[Entry]:
        return [
            Entry(_bare(node.named_children[0]), span, _bare(node.named_children[1]), source.guard(span.start))
            for node, span in _items(source, self._body(source), self.title)
            if node.type == "initializer_list" and node.named_child_count == 2
        ]

    def pair(self, key: str, first: str, second: str, enum: str) -> Block:
        """Spaced and scoped like the map's first entry."""
        source = self.source()
        model = next((source.text(*entry.span) for entry in self.entries(source.data)), "")
        enum = f"CocCommType::{enum}" if "CocCommType::" in model else enum
        space = " " if model.startswith("{ ") else ""
        return Block(self.id, key, f"{{{space}{first or enum}, {second or enum}{space}}},")

    def place(self, source: CppSource, block: Block) -> Splice:
        always = [entry.span for entry in self.entries(source.data) if not entry.guard]
        if not always:
            opening = self._body(source).start_byte + 1
            if source.ends_line(opening):
                return source.line_below(opening, block.text, source.indent(opening) + "    ")
            return Splice(opening, opening, block.text.encode())
        # An entry without a trailing comma stays last, so that its line need not change.
        has_comma = source.code[always[-1].end - 1] == ord(",")
        return (source.after if has_comma else source.before)(always[-1], block.text)


class Abbreviations(_Map):
    """Keys are abbreviations; values are enumerators."""

    kind = "abbreviation"
    title = "CommTypeMap"

    def blocks(self, wiring: Wiring) -> list[Block]:
        names = wiring.names
        return [self.pair(names.abbr, f'"{names.abbr}"', "", names.enum)]


class OperatorNames(_Map):
    """Keys are enumerators; values are the names in REGISTER_OPERATOR."""

    kind = "operator-name"
    title = "CommTypeOpNameMap"

    def blocks(self, wiring: Wiring) -> list[Block]:
        names = wiring.names
        return [self.pair(names.enum, "", f'"{names.pascal}"', names.enum)]
