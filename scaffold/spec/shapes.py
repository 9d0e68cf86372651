"""Reads a CSV of test shapes, as the harness keeps it and as spreadsheets save it."""

from __future__ import annotations

import csv
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from scaffold.errors import BadInput, Location, Problem
from scaffold.spec.text import read_text

MAX_BYTES = 1 << 20
MAX_EXTENT = 2**31 - 1
_PROBLEMS_SHOWN = 20
_DELIMITERS = ",;\t|"
_EXTENTS = ("M", "N", "K")
_TRANSPOSES = ("Transpose A", "Transpose B")
_HEADINGS = {
    **{extent.lower(): extent for extent in _EXTENTS},
    **{f"{word}{side}": f"Transpose {side.upper()}" for word in ("transpose", "trans", "t") for side in "ab"},
}
_FLAGS = {"": False, "0": False, "false": False, "no": False, "1": True, "true": True, "yes": True}
# "1.000" and "1,000" are a thousand in one country and one in another, so a zero fraction has at most two digits.
_WHOLE = re.compile(r"\+?([0-9]{1,20})(?:[.,]0{1,2})?")
_COMMENT = re.compile(r"#(?![A-Z]+[/!?])")  # Not a spreadsheet's #REF! or #N/A.
_LIKE_A_TRANSPOSE = re.compile("transp|转置|^[ab]?trans?[ab]?$")  # Ignoring it would test the wrong layout.
_HEADER_CURE = "Start the table with the line `M,K,N` or `M,K,N,Transpose A,Transpose B`."


class ShapeRow(NamedTuple):
    m: int
    n: int
    k: int
    trans_a: bool
    trans_b: bool
    where: Location


def read_shapes(path: Path) -> tuple[ShapeRow, ...]:
    """The rows in file order. Columns go by their headings; those with other headings are ignored."""
    text = read_text(path, Location(str(path)), MAX_BYTES, lenient=True)  # Titles and labels may be in any encoding.
    lines = unicodedata.normalize("NFKC", text).split("\n")
    header, delimiter, headings = _find_header(lines, str(path))
    rows: list[ShapeRow] = []
    problems: list[Problem] = []
    reader = csv.reader(lines[header + 1 :], delimiter=delimiter, skipinitialspace=True)
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            if not any(cells) or _COMMENT.match(cells[0]):
                continue
            try:
                rows.append(_read_row(cells, headings, Location(str(path), header + 1 + reader.line_num)))
            except BadInput as error:
                problems += error.problems
    except csv.Error as error:
        where = Location(str(path), header + 1 + reader.line_num)
        problems.append(Problem(f"This is not CSV: {error}.", "Look for a quote that is never closed.", where))
    if not rows and not problems:
        problems.append(Problem("The table has no rows.", "Add one shape per line.", Location(str(path), header + 1)))
    if problems:
        raise BadInput(*problems[:_PROBLEMS_SHOWN])
    return tuple(rows)


def _find_header(lines: list[str], file: str) -> tuple[int, str, list[str | None]]:
    """The header's index, its delimiter and what each column holds. Whatever stands above it is a title."""
    for index, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            keys = [re.sub(r"[\W_]", "", cell).lower() for cell in line.split(delimiter)]
            headings = [_HEADINGS.get(key) for key in keys]
            if not set(_EXTENTS) <= set(headings):
                continue
            where = Location(file, index + 1)
            for cell, key, heading in zip(line.split(delimiter), keys, headings, strict=True):
                if heading and headings.count(heading) > 1:
                    raise BadInput(Problem(f"Two columns are headed {heading}.", "Keep one of them.", where))
                if not heading and _LIKE_A_TRANSPOSE.search(key):
                    cure = "Head it `Transpose A` or `Transpose B`."
                    raise BadInput(Problem(f"The column {cell.strip()!r} is not understood.", cure, where))
            return index, delimiter, headings
    raise BadInput(Problem("No line names the columns M, K and N.", _HEADER_CURE, Location(file)))


def _read_row(cells: list[str], headings: list[str | None], where: Location) -> ShapeRow:
    last_used = max(index for index, heading in enumerate(headings) if heading)
    if len(cells) <= last_used or any(cells[len(headings) :]):
        cause = f"The row has {len(cells)} cells under {len(headings)} headings."
        raise BadInput(Problem(cause, "Give one value per column, with no thousands separators.", where))
    values = dict(zip(headings, cells, strict=False))
    problems = []
    extents = []
    for heading in _EXTENTS:
        whole = _WHOLE.fullmatch(values[heading])
        if whole and 0 < int(whole[1]) <= MAX_EXTENT:
            extents.append(int(whole[1]))
        else:
            cure = f"Write a whole number from 1 to {MAX_EXTENT}, in plain digits."
            problems.append(Problem(f"{heading} is {values[heading][:40]!r}.", cure, where))
    flags = []
    for heading in _TRANSPOSES:
        text = values.get(heading, "")
        whole = _WHOLE.fullmatch(text)
        flags.append(_FLAGS.get(str(int(whole[1])) if whole else text.lower()))
        if flags[-1] is None:
            problems.append(Problem(f"{heading} is {text[:40]!r}.", "Write 0 or 1.", where))
    if problems:
        raise BadInput(*problems)
    m, n, k = extents
    return ShapeRow(m, n, k, bool(flags[0]), bool(flags[1]), where)
