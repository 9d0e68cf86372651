"""The results folder and the text tables of `estimate` and `bench`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

from scaffold.errors import BadInput, Location, Problem
from scaffold.model.operator import TRANSPOSE_NAMES
from scaffold.model.sizes import Workload


def shape_name(w: Workload) -> str:
    return f"r{w.ranks}-{TRANSPOSE_NAMES[w.trans_a, w.trans_b]}-m{w.m}n{w.n}k{w.k}"


def make_folder(folder: Path, *, in_checkout: bool) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if in_checkout:  # It has no place in a pull request.
            (folder / ".gitignore").write_text("*\n")
    except OSError as error:
        cause = f"The folder for the results cannot be made: {error.strerror}."
        raise BadInput(Problem(cause, "Name another with --output.", Location(str(folder)))) from error


def aligned(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [headings, *(["-" if cell is None else str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.rjust, line, widths)) for line in lines)
