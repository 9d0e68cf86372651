"""The shapes that `bench` runs."""

from __future__ import annotations

from collections.abc import Sequence

from scaffold.errors import BadInput, Location, Problem
from scaffold.spec.shapes import ShapeRow


def from_line(rows: Sequence[ShapeRow], start: int) -> Sequence[ShapeRow]:
    if start >= len(rows):
        cause = f"There are {len(rows)} shapes, and the first is number 0."
        raise BadInput(Problem(cause, f"Give at most {len(rows) - 1}.", Location("--start-line")))
    return rows[start:]
