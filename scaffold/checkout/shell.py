"""Bash scripts."""

from __future__ import annotations

from functools import cache, cached_property
from typing import TYPE_CHECKING

from scaffold.checkout.cpp import descendants
from scaffold.checkout.source import Source

if TYPE_CHECKING:
    from tree_sitter import Node, Parser


@cache
def _parser() -> Parser:
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


class ShellSource(Source):
    @cached_property
    def root(self) -> Node:
        return _parser().parse(self.plain).root_node

    @cached_property
    def _index(self) -> list[Node]:
        return list(descendants(self.root, "comment", "case_statement", "if_statement", "array"))

    def nodes(self, kind: str) -> list[Node]:
        """Every comment, case_statement, if_statement or array."""
        return [node for node in self._index if node.type == kind]

    @cached_property
    def code(self) -> bytes:
        code = bytearray(self.plain)
        for node in self.nodes("comment"):
            code[node.start_byte : node.end_byte] = b" " * (node.end_byte - node.start_byte)
        return bytes(code)
