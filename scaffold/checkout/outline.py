"""The names that a C++ file defines at file or namespace scope.

Kernel headers use more of the Ascend dialect than tree-sitter can take, and their bodies do not matter here, so this
matches braces and reads only what stands between them.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from scaffold.checkout.cpp import CppSource
from scaffold.checkout.source import Span, blank

_SCOPE = re.compile(r"\s*(?:inline\s+)?(?:namespace\b\s*([\w:]*)|extern)\s*")
_LITERAL = re.compile(rb""""(?:[^"\\\n]|\\.)*"|'[{};"]'""")
_TYPE = re.compile(r"(?:class|struct|union|enum(?:\s+class)?)\s+(\w+)\s*(?:final\s*)?(?::[^:].*)?", re.DOTALL)


class Definition(NamedTuple):
    name: str
    kind: str
    """type, alias, function or variable."""
    scope: str
    span: Span
    parameters: tuple[str, ...]
    """Its template parameters."""
    body: str
    """What follows the template line, without comments."""


def _split_template(text: str) -> tuple[tuple[str, ...], str]:
    opening = re.match(r"template\s*<", text)
    if not opening:
        return (), text
    parameters, depth, start = [], 1, opening.end()
    for mark in re.compile("[<>,]").finditer(text, start):
        depth += {"<": 1, ">": -1, ",": 0}[mark[0]]
        if depth == 0 or (depth == 1 and mark[0] == ","):
            parameters += re.findall(r"\w+", text[start : mark.start()].partition("=")[0])[1:][-1:]
            start = mark.end()
        if depth == 0:
            break
    return tuple(parameters), text[start:].lstrip()


def _classify(head: str, has_body: bool) -> tuple[str, str] | None:
    if match := re.match(r"using\s+(\w+)\s*=", head):
        return match[1], "alias"
    if has_body and (match := _TYPE.fullmatch(head)):
        return match[1], "type"
    if re.match(r"(class|struct|union|enum|using|typedef|extern)\b", head):
        return None
    head = re.sub(r"__attribute__\s*\(\(.*?\)\)|__mix__\s*\(.*?\)", "", head)
    if match := re.match(r"[^(=]*?[\s*&](\w+)\s*(?:\[[^]]*\]\s*)?(=|\(|$)", head):
        if match[2] != "(":
            return match[1], "variable"
        if has_body:
            return match[1], "function"
    return None


def outline(source: CppSource) -> list[Definition]:
    code = bytearray(source.code)
    for start, end in (directive.span for directive in source.directives):
        code[start:end] = b" " * (end - start)
    hollow = _LITERAL.sub(blank, bytes(code))
    text = hollow.decode("latin-1")  # One character for each byte, so that offsets hold.
    found: list[Definition] = []
    scopes: list[str] = []
    depth = start = opening = 0

    def define(head_end: int, end: int) -> None:
        first = head_end - len(text[start:head_end].lstrip())
        parameters, head = _split_template(text[first:head_end])
        if named := _classify(head.rstrip(), has_body=head_end != end - 1):
            body = text[head_end - len(head) : end]
            found.append(Definition(*named, "::".join(filter(None, scopes)), Span(first, end), parameters, body))

    for mark in re.finditer("[{};]", text):
        if mark[0] == "{":
            if depth == 0 and (scope := _SCOPE.fullmatch(text, start, mark.start())):
                scopes.append(scope[1] or "")
                start = mark.end()
                continue
            opening = opening if depth else mark.start()
            depth += 1
        elif depth:
            depth -= mark[0] == "}"
            if depth == 0:
                define(opening, mark.end())
                start = mark.end()
        else:
            if mark[0] == ";":
                define(mark.start(), mark.end())
            elif scopes:
                scopes.pop()
            start = mark.end()
    return found
