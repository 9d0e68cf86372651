"""Reads a CSV of test shapes, as the harness keeps it and as spreadsheets save it."""

from __future__ import annotations

import csv
import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from scaffold.errors import BadInput, Location, Problem
from scaffold.spec.reading.text import read_text

MAX_BYTES = 1 << 20
MAX_EXTENT = 2**31 - 1
_PROBLEMS_SHOWN = 20
_MAX_HEADER_LINES = 8
_DELIMITERS = ",;\t|"
_EXTENTS = ("M", "N", "K")
_TRANSPOSES = ("Transpose A", "Transpose B")
_HEADINGS = {
    **{extent.lower(): extent for extent in _EXTENTS},
    **{f"{word}{side}": f"Transpose {side.upper()}" for word in ("transpose", "trans", "t") for side in "ab"},
}
_FLAGS = {"": False, "0": False, "false": False, "no": False, "1": True, "true": True, "yes": True}
_NUMBER = re.compile(r"[0-9]{1,20}(?:[.,][0-9]{0,30})?(?:[eE][+-]?[0-9]{1,3})?")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}([ ,.'’_])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,]0+)?")
_AMBIGUOUS = re.compile(r"[1-9][0-9]{0,2}([.,])[0-9]{3}")
"""Such as 1.000, which is a thousand in one country and one in another."""
_AS_TEXT = re.compile(r"""="(.*)"|'(.*)""")
"""How a spreadsheet is told to leave a number alone."""
_COMMENT = re.compile(r"#(?![A-Z]+[/!?])")  # Not a spreadsheet's #REF! or #N/A.
_LIKE_A_TRANSPOSE = re.compile("transp|转置|^[ab]?trans?[ab]?$")  # Ignoring it would test the wrong layout.
_HEADER_HINT = "Start the table with the line `M,K,N` or `M,K,N,Transpose A,Transpose B`."


class ShapeRow(NamedTuple):
    m: int
    n: int
    k: int
    trans_a: bool
    trans_b: bool
    where: Location


def read_shapes(path: Path, *, needs_k: bool = True) -> tuple[ShapeRow, ...]:
    """The rows in file order. Columns go by their headings; those with other headings are ignored.

    Without `needs_k`, K is such a heading, and each row's K is 1.
    """
    text = read_text(path, Location(str(path)), MAX_BYTES, lenient=True)  # Titles and labels may be in any encoding.
    lines = "".join(map(_narrow, text)).split("\n")
    header, delimiter, headings = _find_header(lines, str(path), _EXTENTS if needs_k else _EXTENTS[:2])
    rows: list[ShapeRow] = []
    problems: list[Problem] = []
    try:
        for cells, where in _records(lines, header + 1, delimiter, headings, str(path)):
            try:
                rows.append(_read_row(cells, headings, delimiter, where))
            except BadInput as error:
                problems += error.problems
    except BadInput as error:
        problems += error.problems
    if not rows and not problems:
        problems.append(Problem("The table has no rows.", "Add one shape per line.", Location(str(path), header + 1)))
    if problems:
        raise BadInput(*problems[:_PROBLEMS_SHOWN])
    return tuple(rows)


def _narrow(character: str) -> str:
    """Full-width digits and commas become ASCII ones. 10³ does not become 103."""
    return character if unicodedata.category(character) == "No" else unicodedata.normalize("NFKC", character)


def _records(
    lines: list[str], start: int, delimiter: str, headings: list[str | None], file: str
) -> Iterator[tuple[list[str], Location]]:
    """The cells of each row. A quoted label may span lines, but a quote that would swallow other rows is refused."""
    while start < len(lines):
        where = Location(file, start + 1)
        if _COMMENT.match(lines[start].lstrip()) and not _is_labelled_row(
            _cells([lines[start]], delimiter)[0], headings, delimiter
        ):
            start += 1
            continue
        # Only a quote that is still open at the end of the file makes the reader take the line that is added here.
        following = chain((f"{lines[index]}\n" for index in range(start, len(lines))), ["\n"])
        reader = csv.reader(following, delimiter=delimiter, skipinitialspace=True)
        try:
            cells = [cell.strip() for cell in next(reader)]
        except csv.Error as error:
            hint = "Look for a quote that is never closed."
            raise BadInput(Problem(f"This is not CSV: {error}.", hint, where)) from None
        end = start + reader.line_num
        if end > len(lines) or sum(_has_a_shape(line, delimiter) for line in lines[start:end]) > 1:
            cause = 'A quote (") opens on this line and is not closed, so it would hide the rows after it.'
            raise BadInput(Problem(cause, "Close the quote, or delete it.", where))
        if any(cells) and (not _COMMENT.match(cells[0]) or _is_labelled_row(cells, headings, delimiter)):
            yield cells, where
        start = end


def _cells(lines: list[str], delimiter: str) -> tuple[list[str], int]:
    """The cells of the first row and the number of lines that it takes. No cells if it is not CSV."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        return [cell.strip() for cell in next(reader)], reader.line_num
    except csv.Error:
        return [], 1


def _is_labelled_row(cells: list[str], headings: list[str | None], delimiter: str) -> bool:
    """A label may begin with #, as `#1 qkv` does. With numbers under M, K and N, such a line is no comment."""
    extents = [cell for heading, cell in zip(headings, cells, strict=False) if heading in _EXTENTS]
    numbers = sum(_whole(cell, delimiter) is not None for cell in extents)
    # One of them may be mistyped, which is then reported.
    wanted = sum(heading in _EXTENTS for heading in headings)
    return headings[0] is None and len(extents) == wanted and numbers >= max(2, wanted - 1)


def _has_a_shape(line: str, delimiter: str) -> bool:
    return sum(_whole(cell.strip('" '), delimiter) is not None for cell in line.split(delimiter)) >= len(_EXTENTS)


def _whole(cell: str, delimiter: str) -> int | None:
    """The whole number that a cell holds, in any form that has only one reading."""
    if as_text := _AS_TEXT.fullmatch(cell):
        cell = as_text[1] or as_text[2] or ""
    cell = cell.removeprefix("+")
    # Where commas part the cells, they are not the decimal mark.
    if (ambiguous := _AMBIGUOUS.fullmatch(cell)) and ambiguous[1] != delimiter:
        return None
    if grouped := _GROUPED.fullmatch(cell):
        cell = cell.replace(grouped[1], "")
    if not _NUMBER.fullmatch(cell):
        return None
    value = Decimal(cell.replace(",", "."))
    return int(value) if value == int(value) else None


def _find_header(lines: list[str], file: str, extents: tuple[str, ...]) -> tuple[int, str, list[str | None]]:
    """The index of the header's last line, its delimiter and what each column holds. Above it may be a title."""
    for index in range(len(lines)):
        for delimiter in _DELIMITERS:
            cells, length = _cells(lines[index : index + _MAX_HEADER_LINES], delimiter)
            keys = [re.sub(r"[\W_]", "", cell).lower() for cell in cells]
            headings = [_HEADINGS.get(key) if key != "k" or "K" in extents else None for key in keys]
            swallows_rows = any(_has_a_shape(line, delimiter) for line in lines[index + 1 : index + length])
            if swallows_rows or not set(extents) <= set(headings):
                continue
            where = Location(file, index + 1)
            for cell, key, heading in zip(cells, keys, headings, strict=True):
                if heading and headings.count(heading) > 1:
                    raise BadInput(Problem(f"Two columns are headed {heading}.", "Keep one of them.", where))
                if not heading and _LIKE_A_TRANSPOSE.search(key):
                    hint = "Head it `Transpose A` or `Transpose B`."
                    raise BadInput(Problem(f"The column {cell!r} is not understood.", hint, where))
            return index + length - 1, delimiter, headings
    if "K" not in extents:
        raise BadInput(Problem("No line names the columns M and N.", "Start the table with `M,N`.", Location(file)))
    raise BadInput(Problem("No line names the columns M, K and N.", _HEADER_HINT, Location(file)))


def _read_row(cells: list[str], headings: list[str | None], delimiter: str, where: Location) -> ShapeRow:
    last_used = max(index for index, heading in enumerate(headings) if heading)
    if len(cells) <= last_used or any(cells[len(headings) :]):
        cause = f"The row has {len(cells)} cells under {len(headings)} headings."
        raise BadInput(Problem(cause, "Give one value per column, with no thousands separators.", where))
    values = dict(zip(headings, cells, strict=False))
    problems = []
    extents = []
    for heading in _EXTENTS:
        whole = _whole(values.get(heading, "1"), delimiter)
        if whole and whole <= MAX_EXTENT:
            extents.append(whole)
        else:
            hint = f"Write a whole number from 1 to {MAX_EXTENT}, in plain digits."
            problems.append(Problem(f"{heading} is {values[heading][:40]!r}.", hint, where))
    flags = []
    for heading in _TRANSPOSES:
        text = values.get(heading, "")
        whole = _whole(text, delimiter)
        flags.append(_FLAGS.get(text.lower() if whole is None else str(whole)))
        if flags[-1] is None:
            problems.append(Problem(f"{heading} is {text[:40]!r}.", "Write 0 or 1.", where))
    if problems:
        raise BadInput(*problems)
    m, n, k = extents
    return ShapeRow(m, n, k, bool(flags[0]), bool(flags[1]), where)
