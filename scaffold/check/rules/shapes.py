"""The rules on test_shapes.csv. A run.sh splits it at commas and goes by position, so it takes less than --shapes."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator

from scaffold.check.findings import Finding
from scaffold.check.rules.base import found
from scaffold.check.rules.guards import Guard, guards
from scaffold.checkout.example import Example
from scaffold.model.arch import SERVER_RANKS
from scaffold.spec.shapes import MAX_EXTENT

_READ = re.compile(rb"(?m)^[^#\n]*\bIFS=\S*,\S* +read +-r((?: +[A-Za-z_]\w*)+)")
_EXTENTS = ("M", "K", "N")
_RANGES = {**dict.fromkeys(_EXTENTS, (1, MAX_EXTENT)), "TA": (0, 1), "TB": (0, 1)}


def unusable_shapes(path: str, table: bytes, script: bytes) -> Iterator[Finding]:
    """The first fault of the table, judged by the variables into which the script reads a row."""
    columns = _columns(script)
    # A generated run.sh insists on its header, while upstream's only skip the first line.
    if columns and (fault := next(_faults(_rows(table), columns, exact_header=b"== *M,K,N" in script), None)):
        yield found("shapes-unusable", path, (path, fault[0]), fault[1])


def refused_shapes(example: Example, path: str, table: bytes, script: bytes) -> Iterator[Finding]:
    """The rows of a usable table that the example refuses on every number of ranks that its scripts take."""
    columns = _columns(script)
    tests = guards(example, script.decode(errors="replace")) if columns else []
    for number, line in _rows(table)[1:] if tests else ():
        cells = dict(zip(columns, line.split(","), strict=True))
        sizes = {name.lower(): int(cells[name]) for name in _EXTENTS}
        refusals = [_refusal(tests, {**sizes, "ranks": ranks}) for ranks in range(2, SERVER_RANKS + 1)]
        if all(refusals) and (first := refusals[0]):
            shape = ", ".join(f"{name} {cells[name]}" for name in _EXTENTS)
            yield found("shapes-refused", line, (path, number), f"{first.file} refuses {shape}, since {first.refuses}.")


def _refusal(tests: list[Guard], sizes: dict[str, int]) -> Guard | None:
    for guard in tests:
        with contextlib.suppress(ZeroDivisionError, KeyError, TypeError):  # It is not arithmetic that we know.
            if guard.refuses.evaluate(sizes):
                return guard
    return None


def _columns(script: bytes) -> list[str]:
    """Empty if the script does not read the table in the usual way."""
    reads = (found_read[1].decode().split() for found_read in _READ.finditer(script) if b"test_shapes.csv" in script)
    return next((names for names in reads if set(_EXTENTS) <= set(names)), [])


def _rows(table: bytes) -> list[tuple[int, str]]:
    lines = table.decode("utf-8-sig", "replace").replace("\r", "").replace(" ", "").split("\n")
    return [(number, line) for number, line in enumerate(lines, 1) if line.strip(",")]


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
