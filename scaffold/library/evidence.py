"""What a hand-written example's code says about its types, data files, tiles and layouts."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from scaffold.check.rules.launchers import condition_value
from scaffold.checkout.cpp import CppSource, text_of
from scaffold.checkout.example import Example, method_body
from scaffold.model.operator import TRANSPOSES

if TYPE_CHECKING:
    from tree_sitter import Node

_ALIAS = re.compile(r"\busing\s+(\w+)\s*=\s*(?:\w+\s*::\s*)*(\w+)\s*;")
_PIECE = r'"[^"\n]*"|std::to_string\s*\([^()]*\)|\w+'
_JOINED = rf"(?:{_PIECE})(?:\s*\+\s*(?:{_PIECE}))*"
_IS_COLUMN_MAJOR = {"RowMajor": False, "ColumnMajor": True}


def aliases(code: str) -> dict[str, str]:
    """Each `using A = B;`, without B's namespaces. Where B is an earlier alias, what that stands for."""
    found: dict[str, str] = {}
    for name, value in _ALIAS.findall(code):
        found[name] = found.get(value, value)
    return found


def main_aliases(example: Example) -> dict[str, str]:
    return aliases(example.cpp(example.main).code.decode(errors="replace"))


def main_constants(example: Example) -> dict[str, str]:
    """Each name that main.cpp sets to a whole number, with the first such number."""
    found = re.findall(r"(\w+)\s*=\s*(\d+)\s*;", example.cpp(example.main).code.decode(errors="replace"))
    return dict(reversed(found))


def example_files(example: Example) -> tuple[list[str], list[str]]:
    """The files that it reads, with those that main.cpp names itself last, and the files that it writes."""
    assert example.host
    host = example.host.registered.source
    reads = data_files(host, "AllocateDeviceSpace") + data_files(example.cpp(example.main), "main")
    return reads, data_files(host, "WriteResultFile")


def data_files(host: CppSource, method: str) -> list[str]:
    """The .bin files that a function names, in order, with {rank} for the rank's number."""
    body = method_body(host, method)[1].decode(errors="replace")
    variables = dict(re.findall(rf"\bstring\s+(\w+)\s*=\s*({_JOINED})\s*;", body))

    def text(expression: str, known: dict[str, str]) -> Iterator[str]:
        for piece in re.findall(_PIECE, expression):
            if piece in known:
                yield from text(known[piece], {name: value for name, value in known.items() if name != piece})
            else:
                yield piece.strip('"') if piece.startswith('"') else "{rank}" if "to_string" in piece else ""

    paths = ("".join(text(expression, variables)) for expression in re.findall(_JOINED, body))
    return list(dict.fromkeys(path.rpartition("/")[2] for path in paths if path.endswith(".bin")))


def tiles(example: Example, launchers: str) -> list[dict[str, int]]:
    """The numbers in each `Config_M0_...` alias that the launchers use. That of main.cpp comes first."""
    code = "\n".join(example.cpp(path).code.decode(errors="replace") for path in example.headers)
    main = example.cpp(example.main).code.decode(errors="replace")
    found = {}
    for name, m, arguments in re.findall(r"\busing\s+(\w+_M0_(\d+))\s*=[^;<]*<([^;]*)>\s*;", code):
        sides = re.findall(r"\b\d+\b", arguments)
        if re.search(rf"\b{name}\b", launchers) and m in sides[:-1]:
            found[m] = dict(zip("mnk", map(int, sides[sides.index(m) :]), strict=False))
    return [found[m] for m in sorted(found, key=lambda m: not re.search(rf"_M0_{m}\b", main))]


def launched_transposes(launchers: str, known: dict[str, str]) -> list[str]:
    """The transposes for which the launchers reach only Configs with those layouts. `known` has the aliases."""
    functions = CppSource("launchers", launchers.encode(errors="surrogateescape")).functions
    known = known | {name: known.get(value, value) for name, value in aliases(launchers).items()}
    launched = []
    for name, flags in TRANSPOSES.items():
        values = {"transA": int(flags[0]), "transB": int(flags[1])}
        code = " ".join(text for each in functions for text in _reached([each.node], values))
        layouts = set()
        for arguments in re.findall(r"Config\w*\s*<([^<>]*)>", code):
            words = (known.get(word, word) for word in re.findall(r"\w+", arguments))
            layouts.add(tuple(_IS_COLUMN_MAJOR[word] for word in words if word in _IS_COLUMN_MAJOR)[:2])
        if layouts - {()} == {flags}:
            launched.append(name)
    return launched


def _reached(nodes: Sequence[Node], flags: dict[str, int]) -> list[str]:
    """The tokens that can run with these values of transA and transB."""
    tokens: list[str] = []
    for node in nodes:
        condition = node.child_by_field_name("condition")
        is_choice = condition and node.type in ("if_statement", "conditional_expression")
        taken = condition_value(condition, flags) if condition and is_choice else None
        if taken is None:
            tokens += _reached(node.children, flags) if node.children else [text_of(node)]
        elif branch := node.child_by_field_name("consequence" if taken else "alternative"):
            tokens += _reached([branch], flags)
            if node.type == "if_statement" and re.search(r"\breturn\b[^;]*;\s*}?$", text_of(branch)):
                break
    return tokens
