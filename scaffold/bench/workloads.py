"""The shapes that `bench` runs."""

from __future__ import annotations

from collections.abc import Sequence

from scaffold.errors import BadInput, Location, Problem
from scaffold.model.dtypes import DType
from scaffold.model.operator import Operator
from scaffold.spec.shapes import ShapeRow


def choose_dtype(operator: Operator, asked: str | None) -> DType:
    """By name, or by its number as the harness's run.sh takes it."""
    for dtype in operator.dtypes:
        if asked is None or asked.lower() in (dtype.name, dtype.numpy_name, str(dtype.code)):
            return dtype
    hint = f"Choose from: {', '.join(dtype.name for dtype in operator.dtypes)}."
    raise BadInput(Problem(f"{operator.names.snake} has no dtype {asked!r}.", hint, Location("--dtype")))


def from_line(rows: Sequence[ShapeRow], start: int) -> Sequence[ShapeRow]:
    if start >= len(rows):
        cause = f"There are {len(rows)} shapes, and the first is number 0."
        raise BadInput(Problem(cause, f"Give at most {len(rows) - 1}.", Location("--start-line")))
    return rows[start:]
