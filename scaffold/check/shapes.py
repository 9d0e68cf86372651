"""The rule on test_shapes.csv. A run.sh splits it at commas and goes by position, so it takes less than --shapes."""

from __future__ import annotations

import re
from collections.abc import Iterator

from scaffold.check.findings import Finding
from scaffold.check.report import found
from scaffold.spec.shapes import MAX_EXTENT

_READ = re.compile(rb"(?m)^[^#\n]*\bIFS=\S*,\S* +read +-r((?: +[A-Za-z_]\w*)+)")
_EXTENTS = ("M", "K", "N")
_RANGES = {**dict.fromkeys(_EXTENTS, (1, MAX_EXTENT)), "TA": (0, 1), "TB": (0, 1)}


def unusable_shapes(path: str, table: bytes, script: bytes) -> Iterator[Finding]:
    """The first fault of the table, judged by the variables into which the script reads a row."""
    reads = (found_read[1].decode().split() for found_read in _READ.finditer(script))
    columns = next((names for names in reads if set(_EXTENTS) <= set(names)), None)
    if columns is None or b"test_shapes.csv" not in script:
        return
    lines = table.decode("utf-8-sig", "replace").replace("\r", "").replace(" ", "").split("\n")
    rows = [(number, line) for number, line in enumerate(lines, 1) if line.strip(",")]
    # A generated run.sh insists on its header, while upstream's only skip the first line.
    if fault := next(_faults(rows, columns, exact_header=b"== *M,K,N" in script), None):
        yield found("shapes-unusable", path, (path, fault[0]), fault[1])


def _faults(rows: list[tuple[int, str]], columns: list[str], *, exact_header: bool) -> Iterator[tuple[int, str]]:
    wanted = ",".join(columns)
    number, header = rows[0] if rows else (1, "")
    order = [cell for cell in header.upper().split(",") if cell in _EXTENTS]
    if exact_header and not header.endswith("M,K,N"):
        yield number, f"The header is {header[:40]!r}, and run.sh needs {wanted}."
    if re.fullmatch(r"[0-9,]+", header):
        yield number, "The table has no header, so run.sh skips its first shape."
    if order and order != [column for column in columns if column in _EXTENTS]:
        yield number, f"The header is {header[:40]!r}, but run.sh reads the columns as {wanted}."
    if len(rows) < 2:
        yield number, "The table has no shapes, so run.sh tests nothing."
    for number, line in rows[1:]:
        cells = line.split(",")
        if len(cells) != len(columns):
            yield number, f"The row is {line[:40]!r}, and run.sh reads {len(columns)} values from it: {wanted}."
        for column, cell in zip(columns, cells, strict=False):
            if column in _RANGES:
                least, most = _RANGES[column]
                if not (re.fullmatch(r"[0-9]{1,20}", cell) and least <= int(cell) <= most):
                    yield number, f"{column} is {cell[:40]!r}, and run.sh needs a number from {least} to {most}."
