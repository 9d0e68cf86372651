"""YAML text to a tree of plain strings that know their lines. Types come later, from the keys: `no` stays a word."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from scaffold.errors import BadInput, Location, Problem

MAX_BYTES = 256 * 1024
MAX_DEPTH = 8
_FULL_WIDTH = {"：": ": ", "，": ", ", "【": "[", "】": "]", "\u3000": " "}
_QUOTED_OR_COMMENT = re.compile(r""""(?:[^"\\]|\\.)*"|'[^']*'|(?:^|\s)#.*""")


class YamlNode(NamedTuple):
    value: str | list[YamlNode] | dict[str, YamlNode] | None
    where: Location
    """For a mapping's value, the line of its key."""


def _typing_slips(text: str, file: str) -> Iterator[Problem]:
    """Characters that look right in an editor, and that YAML either refuses obscurely or takes as part of a word."""
    free_text_indent = None
    for number, line in enumerate(text.split("\n"), 1):
        indent = len(line) - len(line.lstrip(" "))
        if free_text_indent is not None and (indent > free_text_indent or not line.strip()):
            continue
        free_text_indent = indent if re.match(r"\s*description\s*:", line) else None
        code = "" if free_text_indent is not None else _QUOTED_OR_COMMENT.sub("", line)
        where = Location(file, number)
        if re.match(r" *\t\s*\S", code):
            yield Problem("The line is indented with a tab, which YAML forbids.", "Indent with spaces.", where)
        if "\xa0" in code:
            yield Problem("The line has a no-break space (U+00A0), as web pages do.", "Type its spaces again.", where)
        for wide, narrow in _FULL_WIDTH.items():
            if wide in code:
                yield Problem(f"The line has a full-width '{wide}' (U+{ord(wide):04X}).", f"Type '{narrow}'.", where)


def _whole(text: str) -> str:
    """JSON escapes an emoji as two halves, which the parser leaves apart."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


class _Builder:
    """Builds nodes from parser events, which lets it stop at once at deep nesting."""

    def __init__(self, events: Iterator[Any], file: str, problems: list[Problem]) -> None:
        self.events, self.file, self.problems = events, file, problems
        self.anchors: dict[str, YamlNode] = {}

    def node(self, event: Any, depth: int) -> YamlNode:
        where, kind = Location(self.file, event.start_mark.line + 1), type(event).__name__
        if depth > MAX_DEPTH:
            raise BadInput(Problem(f"The spec nests deeper than {MAX_DEPTH} levels.", "No key needs that.", where))
        if kind == "AliasEvent":
            if event.anchor not in self.anchors:
                raise BadInput(Problem(f"*{event.anchor} has no anchor before it.", "Write the value out.", where))
            return self.anchors[event.anchor]._replace(where=where)
        if kind == "ScalarEvent":
            node = YamlNode(None if event.style is None and event.value in ("", "~") else _whole(event.value), where)
        elif kind == "SequenceStartEvent":
            node = YamlNode(list(self.children(depth)), where)
        else:
            node = YamlNode(self.mapping(self.children(depth)), where)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def children(self, depth: int) -> Iterator[YamlNode]:
        while not type(event := next(self.events)).__name__.endswith("EndEvent"):
            yield self.node(event, depth + 1)

    def mapping(self, children: Iterator[YamlNode]) -> dict[str, YamlNode]:
        entries: dict[str, YamlNode] = {}
        for key in children:
            value = next(children)._replace(where=key.where)
            if not isinstance(key.value, str):
                self.problems.append(Problem("A key must be a word.", "Write `key: value`.", key.where))
            elif key.value in entries:
                cause = f"The key '{key.value}' is repeated; it is first on line {entries[key.value].where.line}."
                self.problems.append(Problem(cause, "Keep one of the two.", key.where))
            else:
                entries[key.value] = value
        return entries


def untabbed(text: str) -> str:
    """Tabs between words mean what spaces do, but the parser refuses them."""
    return text.replace("\t", " ")


def parse(text: str, file: str, problems: list[Problem]) -> YamlNode:
    """Adds to `problems` what does not stop the reading, and raises what does."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    if slips := list(_typing_slips(text, file)):
        raise BadInput(*slips)
    try:
        events = iter(YAML(typ="safe", pure=True).parse(untabbed(text)))
        builder = _Builder(events, file, problems)
        documents = [builder.node(next(events), 0) for event in events if type(event).__name__ == "DocumentStartEvent"]
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line + 1 if mark else text.count("\n", 0, getattr(error, "position", 0)) + 1
        cause = f"This is not valid YAML: {getattr(error, 'problem', None) or getattr(error, 'reason', error)}."
        hint = (
            "Check the indentation, brackets and quotes here and on the line above. "
            "A key's colon needs a space after it, and text that holds a colon needs quotes."
        )
        if re.search(r"\[[^\]]*=.*\w\[", "".join(text.split("\n")[line - 1 : line])):
            hint = (
                "Inside [...], a statement with brackets needs quotes. Or give each item a line that starts with `- `."
            )
        raise BadInput(Problem(cause, hint, Location(file, line))) from error
    documents = [document for document in documents if document.value is not None]
    if not documents:
        raise BadInput(Problem("The spec is empty.", "Give it at least `name:` and `abbr:`.", Location(file)))
    if len(documents) > 1:
        raise BadInput(Problem("The file has a second document.", "Keep one spec in each file.", documents[1].where))
    return documents[0]
