"""The part of a pull request's description that `check` and `verify` share."""

from __future__ import annotations

from collections.abc import Iterable

from scaffold.check.status import STEPS, status_of
from scaffold.checkout import Checkout
from scaffold.checkout.index import TreeIndex
from scaffold.checkout.source import encoding_of
from scaffold.markup.markdown import code, code_block
from scaffold.model.names import Names

EditedLines = tuple[str, int, int]
"""A file, and the first and last line of an edit in it."""


def _spec(checkout: Checkout, path: str) -> list[str]:
    data = checkout.read(path)
    lines = data.decode(encoding_of(data), "replace").lstrip("\ufeff").splitlines()
    text = "\n".join(line for line in lines if line.strip() and not line.startswith("#"))
    return [f"Spec: {code(path)}", "", code_block(text, "yaml"), ""]


def _edits(hand_edits: Iterable[EditedLines] | None) -> list[str]:
    if hand_edits is None:
        return ["This operator is written by hand."]
    spans: dict[str, list[str]] = {}
    for path, first, last in hand_edits:
        spans.setdefault(path, []).append(str(first) if first >= last else f"{first}-{last}")
    if not spans:
        return ["No hand edits: every line is as the tool wrote it."]
    rows = (f"| {code(path)} | {', '.join(lines)} |" for path, lines in spans.items())
    return ["Hand edits, which are what needs review:", "", "| File | Lines |", "|---|---|", *rows]


def example_section(index: TreeIndex, name: str, hand_edits: Iterable[EditedLines] | None) -> str:
    """`hand_edits` is None if the tool has no record of the example."""
    return f"### {code(name)}\n\n{_description(index, name, hand_edits)}"


def _description(index: TreeIndex, name: str, hand_edits: Iterable[EditedLines] | None) -> str:
    lines = []
    if example := index.examples.get(name):
        if index.checkout.has(spec := f"{example.folder}/operator.yaml"):
            lines += _spec(index.checkout, spec)
        lines += ["| Step | Done | Files |", "|---|---|---|"]
        for key, step in status_of(index, example).steps.items():
            lines.append(f"| {STEPS[key]} | {'yes' if step.done else 'no'} | {'<br>'.join(map(code, step.files))} |")
        lines.append("")
    return "\n".join([*lines, *_edits(hand_edits), ""])


def operator_section(checkout: Checkout, names: Names, hand_edits: Iterable[EditedLines] | None) -> str:
    """The spec, the steps with their files, and the lines that are hand edits. The report's heading has the name."""
    return f"### What changes\n\n{_description(TreeIndex(checkout), names.snake, hand_edits)}"
