"""The two places in the harness's run.sh: where it makes a case's data, and where it compares the output."""

from __future__ import annotations

import re
from abc import abstractmethod
from textwrap import dedent
from typing import TYPE_CHECKING

from scaffold.checkout.cpp import span_of, text_of
from scaffold.checkout.points.base import Block, Entry, TouchPoint
from scaffold.checkout.shell import ShellSource
from scaffold.checkout.source import Span, Splice
from scaffold.model.wiring import Wiring

if TYPE_CHECKING:
    from tree_sitter import Node

DEFAULT = "*"
"""The key of a default arm, and of the verify chain's `else`."""

_NAME = r"""["']?\$\{?KERNEL_NAME\}?["']?"""
_COMPARISON = re.compile(_NAME + r"""\s+==?\s+["']?([\w.-]+)""")


def _indented(command: str) -> str:
    return "\n".join(f"    {line}" if line else line for line in command.strip("\n").split("\n"))


def _condition(clause: Node) -> str:
    then = next((node for node in clause.children if node.type == "then"), clause)
    return (clause.text or b"")[: then.start_byte - clause.start_byte].decode(errors="replace")


def _trimmed(source: ShellSource, start: int, end: int) -> Span:
    """The span without the blank lines and comments at its end."""
    return Span(start, start + len(source.code[start:end].rstrip()))


class _RunScript(TouchPoint[ShellSource]):
    """Keys are abbreviations; values are the commands that run for them."""

    syntax = ShellSource

    def cases(self, source: ShellSource) -> list[Node]:
        cases = source.nodes("case_statement")
        return [node for node in cases if re.fullmatch(_NAME, text_of(node.child_by_field_name("value")))]

    def chain(self, source: ShellSource) -> Node:
        chains = [node for node in source.nodes("if_statement") if _COMPARISON.search(_condition(node))]
        if len(chains) > 1:
            chains = [node for node in chains if re.search("verify|compare", text_of(node))] or chains
        return self.only(source, chains, 'the `if [ "$KERNEL_NAME" = ... ]` chain that verifies the output')


class CaseArms(_RunScript):
    @abstractmethod
    def case(self, source: ShellSource) -> Node: ...

    def arm(self, abbr: str, command: str) -> Block:
        return Block(self.id, abbr, f'"{abbr}")\n{_indented(command)}\n    ;;')

    def scan(self, source: ShellSource) -> list[Entry]:
        entries = []
        for arm in self.case(source).named_children:
            if arm.type != "case_item":
                continue
            patterns = arm.children_by_field_name("value")
            span = _trimmed(source, *span_of(arm))
            body = source.text(patterns[-1].end_byte, span.end)
            command = _command(body.partition(")")[2].removesuffix(";;"))
            entries += [Entry(text_of(node).strip("\"'"), span, command, shared=len(patterns) > 1) for node in patterns]
        return entries

    def place(self, source: ShellSource, block: Block) -> Splice:
        entries = self.entries(source.data)
        if not entries:
            end = self.case(source).children[-1].start_byte
            return source.line_above(end, block.text, source.indent(end) + "    ")
        # A wildcard would take the abbreviation first, and the last arm need not end with `;;`.
        wildcard = next((entry for entry in entries if "*" in entry.key or "?" in entry.key), None)
        if wildcard or not source.code.endswith(b";;", 0, entries[-1].span.end):
            return source.before((wildcard or entries[-1]).span, block.text)
        return source.after(entries[-1].span, block.text)


class GeneratorArms(CaseArms):
    kind = "generator"
    title = "the data generators' `case`"

    def blocks(self, wiring: Wiring) -> list[Block]:
        return [self.arm(wiring.names.abbr, wiring.generate_command)]

    def case(self, source: ShellSource) -> Node:
        """The performance loop has such a `case` too. The one that matters is in the loop that verifies."""
        chain = self.chain(source)
        cases = [node for node in self.cases(source) if node.start_byte < chain.start_byte]
        cases = [node for node in cases if node.parent == chain.parent]
        return self.only(source, cases, 'the `case "$KERNEL_NAME"` that generates the data')


def _command(body: str) -> str:
    lines = [line.expandtabs(4).rstrip() for line in body.split("\n")]
    return dedent("\n".join(lines)).strip()


class VerifyBranches(_RunScript):
    kind = "verifier"
    title = "the verify chain"

    def branch(self, abbr: str, command: str) -> Block:
        return Block(self.id, abbr, f'elif [ "$KERNEL_NAME" = "{abbr}" ]; then\n{_indented(command)}')

    def blocks(self, wiring: Wiring) -> list[Block]:
        return [self.branch(wiring.names.abbr, wiring.verify_command)]

    def scan(self, source: ShellSource) -> list[Entry]:
        chain = self.chain(source)
        clauses = [chain, *(node for node in chain.children if node.type in ("elif_clause", "else_clause"))]
        entries = []
        for clause, following in zip(clauses, [*clauses[1:], chain.children[-1]], strict=True):
            span = _trimmed(source, clause.start_byte, following.start_byte)
            opening = next(node for node in clause.children if node.type in ("then", "else"))
            command = _command(source.text(opening.end_byte, span.end))
            keys = [DEFAULT] if clause.type == "else_clause" else _COMPARISON.findall(_condition(clause))
            entries += [Entry(key, span, command, shared=len(keys) > 1 or clause is chain) for key in keys]
        return entries

    def place(self, source: ShellSource, block: Block) -> Splice:
        last = [entry for entry in self.entries(source.data) if entry.key != DEFAULT][-1].span
        if not source.ends_line(last.end):
            raise source.error("The verify chain is written on one line.", "Give each branch its own.", last.start)
        return source.after(last, block.text)
