"""The text tables that `explain` prints, for either kind of spec."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any


def table(rows: Sequence[tuple[str, ...]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def buffer_table(uses: list[dict[str, Any]]) -> list[str]:
    sizes = ((use["name"], use["needed"], use["available"]) for use in uses)
    return table([(name, f"{used:>13,} of {room:>13,} bytes", f"{used / room:>4.0%}") for name, used, room in sizes])
