"""Places that only some operators need. A fork follows its parent into them."""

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
_ONE_TEST = re.compile(r"\(\s*commType\s*==\s*(\w+)\s*\)")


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


class EngineSettings(TouchPoint[CppSource]):
    """Statements of their own, after set_attr, so that a tree needs no other operator with that engine.

    Keys are enumerators, and values are the engines. EngineChoice reads these too.
    """

    kind = "engine-setting"
    title = "the settings of the transport engine"
    optional = True
    syntax = CppSource

    def blocks(self, wiring: Wiring) -> list[Block]:
        return [self.setting(wiring.names.enum, wiring.engine)] if wiring.engine else []

    def setting(self, enum: str, engine: str) -> Block:
        text = f"if (commType == {enum})\n{{\n    attributes.option_attr.data_op_engine_type = {engine};\n}}"
        return Block(self.id, enum, text)

    def _anchors(self, source: CppSource) -> list[Node]:
        statements = descendants(source.root, "expression_statement")
        return [each for each in statements if re.search(r"(?s)\bset_attr\s*\(.*&\s*attributes\b", text_of(each))]

    def scan(self, source: CppSource) -> list[Entry]:
        entries = []
        for anchor in self._anchors(source) if b"ACLSHMEM_DATA_OP" in source.code else ():
            for each in anchor.parent.named_children if anchor.parent else ():
                if each.type == "if_statement" and not each.child_by_field_name("alternative"):
                    test = _ONE_TEST.fullmatch(text_of(each.child_by_field_name("condition")))
                    if test and (engine := ENGINE.search(text_of(each))):
                        entries.append(Entry(test[1], span_of(each), engine[0]))
        return entries

    def place(self, source: CppSource, block: Block) -> Splice:
        anchor = self.only(source, self._anchors(source), "the statement set_attr(..., &attributes, ...)")
        return source.after(span_of(anchor), block.text)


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
