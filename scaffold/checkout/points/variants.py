"""Places that only some operators need. `new` has nothing for them; a fork follows its parent into them."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from scaffold.checkout.cpp import CppSource, descendants, span_of, text_of
from scaffold.checkout.points.base import Block, Entry, TouchPoint
from scaffold.checkout.points.script import CaseArms
from scaffold.checkout.shell import ShellSource
from scaffold.checkout.source import Span, Splice
from scaffold.model.wiring import Wiring

if TYPE_CHECKING:
    from tree_sitter import Node

ENGINE = re.compile(r"\bACLSHMEM_DATA_OP_\w+")


class _BesideAnother(TouchPoint[CppSource]):
    """Keys are enumerators. A new one goes right before one that is treated the same."""

    optional = True
    syntax = CppSource

    def blocks(self, wiring: Wiring) -> list[Block]:
        return []

    def place(self, source: CppSource, block: Block) -> Splice:
        found = [entry for entry in self.entries(source.data) if entry.key == block.beside]
        return source.before(self.only(source, found[:1], f"{block.beside} in {self.title}").span, block.text)


class EngineChoice(_BesideAnother):
    """Values are the transport engines."""

    kind = "engine"
    title = "the choice of transport engine"

    def like(self, other: str, enum: str) -> Block:
        return Block(self.id, enum, f"commType == {enum} ||", beside=other)

    def scan(self, source: CppSource) -> list[Entry]:
        entries = []
        for statement in descendants(source.root, "if_statement") if b"ACLSHMEM_DATA_OP" in source.code else ():
            condition = statement.child_by_field_name("condition")
            if condition and (engine := ENGINE.search(text_of(statement.child_by_field_name("consequence")))):
                for test in re.compile(rb"commType\s*==\s*(\w+)(\s*\|\|)?").finditer(source.code, *span_of(condition)):
                    entries.append(Entry(test[1].decode(), Span(*test.span()), engine[0], shared=not test[2]))
        return entries


class TileDepths(_BesideAnother):
    kind = "tile-depth"
    title = "GetTilingK0"

    def like(self, other: str, enum: str) -> Block:
        return Block(self.id, enum, f"case {enum}:", beside=other)

    def scan(self, source: CppSource) -> list[Entry]:
        functions = (function.node for function in source.functions if function.name == self.title)
        return [
            Entry(text_of(value), Span(label.start_byte, label.children[2].end_byte), shared=label.child_count > 3)
            for function in functions
            for label in descendants(function, "case_statement")
            if (value := label.child_by_field_name("value"))
        ]


class PerformanceArms(CaseArms):
    """The performance test makes no data, except a routing table for operators that cannot run without one."""

    kind = "performance-generator"
    title = "the performance loop's `case`"

    def blocks(self, wiring: Wiring) -> list[Block]:
        return []

    def _later(self, source: ShellSource) -> list[Node]:
        end = self.chain(source).end_byte
        return [node for node in self.cases(source) if node.start_byte > end][:1]

    def case(self, source: ShellSource) -> Node:
        return self.only(source, self._later(source), self.title)

    def scan(self, source: ShellSource) -> list[Entry]:
        return super().scan(source) if self._later(source) else []
