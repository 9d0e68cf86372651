"""How a rule makes a finding."""

from __future__ import annotations

from typing import Any

from scaffold.check.findings import RULES, Finding
from scaffold.checkout.example import Example
from scaffold.checkout.index import TreeIndex
from scaffold.checkout.points.base import Entry, TouchPoint
from scaffold.checkout.source import Source

Place = tuple[str, int]
"""A file and a line."""


def place(source: Source, offset: int) -> Place:
    return source.path, source.line(offset)


def entry_place(index: TreeIndex, kind: type[TouchPoint[Any]], entry: Entry) -> Place:
    return place(index.source(kind), entry.span.start)


def found(
    rule: str, symbol: str, where: Place, message: str, example: Example | None = None, *, latent: bool = False
) -> Finding:
    """A `latent` fault has no effect yet."""
    severity = RULES[rule].severity
    severity = "warning" if latent and severity == "error" else severity
    return Finding(rule, severity, symbol, *where, message, example.name if example else "")
