"""Rules on whether each example is built, documented and complete."""

from __future__ import annotations

from collections.abc import Iterator

from scaffold.check.findings import Finding
from scaffold.check.rules.base import entry_place, found
from scaffold.checkout.index import TreeIndex
from scaffold.checkout.points.docs import AbbreviationTable, OperatorTable
from scaffold.checkout.points.info import Abbreviations
from scaffold.checkout.points.lists import ExampleList

_FILES = ("README.md", "scripts/build.sh", "scripts/run.sh", "scripts/test_shapes.csv")


def examples(index: TreeIndex) -> Iterator[Finding]:
    checkout = index.checkout
    for name, example in index.examples.items():
        if "/" in name:
            continue  # Grouped examples are variants of one operator, built and documented in their own way.
        if name not in index.table(ExampleList) and checkout.has(example.cmake):
            yield found("example-not-built", name, (checkout.examples_cmake, 1), f"{name} is not built.", example)
        if not checkout.has(example.main):
            continue
        present = {path.lower() for path in checkout.files(example.folder)}
        if missing := [path for path in _FILES if f"{example.folder}/{path}".lower() not in present]:
            yield found("file-missing", name, (example.main, 1), f"{name} has no {', '.join(missing)}.", example)
        if b"CheckCocTilingParams" not in example.cpp(example.main).code:
            yield found("tiling-unchecked", name, (example.main, 1), f"{name} launches any shape it is given.", example)
        if name not in index.abbreviations and name not in index.hosts:
            yield found("not-in-harness", name, (example.main, 1), f"{name} has no abbreviation.", example)


def docs(index: TreeIndex) -> Iterator[Finding]:
    rows, abbreviations = index.table(OperatorTable), index.table(Abbreviations)
    for name, row in rows.items():
        example, where = index.examples.get(name), entry_place(index, OperatorTable, row)
        if not index.checkout.has(f"examples/{name}"):
            yield found("docs-stale", name, where, f"examples/{name} does not exist.")
        elif example and example.pascal and row.value not in ("", "-", example.pascal):
            yield found("docs-stale", name, where, f"{name} registers {example.pascal}, not {row.value}.", example)
    for name, example in index.examples.items():
        if rows and name not in rows and "/" not in name:
            yield found("docs-missing", name, (index.checkout.operators_doc, 1), f"{name} has no row.", example)
    rows = index.table(AbbreviationTable)
    for abbr, entry in abbreviations.items() if rows else ():
        example = index.example_of(abbr)
        if abbr not in rows:
            yield found("docs-missing", abbr, (index.checkout.harness_readme, 1), f"{abbr} has no row.", example)
        elif rows[abbr].value not in ("", entry.value):
            where = entry_place(index, AbbreviationTable, rows[abbr])
            yield found("docs-stale", abbr, where, f"{abbr} is {entry.value}, not {rows[abbr].value}.", example)
