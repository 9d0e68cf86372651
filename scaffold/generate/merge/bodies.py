"""Finds the code that follows the spec's steps: each pass's `Compute`, and the same maths in the example's scripts."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from scaffold.generate.merge.chunks import Chunk
from scaffold.generate.merge.scopes import indentation, opened
from scaffold.generate.merge.versions import Versions

_PASS = re.compile(r"\bclass\s+\w*(Prologue|Dequant|Quant|Antiquant|AntiquantTransposed|Epilogue)\s*\{$")
_COMPUTE = re.compile(r"\bvoid\s+Compute\s*\(.*\{$", re.DOTALL)
_IN_PYTHON = re.compile(r"def (prologue|epilogue)\(.*:|\s+for rank, (result) in .*:")
_DEFINITION = re.compile(r"def (\w+)\(")


def has_steps(path: str) -> bool:
    return path.endswith(("_epilogue.hpp", "/scripts/gen_data.py", "/scripts/maths.py"))


def bodies(chunks: Sequence[Chunk], is_python: bool) -> dict[str, slice]:
    """Where each body is, by a name that stays the same when the spec changes."""
    found, role = {}, ""
    for index, chunk in enumerate(chunks):
        if is_python:
            if match := _IN_PYTHON.match(chunk.text):
                found[match[1] or match[2]] = slice(index + 1, _end_of_suite(chunks, index))
        elif match := _PASS.search(chunk.text):
            role = match[1]
        elif role and _COMPUTE.search(chunk.text):
            found[role], role = slice(index + 1, _closing_brace(chunks, index)), ""
    return found


def _closing_brace(chunks: Sequence[Chunk], opening: int) -> int:
    depth = 0
    for index in range(opening, len(chunks)):
        depth += opened(chunks[index])
        if depth <= 0:
            return index
    return len(chunks)


def _end_of_suite(lines: Sequence[Chunk], heading: int) -> int:
    limit = indentation(lines[heading])
    outer = (at for at in range(heading + 1, len(lines)) if lines[at].text and indentation(lines[at]) <= limit)
    return next((at for at in outer if not lines[at].text.lstrip().startswith(("#", ")"))), len(lines))


def with_functions_in_new_order(versions: Versions) -> Versions:
    """A script defines a function for each step, in the order of the steps. Each takes its edits along as it moves."""
    base, ours, theirs = (_top_level(lines) for lines in versions[:3])
    names = [[name for name, _ in blocks] for blocks in (base, ours, theirs)]
    order = [name for name in names[2] if name and all(each.count(name) == 1 for each in names)]
    if order == [name for name in names[0] if name in order]:
        return versions

    def reordered(blocks: list[tuple[str, list[Chunk]]]) -> list[Chunk]:
        moved = map(dict(blocks).__getitem__, order)
        return [line for name, lines in blocks for line in (next(moved) if name in order else lines)]

    return versions._replace(base=reordered(base), ours=reordered(ours))


def _top_level(lines: list[Chunk]) -> list[tuple[str, list[Chunk]]]:
    """Each statement with its decorators and the comment above it, and the name of the function that it defines."""
    starts = [
        at
        for at in range(1, len(lines))
        if re.match(r"[^\s)\]}]", lines[at].text) and not lines[at - 1].text.startswith(("@", "#"))
    ]
    blocks = [lines[start:end] for start, end in pairwise((0, *starts, len(lines)))]
    return [(next((m[1] for line in each if (m := _DEFINITION.match(line.text))), ""), each) for each in blocks]
