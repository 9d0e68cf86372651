"""Faults that a fork does not inherit. Each has one repair, which leaves what the example's main.cpp runs as it is."""

from __future__ import annotations

import re
from collections.abc import Iterable
from textwrap import indent

from scaffold.check import Finding
from scaffold.checkout.cpp import CppSource, descendants, text_of
from scaffold.checkout.outline import outline
from scaffold.checkout.source import Splice, spliced
from scaffold.generate.wire.launcher import refusal


class Repairs:
    def __init__(self, findings: Iterable[Finding], abbr: str) -> None:
        self.faults = {(finding.rule, finding.symbol) for finding in findings if finding.severity == "error"}
        self.abbr = abbr
        self.made: set[str] = set()

    def header(self, source: CppSource) -> bytes:
        """A Config that takes M0_ but uses the global M0."""
        splices = []
        for config in outline(source):
            if ("config-ignores-parameter", config.name) in self.faults:
                for use in re.compile(rb"\b[MNK]0\b").finditer(source.code, *config.span):
                    if f"{use[0].decode()}_" in config.parameters:
                        splices.append(Splice(use.end(), use.end(), b"_"))
                        self.made.add("its Config uses its tile parameters")
        return spliced(source.data, splices)

    def launcher(self, name: str, text: str) -> str:
        source = CppSource(name, text.encode(errors="surrogateescape"))
        splices = []
        for statement in descendants(source.root, "if_statement", "conditional_expression"):
            test = statement.child_by_field_name("condition")
            if not test:
                continue
            m0 = re.compile(rb"\bm0\s*==\s*(\d+)").search(source.code, test.start_byte, test.end_byte)
            taken = re.search(r"_M0_(\d+)", text_of(statement.child_by_field_name("consequence")))
            other = re.search(r"_M0_(\d+)", text_of(statement.child_by_field_name("alternative")))
            if m0 and taken and other and taken[1] != other[1] and ("wrong-tile-config", name) in self.faults:
                splices.append(Splice(*m0.span(1), taken[1].encode()))
                self.made.add("its launcher takes the Config that matches m0")
            is_last = not statement.child_by_field_name("alternative") and "trans" in text_of(test)
            if is_last and ("transpose-skipped", name) in self.faults:
                stop = refusal(f"{self.abbr} has no kernel for transA = %u and transB = %u.", "transA", "transB")
                is_allman = bool(re.search(rb"\)\s*\n\s*\{", source.code[test.end_byte - 1 : statement.end_byte]))
                margin = source.indent(statement.end_byte)
                added = (
                    f"\n{margin}else\n{indent(stop, margin)}" if is_allman else f" else {indent(stop, margin).lstrip()}"
                )
                splices.append(Splice(statement.end_byte, statement.end_byte, added.encode()))
                self.made.add("its launcher stops at a transpose that it has no kernel for")
        return spliced(source.data, splices).decode(errors="surrogateescape")
